using System;
using System.Collections.Generic;

namespace Throng
{
    /// <summary>The player's state machine. It has no socket and no clock: packets and time go in, and events and packets come out.</summary>
    /// <remarks>
    /// A round of Poll reads the links into the session's inbox, turns the packets that are there into events one by one
    /// (Player.Packets.cs), and ends with a flush.
    /// </remarks>
    sealed partial class Player
    {
        const long ReadyHold = Micros.Second; // for a redirect, so that the world streams once, on the player's own port
        const long ServiceInterval = 50 * Micros.Millisecond; // keeps the links alive during a long round

        readonly INetwork network;
        readonly Destination dialled;
        readonly ArraySegment<byte> joinData;
        readonly long firstTimeout;
        readonly bool holdReady;
        readonly PlayerCapabilities capabilities;
        readonly Redial redial;
        readonly Queue<ClientEvent> notices = new Queue<ClientEvent>(); // are due before any more packets

        Portal portal;
        World world;

        uint id; // of the latest Welcome
        int maxInput;
        long welcomedAt;
        bool joined, owesReady, gameReady;
        bool arriving; // the last session ended at a portal, and this one awaits its Welcome
        Ending departure; // of that session, or of a portal that has failed
        bool over; // Closed has been queued

        bool inRound;
        int roundPackets;
        long servicedAt;

        public Player(INetwork network, Destination relay, ClientOptions options, long now)
        {
            this.network = network;
            dialled = relay;
            joinData = Mirror.Copy(options.Data);
            firstTimeout = Micros.From(options.Timeout);
            holdReady = options.HoldReady;
            interpolate = options.Interpolate;
            Playback = new Playback(options.Extrapolate);
            capabilities = PlayerCapabilities.Always | (options.NoRedirect ? PlayerCapabilities.NoRedirect : 0);
            redial = new Redial(Micros.From(options.Redial), !string.IsNullOrEmpty(options.Token));
            ForgetRelay();
            Join(options.Token, now);
            Session.Step(now);
            Flush(now);
        }

        public Session Session { get; private set; }

        public uint Id => IsPlaying ? id : 0;

        public float Radius { get; private set; }

        bool IsPlaying => joined && Session.Ending == null && !Session.IsLeaving;

        /// <summary>Returns the next event, or false at the end of a round.</summary>
        public bool Poll(long now, out ClientEvent e)
        {
            if (!inRound)
            {
                Service(now);
                roundPackets = Session.Inbox.Count;
            }
            else if (now - servicedAt >= ServiceInterval)
            {
                Service(now);
                Flush(now);
            }
            inRound = NextEvent(now, out e);
            if (interpolate) Playback.Record(ref e, clock.Estimate);
            if (inRound) return true;
            KeepTime(now);
            Flush(now);
            return false;
        }

        public bool Input(PacketKind packet, string name, ArraySegment<byte> payload, long now)
        {
            Limits.CheckName(name);
            if (!IsPlaying) return false;
            Limits.CheckSize(payload.Count, maxInput, "the payload");
            Outbox outbox = Session.Outbox;
            if (packet == PacketKind.Stream && outbox.Size + payload.Count > Outbox.MaxBacklog) return false;
            uint nameId = outbox.Intern(name);
            outbox.Begin(packet, RequestKind.Input, payload.Count).Var(nameId).Var(Tick(now)).Bytes(payload);
            return true;
        }

        public bool Ready()
        {
            gameReady = owesReady;
            return IsPlaying;
        }

        public bool Resync()
        {
            if (!IsPlaying || Session.Outbox.Size > Outbox.MaxBacklog) return false;
            Session.Outbox.Begin(PacketKind.Stream, RequestKind.Resync);
            return true;
        }

        public bool Redial(string token)
        {
            if (redial.IsWaiting) redial.Token = token ?? "";
            return redial.IsWaiting;
        }

