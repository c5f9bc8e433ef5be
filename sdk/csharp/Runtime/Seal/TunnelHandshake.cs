using System;
using System.Linq;

namespace Throng
{
    /// <summary>The player's side of a tunnel's handshake, with no socket and no clock. See docs/protocol.md.</summary>
    /// <remarks>Request: 0xF1 tunnel:[3] version:u8 suite:u8 key_id:[4] noise:[48] cookie:[16]</remarks>
    sealed class TunnelHandshake
    {
        public const int IdSize = 3;
        const int HeaderSize = 1 + IdSize, CookieSize = 16;
        const byte Version = 1, Suite = 1;
        const long RequestInterval = 250 * Micros.Millisecond;

        readonly byte[] id;
        readonly Noise noise;
        bool hasCookie;
        long dueAt;

        public TunnelHandshake(byte[] relayKey, byte[] id, byte[] ephemeral)
        {
            this.id = id;
            Writer w = new Writer().U8((byte)SealKind.Request).Rest(id).U8(Version).U8(Suite).Rest(RelayKey.Id(relayKey));
            noise = new Noise(new Writer().Rest("THRG").Rest(w.Written).Written.ToArray(), relayKey, ephemeral, Array.Empty<byte>());
            if (noise.FirstMessage != null) Request = w.Rest(noise.FirstMessage).Rest(new byte[CookieSize]).Written.ToArray();
        }

        /// <summary>Null if the key is one with which no handshake may start.</summary>
        public byte[] Request { get; }

        /// <summary>Of the latest Refusal, which anyone could have sent.</summary>
        public Reason? Refusal { get; private set; }

        /// <summary>Returns whether to send Request now.</summary>
        public bool TakeTurn(long now)
        {
            if (Request == null || now < dueAt) return false;
            dueAt = now + RequestInterval;
            return true;
        }

        /// <summary>Returns the kind of a datagram of this handshake, or null. Give a Reply to Open.</summary>
        public SealKind? Receive(ArraySegment<byte> datagram)
        {
            if (Request == null || datagram.Count <= HeaderSize || !datagram.Slice(1, IdSize).SequenceEqual(id)) return null;
            var kind = (SealKind)datagram.First();
            ArraySegment<byte> body = datagram.Slice(HeaderSize);
            if (kind == SealKind.Cookie && body.Count == CookieSize)
            {
                body.CopyTo(Request, Request.Length - CookieSize);
                if (!hasCookie) dueAt = 0; // only once, or forged cookies would set the pace
                hasCookie = true;
            }
            else if (kind == SealKind.Refusal && body.Count == 1) Refusal = (Reason)body.First() == Reason.Version ? Reason.Version : Reason.WrongKey;
            else if (kind != SealKind.Reply || body.Count != Noise.MessageSize) return null;
            return kind;
        }

        /// <summary>Returns null for a forged Reply. It changes nothing, and so may run on any thread.</summary>
        public Tunnel Open(ArraySegment<byte> reply)
        {
            byte[] sendKey, receiveKey;
            return noise.Read(reply.Slice(HeaderSize), out sendKey, out receiveKey) == null ? null : new Tunnel(id, sendKey, receiveKey);
        }
    }
}
