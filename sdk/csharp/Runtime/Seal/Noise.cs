using System;
using System.Linq;
using System.Security.Cryptography;
using System.Text;

namespace Throng
{
    /// <summary>The initiator of Noise_NK_25519_ChaChaPoly_SHA256: it writes "e, es" and reads "e, ee".</summary>
    sealed class Noise
    {
        public const int MessageSize = X25519.Size + ChaCha20Poly1305.TagSize; // with no payload
        const int HashSize = 32;

        readonly byte[] ephemeral, chainingKey, hash; // as they are after the first message

        public Noise(byte[] prologue, byte[] relayKey, byte[] ephemeral, byte[] payload)
        {
            this.ephemeral = ephemeral;
            byte[] shared = X25519.Agree(ephemeral, relayKey), own = X25519.PublicKey(ephemeral), key;
            if (shared == null) return;
            byte[] name = Encoding.ASCII.GetBytes("Noise_NK_25519_ChaChaPoly_SHA256"); // is as long as a hash, and so stands for itself
            hash = Hash(Hash(Hash(name, prologue), relayKey), own);
            chainingKey = Derive(name, shared, out key);
            byte[] body = payload.Concat(new byte[ChaCha20Poly1305.TagSize]).ToArray();
            new ChaCha20Poly1305(key).Seal(0, hash, body);
            hash = Hash(hash, body);
            FirstMessage = own.Concat(body).ToArray();
        }

        /// <summary>Null if the relay's key is of low order.</summary>
        public byte[] FirstMessage { get; }

        public static byte[] Hash(byte[] first, byte[] second)
        {
            using (var sha = SHA256.Create()) return sha.ComputeHash(first.Concat(second).ToArray());
        }

        /// <summary>Returns the payload of the second message, or null if that is bad. It leaves the handshake as it was.</summary>
        public byte[] Read(ArraySegment<byte> message, out byte[] sendKey, out byte[] receiveKey)
        {
            sendKey = receiveKey = null;
            if (message.Count < MessageSize) return null;
            byte[] theirs = message.Slice(0, X25519.Size).ToArray(), body = message.Slice(X25519.Size).ToArray();
            byte[] shared = X25519.Agree(ephemeral, theirs), key;
            if (shared == null) return null;
            byte[] chain = Derive(chainingKey, shared, out key);
            if (!new ChaCha20Poly1305(key).Open(0, Hash(hash, theirs), body)) return null;
            sendKey = Derive(chain, Array.Empty<byte>(), out receiveKey);
            return body.Take(body.Length - ChaCha20Poly1305.TagSize).ToArray();
        }

        static byte[] Derive(byte[] chain, byte[] secret, out byte[] second)
        {
            byte[] both = Hkdf.Derive(chain, secret, Array.Empty<byte>(), 2 * HashSize);
            second = both.Skip(HashSize).ToArray();
            return both.Take(HashSize).ToArray();
        }
    }
}
