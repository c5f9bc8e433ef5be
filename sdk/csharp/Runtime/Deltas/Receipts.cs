namespace Throng
{
    /// <summary>Remembers which of the latest Deltas packets were complete, and when to say so.</summary>
    sealed class Receipts
    {
        const long MaxWait = 200 * Micros.Millisecond;
        const int MaxTicks = 8, MaxPackets = 16;

        bool started;
        uint newest, held; // bit i of held is for packet newest - 1 - i

        // Of the packets that have not been confirmed.
        int waiting;
        long firstAt;
        uint firstTick, lastTick;

        public bool HasNews => waiting > 0;

        /// <summary>Whether packets may pass out of reach unconfirmed, unless Write comes before the next Add.</summary>
        public bool IsFull => waiting >= MaxPackets;

        /// <summary>Whether the news is worth a datagram of its own.</summary>
        public bool IsOverdue(long now) => HasNews && (now - firstAt >= MaxWait || (int)(lastTick - firstTick) >= MaxTicks);

        public void Add(DeltasHeader h, long now)
        {
            int ahead = (int)(h.Sequence - newest);
            if (started && ahead > 0) held = ahead > 32 ? 0 : (held << 1 | 1) << (ahead - 1);
            if (started && ahead < 0 && ahead >= -32) held |= 1u << ~ahead;
            if (!started || ahead > 0) newest = h.Sequence;
            started = true;
            if (waiting++ == 0)
            {
                firstAt = now;
                firstTick = h.Tick;
            }
            lastTick = h.Tick;
        }

        /// <summary>Writes the fields of a Received record.</summary>
        public void Write(Writer w)
        {
            w.Var(newest).Var(~held);
            waiting = 0;
        }
    }
}
