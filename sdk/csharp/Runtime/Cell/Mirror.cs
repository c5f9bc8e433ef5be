using System;
using System.Collections.Generic;
using System.Linq;

namespace Throng
{
    sealed class BufferedCall
    {
        public long Order;
        public uint Name;
        public Audience To;
        public ArraySegment<byte> Payload;
    }

    sealed class MirroredObject
    {
        public ObjectSpec Spec;
        public bool Changed, OwnerStateChanged;
        public float Importance = 1;
        public ArraySegment<byte>? OwnerState;

        // Null until used, since most objects have none.
        public HashSet<uint> SharedWith, HiddenFromGroups;
        public Dictionary<ulong, BufferedCall> Buffered;
        public Interest Interest;
        public Track Past;
    }

    /// <summary>The world as the game has told it, less all that is about players, to replay on each new link.</summary>
    sealed class Mirror
    {
        public readonly Dictionary<uint, MirroredObject> Objects = new Dictionary<uint, MirroredObject>();
        public readonly Dictionary<string, uint> Names = new Dictionary<string, uint>();
        public readonly SortedDictionary<uint, Layout> Layouts = new SortedDictionary<uint, Layout>();
        public readonly Dictionary<Setting, float> Tuning = new Dictionary<Setting, float>();
        public readonly Writer Subscription = new Writer(), Format = new Writer();
        public TimeSpan? AwayAllowed;

        readonly Dictionary<uint, int> aliveByType = new Dictionary<uint, int>();
        readonly List<MirroredObject> changed = new List<MirroredObject>();
        readonly Dictionary<ulong, BufferedCall> buffered = new Dictionary<ulong, BufferedCall>();
        long bufferedSoFar;

        /// <summary>Copies bytes, into the array of old if they fit.</summary>
        public static ArraySegment<byte> Copy(ArraySegment<byte> bytes, ArraySegment<byte> old = default(ArraySegment<byte>))
        {
            if (bytes.Count == 0) return new ArraySegment<byte>(old.Array ?? Array.Empty<byte>(), 0, 0);
            int room = old.Array?.Length ?? 0;
            byte[] array = room >= bytes.Count ? old.Array : new byte[Math.Max(bytes.Count, 2 * room)];
            Buffer.BlockCopy(bytes.Array, bytes.Offset, array, 0, bytes.Count);
            return new ArraySegment<byte>(array, 0, bytes.Count);
        }

        /// <summary>Puts a group in a set or takes it out, and returns false if the set is full.</summary>
        public static bool Toggle(ref HashSet<uint> groups, uint group, bool on)
        {
            groups = groups ?? new HashSet<uint>();
            if (on && groups.Count >= Limits.Groups) return groups.Contains(group);
            if (on) groups.Add(group);
            else groups.Remove(group);
            return true;
        }

        public void Spawn(ObjectSpec spec)
        {
            spec.Owner = 0;
            spec.Data = Copy(spec.Data);
            spec.LeaveData = Copy(spec.LeaveData);
            spec.State = Copy(spec.State);
            Objects.Add(spec.Id, new MirroredObject { Spec = spec });
            aliveByType[spec.Type] = CountAlive(spec.Type) + 1;
        }

        public void Destroy(MirroredObject o)
        {
            Objects.Remove(o.Spec.Id);
            o.Interest?.DetachAll();
            if (--aliveByType[o.Spec.Type] == 0) aliveByType.Remove(o.Spec.Type);
        }

        public int CountAlive(uint type)
        {
            int count;
            return aliveByType.TryGetValue(type, out count) ? count : 0;
        }

        /// <summary>Keeps a state for WriteStates, so that the latest wins however many ticks are merged.</summary>
        public void SetState(MirroredObject o, Position at, ArraySegment<byte> state)
        {
            o.Spec.Position = at;
            o.Spec.State = Copy(state, o.Spec.State);
            if (!o.Changed && !o.OwnerStateChanged) changed.Add(o);
            o.Changed = true;
        }

        /// <summary>Leaves the owner state for WriteStates too.</summary>
        public void DeferOwnerState(MirroredObject o)
        {
            if (!o.Changed && !o.OwnerStateChanged) changed.Add(o);
            o.OwnerStateChanged = true;
        }

        /// <summary>Returns no less than WriteStates would write.</summary>
        public long ChangedBytes()
        {
            const int Overhead = 32;
            long total = 0;
            foreach (MirroredObject o in changed)
            {
                if (o.Changed) total += o.Spec.State.Count + Overhead;
                if (o.OwnerStateChanged) total += o.OwnerState.Value.Count + Overhead;
            }
            return total;
        }

