using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Linq;
using System.Text;

namespace Throng
{
    /// <summary>
    /// A game server's link to its relay. Each tick, call Poll until it returns false, tell it what changed, and
    /// call EndTick. It never blocks, and attaches again by itself. Use it from one thread.
    /// </summary>
    /// <remarks>
    /// An argument past a limit of the protocol throws ArgumentException, and changes nothing. An unknown object, or a
    /// count past its limit, gives a Warning event. What is said about a player who has left is ignored.
    /// </remarks>
    public sealed partial class Cell : IDisposable
    {
        const int HandshakeMs = 5000, FirstRetryMs = 100, LastRetryMs = 2000, MostWarnings = 1024;
        const int MaxBacklog = 64 << 20, MaxMerged = MaxBacklog / 2;

        readonly RelayAddress address;
        readonly byte[] secret;
        readonly Stopwatch clock = Stopwatch.StartNew();
        readonly Mirror mirror = new Mirror();
        readonly Decoder decoder = new Decoder();
        readonly Queue<CellEvent> ownEvents = new Queue<CellEvent>();

        // The messages since the last tick that was handed to the connection. States wait in the mirror.
        readonly Writer open = new Writer();
        int heldTicks; // those that have ended, and wait for the link
        bool changedSinceEndTick;

        Connection connection;
        Handshake handshake;
        LinkCapabilities relayCapabilities;
        bool relayIsPlain;
        long deadlineMs; // of the handshake, or else of the pause before the next one
        int retryMs = FirstRetryMs, partGapMs = Parts.FirstGapMs;
        Reason? lastFailure;
        bool readThisRound, disposed;

        /// <param name="url">tcp://host:port or unix://path</param>
        /// <param name="secret">The relay's cell secret, if it has one.</param>
        public Cell(string url = "tcp://127.0.0.1:4002", string secret = null)
        {
            address = new RelayAddress(url);
            this.secret = Encoding.UTF8.GetBytes(secret ?? "");
        }

        /// <summary>The handlers of inputs.</summary>
        public RpcTable Rpcs { get; } = new RpcTable();

        internal bool IsAttached => connection != null && handshake == null;

        /// <summary>The number of the tick that the next EndTick ends.</summary>
        public uint Tick { get; private set; } = 1;

        /// <summary>The bytes that wait for the relay to take them.</summary>
        public int Backlog => IsAttached ? (int)Math.Min(open.Length + connection.Unsent, int.MaxValue) : 0;

        /// <summary>Returns the next event, or false once all that had arrived when the round began is taken.</summary>
        public bool Poll(out CellEvent next)
        {
            CheckNotDisposed();
            while (true)
            {
                if (ownEvents.Count > 0) next = ownEvents.Dequeue();
                else if (!Receive(out next)) return readThisRound = false;
                if (next.Kind == CellEventKind.Leave) Rpcs.Unregister(next.Player);
                if (next.Kind != CellEventKind.None && !Dispatch(ref next)) return true;
            }
        }

        /// <summary>Makes all that was said since the last one take effect. While the link is backed up, ticks are merged.</summary>
        public void EndTick()
        {
            CheckNotDisposed();
            history?.EndTick(Micros.From(clock.Elapsed));
            Tick++;
            heldTicks++;
            changedSinceEndTick = false;
            if (IsAttached) Flush();
            else DropOpenTick();
            if (open.Length > MaxBacklog) Detach(Reason.TooSlow, $"more than {MaxBacklog} bytes waited for the relay");
        }

        /// <summary>Ends the link at once. To lose nothing, first call Poll until Backlog is 0.</summary>
        public void Dispose()
        {
            connection?.Dispose();
            connection = null;
            address.Dispose();
            disposed = true;
        }

        bool Dispatch(ref CellEvent e) =>
            e.Kind == CellEventKind.Input && Rpcs.Dispatch(e.Player,
                new RpcMessage { Name = e.Name, Player = e.Player, Tick = e.Tick, Flags = e.Flags, Payload = e.Payload });

        // Takes one step, which may give no event, and returns false if there is none to take.
        bool Receive(out CellEvent e)
        {
            e = default(CellEvent);
            if (connection == null) return !disposed && Connect();
            ArraySegment<byte> message;
            Decoded split = connection.Take(out message);
            if (split == Decoded.Nothing) return Service();

            if (split == Decoded.Event && handshake != null) e = handshake.Take(message, connection.Outbox);
            else if (split == Decoded.Malformed || decoder.Decode(message, out e) == Decoded.Malformed)
                e = new CellEvent { Kind = CellEventKind.Detached, Reason = Reason.ProtocolError, Text = "a message is malformed" };

            if (e.Kind == CellEventKind.Attached) ReplayWorld(e.Plain);
            if (e.Kind != CellEventKind.Detached) return true;
            Detach(e.Reason, e.Text);
            e = default(CellEvent);
            return true;
        }

