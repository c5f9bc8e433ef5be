using System;

namespace Throng
{
    /// <summary>The player's end of one cell's command stream.</summary>
    sealed class Commander
    {
        public readonly CommandSender Sender;

        readonly CommandPacer pacer = new CommandPacer();
        readonly Writer state = new Writer(), predicted = new Writer();
        long pacedAt = -1, sentAt;
        bool unsent;
        uint? tick; // of the newest Applied packet

        public Commander(byte stream)
        {
            Sender = new CommandSender(stream);
        }

        /// <summary>Whether the newest Applied packet was of an object in view.</summary>
        public bool HasState { get; set; }

        /// <summary>Takes the tick interval in seconds.</summary>
        public int Due(double interval, long now)
        {
            double ticks = pacedAt < 0 ? 0 : (now - pacedAt) / (interval * Micros.Second);
            pacedAt = now;
            return Math.Min(pacer.Due(ticks), Sender.Room);
        }

        public bool Add(TickTime seen, ArraySegment<byte> payload)
        {
            if (Sender.Room == 0) return false;
            Sender.Add(seen, payload);
            return unsent = true;
        }

        /// <summary>Returns whether any went. Repeats ride with new commands, and go alone only if the game has paused.</summary>
        public bool Send(ILink link, double interval, long now)
        {
            if (link == null || (!unsent && now - sentAt < 2 * interval * Micros.Second)) return false;
            unsent = false;
            sentAt = now;
            return Sender.Send(link);
        }

        public bool IsNews(Applied a) => a.Stream == Sender.Stream && (tick == null || TickTime.IsAfter(a.Tick, tick.Value));

        /// <summary>Returns false if the packet's numbers are impossible.</summary>
        public bool Take(Applied a, ArraySegment<byte> exact)
        {
            if (!Sender.Confirm(a.Received, a.Number)) return false;
            if (a.Number != 0) pacer.Observe(a.Depth);
            tick = a.Tick;
            state.Clear();
            state.Rest(exact);
            return true;
        }

        public ArraySegment<byte> Predict(MovementRule move)
        {
            predicted.Clear();
            predicted.Rest(state.Written);
            for (int i = 0, count = Sender.Unapplied; i < count; i++) move(predicted.Written, Sender.UnappliedAt(i));
            return predicted.Written;
        }
    }
}
