using System;

namespace Throng
{
    enum CommandKind
    {
        Padding, Ack, Connect, Verify, Disconnect, Ping, Reliable, Unreliable, Fragment, Unsequenced, Bandwidth, Throttle, UnreliableFragment,
    }

    /// <summary>One ENet command. All fields are big-endian.</summary>
    /// <remarks><code>
    /// any         acknowledge:1b unsequenced:1b -:2b kind:4b | channel:1 | reliable sequence:2 | body
    /// Ack         sequence:2 | sent time:2
    /// Reliable    length:2 | payload
    /// Unreliable  unreliable sequence:2 | length:2 | payload      (Unsequenced has its group there)
    /// fragments   first or unreliable sequence:2 | length:2 | count:4 | index:4 | total:4 | offset:4 | payload
    /// </code></remarks>
    struct Command
    {
        public const byte ControlChannel = 0xFF;
        const int AckFlag = 0x80, UnsequencedFlag = 0x40, KindMask = 0x0F;

        static readonly byte[] FixedSizes = { 0, 8, 48, 44, 8, 4, 6, 8, 24, 8, 12, 16, 24, 0, 0, 0 };

        /// <summary>Takes bytes that Split has passed before.</summary>
        public Command(ArraySegment<byte> bytes)
        {
            Bytes = bytes;
        }

        public ArraySegment<byte> Bytes { get; }

        public CommandKind Kind => (CommandKind)(U8(0) & KindMask);
        public bool WantsAck => (U8(0) & AckFlag) != 0;
        public byte Channel => U8(1);
        public ushort Sequence => U16(2);
        /// <summary>The body's first field.</summary>
        public ushort SubSequence => U16(4);
        public ArraySegment<byte> Payload => Bytes.Slice(SizeOf(Kind));

        public bool IsFragment => Kind == CommandKind.Fragment || Kind == CommandKind.UnreliableFragment;
        public uint FragmentCount => U32(8);
        public uint FragmentIndex => U32(12);
        public uint Total => U32(16);
        public uint Offset => U32(20);

        public static int SizeOf(CommandKind kind) => FixedSizes[(int)kind];

        /// <summary>Takes the first command of rest. It returns false at padding, or at one that is unknown or cut short.</summary>
        public static bool Split(ref ArraySegment<byte> rest, out Command c)
        {
            c = new Command(rest);
            int size = rest.Count == 0 ? 0 : SizeOf(c.Kind);
            if (size == 0 || size > rest.Count) return false;
            if (c.Kind == CommandKind.Reliable) size += c.U16(4);
            else if (c.IsFragment || c.Kind == CommandKind.Unreliable || c.Kind == CommandKind.Unsequenced) size += c.U16(6);
            if (size > rest.Count) return false;
            c = new Command(rest.Slice(0, size));
            rest = rest.Slice(size);
            return true;
        }

        public static Writer Begin(Writer w, CommandKind kind, byte channel, ushort sequence)
        {
            bool reliable = kind != CommandKind.Ack && kind != CommandKind.Unreliable && kind != CommandKind.UnreliableFragment;
            return w.U8((byte)((int)kind | (kind == CommandKind.Unsequenced ? UnsequencedFlag : reliable ? AckFlag : 0))).U8(channel).U16(sequence);
        }

        public byte U8(int at) => Bytes.Array[Bytes.Offset + at];

        public ushort U16(int at) => BigEndian.Get16(Bytes.Array, Bytes.Offset + at);

        public uint U32(int at) => BigEndian.Get32(Bytes.Array, Bytes.Offset + at);
    }
}
