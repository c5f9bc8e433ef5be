using System;

namespace Throng
{
    /// <summary>Why a session ended. Text is the relay's, and Detail is what this library saw.</summary>
    sealed class Ending
    {
        public readonly Reason Reason;
        public readonly string Text, Detail;

        public Ending(Reason reason, string detail = null, string text = null)
        {
            Reason = reason;
            Text = text ?? "";
            Detail = detail ?? "";
        }

        public ClientEvent As(ClientEventKind kind) => new ClientEvent { Kind = kind, Reason = Reason, Text = Text, Detail = Detail };
    }

    /// <summary>How a session starts: a join with a token and data, or an arrival through a portal with a ticket.</summary>
    sealed class Admission
    {
        public Purpose Purpose;
        public string Token;
        public ArraySegment<byte> Ticket, Data;
    }

    /// <summary>A player's stay at one relay. It outlives its links, and puts their packets in one order in its inbox.</summary>
    sealed class Session
    {
        const int SecretSize = 16;
        const uint ReasonCodeBase = 0x54480000;
        const long Silence = Micros.Second, AttemptTimeout = 3 * Micros.Second, RedirectTimeout = 5 * Micros.Second, LeaveTimeout = 3 * Micros.Second;
        // Past the first, a game that does not keep up loses states, and past the second its session.
        const int MaxStaleInbox = 4 << 20, MaxInbox = 64 << 20;

        public readonly PacketQueue Inbox = new PacketQueue();
        public readonly Outbox Outbox = new Outbox();

        readonly INetwork network;
        readonly PlayerCapabilities capabilities;
        readonly Admission admission;
        readonly byte[] secret;
        Attempt live, rejoin, redirect; // the last two would replace the first, at the welcome port and at the player's own
        uint hellos, received;
        bool attached; // at least once
        PlayerCapabilities relayCapabilities;
        long heardAt, leaveBy, awayAt;
        Ending fault; // found while a link was delivering
        string failure; // of the last attempt, which may explain a time-out

        public Session(INetwork network, Destination home, PlayerCapabilities capabilities, Admission admission, long timeout, long now)
        {
            this.network = network;
            this.capabilities = capabilities;
            this.admission = admission;
            secret = network.Random(SecretSize);
            Home = home;
            home.Host.Avoided.Clear();
            Timeout = timeout;
            heardAt = now;
        }

        /// <summary>The welcome port.</summary>
        public Destination Home { get; }

        public long Timeout { get; set; }

        /// <summary>Null while the session lives.</summary>
        public Ending Ending { get; private set; }

        public bool IsLeaving { get; private set; }

        public bool IsRedirecting => redirect != null;

        public bool IsInterrupted => attached && rejoin != null;

        public bool OnOwnPort => live != null && live.Purpose == Purpose.Redirect;

        public long Rtt => live?.Link.Rtt ?? 0;

        public long AwayAllowed { get; set; }

        public bool IsAway { get; private set; }

        public uint Resumes { get; private set; }

        // When the relay will have been silent for too long.
        long GiveUpAt => heardAt + Timeout + AwayAllowed;

        bool HasDelivered => Outbox.Size == 0 || (live != null && live.Link.IsIdle);

        public bool RelayHas(PlayerCapabilities capability) => (relayCapabilities & capability) != 0;

        /// <summary>Reads the links, and only then acts on the time, so that a pause in the game is not taken for silence.</summary>
        public void Step(long now)
        {
            Receive(live, now);
            Receive(redirect, now);
            Receive(rejoin, now);
            CheckLive(now);
            if (IsAway && live != null && (live.Link.IsIdle || now - awayAt >= AttemptTimeout)) DropLive(now); // the relay has heard, or will not
            CheckRejoin(now);
            if (redirect != null && (redirect.Link.Stage == LinkStage.Closed || now >= redirect.GiveUpAt)) Drop(ref redirect, now);
            if (IsLeaving && now >= leaveBy) End(new Ending(HasDelivered ? Reason.Left : Reason.Timeout), now);
            if (Ending == null && now >= GiveUpAt) End(TimedOut(), now);
            if (Ending != null || IsAway) return;
            if (rejoin == null && IsSilent(now))
                rejoin = new Attempt(this, Home, attached ? Purpose.Resume : admission.Purpose, attached ? null : admission, now + AttemptTimeout);
            SayHello(redirect, now);
            SayHello(rejoin, now);
            DisconnectIfLeaving(now);
        }

        public void Flush(long now)
        {
            Outbox.ClosePacket();
            live?.Link.Flush(now);
            redirect?.Link.Flush(now);
            rejoin?.Link.Flush(now);
        }

