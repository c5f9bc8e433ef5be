using System;

namespace Throng
{
    /// <summary>Packets in one buffer, each after its length. It makes no garbage once it has grown.</summary>
    sealed class PacketQueue
    {
        const int LengthSize = 4, FirstCapacity = 4096, KeptCapacity = 1 << 20;

        byte[] buffer = new byte[FirstCapacity];
        int head, tail;

        public int Count { get; private set; }

        public int Size => tail - head;

        /// <summary>What Peek and Next have returned becomes invalid.</summary>
        public void Push(ArraySegment<byte> packet)
        {
            int more = LengthSize + packet.Count;
            if (tail + more > buffer.Length)
            {
                byte[] into = 2 * (Size + more) > buffer.Length ? new byte[2 * (Size + more)] : buffer;
                Buffer.BlockCopy(buffer, head, into, 0, Size);
                buffer = into;
                tail -= head;
                head = 0;
            }
            LittleEndian.Put(buffer, tail, (uint)packet.Count);
            Buffer.BlockCopy(packet.Array, packet.Offset, buffer, tail + LengthSize, packet.Count);
            tail += more;
            Count++;
        }

        public ArraySegment<byte> Peek()
        {
            int cursor = 0;
            return Next(ref cursor);
        }

        /// <summary>Walks the packets from a cursor of 0 to one of Size.</summary>
        public ArraySegment<byte> Next(ref int cursor)
        {
            var packet = new ArraySegment<byte>(buffer, head + cursor + LengthSize, (int)LittleEndian.Get(buffer, head + cursor));
            cursor += LengthSize + packet.Count;
            return packet;
        }

        public void Pop()
        {
            head += LengthSize + Peek().Count;
            if (--Count == 0) Clear();
        }

        public void Clear()
        {
            head = tail = Count = 0;
            if (buffer.Length > KeptCapacity) buffer = new byte[FirstCapacity];
        }
    }
}
