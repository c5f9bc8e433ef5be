using System;
using System.Linq;
using System.Net;
using System.Security.Cryptography;

namespace Throng
{
    /// <summary>What the UDP links of one client share.</summary>
    sealed class UdpNetwork : INetwork
    {
        public readonly byte[] ReadBuffer = new byte[EnetPeer.MaxMtu + 1];

        public UdpNetwork(int mtu)
        {
            Mtu = mtu;
        }

        /// <summary>What a new connection asks for. It falls when a path is found to be narrow.</summary>
        public int Mtu { get; set; }

        public long BytesSent { get; set; }

        public long BytesReceived { get; set; }

        public ILink Dial(Destination to, Action<ArraySegment<byte>> deliver) => new UdpLink(this, to, deliver);

        public byte[] Random(int size)
        {
            var bytes = new byte[size];
            using (var random = RandomNumberGenerator.Create()) random.GetBytes(bytes);
            return bytes;
        }
    }

    /// <summary>A race among a host's addresses, and then the path that won it.</summary>
    sealed class UdpLink : ILink
    {
        readonly UdpNetwork network;
        readonly AddressRace<UdpPath> race;
        UdpPath path;

        public UdpLink(UdpNetwork network, Destination to, Action<ArraySegment<byte>> deliver)
        {
            this.network = network;
            race = new AddressRace<UdpPath>(to.Host, address => new UdpPath(network, new IPEndPoint(address, to.Port), to.Key, deliver));
        }

        public LinkStage Stage => path?.Peer.Stage ?? (race.HasNoAddress ? LinkStage.Closed : LinkStage.Connecting);
        public LinkEnd End => path?.Peer.End ?? LinkEnd.NoAddress;
        public uint Code => path?.Peer.Code ?? 0;
        public string Failure => path == null ? race.Failure : path.Failure;
        public Reason? TunnelRefusal => race.Contenders.Select(contender => contender.TunnelRefusal).FirstOrDefault(reason => reason != null);
        public IPAddress Address => race.Address;
        public long StartedAt => race.StartedAt;
        public long Rtt => path?.Peer.Rtt ?? 0;
        public bool IsIdle => path.Peer.IsIdle;
        public int Unsent => path.Peer.Unsent;

        public bool Receive(long now)
        {
            if (path != null) return path.Receive(now);
            path = race.Step(now);
            return path != null;
        }

        public void Send(Delivery delivery, ArraySegment<byte> packet) => path.Peer.Send(delivery, packet);

        public void Flush(long now)
        {
            if (path == null) path = race.Step(now);
            if (path == null) return;
            path.Peer.Flush(now);
            if (path.Peer.NarrowedTo != 0) network.Mtu = path.Peer.NarrowedTo;
        }

        public void Disconnect() => path.Peer.Disconnect();

        public void Abort(long now)
        {
            path?.Peer.Flush(now);
            path?.Peer.Abort(LinkEnd.Local, now);
        }

        public void Dispose()
        {
            race.Dispose();
            path?.Dispose();
        }
    }
}
