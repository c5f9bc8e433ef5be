namespace Throng
{
    /// <summary>Gives the estimate one tick a round, since the others have only waited for the game.</summary>
    sealed class TickClock
    {
        public readonly ClockEstimate Estimate = new ClockEstimate();

        uint sample; // the newest tick that says when it was sent
        bool started, unheard;

        public uint Newest { get; private set; }

        /// <summary>Set once the cell's world streams. Until then a tick may be that of the cell before.</summary>
        public bool IsSettled { get; set; }

        public void Hear(uint tick, bool reliable, long now)
        {
            if (!started || (reliable && !IsSettled && TickTime.IsAfter(Newest, tick))) Restart(tick, now);
            if (TickTime.IsAfter(tick, Newest)) Newest = tick;
            // A reliable packet may have been resent, or sent between ticks. It is only used where nothing better will come.
            if (!TickTime.IsAfter(tick, sample) || (reliable && Estimate.Pings && Estimate.Interval > 0)) return;
            sample = tick;
            unheard = true;
        }

        public void Restart(uint tick, long now)
        {
            Newest = sample = tick;
            started = true;
            unheard = false;
            Estimate.Restart();
            Estimate.Hear(tick, now);
        }

        /// <summary>A ping's stamp is the low bits of the time at which it was sent.</summary>
        public void TakePong(Pong p, long now)
        {
            int elapsed = (int)((uint)now - p.Stamp);
            bool tellsOfPastStall = TickTime.IsAfter(Newest, p.Tick) && p.AgeUs / 3 > p.TickUs;
            if (elapsed >= 0 && !tellsOfPastStall) Estimate.TakePong(p, elapsed, now);
        }

        public void EndRound(long now)
        {
            if (unheard) Estimate.Hear(sample, now);
            unheard = false;
        }
    }
}
