using System;

namespace Throng
{
    /// <summary>Diffie-Hellman on Curve25519 (RFC 7748). No branch and no index depends on a key.</summary>
    /// <remarks>A number modulo 2^255 - 19 is ten signed limbs, of 26 and 25 bits in turn.</remarks>
    static class X25519
    {
        public const int Size = 32;
        const int Limbs = 10;

        public static byte[] PublicKey(byte[] secret)
        {
            var basePoint = new byte[Size];
            basePoint[0] = 9;
            return Multiply(secret, basePoint);
        }

        /// <summary>Returns null for a public key of low order, under which nothing would be secret.</summary>
        public static byte[] Agree(byte[] secret, byte[] publicKey)
        {
            byte[] shared = Multiply(secret, publicKey);
            int any = 0;
            foreach (byte b in shared) any |= b;
            return any == 0 ? null : shared;
        }

        public static byte[] Multiply(byte[] scalar, byte[] point)
        {
            var k = (byte[])scalar.Clone();
            k[0] &= 0xF8;
            k[Size - 1] |= 0x40;
            long[] x1 = Unpack(point), x2 = Small(1), z2 = Small(0), x3 = Unpack(point), z3 = Small(1), a24 = Small(121665);
            long[] a = Small(0), b = Small(0), c = Small(0), d = Small(0), wide = new long[2 * Limbs];
            for (int t = 254; t >= 0; t--)
            {
                long mask = -(long)(k[t / 8] >> (t % 8) & 1);
                Swap(x2, x3, mask);
                Swap(z2, z3, mask);
                SumAndDifference(a, b, x2, z2);
                SumAndDifference(c, d, x3, z3);
                Product(d, d, a, wide);
                Product(c, c, b, wide);
                SumAndDifference(x3, z3, d, c);
                Product(x3, x3, x3, wide);
                Product(z3, z3, z3, wide);
                Product(z3, z3, x1, wide);
                Product(a, a, a, wide);
                Product(b, b, b, wide);
                Product(x2, a, b, wide);
                SumAndDifference(c, d, a, b);
                Product(b, d, a24, wide);
                SumAndDifference(z2, c, a, b);
                Product(z2, z2, d, wide);
                Swap(x2, x3, mask);
                Swap(z2, z3, mask);
            }
            Array.Clear(k, 0, Size);
            Product(x2, x2, Inverse(z2, wide), wide);
            return Pack(x2);
        }

        static int Width(int limb) => 26 - (limb & 1);

        static long[] Small(long value)
        {
            var n = new long[Limbs];
            n[0] = value;
            return n;
        }

        static void Swap(long[] p, long[] q, long mask)
        {
            for (int i = 0; i < Limbs; i++)
            {
                long difference = (p[i] ^ q[i]) & mask;
                p[i] ^= difference;
                q[i] ^= difference;
            }
        }

        static void SumAndDifference(long[] sum, long[] difference, long[] p, long[] q)
        {
            for (int i = 0; i < Limbs; i++)
            {
                sum[i] = p[i] + q[i];
                difference[i] = p[i] - q[i];
            }
        }

        // With limbs of at most 27 bits, no sum here reaches 2^62.
        static void Product(long[] into, long[] p, long[] q, long[] wide)
        {
            Array.Clear(wide, 0, wide.Length);
            for (int i = 0; i < Limbs; i++)
                for (int j = 0; j < Limbs; j++) wide[i + j] += p[i] * q[j] << (i & j & 1); // two odd limbs meet one bit higher
            for (int i = 0; i < Limbs; i++) into[i] = wide[i] + 19 * wide[i + Limbs];
            Reduce(into);
            into[1] += into[0] >> 26;
            into[0] &= (1 << 26) - 1;
        }

        // Raises to the power 2^255 - 21, all of whose bits are 1 but bits 2 and 4.
        static long[] Inverse(long[] n, long[] wide)
        {
            long[] power = Small(1);
            for (int bit = 254; bit >= 0; bit--)
            {
                Product(power, power, power, wide);
                if (bit != 2 && bit != 4) Product(power, power, n, wide);
            }
            return power;
        }

        // Leaves each limb within its width, and returns what passes bit 255.
        static long Carry(long[] n)
        {
            long carry = 0;
            for (int i = 0; i < Limbs; i++)
            {
                long sum = n[i] + carry;
                carry = sum >> Width(i);
                n[i] = sum & ((1 << Width(i)) - 1);
            }
            return carry;
        }

        static void Reduce(long[] n)
        {
            long over = Carry(n);
            n[0] += 19 * over;
        }

        static long[] Unpack(byte[] bytes)
        {
            var n = new long[Limbs];
            for (int i = 0, at = 0; i < Limbs; i++)
                for (int bit = 0; bit < Width(i); bit++, at++) n[i] |= (long)(bytes[at / 8] >> (at % 8) & 1) << bit;
            return n;
        }

        static byte[] Pack(long[] n)
        {
            for (int pass = 0; pass < 3; pass++) Reduce(n);
            // n is below 2^255 now. It is past the modulus if adding 19 carries out, and that sum is then the remainder.
            var less = (long[])n.Clone();
            less[0] += 19;
            Swap(n, less, -Carry(less));
            var bytes = new byte[Size];
            for (int i = 0, at = 0; i < Limbs; i++)
                for (int bit = 0; bit < Width(i); bit++, at++) bytes[at / 8] |= (byte)((n[i] >> bit & 1) << (at % 8));
            return bytes;
        }
    }
}
