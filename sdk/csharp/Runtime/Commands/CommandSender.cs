using System;

namespace Throng
{
    /// <summary>9 | tick:var stream:u8 received:var number:var depth:var object:var slot:var state:rest</summary>
    struct Applied
    {
        public uint Tick, Received, Number, Depth, Object, Slot;
        public byte Stream;

        /// <summary>Reads what follows the packet's kind, and leaves the state.</summary>
        public static Applied Read(ref Reader r)
        {
            var a = new Applied
            {
                Tick = r.Var(), Stream = r.U8(), Received = r.Var(), Number = r.Var(), Depth = r.Var(CommandWindow.Size), Object = r.Var(), Slot = r.Var(Limits.Slots - 1),
            };
            r.Require(r.Left <= Limits.State);
            return a;
        }
    }

    /// <summary>Keeps a player's commands until the cell has applied them.</summary>
    sealed class CommandSender
    {
        const int PacketSize = 350; // so that with its last command a packet fits the smallest datagram
        const int MaxPackets = 6;

        readonly CommandWindow commands = new CommandWindow();
        readonly Writer packet = new Writer();
        uint made, received, applied; // the last numbers

        public CommandSender(byte stream)
        {
            Stream = stream;
        }

        public byte Stream { get; }

        public int Unapplied => (int)(made - applied);

        public int Room => CommandWindow.Size - Unapplied;

        public ArraySegment<byte> UnappliedAt(int index) => commands.At(applied + 1 + (uint)index).Payload;

        /// <summary>Copies a command, for which there must be room.</summary>
        public void Add(TickTime seen, ArraySegment<byte> payload)
        {
            TickTime rounded = seen.Add(0.5 / 256);
            commands.Put(++made, rounded.Tick, (byte)(rounded.Fraction * 256), payload);
        }

        /// <summary>Sends the commands that the relay has not confirmed, oldest first, and returns whether there were any.</summary>
        /// <remarks>9 | stream:u8 first:var | any number of tick:var fraction:u8 payload:bytes</remarks>
        public bool Send(ILink link)
        {
            for (uint last = received, count = 0; last != made && count < MaxPackets; count++)
            {
                packet.Clear();
                packet.U8((byte)PacketKind.Commands).U8(Stream).Var(last + 1);
                while (last != made && packet.Length < PacketSize)
                {
                    CommandWindow.Entry c = commands.At(++last);
                    packet.Var(c.Tick).U8(c.Fraction).Bytes(c.Payload);
                }
                link.Send(Delivery.Unsequenced, packet.Written);
            }
            return received != made;
        }

        /// <summary>Takes the numbers of the newest Applied packet, and returns false if they are impossible.</summary>
        public bool Confirm(uint nowReceived, uint nowApplied)
        {
            if (nowReceived - applied > made - applied || nowApplied - applied > nowReceived - applied) return false;
            received = nowReceived;
            applied = nowApplied;
            return true;
        }
    }
}
