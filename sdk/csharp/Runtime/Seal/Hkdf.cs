using System.Linq;
using System.Security.Cryptography;

namespace Throng
{
    /// <summary>HKDF with SHA-256 (RFC 5869).</summary>
    static class Hkdf
    {
        const int MaxSize = 255 * 32;

        public static byte[] Derive(byte[] salt, byte[] secret, byte[] info, int size)
        {
            Limits.CheckSize(size, MaxSize, "a derived key");
            var output = new Writer();
            using (var extract = new HMACSHA256(salt))
            using (var expand = new HMACSHA256(extract.ComputeHash(secret)))
            {
                var block = new byte[0];
                for (byte number = 1; output.Length < size; number++)
                {
                    block = expand.ComputeHash(block.Concat(info).Append(number).ToArray());
                    output.Rest(block);
                }
            }
            return output.Written.Slice(0, size).ToArray();
        }
    }
}