        public static void WriteState(Writer w, MirroredObject o)
        {
            if (o.Changed) w.State(o.Spec.Id, o.Spec.Position, o.Spec.State);
            if (o.OwnerStateChanged) w.OwnerState(o.Spec.Id, o.OwnerState.Value);
            o.Changed = o.OwnerStateChanged = false;
        }

        public void WriteStates(Writer w)
        {
            foreach (MirroredObject o in changed) WriteState(w, o);
            changed.Clear();
        }

        /// <summary>Spreads the states over at most count parts, which are cut as they reach size.</summary>
        public void WriteStates(Parts parts, long size, int count)
        {
            foreach (MirroredObject o in changed)
            {
                if (parts.Open.Length >= size && parts.Count + 1 < count) parts.Cut();
                WriteState(parts.Open, o);
            }
            changed.Clear();
        }

        public void SkipStates()
        {
            foreach (MirroredObject o in changed) o.Changed = o.OwnerStateChanged = false;
            changed.Clear();
        }

        /// <summary>Keeps a call on o, or on no object if that is null. It returns false past the limit.</summary>
        public bool AddBuffered(MirroredObject o, uint name, Audience to, ArraySegment<byte> payload)
        {
            var calls = o == null ? buffered : o.Buffered ?? (o.Buffered = new Dictionary<ulong, BufferedCall>());
            ulong key = Key(o, name, to.Room);
            calls.Remove(key);
            if (calls.Count >= (o == null ? Limits.BufferedOnNone : Limits.BufferedOnObject)) return false;
            Audience? lasting = to.WithoutPlayers();
            if (lasting != null) calls[key] = new BufferedCall { Order = bufferedSoFar++, Name = name, To = lasting.Value, Payload = Copy(payload) };
            return true;
        }

        public void RemoveBuffered(MirroredObject o, uint name, uint room) => (o == null ? buffered : o.Buffered)?.Remove(Key(o, name, room));

        public void Replay(Parts parts, LinkCapabilities relay)
        {
            Writer w = parts.Open;
            SkipStates();
            w.Rest(Subscription.Written).Rest(Format.Written);
            foreach (var setting in Tuning) w.Tune(0, setting.Key, setting.Value);
            foreach (var name in Names.OrderBy(entry => entry.Value)) w.Name(name.Value, name.Key);
            if ((relay & LinkCapabilities.Layouts) != 0)
                foreach (var layout in Layouts) w.Layout(layout.Key, layout.Value.Text);
            if (AwayAllowed != null && (relay & LinkCapabilities.Away) != 0) w.AllowAway(0, AwayAllowed.Value);
            bool interest = (relay & LinkCapabilities.Interest) != 0;
            foreach (MirroredObject o in Objects.Values)
                if (interest || o.Interest?.PrivateTo == null) Replay(parts, o, interest); // an older relay would show it to everyone
            foreach (MirroredObject o in Objects.Values)
                if (interest && o.Interest?.Parent != null) parts.StartItem().Attach(o.Spec.Id, o.Interest.Parent.Of.Spec.Id);
            Replay(parts, 0, buffered);
        }

        static void Replay(Parts parts, MirroredObject o, bool interest)
        {
            uint id = o.Spec.Id;
            Writer w = parts.StartItem();
            w.Spawn(o.Spec);
            if (interest) o.Interest?.Replay(w);
            foreach (uint group in o.HiddenFromGroups ?? Enumerable.Empty<uint>()) w.Hide(id, true, group, true);
            foreach (uint group in o.SharedWith ?? Enumerable.Empty<uint>()) w.Share(id, group, true);
            if (!o.Importance.Equals(1)) w.Importance(id, o.Importance);
            if (o.OwnerState != null) w.OwnerState(id, o.OwnerState.Value);
            if (o.Buffered != null) Replay(parts, id, o.Buffered);
        }

        static void Replay(Parts parts, uint id, Dictionary<ulong, BufferedCall> calls)
        {
            foreach (BufferedCall call in calls.Values.OrderBy(call => call.Order))
                parts.StartItem().Call(call.Name, Flags.Buffered, id, call.To, call.Payload);
        }

        static ulong Key(MirroredObject o, uint name, uint room) => (ulong)(o == null ? room : 0) << 32 | name;
    }
}
