using System;

namespace Throng
{
    /// <summary>Finds the largest datagram that arrives, for paths that silently drop large ones.</summary>
    /// <remarks>
    /// Each round sends a ping that is padded to the size on trial, and then a small one. The round is a miss only if the
    /// small one alone is answered, so an outage proves nothing. It takes 18 large pings lost in such rounds to call a path narrow.
    /// </remarks>
    sealed class MtuSearch
    {
        // The pings' sequence numbers.
        const ushort TargetProbe = 0x8000, FirstFallbackProbe = 0x8001, FirstRoundProbe = 0x8100;
        const int QuietMisses = 3, MaxMisses = 8, Copies = 3, RecheckResends = 4;
        const long Grace = 40 * Micros.Millisecond, RecheckInterval = 5 * Micros.Second;

        static readonly int[] FallbackSizes = { 1400, 1200, 1000, 800 };

        readonly RoundTrip roundTrip;
        int target, passed, misses, resendsBefore;
        byte round;
        bool searching, answered;
        long dueAt; // of the next round, or else of the next search at the earliest

        public MtuSearch(int agreed, RoundTrip roundTrip)
        {
            this.roundTrip = roundTrip;
            Start(agreed);
        }

        /// <summary>The largest datagram to send now.</summary>
        public int Size { get; private set; } = EnetPeer.MinMtu;

        /// <summary>Size, if a search has found that the path drops larger ones, or else 0.</summary>
        public int NarrowedTo { get; private set; }

        public void Flush(DatagramWriter output, int resends)
        {
            if (searching) resendsBefore = resends;
            if (output.Now < dueAt) return;
            if (!searching && resends - resendsBefore >= RecheckResends) Start(Size); // the path may have shrunk
            if (!searching) return;
            if (misses >= MaxMisses)
            {
                Finish(passed, output.Now);
                NarrowedTo = passed;
                return;
            }
            bool wide = misses >= QuietMisses;
            for (int i = 0; i < (wide ? Copies : 1); i++) output.Probe(TargetProbe, target);
            for (int i = 0; wide && i < FallbackSizes.Length; i++)
                if (FallbackSizes[i] > passed && FallbackSizes[i] < target) output.Probe((ushort)(FirstFallbackProbe + i), FallbackSizes[i]);
            output.Probe((ushort)(FirstRoundProbe + ++round), 0);
            answered = false;
            dueAt = output.Now + roundTrip.Timeout;
        }

        public void Acknowledge(ushort sequence, long now)
        {
            int fallback = sequence - FirstFallbackProbe;
            if (!searching) return;
            if (sequence == TargetProbe) Finish(target, now);
            else if (fallback >= 0 && fallback < FallbackSizes.Length && FallbackSizes[fallback] < target)
            {
                passed = Math.Max(passed, FallbackSizes[fallback]);
                Size = Math.Max(Size, passed);
            }
            else if (sequence == FirstRoundProbe + round && !answered)
            {
                answered = true;
                dueAt = now + (++misses < MaxMisses ? Grace : roundTrip.Timeout);
            }
        }

        void Start(int size)
        {
            searching = size > EnetPeer.MinMtu;
            target = size;
            passed = EnetPeer.MinMtu;
            misses = 0;
        }

        void Finish(int size, long now)
        {
            Size = size;
            searching = false;
            dueAt = now + RecheckInterval;
        }
    }
}
