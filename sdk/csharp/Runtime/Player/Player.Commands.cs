using System;

namespace Throng
{
    sealed partial class Player
    {
        /// <summary>Null until the cell has called Control.</summary>
        public Commander Commander { get; private set; }

        public int CommandsDue(long now) =>
            Commander == null || clock.Estimate.Interval <= 0 || !IsPlaying || Session.IsAway ? 0 : Commander.Due(clock.Estimate.Interval, now);

        public bool Command(ArraySegment<byte> payload)
        {
            Limits.CheckSize(payload.Count, CommandWindow.MaxPayload, "the command");
            if (IsPlaying && !Session.RelayHas(PlayerCapabilities.Inputs)) throw new NotSupportedException("this relay takes no commands");
            return IsPlaying && Commander != null && Commander.Add(Seen(), payload);
        }

        void TakeApplied(long now, ref ClientEvent e)
        {
            Applied a = Applied.Read(ref unread);
            ArraySegment<byte> state = unread.Rest();
            if (!unread.Failed && (Commander == null || !Commander.IsNews(a))) return;
            if (unread.Failed || !Commander.Take(a, state))
            {
                Violate("an Applied packet is malformed, or names a command that was not sent", now);
                return;
            }
            clock.Hear(a.Tick, false, servicedAt);
            int index = world.IndexInView(a.Slot, a.Object);
            Commander.HasState = index >= 0;
            if (index < 0) return;
            world.Describe(ClientEventKind.Applied, index, a.Tick, state, ref e);
            e.Command = a.Number;
        }
    }
}
