using System;

namespace Throng
{
    /// <summary>Decides whether and when to join again, after a session is lost.</summary>
    sealed class Redial
    {
        const long FirstBackoff = Micros.Second;
        const int MaxDoublings = 3;

        readonly long patience;
        readonly bool needsToken;
        long at, giveUpAt;

        public Redial(long patience, bool needsToken)
        {
            this.patience = patience;
            this.needsToken = needsToken;
        }

        /// <summary>Since the last Welcome.</summary>
        public int Attempts { get; set; }

        /// <summary>Whether it is between attempts.</summary>
        public bool IsWaiting { get; set; }

        /// <summary>For the next attempt, or null until the game gives one.</summary>
        public string Token { get; set; }

        /// <summary>Returns whether another attempt will follow.</summary>
        public bool Plan(Reason reason, INetwork network, long now)
        {
            if (Attempts == 0) giveUpAt = now + patience;
            if (!IsLoss(reason) || now >= giveUpAt) return false;
            // The wait is drawn from the upper three quarters of its span, so that a relay's players do not all come back at once.
            long span = FirstBackoff << Math.Min(Attempts++, MaxDoublings);
            at = now + span / 4 + LittleEndian.Get(network.Random(4), 0) % (span * 3 / 4);
            IsWaiting = true;
            Token = needsToken ? null : "";
            return true;
        }

        /// <summary>Returns whether to join now. If the time is up instead, it stops waiting.</summary>
        public bool Step(long now)
        {
            bool due = IsWaiting && Token != null && now >= at;
            if (due || now >= giveUpAt) IsWaiting = false;
            return due;
        }

        // Whether the cause passes. A relay that has just started may also be full.
        bool IsLoss(Reason reason)
        {
            switch (reason)
            {
                case Reason.SessionUnknown: case Reason.Draining: case Reason.Timeout: case Reason.Unreachable:
                case Reason.NoCell: case Reason.StreamGap: case Reason.RelayLost: case Reason.InternalError: case Reason.Away:
                    return true;
                case Reason.Full: case Reason.JoinTimeout: case Reason.TokenExpired:
                    return Attempts > 0;
                default:
                    return false;
            }
        }
    }
}
