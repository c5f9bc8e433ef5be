using System;

namespace Throng
{
    /// <summary>The smoothed round trip, and how long to wait for an acknowledgement.</summary>
    sealed class RoundTrip
    {
        const long Assumed = 200 * Micros.Millisecond;
        const long PollAllowance = 100 * Micros.Millisecond; // either end may read its socket only once a tick
        const long ReorderAllowance = 2 * Micros.Millisecond;

        long deviation;
        bool measured;

        public long Smoothed { get; private set; }

        public long Timeout => (measured ? Smoothed : Assumed) + Math.Max(PollAllowance, 4 * deviation);

        /// <summary>The wait for a command when one that was sent after it has arrived.</summary>
        public long OvertakenTimeout => Math.Min(Timeout, Smoothed + Math.Max(Math.Max(Smoothed / 4, 2 * deviation), ReorderAllowance));

        public void Add(long sample)
        {
            deviation = measured ? deviation + (Math.Abs(sample - Smoothed) - deviation) / 4 : sample / 4;
            Smoothed = measured ? Smoothed + (sample - Smoothed) / 8 : sample;
            measured = true;
        }
    }
}
