using System;
using System.Collections.Generic;

namespace Throng
{
    /// <summary>What Rewind needs beside each object's track, whose states start with the position.</summary>
    sealed class History
    {
        public const int MaxTicks = 256;
        const int PositionSize = 12;

        readonly List<long> ends = new List<long>(); // of the latest ticks, oldest first
        readonly Writer scratch = new Writer();
        readonly Blender blender = new Blender();
        Pace pace = new Pace(0, 0);

        public History(int ticks)
        {
            Ticks = ticks;
        }

        public int Ticks { get; }

        public long MaxDelay { get; set; }

        public void Add(MirroredObject o, uint tick)
        {
            o.Past = o.Past ?? new Track(Ticks + 1); // and the tick being built
            scratch.Clear();
            o.Past.Add(tick, scratch.Pos(o.Spec.Position).Rest(o.Spec.State).Written, pace);
            o.Past.Rest(tick); // here, no state is ever missing
        }

        public void EndTick(long now)
        {
            if (ends.Count == Ticks) ends.RemoveAt(0);
            ends.Add(now);
            if (ends.Count > 1) pace = new Pace((double)(now - ends[0]) / Micros.Second / (ends.Count - 1), 0);
        }

        /// <summary>Holds a claim to the ticks that have ended, to the history, and to the round trip plus MaxDelay.</summary>
        public TickTime Clamp(TickTime seen, uint newest, long rtt, long now)
        {
            if (!(seen.Fraction >= 0 && seen.Fraction < 1)) seen = new TickTime(seen.Tick);
            int back = 0;
            while (back < ends.Count - 1 && now - ends[ends.Count - 2 - back] - rtt <= MaxDelay) back++;
            double age = new TickTime(newest).Sub(seen);
            return age < 0 ? new TickTime(newest) : age > back ? new TickTime(newest - (uint)back) : seen;
        }

        public ObjectSample Sample(MirroredObject o, TickTime at, Layout layout, out Position position)
        {
            ObjectSample s = o.Past.Sample(at, 0);
            Reader from = new Reader(s.From), to = new Reader(s.To);
            position = new Position(Between(from.F32(), to.F32(), s.Fraction), Between(from.F32(), to.F32(), s.Fraction), Between(from.F32(), to.F32(), s.Fraction));
            s.From = s.From.Slice(PositionSize);
            s.To = s.To.Slice(PositionSize);
            return blender.Complete(s, layout);
        }

        static float Between(double from, double to, double fraction) => (float)(from + (to - from) * fraction);
    }
}
