using System;
using System.Collections.Generic;

namespace Throng
{
    /// <summary>The recent states of the objects in view, for ClientOptions.Interpolate.</summary>
    sealed class Playback
    {
        public const int MaxExtrapolateMs = 250;
        const int KeptStates = 32; // cover the render delay at any usual tick rate

        /// <summary>By type. The game's own go before the relay's.</summary>
        public readonly Dictionary<uint, Layout> OwnLayouts = new Dictionary<uint, Layout>(), RelayLayouts = new Dictionary<uint, Layout>();

        readonly List<Tracked> objects = new List<Tracked>(); // by index
        readonly Blender blender = new Blender();
        readonly double extrapolate;

        public Playback(TimeSpan extrapolate)
        {
            this.extrapolate = extrapolate.TotalSeconds;
        }

        /// <summary>As of the latest round.</summary>
        public TickTime Render { get; set; }

        /// <summary>The index of the object that the game aims at, or -1.</summary>
        public int Target { get; set; } = -1;

        public void Clear()
        {
            objects.Clear();
            RelayLayouts.Clear();
            Target = -1;
        }

        public void Record(ref ClientEvent e, ClockEstimate clock)
        {
            if (e.Kind == ClientEventKind.Spawn)
            {
                if (e.Index == objects.Count) objects.Add(new Tracked());
                objects[e.Index].Id = e.Object;
                objects[e.Index].Type = e.Type;
            }
            if (e.Kind == ClientEventKind.Enter || e.Kind == ClientEventKind.State) objects[e.Index].Track.Add(e.Tick, e.State, clock.Pace);
            if (e.Kind == ClientEventKind.Leave || e.Kind == ClientEventKind.Remove) objects[e.Index].Track.Clear();
            if (e.Kind == ClientEventKind.Remove && e.Index == Target) Target = -1;
        }

        /// <summary>Takes a state that is known to have lasted, and is the object's newest. It may have come rounded before.</summary>
        public void Rest(int index, uint tick, ArraySegment<byte> state, ClockEstimate clock)
        {
            objects[index].Track.Add(tick, state, clock.Pace);
            objects[index].Track.Rest(tick);
        }

        // Calls name objects by id, and teleports are rare, so it looks through them all.
        public void Teleport(uint id, uint tick)
        {
            foreach (Tracked o in objects)
                if (o.Id == id && !o.Track.IsEmpty) o.Track.Teleport(tick);
        }

        public bool Sample(int index, ClockEstimate clock, out ObjectSample sample)
        {
            sample = default(ObjectSample);
            if (index < 0 || index >= objects.Count || objects[index].Track.IsEmpty) return false;
            Tracked o = objects[index];
            Layout layout;
            if (!OwnLayouts.TryGetValue(o.Type, out layout)) RelayLayouts.TryGetValue(o.Type, out layout);
            sample = blender.Complete(o.Track.Play(Render, clock.Pace, clock.Interval > 0 ? extrapolate / clock.Interval : 0), layout);
            return true;
        }

        sealed class Tracked
        {
            public readonly Track Track = new Track(KeptStates);
            public uint Id, Type;
        }
    }
}
