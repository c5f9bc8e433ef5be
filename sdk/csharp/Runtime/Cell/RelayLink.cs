using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Linq;
using System.Text;

namespace Throng
{
    /// <summary>Attaches a cell to its relay, again whenever that is lost, and sends it whole ticks.</summary>
    sealed class RelayLink : IDisposable
    {
        const int HandshakeMs = 5000, FirstRetryMs = 100, LastRetryMs = 2000, MostWarnings = 1024;
        const int MaxBacklog = 64 << 20, MaxMerged = MaxBacklog / 2;

        readonly RelayAddress address;
        readonly byte[] secret;
        readonly Stopwatch clock = Stopwatch.StartNew();
        readonly Mirror mirror;
        readonly Decoder decoder;
        readonly Queue<CellEvent> ownEvents = new Queue<CellEvent>();

        // The messages since the last tick that was handed to the connection. States wait in the mirror.
        readonly Writer open = new Writer();
        int heldTicks; // those that have ended, and wait for the link
        bool changedSinceEndTick;

        Connection connection;
        Handshake handshake;
        long deadlineMs; // of the handshake, or else of the pause before the next one
        int retryMs = FirstRetryMs, partGapMs = Parts.FirstGapMs;
        Reason? lastFailure;
        bool readThisRound, disposed;

        public RelayLink(string url, string secret, Mirror mirror, Decoder decoder)
        {
            address = new RelayAddress(url);
            this.secret = Encoding.UTF8.GetBytes(secret ?? "");
            this.mirror = mirror;
            this.decoder = decoder;
        }

        public bool IsAttached => connection != null && handshake == null;

        public bool RelayIsPlain { get; private set; }

        public LinkCapabilities RelayCapabilities { get; private set; }

        public uint Tick { get; private set; } = 1;

        public bool HoldsTicks => heldTicks > 0;

        public long Now => Micros.From(clock.Elapsed);

        public int Backlog => IsAttached ? (int)Math.Min(open.Length + connection.Unsent, int.MaxValue) : 0;

        /// <summary>Takes one step, which may give no event, and returns false at the end of a round.</summary>
        public bool Poll(out CellEvent next)
        {
            if (ownEvents.Count > 0) next = ownEvents.Dequeue();
            else if (!Receive(out next)) return readThisRound = false;
            return true;
        }

        public void EndTick()
        {
            Tick++;
            heldTicks++;
            changedSinceEndTick = false;
            if (IsAttached) Flush();
            else DropOpenTick();
            if (open.Length > MaxBacklog) Detach(Reason.TooSlow, $"more than {MaxBacklog} bytes waited for the relay");
        }

        public void Dispose()
        {
            connection?.Dispose();
            connection = null;
            address.Dispose();
            disposed = true;
        }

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
            connection = address.Connect(partGapMs, Now, out failure);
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
            RelayIsPlain = plain;
            RelayCapabilities = handshake.RelayCapabilities;
            handshake = null;
            lastFailure = null;
            retryMs = FirstRetryMs;
            DropOpenTick();
            var parts = new Parts(open);
            mirror.Replay(parts, RelayCapabilities);
            parts.Send(connection, Tick - 1);
            if (Lacks(LinkCapabilities.Interest) && mirror.Objects.Values.Any(o => o.Interest != null && o.Interest.IsInUse))
                Warn("the relay is too old for sizes, ranges and riders, and has not been sent the private objects");
        }

        public bool Lacks(LinkCapabilities capability) => IsAttached && (RelayCapabilities & capability) == 0;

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
        public Writer Change()
        {
            CheckNotDisposed();
            changedSinceEndTick = true;
            if (!IsAttached) open.Clear();
            return open;
        }

        // Null for a player who has left: a new relay may have given the id to another.
        public Writer ChangeFor(uint player)
        {
            Writer w = Change();
            return decoder.Players.Contains(player) ? w : null;
        }

        public void Warn(string text)
        {
            if (ownEvents.Count < MostWarnings) ownEvents.Enqueue(new CellEvent { Kind = CellEventKind.Warning, Text = text });
        }

        public void CheckNotDisposed()
        {
            if (disposed) throw new ObjectDisposedException(nameof(Cell));
        }
    }
}
