using System;

namespace Throng
{
    /// <summary>The one-time authenticator of RFC 8439, in five limbs of 26 bits. No branch and no index depends on a key or a message.</summary>
    sealed class Poly1305
    {
        public const int Size = 16;
        const int Limbs = 5;
        const ulong Mask = (1 << 26) - 1;

        readonly ulong[] r = new ulong[Limbs], h = new ulong[Limbs], next = new ulong[Limbs];
        readonly byte[] s = new byte[Size], block = new byte[Size];

        /// <summary>Takes the first 32 bytes of key.</summary>
        public void Start(byte[] key)
        {
            Buffer.BlockCopy(key, 0, block, 0, Size);
            Buffer.BlockCopy(key, Size, s, 0, Size);
            for (int i = 3; i < Size; i += 4) block[i] &= 0x0F;
            for (int i = 4; i < Size; i += 4) block[i] &= 0xFC;
            Array.Clear(r, 0, Limbs);
            Array.Clear(h, 0, Limbs);
            AddBlock(r, block, 0);
        }

        /// <summary>Takes bytes, and then zeros up to a whole block, as the AEAD does.</summary>
        public void AddPadded(ArraySegment<byte> bytes)
        {
            int at = bytes.Offset, end = at + bytes.Count;
            for (; end - at >= Size; at += Size) Absorb(bytes.Array, at);
            if (at == end) return;
            Array.Clear(block, 0, Size);
            Buffer.BlockCopy(bytes.Array, at, block, 0, end - at);
            Absorb(block, 0);
        }

        public void Finish(byte[] tag, int at)
        {
            Reduce();
            Reduce();
            // h is below 2^130 now. It is past the modulus if adding 5 carries out, and that sum is then the remainder.
            Array.Copy(h, next, Limbs);
            next[0] += 5;
            ulong past = 0 - Carry(next);
            for (int i = 0; i < Limbs; i++) h[i] ^= (h[i] ^ next[i]) & past;

            ulong bits = 0, sum = 0;
            for (int i = 0, limb = 0, held = 0; i < Size; i++, bits >>= 8, sum >>= 8, held -= 8)
            {
                if (held < 8)
                {
                    bits |= h[limb++] << held;
                    held += 26;
                }
                sum += (bits & 0xFF) + s[i];
                tag[at + i] = (byte)sum;
            }
        }

        static void AddBlock(ulong[] n, byte[] bytes, int at)
        {
            for (int i = 0; i < Limbs - 1; i++) n[i] += LittleEndian.Get(bytes, at + 3 * i) >> (2 * i) & Mask;
            n[Limbs - 1] += LittleEndian.Get(bytes, at + 12) >> 8;
        }

        // Leaves 26 bits in each limb, and returns what passes bit 130.
        static ulong Carry(ulong[] n)
        {
            ulong carry = 0;
            for (int i = 0; i < Limbs; i++)
            {
                carry += n[i];
                n[i] = carry & Mask;
                carry >>= 26;
            }
            return carry;
        }

        void Absorb(byte[] bytes, int at)
        {
            AddBlock(h, bytes, at);
            h[Limbs - 1] += 1 << 24;
            for (int k = 0; k < Limbs; k++)
            {
                ulong low = 0, wrapped = 0;
                for (int i = 0; i <= k; i++) low += h[i] * r[k - i];
                for (int i = k + 1; i < Limbs; i++) wrapped += h[i] * r[k + Limbs - i];
                next[k] = low + 5 * wrapped;
            }
            for (int k = 0; k < Limbs; k++) h[k] = next[k];
            Reduce();
            h[1] += h[0] >> 26;
            h[0] &= Mask;
        }

        void Reduce()
        {
            ulong over = Carry(h);
            h[0] += 5 * over;
        }
    }
}
