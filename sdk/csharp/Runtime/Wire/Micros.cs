using System;

namespace Throng
{
    /// <summary>Protocol code is told the time, in microseconds on a clock that never goes back.</summary>
    static class Micros
    {
        public const long Millisecond = 1000, Second = 1000 * Millisecond;
        const long TicksInOne = TimeSpan.TicksPerMillisecond / Millisecond;

        public static long From(TimeSpan span) => span.Ticks / TicksInOne;

        public static TimeSpan ToSpan(long micros) => TimeSpan.FromTicks(micros * TicksInOne);
    }
}
