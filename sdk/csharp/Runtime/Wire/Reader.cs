using System;
using System.Net;
using System.Text;

namespace Throng
{
    /// <summary>Reads the wire's types. After a fault it returns zeros, and Failed stays true.</summary>
    struct Reader
    {
        readonly byte[] buffer;
        readonly int end;
        int at;

        public Reader(ArraySegment<byte> bytes)
        {
            buffer = bytes.Array;
            at = bytes.Offset;
            end = at + bytes.Count;
            Failed = false;
        }

        public bool Failed { get; private set; }

        public int Left => end - at;

        public void Require(bool holds)
        {
            if (holds) return;
            Failed = true;
            at = end;
        }

        public byte U8()
        {
            Require(at < end);
            return Failed ? (byte)0 : buffer[at++];
        }

        public bool Flag() => U8() != 0;

        public uint Var()
        {
            uint value = 0;
            for (int shift = 0; ; shift += 7)
            {
                byte part = U8();
                Require(shift < 28 || part < 0x10);
                if (Failed) return 0;
                value |= (uint)(part & 0x7F) << shift;
                if (part < 0x80) return value;
            }
        }

        public uint Var(uint most)
        {
            uint value = Var();
            Require(value <= most);
            return Failed ? 0 : value;
        }

        public float F32() => new FloatBits { Bits = U8() | (uint)U8() << 8 | (uint)U8() << 16 | (uint)U8() << 24 }.Value;

        public ArraySegment<byte> Take(int count)
        {
            Require(count <= Left);
            if (Failed) return Array.Empty<byte>();
            at += count;
            return new ArraySegment<byte>(buffer, at - count, count);
        }

        public ArraySegment<byte> Rest() => Take(Left);

        public ArraySegment<byte> Bytes() => Take((int)Var(int.MaxValue));

        public string Text() => Decode(Bytes());

        public string RestText() => Decode(Rest());

        public IPEndPoint Address()
        {
            ArraySegment<byte> bytes = Take(16);
            int port = (int)Var(ushort.MaxValue);
            if (Failed) return null;
            var ip = new IPAddress(bytes.ToArray());
            return new IPEndPoint(ip.IsIPv4MappedToIPv6 ? ip.MapToIPv4() : ip, port);
        }

        static string Decode(ArraySegment<byte> bytes) => Encoding.UTF8.GetString(bytes.Array, bytes.Offset, bytes.Count);
    }
}
