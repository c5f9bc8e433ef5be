namespace Throng
{
    sealed partial class Player
    {
        readonly bool interpolate;
        TickClock clock;
        bool wantsPings;

        public Playback Playback { get; }

        public uint Tick(long now) => clock.Estimate.Read(now).Now.Tick;

        public ClientClock ReadClock(long now)
        {
            wantsPings = true;
            return clock.Estimate.Read(now);
        }

        public bool Sample(int index, out ObjectSample sample) => Playback.Sample(index, clock.Estimate, out sample);

        public TickTime Seen()
        {
            ObjectSample aimedAt;
            return !interpolate ? new TickTime(clock.Newest) : Sample(Playback.Target, out aimedAt) ? aimedAt.At : Playback.Render;
        }

        void MeasurePath()
        {
            clock.Estimate.Pings = Session.RelayHas(PlayerCapabilities.Time);
            if (Session.Rtt > 0) clock.Estimate.SetRtt(Session.Rtt);
        }

        // Ends a round. What it has heard is dated by the reading of the links, however long the game has taken since.
        void KeepTime(long now)
        {
            MeasurePath();
            clock.EndRound(servicedAt);
            if (IsPlaying && !Session.IsAway && clock.Estimate.TakePingTurn(wantsPings || interpolate, servicedAt))
                Session.Outbox.Begin(PacketKind.Loose, RequestKind.Ping).Var((uint)now);
            if (interpolate) Playback.Render = clock.Estimate.Read(servicedAt).Render;
        }

        void TakePong(long now)
        {
            Pong pong = Pong.Read(ref unread);
            if (unread.Failed) Violate("a Pong is malformed", now);
            else if (pong.Epoch == world.Epoch) clock.TakePong(pong, servicedAt);
        }

        string TakeTeleport()
        {
            var payload = new Reader(record.Bytes);
            uint tick = payload.Var();
            if (payload.Failed || payload.Left > 0) return $"the teleport of object {record.Object} has no tick";
            Playback.Teleport(record.Object, tick);
            return null;
        }

        // Follows a State record, which comes when a state has lasted.
        void NoteRest()
        {
            int index = world.IndexAt(record.Number, packetTick - record.Age);
            if (index >= 0) Playback.Rest(index, packetTick - record.Age, record.Bytes, clock.Estimate);
        }
    }
}
