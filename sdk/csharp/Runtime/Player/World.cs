using System;
using System.Collections.Generic;

namespace Throng
{
    /// <summary>What the relay has told the player in one epoch, as far as the game has polled it.</summary>
    sealed class World
    {
        public readonly Dictionary<uint, string> Names = new Dictionary<uint, string>();
        public readonly DeltaDecoder Deltas = new DeltaDecoder();
        public readonly Receipts Receipts = new Receipts();

        readonly Dictionary<uint, int> indexes = new Dictionary<uint, int>(); // by slot
        readonly Stack<int> free = new Stack<int>();
        Entry[] objects = new Entry[64];

        public World(uint epoch)
        {
            Epoch = epoch;
        }

        public uint Epoch { get; }

        /// <summary>Returns the index of the object in a slot, or -1 unless it is in view and the tick is news, which it then no longer is.</summary>
        public int Advance(uint slot, uint tick)
        {
            int index;
            if (!indexes.TryGetValue(slot, out index) || !objects[index].InView || !TickTime.IsAfter(tick, objects[index].Tick)) return -1;
            objects[index].Tick = tick;
            return index;
        }

        /// <summary>Returns the index of the object in a slot, or -1 unless it is in view and its latest state is of that tick.</summary>
        public int IndexAt(uint slot, uint tick)
        {
            int index;
            return indexes.TryGetValue(slot, out index) && objects[index].InView && objects[index].Tick == tick ? index : -1;
        }

        /// <summary>Returns the index of the object in a slot, or -1 unless it is in view and has that id.</summary>
        public int IndexInView(uint slot, uint id)
        {
            int index;
            return indexes.TryGetValue(slot, out index) && objects[index].InView && objects[index].Id == id ? index : -1;
        }

        public void Describe(ClientEventKind kind, int index, uint tick, ArraySegment<byte> bytes, ref ClientEvent e)
        {
            Entry o = objects[index];
            e.Kind = kind;
            e.Index = index;
            e.Object = o.Id;
            e.Type = o.Type;
            e.Scope = o.Scope;
            e.Owner = o.Owner;
            e.Tick = tick;
            e.Bytes = bytes;
        }

        /// <summary>Applies a record about a slot, which may give no event. It returns what is wrong with it, or null.</summary>
        public string Apply(Record r, uint tick, ref ClientEvent e)
        {
            int index;
            if (r.Kind == RecordKind.State)
            {
                index = Advance(r.Number, tick - r.Age);
                if (index >= 0) Describe(ClientEventKind.State, index, tick - r.Age, r.Bytes, ref e);
                return null;
            }
            bool used = indexes.TryGetValue(r.Number, out index);
            if (used == (r.Kind == RecordKind.Spawn)) return $"a {r.Kind} record is for slot {r.Number}, which is {(used ? "in use" : "empty")}";
            if (!used) index = Add(r);
            Describe(Change(r, tick, index), index, tick, r.Bytes, ref e);
            e.Destroyed = r.Kind == RecordKind.Remove && r.Flag;
            return null;
        }

        ClientEventKind Change(Record r, uint tick, int index)
        {
            switch (r.Kind)
            {
                case RecordKind.Spawn:
                    return ClientEventKind.Spawn;
                case RecordKind.Enter:
                    objects[index].InView = true;
                    objects[index].Tick = tick;
                    objects[index].Owner = r.Owner;
                    return ClientEventKind.Enter;
                case RecordKind.Leave:
                    objects[index].InView = false;
                    return ClientEventKind.Leave;
                case RecordKind.Remove:
                    indexes.Remove(r.Number);
                    free.Push(index);
                    return ClientEventKind.Remove;
                case RecordKind.Owner:
                    objects[index].Owner = r.Owner;
                    return ClientEventKind.Owner;
                default:
                    return ClientEventKind.OwnerState;
            }
        }

        int Add(Record r)
        {
            int index = free.Count > 0 ? free.Pop() : indexes.Count;
            if (index == objects.Length) Array.Resize(ref objects, 2 * index);
            objects[index] = new Entry { Id = r.Object, Type = r.Type, Scope = r.Scope, Owner = r.Owner };
            indexes.Add(r.Number, index);
            return index;
        }

        struct Entry
        {
            public uint Id, Type, Owner, Tick;
            public Scope Scope;
            public bool InView;
        }
    }
}
