using System;
using System.Security.Cryptography;

namespace Throng
{
    /// <summary>Hello, Challenge, Proof, Attached: each end proves the secret without sending it.</summary>
    sealed class Handshake
    {
        readonly byte[] secret, ownNonce;
        byte[] relayNonce;

        public Handshake(byte[] secret, byte[] nonce)
        {
            this.secret = secret;
            ownNonce = nonce;
        }

        public LinkCapabilities RelayCapabilities { get; private set; }

        public static byte[] NewNonce()
        {
            var nonce = new byte[Messages.NonceSize];
            using (var random = RandomNumberGenerator.Create()) random.GetBytes(nonce);
            return nonce;
        }

        public void Start(Writer reply, LinkCapabilities own) => reply.Hello(own, ownNonce);

        /// <summary>Returns Attached, Detached, or no event while the handshake goes on.</summary>
        public CellEvent Take(ArraySegment<byte> message, Writer reply)
        {
            var r = new Reader(message);
            CellEvent outcome = default(CellEvent);
            switch ((RelayMessage)r.U8())
            {
                case RelayMessage.Challenge:
                    outcome = TakeChallenge(ref r, reply);
                    break;
                case RelayMessage.Attached:
                    outcome = TakeAttached(ref r);
                    break;
                case RelayMessage.Close:
                    outcome = Failed((Reason)r.Var(), r.Text());
                    break;
            }
            return r.Failed ? Failed(Reason.ProtocolError, "the handshake is malformed; is this a relay's cell.listen address?") : outcome;
        }

        CellEvent TakeChallenge(ref Reader r, Writer reply)
        {
            uint version = r.Var();
            if (!r.Failed && version != Messages.Version) return Failed(Reason.Version, $"the relay speaks version {version}, not {Messages.Version}");
            RelayCapabilities = (LinkCapabilities)r.Var();
            r.Require(relayNonce == null);
            relayNonce = r.Take(Messages.NonceSize).ToArray();
            if (!r.Failed) reply.Proof(Mac("cell"));
            return default(CellEvent);
        }

        CellEvent TakeAttached(ref Reader r)
        {
            r.Require(relayNonce != null);
            bool plain = r.Flag();
            ArraySegment<byte> mac = r.Bytes();
            string zone = r.Text();
            if (!r.Failed && secret.Length > 0 && !EqualInConstantTime(mac, Mac("relay")))
                return Failed(Reason.WrongSecret, "the relay did not prove that it has the secret");
            return new CellEvent { Kind = CellEventKind.Attached, Plain = plain, Zone = zone };
        }

        byte[] Mac(string role)
        {
            if (secret.Length == 0) return secret;
            ArraySegment<byte> text = new Writer().Rest(role).Rest(relayNonce).Rest(ownNonce).Written;
            using (var hmac = new HMACSHA256(secret)) return hmac.ComputeHash(text.Array, 0, text.Count);
        }

        static bool EqualInConstantTime(ArraySegment<byte> got, byte[] want)
        {
            if (got.Count != want.Length) return false;
            int difference = 0;
            for (int i = 0; i < want.Length; i++) difference |= got.Array[got.Offset + i] ^ want[i];
            return difference == 0;
        }

        static CellEvent Failed(Reason reason, string text) => new CellEvent { Kind = CellEventKind.Detached, Reason = reason, Text = text };
    }
}