        bool Service()
        {
            Flush();
            if (!readThisRound) connection.Fill();
            else if (connection.Failure != null) Detach(IsAttached ? Reason.RelayLost : Reason.Unreachable, connection.Failure);
            else if (handshake != null && clock.ElapsedMilliseconds > deadlineMs) Detach(Reason.Unreachable, "no answer within 5 s");
            else return false;
            return readThisRound = true;
        }

        bool Connect()
        {
            if (clock.ElapsedMilliseconds < deadlineMs) return false;
            string failure;
            connection = address.Connect(partGapMs, Micros.From(clock.Elapsed), out failure);
            if (failure != null) Detach(Reason.Unreachable, failure);
            if (connection == null) return failure != null;
            handshake = new Handshake(secret, Handshake.NewNonce());
            handshake.Start(connection.Outbox, LinkCapabilities.All);
            deadlineMs = clock.ElapsedMilliseconds + HandshakeMs;
            return true;
        }

        // The replay opens the game's current tick, so the relay never sees half of one. A large world goes
        // in parts before it, which no player sees, because every Accept comes after them.
        void ReplayWorld(bool plain)
        {
            relayIsPlain = plain;
            relayCapabilities = handshake.RelayCapabilities;
            handshake = null;
            lastFailure = null;
            retryMs = FirstRetryMs;
            DropOpenTick();
            var parts = new Parts(open);
            mirror.Replay(parts, relayCapabilities);
            parts.Send(connection, Tick - 1);
            if (Lacks(LinkCapabilities.Interest) && mirror.Objects.Values.Any(o => o.Interest != null && o.Interest.IsInUse))
                Warn("the relay is too old for sizes, ranges and riders, and has not been sent the private objects");
        }

        bool Lacks(LinkCapabilities capability) => IsAttached && (relayCapabilities & capability) == 0;

        void Detach(Reason reason, string text)
        {
            // The next link's parts go slower if this one did not take its own.
            if (IsAttached) partGapMs = connection.HasParts ? Math.Min(2 * partGapMs, Parts.LastGapMs) : Parts.FirstGapMs;
            else if (connection != null) address.AvoidLatest();
            connection?.Dispose();
            connection = null;
            deadlineMs = clock.ElapsedMilliseconds + retryMs;
            retryMs = Math.Min(2 * retryMs, LastRetryMs);
            if (reason != lastFailure) ownEvents.Enqueue(new CellEvent { Kind = CellEventKind.Detached, Reason = reason, Text = $"{address}: {text}" });
            lastFailure = reason;
            foreach (uint player in decoder.Players.OrderBy(id => id))
                ownEvents.Enqueue(new CellEvent { Kind = CellEventKind.Leave, Player = player, Reason = Reason.RelayLost });
            decoder.Clear();
            DropOpenTick();
        }

        void Flush()
        {
            connection.Flush();
            if (!IsAttached || heldTicks == 0 || changedSinceEndTick || connection.Unsent > 0) return;
            long merged = heldTicks > 1 ? open.Length + mirror.ChangedBytes() : 0;
            if (merged > MaxMerged)
            {
                var parts = new Parts(open);
                mirror.WriteStates(parts, Math.Max(Parts.Bytes, merged / heldTicks), heldTicks);
                decoder.Commands.WriteApplied(parts.Open);
                parts.Cut();
                parts.Send(connection, Tick - 1);
            }
            else
            {
                mirror.WriteStates(connection.Outbox.Rest(open.Written));
                decoder.Commands.WriteApplied(connection.Outbox);
                connection.Outbox.EndTick(Tick - 1);
            }
            open.Clear();
            heldTicks = 0;
            connection.Flush();
        }

        void DropOpenTick()
        {
            open.Clear();
            mirror.SkipStates();
            heldTicks = 0;
        }

        // Every change goes through here, so that a merged tick is never sent with half of the next one.
        Writer Change()
        {
            CheckNotDisposed();
            changedSinceEndTick = true;
            if (!IsAttached) open.Clear();
            return open;
        }

        void Warn(string text)
        {
            if (ownEvents.Count < MostWarnings) ownEvents.Enqueue(new CellEvent { Kind = CellEventKind.Warning, Text = text });
        }

        void CheckNotDisposed()
        {
            if (disposed) throw new ObjectDisposedException(nameof(Cell));
        }
    }
}
