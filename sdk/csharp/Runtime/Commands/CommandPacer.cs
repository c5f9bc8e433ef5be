using System;

namespace Throng
{
    /// <summary>Says when commands are due: one a tick, a little faster or slower so that the cell's buffer is just deep enough.</summary>
    sealed class CommandPacer
    {
        const double LeastDepth = 2; // covers one lost datagram
        const double Gain = 1.0 / 32, MinRate = 0.5, MaxRate = 1.125;
        const double TrimGain = 1.0 / 4096, MaxTrim = 1.0 / 16; // the trim takes up the error of the tick interval
        const double MaxOwed = 8; // how many a long frame may catch up

        // The first commands are due together, and fill the buffer.
        double mean = 3, spread = 0.5, owed = 3, trim;

        double Lack => LeastDepth + 2 * spread - mean;

        public void Observe(uint depth)
        {
            double change = depth - mean;
            mean += change / 8;
            spread += (Math.Min(Math.Abs(change), 2) - spread) / 32;
            trim = Math.Clamp(trim + TrimGain * Math.Clamp(Lack, -1, 1), -MaxTrim, MaxTrim);
        }

        /// <summary>Returns how many have become due in so many ticks since the last call.</summary>
        public int Due(double ticks)
        {
            owed = Math.Min(owed + ticks * Math.Clamp(1 + trim + Gain * Lack, MinRate, MaxRate), MaxOwed);
            int due = (int)owed;
            owed -= due;
            return due;
        }
    }
}
