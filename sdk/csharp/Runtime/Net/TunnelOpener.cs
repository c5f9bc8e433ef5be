using System;
using System.Threading.Tasks;

namespace Throng
{
    /// <summary>Runs a tunnel's handshake with its Diffie-Hellmans on the thread pool, because they take milliseconds.</summary>
    sealed class TunnelOpener
    {
        readonly Task<TunnelHandshake> starting;
        Task<Tunnel> opening;

        public TunnelOpener(byte[] relayKey, INetwork network)
        {
            byte[] id = network.Random(TunnelHandshake.IdSize), ephemeral = network.Random(X25519.Size);
            starting = Task.Run(() => new TunnelHandshake(relayKey, id, ephemeral));
        }

        /// <summary>Null until it is open.</summary>
        public Tunnel Tunnel => opening != null && opening.IsCompleted ? opening.Result : null;

        public Reason? Refusal => Tunnel == null ? Handshake?.Refusal : null;

        TunnelHandshake Handshake => starting.IsCompleted ? starting.Result : null;

        /// <summary>Returns the Request if one is due, or null.</summary>
        public byte[] NextRequest(long now)
        {
            TunnelHandshake handshake = Handshake;
            return handshake != null && handshake.TakeTurn(now) ? handshake.Request : null;
        }

        /// <summary>One Reply is checked at a time. The relay repeats its own for each Request.</summary>
        public void Receive(ArraySegment<byte> datagram)
        {
            TunnelHandshake handshake = Handshake;
            if (handshake?.Receive(datagram) != SealKind.Reply || (opening != null && (!opening.IsCompleted || opening.Result != null))) return;
            byte[] reply = datagram.ToArray();
            opening = Task.Run(() => handshake.Open(reply));
        }
    }
}
