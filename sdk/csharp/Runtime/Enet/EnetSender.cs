using System;
using System.Collections.Generic;

namespace Throng
{
    /// <summary>The outgoing half of channel 0. A packet is cut into commands as it leaves, to the MTU of that moment.</summary>
    sealed class EnetSender
    {
        const int MaxWindow = 64 << 10, MinWindow = 2 * EnetPeer.MaxMtu, MaxCommands = 1024, MaxDoublings = 4;

        readonly RoundTrip roundTrip;
        readonly PacketQueue waiting = new PacketQueue();
        readonly Queue<Delivery> deliveries = new Queue<Delivery>();
        readonly List<Sent> sent = new List<Sent>(); // with consecutive numbers, which end at sequence
        readonly Stack<Sent> spare = new Stack<Sent>();
        ushort sequence, unreliableSequence, group;
        int window = MaxWindow, inFlight;
        long transmissions, newestArrived, windowCutAt;

        // Of the first waiting packet.
        int cutBytes, fragmentSize;
        bool cutReliably;
        ushort cutSequence;

        public EnetSender(RoundTrip roundTrip)
        {
            this.roundTrip = roundTrip;
        }

        public int Unsent => waiting.Size;

        public int Backlog => waiting.Size + inFlight;

        public int Resends { get; private set; }

        public void Queue(Delivery delivery, ArraySegment<byte> packet)
        {
            waiting.Push(packet);
            deliveries.Enqueue(delivery);
        }

        /// <summary>Whether a reliable command that cannot be cut again is larger than room.</summary>
        public bool Exceeds(int room)
        {
            foreach (Sent s in sent)
                if (!s.Acked && s.Bytes.Length > room) return true;
            return cutBytes > 0 && cutReliably && fragmentSize + Command.SizeOf(CommandKind.Fragment) > room;
        }

        public void Acknowledge(ushort acked, ushort sentTime)
        {
            int at = sent.Count - 1 - (ushort)(sequence - acked);
            if (at < 0 || sent[at].Acked) return;
            Sent s = sent[at];
            s.Acked = true;
            inFlight -= s.Bytes.Length;
            window = Math.Min(window + s.Bytes.Length, MaxWindow);
            if (sentTime == DatagramWriter.WireTime(s.At)) newestArrived = Math.Max(newestArrived, s.Transmission);
            int done = 0;
            while (done < sent.Count && sent[done].Acked) spare.Push(sent[done++]);
            sent.RemoveRange(0, done);
        }

        /// <summary>Returns whether a reliable command went.</summary>
        public bool Flush(DatagramWriter output)
        {
            long before = transmissions;
            Resend(output);
            while (waiting.Count > 0 && inFlight < window && sent.Count < MaxCommands) Cut(output);
            return transmissions != before;
        }

        void Resend(DatagramWriter output)
        {
            long now = output.Now, timeout = roundTrip.Timeout;
            int bytes = 0;
            foreach (Sent s in sent)
            {
                if (s.Acked) continue;
                bytes += s.Bytes.Length;
                if (bytes > window) return;
                bool overtaken = newestArrived > s.Transmission;
                long wait = overtaken ? roundTrip.OvertakenTimeout : Math.Max(timeout, Math.Min(timeout << s.Timeouts, Micros.Second));
                if (now - s.At < wait) continue;
                // One time-out is random loss. A second, with nothing later arriving either, is congestion.
                if (!overtaken && s.Timeouts > 0 && now - windowCutAt >= timeout)
                {
                    window = Math.Max(window / 2, MinWindow);
                    windowCutAt = now;
                }
                if (!overtaken) s.Timeouts = Math.Min(s.Timeouts + 1, MaxDoublings);
                Resends++;
                Transmit(s, output);
            }
        }

        void Cut(DatagramWriter output)
        {
            ArraySegment<byte> packet = waiting.Peek();
            if (cutBytes == 0 && deliveries.Peek() == Delivery.Unsequenced && packet.Count + Command.SizeOf(CommandKind.Unsequenced) <= output.Capacity)
            {
                Command.Begin(output.Room(Command.SizeOf(CommandKind.Unsequenced) + packet.Count), CommandKind.Unsequenced, 0, 0).U16(++group).U16(packet.Count).Rest(packet);
                deliveries.Dequeue();
                waiting.Pop();
                return;
            }
            if (cutBytes == 0) StartPacket(packet.Count, output.Capacity); // one that is unsequenced and too large goes as unreliable fragments
            bool whole = fragmentSize == 0;
            ArraySegment<byte> part = whole ? packet : packet.Slice(cutBytes, Math.Min(fragmentSize, packet.Count - cutBytes));
            CommandKind kind = cutReliably
                ? whole ? CommandKind.Reliable : CommandKind.Fragment
                : whole ? CommandKind.Unreliable : CommandKind.UnreliableFragment;

            Sent s = cutReliably ? NextReliable() : null;
            Writer w = Command.Begin(s?.Bytes ?? output.Room(Command.SizeOf(kind) + part.Count), kind, 0, sequence);
            if (kind != CommandKind.Reliable) w.U16(cutSequence);
            w.U16(part.Count);
            if (!whole) w.U32((uint)((packet.Count - 1) / fragmentSize + 1)).U32((uint)(cutBytes / fragmentSize)).U32((uint)packet.Count).U32((uint)cutBytes);
            w.Rest(part);
            if (s != null)
            {
                inFlight += w.Length;
                Transmit(s, output);
            }

            cutBytes += part.Count;
            if (cutBytes < packet.Count) return;
            cutBytes = 0;
            waiting.Pop();
        }

        void StartPacket(int size, int room)
        {
            // The unreliable sequence number cannot wrap, and only a reliable packet resets it.
            cutReliably = deliveries.Dequeue() == Delivery.Reliable || unreliableSequence == ushort.MaxValue;
            unreliableSequence = (ushort)(cutReliably ? 0 : unreliableSequence + 1);
            cutSequence = cutReliably ? (ushort)(sequence + 1) : unreliableSequence;
            fragmentSize = size + Command.SizeOf(CommandKind.Unreliable) <= room ? 0 : room - Command.SizeOf(CommandKind.Fragment);
        }

        Sent NextReliable()
        {
            Sent s = spare.Count > 0 ? spare.Pop() : new Sent();
            s.Bytes.Clear();
            s.Acked = false;
            s.Timeouts = 0;
            sent.Add(s);
            sequence++;
            return s;
        }

        void Transmit(Sent s, DatagramWriter output)
        {
            output.Room(s.Bytes.Length).Rest(s.Bytes.Written);
            s.At = output.Now;
            s.Transmission = ++transmissions;
        }

        sealed class Sent
        {
            public readonly Writer Bytes = new Writer();
            public long At, Transmission;
            public int Timeouts;
            public bool Acked;
        }
    }
}
