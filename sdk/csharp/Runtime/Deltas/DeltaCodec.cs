using System;
using System.Collections.Generic;
using System.Linq;

namespace Throng
{
    /// <summary>Applies deltas to the rounded states of one layout, and restores their floats. See docs/protocol.md.</summary>
    sealed class DeltaCodec
    {
        public const int MaxSize = 1024;

        /// <summary>For states with no layout.</summary>
        public static readonly DeltaCodec None = new DeltaCodec(Array.Empty<LayoutField>());

        // The short code's buckets after that of 0: those with two more bits of prefix, and then those with four.
        static readonly int[] Widths = { 2, 4, 6, 8, 10, 14, 32 };
        static readonly uint[] Firsts = { 1, 5, 21, 85, 341, 1365, 0 };

        readonly LayoutField[] fields, rounded;
        readonly int fieldBytes;

        public DeltaCodec(IEnumerable<LayoutField> fields)
        {
            this.fields = fields.ToArray();
            rounded = this.fields.Where(f => f.Kind >= FieldKind.Stepped && f.Kind <= FieldKind.Quat).ToArray();
            fieldBytes = this.fields.Sum(f => f.Size);
        }

        public bool Holds(int size) => size >= fieldBytes && size <= MaxSize;

        /// <summary>Turns a copy of the baseline into the new state. It returns the delta's size, which is past its end if it is cut short.</summary>
        public int Apply(ArraySegment<byte> state, ArraySegment<byte> delta)
        {
            var bits = new BitReader(delta);
            bits.Take(1);
            foreach (LayoutField f in fields)
            {
                bool words = (f.Kind >= FieldKind.U32 && f.Kind <= FieldKind.F32) || f.Kind == FieldKind.Bytes;
                int at = state.Offset + f.Offset;
                Add(state.Array, at, f.Size, words, ref bits);
                if (f.Kind != FieldKind.Degrees && f.Kind != FieldKind.Radians) continue;
                int steps = (int)LittleEndian.Get(state.Array, at);
                LittleEndian.Put(state.Array, at, (uint)(steps < 0 ? steps + f.N : steps >= f.N ? steps - f.N : steps));
            }
            Add(state.Array, state.Offset + fieldBytes, state.Count - fieldBytes, true, ref bits);
            return bits.BytesTaken;
        }

        /// <summary>Turns a rounded state into what the game reads.</summary>
        public void Restore(ArraySegment<byte> state)
        {
            foreach (LayoutField f in rounded)
            {
                int at = state.Offset + f.Offset;
                if (f.Kind == FieldKind.Quat) RestoreQuat(state.Array, at, f);
                else PutFloat(state.Array, at, (int)LittleEndian.Get(state.Array, at) * f.Step);
            }
        }

        static void Add(byte[] state, int at, int size, bool words, ref BitReader bits)
        {
            for (int end = at + size; at < end; at += 4)
            {
                if (bits.Take(1) == 0) continue;
                uint n = words ? TakeWord(ref bits) : TakeShort(ref bits), change = (n >> 1) ^ (0u - (n & 1)), carry = 0;
                for (int i = at; i < Math.Min(at + 4, end); i++, change >>= 8, carry >>= 8)
                {
                    carry += state[i] + (change & 0xFF);
                    state[i] = (byte)carry;
                }
            }
        }

        static uint TakeWord(ref BitReader bits)
        {
            int width = (int)bits.Take(5);
            return (1u << width) + bits.Take(width);
        }

        static uint TakeShort(ref BitReader bits)
        {
            uint bucket = bits.Take(2);
            if (bucket == 3) bucket += bits.Take(2);
            return Firsts[bucket] + bits.Take(Widths[bucket]);
        }

        // Each component is written at or before the place that it was read from, so nothing is lost on the way.
        static void RestoreQuat(byte[] state, int at, LayoutField f)
        {
            long most = (1L << (f.N - 1)) - 1, left = 2 * most * most;
            int largest = state[at] & 3;
            for (int i = 0; i < 3; i++)
            {
                long steps = Math.Min(Math.Max((int)LittleEndian.Get(state, at + 4 * (i + 1)), -most), most);
                PutFloat(state, at + 4 * (i < largest ? i : i + 1), steps * f.Step);
                left -= steps * steps;
            }
            PutFloat(state, at + 4 * largest, Math.Sqrt(Math.Max(left, 0)) * f.Step);
        }

        static void PutFloat(byte[] state, int at, double value) => LittleEndian.Put(state, at, new FloatBits { Value = (float)value }.Bits);

        /// <summary>Reads from the lowest bit of each byte up, and zeros after the end.</summary>
        struct BitReader
        {
            readonly ArraySegment<byte> bytes;
            ulong held;
            int heldBits;

            public BitReader(ArraySegment<byte> bytes) : this()
            {
                this.bytes = bytes;
            }

            public int BytesTaken { get; private set; }

            public uint Take(int count)
            {
                for (; heldBits < count; heldBits += 8, BytesTaken++)
                    if (BytesTaken < bytes.Count) held |= (ulong)bytes.Array[bytes.Offset + BytesTaken] << heldBits;
                uint value = (uint)(held & ((1UL << count) - 1));
                held >>= count;
                heldBits -= count;
                return value;
            }
        }
    }
}