        public void Flush(long now)
        {
            Outbox outbox = Session.Outbox;
            bool settled = (!Session.IsRedirecting && Session.Inbox.Count == 0 && unread.Left == 0) || now - welcomedAt >= ReadyHold;
            if (owesReady && (gameReady || !holdReady) && settled)
            {
                owesReady = gameReady = false;
                outbox.Begin(PacketKind.Stream, RequestKind.Ready);
            }
            bool commanded = Commander != null && Commander.Send(outbox.LooseLink, clock.Estimate.Interval, now);
            if (world.Receipts.HasNews && (commanded || outbox.HasOpenPacket || world.Receipts.IsOverdue(now))) ConfirmDeltas();
            Session.Flush(now);
            portal?.Session.Flush(now);
        }

        public void Leave(long now)
        {
            DropPortal(now);
            redial.IsWaiting = false;
            Session.Leave(now);
        }

        /// <summary>Ends all links at once.</summary>
        public void Abort(long now)
        {
            DropPortal(now);
            redial.IsWaiting = false;
            Session.End(new Ending(Reason.Left), now);
        }

        void Join(string token, long now)
        {
            dialled.Host.IsStale = true;
            Session = new Session(network, dialled, capabilities, new Admission { Purpose = Purpose.Join, Token = token, Data = joinData }, firstTimeout, now);
        }

        void Service(long now)
        {
            servicedAt = now;
            if (redial.Step(now)) Join(redial.Token, now);
            Session.Step(now);
            if (portal == null) return;
            portal.Step(now);
            if (portal.HasWaitedEnough(now)) Session.End(new Ending(Reason.Transferred), now);
            else if (portal.Session.Ending != null && !portal.IsWelcomed && Session.Ending == null)
            {
                departure = portal.Session.Ending;
                portal = null;
            }
        }

        bool NextEvent(long now, out ClientEvent e)
        {
            e = default(ClientEvent);
            while (e.Kind == ClientEventKind.None)
            {
                if (notices.Count > 0) e = notices.Dequeue();
                else if (unreadDeltas > 0) TakeDelta(ref e);
                else if (unread.Left > 0) TakeRecord(now, ref e);
                else if (Session.Inbox.Count > 0 && roundPackets > 0) OpenPacket(now, ref e);
                else if (Session.Inbox.Count == 0 && Session.Ending != null && !over && !redial.IsWaiting) FinishSession(now);
                else return false;
            }
            return true;
        }

        // Follows the last packet of a session with the portal, a redial, or else Closed.
        void FinishSession(long now)
        {
            Ending why = Session.Ending;
            joined = owesReady = gameReady = false;
            if (portal != null)
            {
                Session = portal.Session;
                portal = null;
                ForgetRelay();
                arriving = true;
                departure = why;
                roundPackets = Session.Inbox.Count;
                return;
            }
            // A kick, say, is why the portal then failed. Or the portal failed just before the old relay let go.
            if (!Session.IsLeaving && departure != null && (arriving ? departure.Reason != Reason.Transferred : why.Reason == Reason.Transferred))
                why = departure;
            over = id == 0 || Session.IsLeaving || !redial.Plan(why.Reason, network, now);
            if (!over && redial.Attempts == 1) Notify(ClientEventKind.Reset);
            notices.Enqueue(why.As(over ? ClientEventKind.Closed : ClientEventKind.Redial));
            if (!over) ForgetRelay();
        }

        void ForgetRelay()
        {
            world = new World(0);
            Playback.Clear();
            Commander = null;
            clock = new TickClock();
            Radius = 0;
            arriving = false;
            departure = null;
        }

        void DropPortal(long now)
        {
            portal?.Session.End(new Ending(Reason.Left), now);
            portal = null;
        }

        void Notify(ClientEventKind kind) => notices.Enqueue(new ClientEvent { Kind = kind });

        void ConfirmDeltas() => world.Receipts.Write(Session.Outbox.Begin(PacketKind.Loose, RequestKind.Received));
    }
}
