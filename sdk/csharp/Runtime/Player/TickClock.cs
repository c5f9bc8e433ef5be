namespace Throng
{
    /// <summary>Follows the cell's ticks.</summary>
    sealed class TickClock
    {
        uint newest;
        long heardAt = -1;

        /// <summary>0 until the relay has measured it.</summary>
        public long Interval { get; set; }

        /// <summary>Set once the cell's world streams. Until then a tick may be that of the cell before.</summary>
        public bool IsSettled { get; set; }

        public static bool IsAfter(uint tick, uint other) => (int)(tick - other) > 0;

        public void Hear(uint tick, long now)
        {
            if (IsSettled ? !IsAfter(tick, newest) : tick == newest) return;
            newest = tick;
            heardAt = now;
        }

        public uint Estimate(long now) => Interval == 0 || heardAt < 0 ? newest : newest + (uint)((now - heardAt) / Interval);
    }
}
