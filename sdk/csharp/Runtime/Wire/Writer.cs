using System;
using System.Runtime.InteropServices;
using System.Text;

namespace Throng
{
    [StructLayout(LayoutKind.Explicit)]
    struct FloatBits
    {
        [FieldOffset(0)] public float Value;
        [FieldOffset(0)] public uint Bits;
    }

    /// <summary>A growing buffer of the wire's types. It makes no garbage once it has grown.</summary>
    sealed class Writer
    {
        byte[] buffer = new byte[256];
        int messageStart;

        public int Length { get; private set; }

        public ArraySegment<byte> Written => new ArraySegment<byte>(buffer, 0, Length);

        public void Clear() => Length = 0;

        /// <summary>Opens a message of the cell link: length:var kind:u8 body.</summary>
        public Writer Begin(CellMessage kind)
        {
            messageStart = Length;
            return U8(0).U8((byte)kind);
        }

        /// <summary>Fills in the length, moving the body if the one byte kept for it is too few.</summary>
        public void End()
        {
            int size = Length - messageStart - 1, extra = 0;
            for (int rest = size >> 7; rest != 0; rest >>= 7) extra++;
            if (extra > 0)
            {
                Reserve(extra);
                Buffer.BlockCopy(buffer, messageStart + 1, buffer, messageStart + 1 + extra, size);
            }
            Length = messageStart;
            Var((uint)size);
            Length += size;
        }

        public Writer U8(byte value)
        {
            Reserve(1);
            buffer[Length++] = value;
            return this;
        }

        public Writer Flag(bool on) => U8(on ? (byte)1 : (byte)0);

        public Writer Var(uint value)
        {
            for (; value >= 0x80; value >>= 7) U8((byte)(value | 0x80));
            return U8((byte)value);
        }

        public Writer F32(float value)
        {
            uint bits = new FloatBits { Value = value }.Bits;
            return U8((byte)bits).U8((byte)(bits >> 8)).U8((byte)(bits >> 16)).U8((byte)(bits >> 24));
        }

        public Writer Pos(Position at) => F32(at.X).F32(at.Y).F32(at.Height);

        public Writer Rest(ArraySegment<byte> bytes)
        {
            if (bytes.Count == 0) return this;
            Reserve(bytes.Count);
            Buffer.BlockCopy(bytes.Array, bytes.Offset, buffer, Length, bytes.Count);
            Length += bytes.Count;
            return this;
        }

        public Writer Rest(string text) => Rest(Encoding.UTF8.GetBytes(text ?? ""));

        public Writer Bytes(ArraySegment<byte> bytes) => Var((uint)bytes.Count).Rest(bytes);

        public Writer Text(string text) => Bytes(Encoding.UTF8.GetBytes(text ?? ""));

        void Reserve(int more)
        {
            if (Length + more > buffer.Length) Array.Resize(ref buffer, Math.Max(Length + more, 2 * buffer.Length));
        }
    }
}