        public void Redirect(Destination to, byte[] ticket, long now)
        {
            if (Ending != null || IsLeaving || IsAway) return;
            Drop(ref redirect, now);
            redirect = new Attempt(this, to, Purpose.Redirect, new Admission { Ticket = ticket }, now + RedirectTimeout);
        }

        public bool Away(long now)
        {
            if (!attached || IsLeaving || Ending != null) return false;
            if (!RelayHas(PlayerCapabilities.Away)) throw new NotSupportedException("this relay lets no player be away");
            if (IsAway || AwayAllowed == 0) return IsAway;
            awayAt = now;
            Drop(ref rejoin, now);
            Drop(ref redirect, now);
            Outbox.Begin(PacketKind.Stream, RequestKind.Away).Flag(true);
            Outbox.ClosePacket();
            return IsAway = true;
        }

        public void Back(long now)
        {
            if (!IsAway || Ending != null) return;
            IsAway = false;
            if (now < GiveUpAt) heardAt = now;
            DropLive(now);
            Outbox.Begin(PacketKind.Stream, RequestKind.Away).Flag(false); // in case the first is yet to arrive
        }

        public void Leave(long now)
        {
            Back(now);
            if (!IsLeaving) leaveBy = now + LeaveTimeout;
            IsLeaving = true;
            DisconnectIfLeaving(now);
        }

        /// <summary>Keeps the first reason, and says a last word on each link. What has arrived stays in the inbox.</summary>
        public void End(Ending why, long now)
        {
            if (Ending != null) return;
            Ending = why;
            Outbox.ClosePacket();
            Outbox.MoveTo(null);
            foreach (Attempt a in new[] { live, rejoin, redirect })
            {
                a?.Link.Abort(now);
                a?.Link.Dispose();
            }
            live = rejoin = redirect = null;
        }

        /// <summary>Ends it for a reason that is found in the inbox, and so comes before any other and before the rest.</summary>
        public void CutOff(Ending why, long now)
        {
            End(why, now);
            Ending = why;
            Inbox.Clear();
        }

        static void Drop(ref Attempt a, long now)
        {
            if (a != null && a.Link.Stage == LinkStage.Closed) a.Link.Flush(now); // acknowledges the relay's disconnect
            a?.Link.Dispose();
            a = null;
        }

        // Returns the reason with which the relay has closed a link, if it has.
        static Ending Refusal(ILink link)
        {
            if (link.Stage != LinkStage.Closed) return null;
            if (link.End == LinkEnd.TooLarge) return new Ending(Reason.TooLarge, "the relay sent a packet past the limit");
            return link.End == LinkEnd.Remote && (link.Code & 0xFFFF0000) == ReasonCodeBase ? new Ending((Reason)(link.Code & 0xFFFF)) : null;
        }

        void Receive(Attempt a, long now)
        {
            if (a != null && a.Link.Receive(now) && a == live) heardAt = now;
            if (fault != null) End(fault, now);
        }

        void Take(Attempt from, ArraySegment<byte> packet)
        {
            if (fault != null) return;
            PacketKind kind = packet.Count == 0 ? 0 : (PacketKind)packet.Array[packet.Offset];
            if (packet.Count == 0) fault = new Ending(Reason.ProtocolError, "a packet is empty");
            else if (from != live) fault = kind == PacketKind.Attached && from.Number != 0 ? Attach(from, new Reader(packet.Slice(1))) : null;
            else if (kind != PacketKind.Stream)
            {
                if (Inbox.Size < MaxStaleInbox) Inbox.Push(packet);
            }
            else if (from.Skip > 0) from.Skip--;
            else if (Inbox.Size > MaxInbox) fault = new Ending(Reason.TooSlow, "the game does not poll its events as fast as they come");
            else
            {
                received++;
                Inbox.Push(packet);
            }
        }

        // Moves the session to a link. The relay has forgotten every link with an earlier Hello.
        Ending Attach(Attempt a, Reader r)
        {
            uint version = r.Var();
            if (!r.Failed && version != Messages.Version) return new Ending(Reason.Version, $"the relay speaks version {version}, not {Messages.Version}");
            relayCapabilities = (PlayerCapabilities)r.Var();
            uint from = r.Var(), has = r.Var();
            if (r.Failed || r.Left > 0) return new Ending(Reason.ProtocolError, "Attached is malformed");
            if ((int)(received - from) < 0 || (int)(has - Outbox.Confirmed) < 0 || !Outbox.Confirm(has))
                return new Ending(Reason.ProtocolError, $"the relay resumed at packets {from} and {has}, which would lose some");

            if (a == rejoin)
            {
                if (attached) Resumes++;
                Home.Host.Pin(a.Link.Address);
                Home.Host.Avoided.Clear();
            }
            Supersede(ref live, a);
            if (rejoin != null && rejoin.Number <= a.Number) Supersede(ref rejoin, a);
            if (redirect != null && redirect.Number != 0 && redirect.Number <= a.Number) Supersede(ref redirect, a);
            live = a;
            attached = true;
            a.Skip = received - from;
            Outbox.MoveTo(a.Link, RelayHas(PlayerCapabilities.Inputs));
            return null;
        }

