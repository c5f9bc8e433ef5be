using System;
using System.Collections.Generic;

namespace Throng
{
    /// <summary>Bounds the gap, in ticks, between the states of an object that keeps changing. A longer gap is a rest.</summary>
    struct Pace
    {
        const int Longest = 1 << 16;

        public readonly int Least, Most;

        /// <summary>Takes the seconds between ticks and the states a second. Either may be 0.</summary>
        public Pace(double interval, double sendrate)
        {
            Least = interval > 0 && sendrate > 0 ? (int)Math.Min(Math.Max(Math.Ceiling(1 / (sendrate * interval) - 0.05), 1), Longest) : 1;
            Most = interval > 0 ? Math.Max((int)Math.Min(Math.Floor(1 / interval + 0.5), Longest), Least) : 1;
        }
    }

    /// <summary>An object's latest states, as "Tracks" in docs/protocol.md says. One that is full makes no garbage.</summary>
    sealed class Track
    {
        readonly List<Keyframe> ring = new List<Keyframe>();
        readonly int limit;
        int oldest, count;
        int gap0, gap1, gap2; // the latest that were no rest, newest first
        uint? teleportAt; // of one whose state has yet to come
        bool resting; // the newest state is known to have lasted
        TickTime played;
        double delay; // in ticks, beyond that of the clock's render time

        public Track(int limit)
        {
            this.limit = limit;
        }

        public bool IsEmpty => count == 0;

        Keyframe Newest => At(count - 1);

        public void Clear()
        {
            oldest = count = gap0 = gap1 = gap2 = 0;
            teleportAt = null;
            played = default(TickTime);
            delay = 0;
        }

        /// <summary>Copies a state, which replaces one of the same tick.</summary>
        public void Add(uint tick, ArraySegment<byte> state, Pace pace)
        {
            int gap = IsEmpty ? 1 : (int)(tick - Newest.Tick);
            if (gap < 0) Clear(); // it has rested for half a wrap
            if (gap != 0) Append(tick, IsEmpty ? 0 : Measure(gap, pace));
            Newest.State = Mirror.Copy(state, Newest.State);
        }

        /// <summary>Says that the object jumped in a tick. It may come before or after the states round it.</summary>
        public void Teleport(uint tick)
        {
            int i = count;
            while (i > 0 && !TickTime.IsAfter(tick, At(i - 1).Tick)) i--;
            if (i < count) At(i).Span = 0;
            else teleportAt = tick;
        }

        /// <summary>Says that the state of a tick has lasted, so that none is missing after it.</summary>
        public void Rest(uint tick) => resting |= !IsEmpty && Newest.Tick == tick;

        /// <summary>Past the newest state, the object goes on for at most reach ticks, and then comes back as fast.</summary>
        public ObjectSample Sample(TickTime at, double reach)
        {
            int i = count - 1;
            while (i > 0 && TickTime.IsAfter(At(i).Tick, at.Tick)) i--;
            Keyframe from = At(i);
            var s = new ObjectSample { From = from.State, To = from.State, At = at };
            double past = at.Sub(new TickTime(from.Tick));
            if (past <= 0) s.At = new TickTime(from.Tick);
            else if (i < count - 1)
            {
                Keyframe to = At(i + 1);
                double left = new TickTime(to.Tick).Sub(at);
                if (left > to.Span) return s;
                s.To = to.State;
                s.Fraction = 1 - left / to.Span;
            }
            else if (!resting)
            {
                double ahead = i > 0 && from.Span > 0 && teleportAt == null ? Math.Max(Math.Min(past, 2 * reach - past), 0) : 0;
                s.At = new TickTime(from.Tick).Add(ahead);
                s.Starved = true;
                if (ahead <= 0) return s;
                s.From = At(i - 1).State;
                s.Fraction = 1 + ahead / from.Span;
            }
            return s;
        }

        /// <summary>Sample at the render time, less a delay for an object whose states come less often than the pace allows.</summary>
        public ObjectSample Play(TickTime render, Pace pace, double reach)
        {
            double passed = Math.Abs(render.Sub(played));
            double grow = TickTime.IsAfter(Newest.Tick, render.Add(-delay).Tick) ? passed / 4 : passed;
            played = render;
            delay = Math.Min(Math.Max(2 * (UsualGap(pace) - pace.Least), delay - passed / 10), delay + grow);
            return Sample(render.Add(-delay), reach);
        }

        Keyframe At(int i) => ring[(oldest + i) % ring.Count];

        // The median, which neither one loss nor one short rest moves.
        int UsualGap(Pace pace) => Math.Max(Math.Max(Math.Min(gap0, gap1), Math.Min(Math.Max(gap0, gap1), gap2)), pace.Least);

        // Returns the span of a state. After a rest, that is only the usual gap. A short gap with no news of a rest is loss.
        int Measure(int gap, Pace pace)
        {
            if (gap <= pace.Most)
            {
                gap2 = gap1;
                gap1 = gap0;
                gap0 = gap;
            }
            int usual = UsualGap(pace);
            return gap > 3 * usual + 1 && (resting || gap > pace.Most) ? usual : gap;
        }

        void Append(uint tick, int span)
        {
            bool jumps = teleportAt != null && !TickTime.IsAfter(teleportAt.Value, tick);
            if (jumps) teleportAt = null;
            if (count == ring.Count && count < limit) ring.Add(new Keyframe());
            if (count < ring.Count) count++;
            else oldest = (oldest + 1) % ring.Count;
            Newest.Tick = tick;
            Newest.Span = jumps ? 0 : span;
            resting = count == 1;
        }

        sealed class Keyframe
        {
            public uint Tick;
            public int Span; // the ticks over which the object moves here from the state before; 0 is a jump
            public ArraySegment<byte> State;
        }
    }
}
