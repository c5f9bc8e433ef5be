using System;
using System.Net;
using System.Net.Sockets;

namespace Throng
{
    /// <summary>An ENet connection to one address, on a socket of its own. Only a connected socket reads without garbage.</summary>
    sealed class UdpPath : IContender
    {
        const int MaxReads = 4096; // ends a round even under a flood
        const int ReceiveBufferSize = 1 << 20;

        readonly UdpNetwork network;
        readonly IPEndPoint remote;
        readonly TunnelOpener opener; // null in clear
        Socket socket;

        public UdpPath(UdpNetwork network, IPEndPoint remote, byte[] relayKey, Action<ArraySegment<byte>> deliver)
        {
            this.network = network;
            this.remote = remote;
            if (relayKey != null) opener = new TunnelOpener(relayKey, network);
            Peer = new EnetPeer(LittleEndian.Get(network.Random(4), 0), network.Mtu, opener == null ? 0 : Tunnel.Overhead, SealAndSend, deliver);
        }

        public EnetPeer Peer { get; }

        public string Failure => Error == SocketError.Success ? null : $"{remote}: {SocketErrors.Describe(Error)}";

        public bool IsUnroutable => SocketErrors.IsUnroutable(Error);

        public Reason? TunnelRefusal => opener?.Refusal;

        SocketError Error { get; set; }

        public bool TryConnect(long now)
        {
            Receive(now);
            if (opener != null && opener.Tunnel == null) Send(opener.NextRequest(now) ?? Array.Empty<byte>());
            else if (Peer.Stage == LinkStage.Connecting) Peer.Flush(now);
            return Peer.Stage != LinkStage.Connecting;
        }

        /// <summary>Empties the socket, and returns whether the relay was heard.</summary>
        public bool Receive(long now)
        {
            bool heard = false;
            byte[] buffer = network.ReadBuffer;
            for (int reads = 0; socket != null && reads < MaxReads; reads++)
            {
                SocketError error;
                int size = socket.Receive(buffer, 0, buffer.Length, SocketFlags.None, out error);
                if (error == SocketError.MessageSize) continue;
                if (error != SocketError.Success)
                {
                    Note(error);
                    break;
                }
                network.BytesReceived += size;
                heard |= Take(new ArraySegment<byte>(buffer, 0, size), now);
            }
            if (heard) Error = SocketError.Success;
            return heard;
        }

        public void Dispose() => socket?.Dispose();

        bool Take(ArraySegment<byte> datagram, long now)
        {
            if (opener == null) return Peer.Receive(datagram, now);
            Tunnel tunnel = opener.Tunnel;
            if (tunnel == null) opener.Receive(datagram);
            return tunnel != null && tunnel.Open(ref datagram) && Peer.Receive(datagram, now);
        }

        void SealAndSend(ArraySegment<byte> datagram) => Send(opener == null ? datagram : opener.Tunnel.Seal(datagram));

        // A datagram that cannot be sent is one more that is lost.
        void Send(ArraySegment<byte> datagram)
        {
            if (datagram.Count == 0) return;
            try
            {
                if (socket == null) Open();
                if (!socket.Poll(0, SelectMode.SelectWrite)) return; // Mono's Send would spin until there is room
                SocketError error;
                network.BytesSent += Math.Max(socket.Send(datagram.Array, datagram.Offset, datagram.Count, SocketFlags.None, out error), 0);
                Note(error);
            }
            catch (SocketException error)
            {
                Note(error.SocketErrorCode);
            }
        }

        void Open()
        {
            var opened = new Socket(remote.AddressFamily, SocketType.Dgram, ProtocolType.Udp);
            try
            {
                opened.ReceiveBufferSize = ReceiveBufferSize;
                opened.Connect(remote);
                opened.Blocking = false;
                socket = opened;
            }
            finally
            {
                if (socket == null) opened.Dispose();
            }
        }

        void Note(SocketError error)
        {
            if (error != SocketError.Success && !SocketErrors.MustWait(error)) Error = error;
        }
    }
}
