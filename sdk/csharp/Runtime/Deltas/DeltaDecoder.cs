using System;
using System.Collections.Generic;

namespace Throng
{
    enum DeltaOutcome { Complete, Incomplete, Malformed }

    /// <summary>5 | tick:var epoch:u8 sequence:var keep:u8</summary>
    struct DeltasHeader
    {
        public const int MaxAge = 63;

        public uint Tick, Sequence;
        public byte Epoch, Keep;

        /// <summary>Reads what follows the packet's kind.</summary>
        public static DeltasHeader Read(ref Reader r)
        {
            var h = new DeltasHeader { Tick = r.Var(), Epoch = r.U8(), Sequence = r.Var(), Keep = r.U8() };
            r.Require(h.Epoch < Limits.Epochs && h.Keep <= MaxAge);
            return h;
        }
    }

    /// <summary>Decodes the Deltas packets of one epoch. Baselines belong to slots and ticks, whatever has become of their objects.</summary>
    sealed class DeltaDecoder
    {
        // Past this, packets are neither decoded nor confirmed until old ticks are let go.
        const long MaxBytes = 256 << 20;
        const int EntrySize = 40, FullMark = 1;

        readonly Dictionary<uint, DeltaCodec> codecs = new Dictionary<uint, DeltaCodec> { [0] = DeltaCodec.None };
        readonly List<Frame> frames = new List<Frame>();
        readonly Stack<Frame> spare = new Stack<Frame>();
        readonly List<Entry> decoded = new List<Entry>();
        readonly Writer restored = new Writer();
        Frame current;
        bool started;
        uint newestSequence, newestTick, keep;
        long bytes;

        /// <summary>How many states the last packet has yielded.</summary>
        public int Count => decoded.Count;

        public int TicksKept => frames.Count;

        /// <summary>Takes a Layout record, and returns what is wrong with it, or null.</summary>
        public string Define(uint id, string text)
        {
            if (codecs.ContainsKey(id)) return $"layout {id} came twice";
            try
            {
                codecs.Add(id, new DeltaCodec(new Layout(text).Fields));
                return null;
            }
            catch (FormatException error)
            {
                return $"layout {id}: {error.Message}";
            }
        }

        public DeltaOutcome Decode(DeltasHeader h, Reader entries)
        {
            decoded.Clear();
            if (!started || (int)(h.Sequence - newestSequence) > 0) MoveWindow(h);
            if (newestTick - h.Tick > keep) return DeltaOutcome.Incomplete;
            current = Find(h.Tick) ?? Open(h.Tick);
            DeltaOutcome outcome = DecodeEntries(ref entries);
            if (!entries.Failed) return outcome;
            decoded.Clear();
            return DeltaOutcome.Malformed;
        }

        public uint SlotAt(int index) => decoded[index].Slot;

        /// <summary>Returns a state as the game reads it, which lasts until the next call.</summary>
        public ArraySegment<byte> StateAt(int index)
        {
            Entry e = decoded[index];
            restored.Clear();
            e.Codec.Restore(restored.Rest(current.StateOf(e)).Written);
            return restored.Written;
        }

        DeltaOutcome DecodeEntries(ref Reader r)
        {
            DeltaOutcome outcome = DeltaOutcome.Complete;
            Frame from = null;
            uint age = 0;
            for (long slot = 0; r.Left > 0; slot++)
            {
                slot += r.Var();
                Reader next = r;
                byte mark = next.U8();
                r.Require(!next.Failed && slot < Limits.Slots);
                if (r.Failed || bytes > MaxBytes) return DeltaOutcome.Incomplete;
                if (mark % 2 == 1) r = next;
                if (mark == FullMark)
                {
                    if (!DecodeFull((uint)slot, ref r)) outcome = DeltaOutcome.Incomplete;
                    continue;
                }
                if (mark % 2 == 1)
                {
                    age = mark / 2u;
                    from = Find(current.Tick - age);
                }
                r.Require(age >= 1 && age <= DeltasHeader.MaxAge);
                Entry baseline;
                // Without its baseline, a delta's end cannot be found.
                if (r.Failed || from == null || !from.Entries.TryGetValue((uint)slot, out baseline)) return DeltaOutcome.Incomplete;
                next = r;
                r.Take(baseline.Codec.Apply(Add((uint)slot, baseline.Codec, from.StateOf(baseline)), next.Rest()));
            }
            return outcome;
        }

        // Skips a state whose Layout record is still on its way.
        bool DecodeFull(uint slot, ref Reader r)
        {
            uint id = r.Var(Limits.Layouts);
            ArraySegment<byte> state = r.Take((int)r.Var(Limits.State));
            DeltaCodec codec;
            if (!codecs.TryGetValue(id, out codec)) return false;
            r.Require(codec.Holds(state.Count));
            if (!r.Failed) Add(slot, codec, state);
            return true;
        }

        ArraySegment<byte> Add(uint slot, DeltaCodec codec, ArraySegment<byte> state)
        {
            var e = new Entry { Slot = slot, Codec = codec, Start = current.States.Length, Size = state.Count };
            current.States.Rest(state);
            current.Entries[slot] = e;
            current.Bytes += EntrySize + state.Count;
            bytes += EntrySize + state.Count;
            decoded.Add(e);
            return current.StateOf(e);
        }

        void MoveWindow(DeltasHeader h)
        {
            started = true;
            newestSequence = h.Sequence;
            newestTick = h.Tick;
            keep = h.Keep;
            for (int i = frames.Count - 1; i >= 0; i--)
            {
                if (newestTick - frames[i].Tick <= keep) continue;
                bytes -= frames[i].Bytes;
                spare.Push(frames[i]);
                frames.RemoveAt(i);
            }
        }

        Frame Find(uint tick)
        {
            foreach (Frame f in frames)
                if (f.Tick == tick) return f;
            return null;
        }

        Frame Open(uint tick)
        {
            Frame f = spare.Count > 0 ? spare.Pop() : new Frame();
            f.Tick = tick;
            f.Bytes = 0;
            f.Entries.Clear();
            f.States.Clear();
            frames.Add(f);
            return f;
        }

        struct Entry
        {
            public DeltaCodec Codec;
            public uint Slot;
            public int Start, Size;
        }

        /// <summary>The rounded states of one tick.</summary>
        sealed class Frame
        {
            public readonly Dictionary<uint, Entry> Entries = new Dictionary<uint, Entry>();
            public readonly Writer States = new Writer();
            public uint Tick;
            public long Bytes;

            public ArraySegment<byte> StateOf(Entry e) => States.Written.Slice(e.Start, e.Size);
        }
    }
}
