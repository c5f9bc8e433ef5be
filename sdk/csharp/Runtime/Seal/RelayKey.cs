using System;
using System.Linq;

namespace Throng
{
    /// <summary>A relay's public key, as throng keygen prints it.</summary>
    static class RelayKey
    {
        public const int IdSize = 4;

        /// <summary>An error never repeats the text, which may be a private key given by mistake.</summary>
        public static byte[] Parse(string text)
        {
            string digits = text.Trim();
            Limits.Require(digits.Length == 2 * X25519.Size && digits.All(Uri.IsHexDigit),
                "RelayKey must be the 64 hexadecimal digits that throng keygen printed, and not the file that it wrote");
            byte[] key = Enumerable.Range(0, X25519.Size).Select(i => Convert.ToByte(digits.Substring(2 * i, 2), 16)).ToArray();
            Limits.Require(X25519.Agree(new byte[X25519.Size], key) != null, "RelayKey is not a key that throng keygen makes");
            return key;
        }

        public static byte[] Id(byte[] key) => Noise.Hash(key, Array.Empty<byte>()).Take(IdSize).ToArray();
    }
}
