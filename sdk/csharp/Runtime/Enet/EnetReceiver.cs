using System;
using System.Collections.Generic;

namespace Throng
{
    enum Intake { Taken, NoRoom, Malformed, TooLarge }

    /// <summary>The incoming half of channel 0: it orders commands, drops repeats and joins fragments.</summary>
    sealed class EnetReceiver
    {
        public const int MaxPacket = 2 * Limits.Message;
        const int MaxEarly = 4096, MaxEarlyUnreliable = 256, Groups = 1024, MaxFragments = 1 << 14;

        readonly Action<ArraySegment<byte>> deliver;

        // Commands that wait for a reliable one before them.
        readonly Dictionary<int, Writer> early = new Dictionary<int, Writer>();
        readonly List<Writer> earlyUnreliable = new List<Writer>();
        readonly Stack<Writer> spare = new Stack<Writer>();
        ushort sequence, unreliableSequence;

        readonly Writer joined = new Writer(); // the reliable packet under way
        uint joinedTotal;

        // The unreliable packet under way, which a newer one replaces.
        readonly HashSet<int> looseIndexes = new HashSet<int>();
        byte[] loose = Array.Empty<byte>();
        uint looseTotal, looseBytes;
        ushort looseSequence;

        readonly int[] seenGroups = new int[Groups]; // each is a group + 1
        ushort newestGroup;

        public EnetReceiver(Action<ArraySegment<byte>> deliver)
        {
            this.deliver = deliver;
        }

        /// <summary>Counts the reliable commands that came in turn or again, which shows that the sender is not stuck.</summary>
        public int Advances { get; private set; }

        public Intake Take(Command c)
        {
            if (c.Channel != 0) return Intake.Malformed;
            if (c.IsFragment)
            {
                if (c.FragmentIndex >= c.FragmentCount || c.Payload.Count == 0 || (long)c.Offset + c.Payload.Count > c.Total) return Intake.Malformed;
                if (c.Total > MaxPacket) return Intake.TooLarge;
            }
            if (c.Kind == CommandKind.Reliable || c.Kind == CommandKind.Fragment) return TakeReliable(c);
            if (c.Kind == CommandKind.Unsequenced) TakeUnsequenced(c);
            else if (c.Sequence == sequence) TakeUnreliable(c);
            else if ((short)(c.Sequence - sequence) > 0 && earlyUnreliable.Count < MaxEarlyUnreliable) earlyUnreliable.Add(Hold(c));
            return Intake.Taken;
        }

        Intake TakeReliable(Command c)
        {
            int ahead = (short)(c.Sequence - sequence);
            if (ahead > MaxEarly) return Intake.NoRoom;
            if (ahead > 1)
            {
                if (!early.ContainsKey(c.Sequence)) early.Add(c.Sequence, Hold(c));
                return Intake.Taken;
            }
            Advances++;
            if (ahead < 1) return Intake.Taken;
            bool fits = TakeInTurn(c);
            Writer held;
            while (fits && early.TryGetValue((ushort)(sequence + 1), out held))
            {
                early.Remove((ushort)(sequence + 1));
                fits = TakeInTurn(new Command(held.Written));
                spare.Push(held);
            }
            return fits ? Intake.Taken : Intake.Malformed;
        }

        // Returns false for a command that does not continue the packet under way.
        bool TakeInTurn(Command c)
        {
            if (joined.Length == 0) joinedTotal = c.IsFragment ? c.Total : 0;
            if (c.IsFragment ? c.Offset != joined.Length || c.Total != joinedTotal : joined.Length > 0) return false;
            sequence = c.Sequence;
            unreliableSequence = looseSequence = 0;
            if (!c.IsFragment) deliver(c.Payload);
            else if (joined.Rest(c.Payload).Length == joinedTotal)
            {
                deliver(joined.Written);
                joined.Clear();
            }
            ReleaseUnreliable();
            return true;
        }

        void ReleaseUnreliable()
        {
            int kept = 0;
            for (int i = 0; i < earlyUnreliable.Count; i++)
            {
                Writer held = earlyUnreliable[i];
                var c = new Command(held.Written);
                if (c.Sequence != sequence) earlyUnreliable[kept++] = held;
                else
                {
                    TakeUnreliable(c);
                    spare.Push(held);
                }
            }
            earlyUnreliable.RemoveRange(kept, earlyUnreliable.Count - kept);
        }

        void TakeUnreliable(Command c)
        {
            if (c.SubSequence <= unreliableSequence || (c.IsFragment && !JoinUnreliable(c))) return;
            unreliableSequence = c.SubSequence;
            deliver(c.IsFragment ? new ArraySegment<byte>(loose, 0, (int)looseTotal) : c.Payload);
        }

        // Returns whether the fragment completes its packet.
        bool JoinUnreliable(Command c)
        {
            if (c.SubSequence < looseSequence || c.FragmentCount > MaxFragments) return false;
            if (c.SubSequence > looseSequence)
            {
                looseSequence = c.SubSequence;
                looseTotal = c.Total;
                looseBytes = 0;
                looseIndexes.Clear();
                if (loose.Length < looseTotal) loose = new byte[Math.Min(2 * looseTotal, MaxPacket)];
            }
            if (c.Total != looseTotal || !looseIndexes.Add((int)c.FragmentIndex)) return false;
            c.Payload.CopyTo(loose, (int)c.Offset);
            looseBytes += (uint)c.Payload.Count;
            return looseIndexes.Count == c.FragmentCount && looseBytes == looseTotal;
        }

        void TakeUnsequenced(Command c)
        {
            ushort group = c.SubSequence;
            int ahead = (short)(group - newestGroup);
            if (ahead <= -Groups || seenGroups[group % Groups] == group + 1) return;
            if (ahead > 0) newestGroup = group;
            seenGroups[group % Groups] = group + 1;
            deliver(c.Payload);
        }

        Writer Hold(Command c)
        {
            Writer held = spare.Count > 0 ? spare.Pop() : new Writer();
            held.Clear();
            return held.Rest(c.Bytes);
        }
    }
}