        static void Supersede(ref Attempt old, Attempt next)
        {
            if (old != next) old?.Link.Dispose();
            old = null;
        }

        void CheckLive(long now)
        {
            if (live == null || live.Link.Stage != LinkStage.Closed) return;
            Ending why = Refusal(live.Link) ?? (live.Link.End == LinkEnd.Local ? new Ending(Reason.Left) : null);
            DropLive(now);
            if (why != null) End(why, now);
        }

        void DropLive(long now)
        {
            Drop(ref live, now);
            Outbox.MoveTo(null);
        }

        void CheckRejoin(long now)
        {
            if (rejoin == null) return;
            ILink link = rejoin.Link;
            bool overtaken = rejoin.Number != 0 && rejoin.Number != hellos; // so a refusal is only of this Hello
            bool needless = rejoin.Number == 0 && !IsSilent(now);
            Ending refusal = overtaken || needless ? null : Refusal(link);
            if (link.Stage == LinkStage.Closed && link.End == LinkEnd.NoAddress && !attached) End(new Ending(Reason.Unreachable, link.Failure), now);
            else if (refusal != null && !IsOfAnotherRelay(refusal, link)) End(refusal, now);
            else if (now >= rejoin.GiveUpAt && !attached && link.TunnelRefusal != null) End(TimedOut(), now);
            else if (refusal != null || needless || now >= rejoin.GiveUpAt)
            {
                if (refusal != null) Home.Host.Avoided.Add(link.Address);
                failure = link.Failure;
                Drop(ref rejoin, now);
            }
        }

        // A name may stand for several relays, of which only one has the session.
        bool IsOfAnotherRelay(Ending refusal, ILink link) =>
            attached && refusal.Reason == Reason.SessionUnknown && !link.Address.Equals(Home.Host.Pinned) && Home.Host.Has(Home.Host.Pinned);

        bool IsSilent(long now) => live == null || (live.Link.Stage == LinkStage.Connected && now - heardAt >= Silence + live.Link.Rtt);

        Ending TimedOut()
        {
            if (AwayAllowed > 0) return new Ending(Reason.Away, "nothing came from the relay for longer than a player may be away");
            Reason? refusal = attached ? null : rejoin?.Link.TunnelRefusal;
            if (refusal != null) return new Ending(refusal.Value, "the relay would not open a tunnel; check RelayKey");
            string cause = rejoin?.Link.Failure ?? failure;
            return new Ending(attached ? Reason.Timeout : Reason.Unreachable,
                $"no answer from the relay for {Timeout / Micros.Millisecond} ms{(cause == null ? "" : ": ")}{cause}");
        }

        void SayHello(Attempt a, long now)
        {
            if (a == null || a.Number != 0 || a.Link.Stage != LinkStage.Connected) return;
            a.Number = ++hellos;
            a.Deadline = Math.Max(a.Deadline, now + AttemptTimeout);
            a.Link.Send(Delivery.Reliable, new Writer().U8((byte)PacketKind.Hello).Rest("THRG").Var(Messages.Version).Var((uint)capabilities)
                .U8((byte)a.Purpose).Var(a.Number).Rest(secret).Bytes(a.Admission.Ticket).Text(a.Admission.Token).Bytes(a.Admission.Data).Written);
        }

        // It waits for the answer to any Hello, because the relay would not hear a disconnect on a link that it has forgotten.
        void DisconnectIfLeaving(long now)
        {
            if (!IsLeaving || Ending != null) return;
            if (hellos == 0) End(new Ending(Reason.Left), now);
            if (live == null || live.Link.Stage != LinkStage.Connected || rejoin != null || (redirect != null && redirect.Number != 0)) return;
            Drop(ref redirect, now);
            Outbox.ClosePacket();
            live.Link.Disconnect();
        }

        /// <summary>One link, and its Hello.</summary>
        sealed class Attempt
        {
            public readonly ILink Link;
            public readonly Purpose Purpose;
            public readonly Admission Admission;
            public long Deadline;
            public uint Number; // 0 until Hello is sent
            public uint Skip; // Stream packets to come that an earlier link has brought

            public Attempt(Session session, Destination to, Purpose purpose, Admission admission, long deadline)
            {
                Purpose = purpose;
                Admission = admission ?? new Admission();
                Deadline = deadline;
                Link = session.network.Dial(to, packet => session.Take(this, packet));
            }

            public long GiveUpAt => Math.Max(Deadline, Link.StartedAt + AttemptTimeout);
        }
    }
}
