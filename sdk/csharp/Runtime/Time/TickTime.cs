using System;

namespace Throng
{
    /// <summary>A moment on the cell's clock. It wraps as ticks do. Go calls it Time, a name that UnityEngine has taken.</summary>
    public struct TickTime
    {
        const double BelowOne = 1 - 1.0 / (1L << 53);

        public TickTime(uint tick, double fraction = 0)
        {
            Tick = tick;
            Fraction = fraction;
        }

        public uint Tick { get; }

        /// <summary>From 0 to below 1: the way from the end of Tick to the end of the next.</summary>
        public double Fraction { get; }

        /// <summary>Returns the time so many ticks later, or for a negative number earlier.</summary>
        public TickTime Add(double ticks)
        {
            double sum = Fraction + ticks, whole = Math.Floor(sum);
            return new TickTime(Tick + (uint)(long)whole, Math.Min(sum - whole, BelowOne));
        }

        /// <summary>Returns how many ticks this is after other.</summary>
        public double Sub(TickTime other) => (int)(Tick - other.Tick) + Fraction - other.Fraction;

        internal static bool IsAfter(uint tick, uint other) => (int)(tick - other) > 0;
    }

    /// <summary>
    /// What the player knows of the cell's time. The times run at most a tenth fast or slow to take in a correction. They jump
    /// for one of over 200 ms, as after a stall or with a new cell, and stand while the cell does.
    /// </summary>
    public struct ClientClock
    {
        /// <summary>The cell's time at this moment.</summary>
        public TickTime Now { get; internal set; }
        /// <summary>The tick, as Cell.Tick gives it, that polls an input sent now if that meets no jitter.</summary>
        public uint Arrival => ArrivalTime.Tick + 1;
        /// <summary>The time at which to draw objects that come at the player's full sendrate.</summary>
        public TickTime Render { get; internal set; }
        /// <summary>The round trip to the cell's own relay. Like Jitter, it includes the time between polls.</summary>
        public TimeSpan Rtt { get; internal set; }
        /// <summary>How far a tick's arrival is from the usual, on average.</summary>
        public TimeSpan Jitter { get; internal set; }
        /// <summary>Between ticks. It is zero until the relay has measured it, and the times are then the newest tick.</summary>
        public TimeSpan Interval { get; internal set; }

        internal TickTime ArrivalTime { get; set; }
    }

    /// <summary>An object at one time. Its bytes are valid until the next call to the Client or the Cell that gave it.</summary>
    public struct ObjectSample
    {
        /// <summary>
        /// Blended by the type's layout: floats in a line, and angles and rotations the short way. Other fields change when
        /// their state's time comes, as does all of a state that has no layout.
        /// </summary>
        public ArraySegment<byte> State { get; internal set; }
        /// <summary>The state before At, for a game that blends by itself.</summary>
        public ArraySegment<byte> From { get; internal set; }
        /// <summary>The state after At.</summary>
        public ArraySegment<byte> To { get; internal set; }
        /// <summary>The way from From to To. It is above 1 only with ClientOptions.Extrapolate.</summary>
        public double Fraction { get; internal set; }
        /// <summary>The time that is shown, or that Rewind has granted.</summary>
        public TickTime At { get; internal set; }
        /// <summary>On a player, the states have run out. That is also so for a moment after an object stops.</summary>
        public bool Starved { get; internal set; }
    }
}
