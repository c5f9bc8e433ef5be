using System;

namespace Throng
{
    /// <summary>The AEAD of RFC 8439, which .NET Standard 2.1 lacks. It works in place, in constant time, and makes no garbage.</summary>
    sealed class ChaCha20Poly1305
    {
        public const int TagSize = Poly1305.Size;
        const int Words = 16, BlockSize = 4 * Words;

        readonly uint[] state = new uint[Words], x = new uint[Words];
        readonly byte[] stream = new byte[BlockSize], tag = new byte[TagSize];
        readonly Poly1305 mac = new Poly1305();

        /// <summary>A nonce is the 4 bytes of noncePrefix, which Noise leaves 0, and the 8 of a counter, all little-endian.</summary>
        public ChaCha20Poly1305(byte[] key, uint noncePrefix = 0)
        {
            byte[] constant = System.Text.Encoding.ASCII.GetBytes("expand 32-byte k");
            for (int i = 0; i < 4; i++) state[i] = LittleEndian.Get(constant, 4 * i);
            for (int i = 0; i < 8; i++) state[4 + i] = LittleEndian.Get(key, 4 * i);
            state[13] = noncePrefix;
        }

        /// <summary>Encrypts all of message but its last TagSize bytes, and writes the tag there.</summary>
        public void Seal(ulong counter, ArraySegment<byte> associated, ArraySegment<byte> message)
        {
            ArraySegment<byte> text = message.Slice(0, message.Count - TagSize);
            Start(counter);
            Encrypt(text);
            Authenticate(associated, text);
            Buffer.BlockCopy(tag, 0, text.Array, text.Offset + text.Count, TagSize);
        }

        /// <summary>Undoes Seal. If the tag is wrong, it returns false and changes nothing.</summary>
        public bool Open(ulong counter, ArraySegment<byte> associated, ArraySegment<byte> message)
        {
            if (message.Count < TagSize) return false;
            ArraySegment<byte> text = message.Slice(0, message.Count - TagSize);
            Start(counter);
            Authenticate(associated, text);
            int difference = 0;
            for (int i = 0; i < TagSize; i++) difference |= tag[i] ^ text.Array[text.Offset + text.Count + i];
            if (difference != 0) return false;
            Encrypt(text);
            return true;
        }

        void Start(ulong counter)
        {
            state[12] = 0;
            state[14] = (uint)counter;
            state[15] = (uint)(counter >> 32);
            NextBlock();
            mac.Start(stream);
        }

        void Encrypt(ArraySegment<byte> text)
        {
            byte[] bytes = text.Array;
            for (int at = text.Offset, end = at + text.Count; at < end; at += BlockSize)
            {
                NextBlock();
                for (int i = Math.Min(BlockSize, end - at) - 1; i >= 0; i--) bytes[at + i] ^= stream[i];
            }
        }

        void Authenticate(ArraySegment<byte> associated, ArraySegment<byte> ciphertext)
        {
            mac.AddPadded(associated);
            mac.AddPadded(ciphertext);
            Array.Clear(tag, 0, TagSize); // holds the two lengths meanwhile
            LittleEndian.Put(tag, 0, (uint)associated.Count);
            LittleEndian.Put(tag, 8, (uint)ciphertext.Count);
            mac.AddPadded(tag);
            mac.Finish(tag, 0);
        }

        void NextBlock()
        {
            Array.Copy(state, x, Words);
            // The rounds take columns and diagonals in turn.
            for (int round = 0; round < 20; round++)
                for (int i = 0, slant = round & 1; i < 4; i++)
                    QuarterRound(i, 4 + (i + slant & 3), 8 + (i + 2 * slant & 3), 12 + (i + 3 * slant & 3));
            for (int i = 0; i < Words; i++) LittleEndian.Put(stream, 4 * i, x[i] + state[i]);
            state[12]++;
        }

        void QuarterRound(int ia, int ib, int ic, int id)
        {
            uint a = x[ia], b = x[ib], c = x[ic], d = x[id];
            a += b;
            d = Rotate(d ^ a, 16);
            c += d;
            b = Rotate(b ^ c, 12);
            a += b;
            d = Rotate(d ^ a, 8);
            c += d;
            x[ia] = a;
            x[ib] = Rotate(b ^ c, 7);
            x[ic] = c;
            x[id] = d;
        }

        static uint Rotate(uint value, int by) => value << by | value >> (32 - by);
    }
}
