using System;

namespace Throng
{
    /// <summary>Packs commands into datagrams: timed:1b compressed:1b session:2b peer:12b | sent time:2 | commands.</summary>
    sealed class DatagramWriter
    {
        public const int HeaderSize = 4, TimedFlag = 0x8000, CompressedFlag = 0x4000, NoPeer = 0xFFF;

        readonly Writer open = new Writer();
        readonly Action<ArraySegment<byte>> send;
        readonly int overhead;

        /// <summary>Overhead is what send adds to each datagram, which counts towards the MTU.</summary>
        public DatagramWriter(Action<ArraySegment<byte>> send, int overhead)
        {
            this.overhead = overhead;
            this.send = send;
        }

        /// <summary>The session and the peer id by which the server knows this end.</summary>
        public int Address { get; set; } = NoPeer;

        public int Mtu { get; set; } = EnetPeer.MinMtu;

        /// <summary>The bytes of commands that fit a datagram.</summary>
        public int Capacity => Mtu - overhead - HeaderSize;

        public long Now { get; set; }

        public static ushort WireTime(long now) => (ushort)(now / Micros.Millisecond);

        /// <summary>Returns where to write a command of this size.</summary>
        public Writer Room(int size)
        {
            if (open.Length + size > HeaderSize + Capacity) Send();
            return open.Length > 0 ? open : open.U16(Address | TimedFlag).U16(WireTime(Now));
        }

        /// <summary>Sends a ping in a datagram of its own, which zeros pad to the size.</summary>
        public void Probe(ushort sequence, int size)
        {
            Send();
            Command.Begin(Room(0), CommandKind.Ping, Command.ControlChannel, sequence);
            while (open.Length + overhead < size) open.U8(0);
            Send();
        }

        public void Send()
        {
            if (open.Length > 0) send(open.Written);
            open.Clear();
        }
    }
}
