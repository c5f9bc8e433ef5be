using System;
using System.Diagnostics;

namespace Throng
{
    /// <summary>
    /// A player's session. Each frame, call Poll until it returns false, send inputs, and call Flush. Redirects, resuming
    /// and portals happen inside Poll. It never blocks. Use it from one thread.
    /// </summary>
    public sealed partial class Client : IDisposable
    {
        const double SightHysteresis = 1.1; // keeps an object on the border from flickering
        const double SightMargin = 0.95; // lets an object enter the view before it must be drawn

        readonly Stopwatch clock = Stopwatch.StartNew();
        readonly UdpNetwork network;
        readonly Player player;
        bool disposed;

        /// <summary>Starts to join the relay at "host:port", or "[address]:port" for IPv6. Poll tells the rest: Joined, or Closed.</summary>
        public Client(string address, ClientOptions options = null)
        {
            if (address == null) throw new ArgumentNullException(nameof(address));
            options = options ?? new ClientOptions();
            double timeoutMs = options.Timeout.TotalMilliseconds;
            Limits.Require(timeoutMs >= 1 && timeoutMs <= uint.MaxValue, "the time-out must be from 1 ms to 49 days");
            Limits.Require(options.Redial >= TimeSpan.Zero, "Redial cannot be negative");
            Limits.Require(options.Extrapolate >= TimeSpan.Zero && options.Extrapolate.TotalMilliseconds <= Playback.MaxExtrapolateMs,
                "Extrapolate must be from 0 to 250 ms");
            Limits.Require(options.Mtu == 0 || (options.Mtu >= EnetPeer.MinMtu && options.Mtu <= EnetPeer.MaxMtu), "the MTU must be 0, or from 576 to 4096");
            Limits.CheckText(options.Token, Limits.Token, "the token");
            Limits.CheckSize(options.Data.Count, Limits.Data, "the join data");
            network = new UdpNetwork(options.Mtu == 0 ? EnetPeer.MaxMtu : options.Mtu);
            byte[] key = string.IsNullOrEmpty(options.RelayKey) ? null : RelayKey.Parse(options.RelayKey);
            player = new Player(network, Destination.Parse(address, key), options, Now);
        }

        /// <summary>The handlers of calls.</summary>
        public RpcTable Rpcs { get; } = new RpcTable();

        /// <summary>The player's id, or 0 while no cell has accepted it.</summary>
        public uint Id => player.Id;

        /// <summary>The estimate of the cell's tick that inputs carry.</summary>
        public uint Tick => player.Tick(Now);

        /// <summary>Of the area of interest. 0 is no limit.</summary>
        public float Radius => player.Radius;

        /// <summary>Whether the player has been redirected to a port of its own.</summary>
        public bool OnOwnPort => player.Session.OnOwnPort;

        public ClientStats Stats => new ClientStats
        {
            Rtt = Micros.ToSpan(player.Session.Rtt), Resumes = player.Session.Resumes, Interrupted = player.Session.IsInterrupted,
            BytesSent = network.BytesSent, BytesReceived = network.BytesReceived,
        };

        long Now => Micros.From(clock.Elapsed);

        /// <summary>Returns the next event, or false once all that had arrived when the round began is taken.</summary>
        public bool Poll(out ClientEvent next)
        {
            while (!disposed && player.Poll(Now, out next))
                if (!Dispatch(ref next)) return true;
            next = default(ClientEvent);
            return false;
        }

        /// <summary>
        /// Queues an RPC to the cell, stamped with the tick. It returns false, and sends nothing, while Id is 0
        /// or the backlog is full.
        /// </summary>
        public bool Input(string name, ArraySegment<byte> payload = default(ArraySegment<byte>)) => player.Input(PacketKind.Stream, name, payload, Now);

        /// <summary>The same as Input, but it may be lost.</summary>
        public bool InputUnreliable(string name, ArraySegment<byte> payload = default(ArraySegment<byte>)) =>
            player.Input(PacketKind.Loose, name, payload, Now);

        /// <summary>Sends what is queued now. Otherwise it goes with the next round of Poll.</summary>
        public void Flush() => player.Flush(Now);

        /// <summary>With HoldReady, starts the world. It returns false while Id is 0.</summary>
        public bool Ready() => player.Ready();

        /// <summary>Asks for a Reset and the whole world again. It returns false when Input would.</summary>
        public bool Resync() => player.Resync();

        /// <summary>
        /// Answers a Redial event with a fresh token, since each works once. It may be called in a later frame, and returns
        /// false if no such event is waiting any more.
        /// </summary>
        public bool Redial(string token)
        {
            Limits.CheckText(token, Limits.Token, "the token");
            return player.Redial(token);
        }

        /// <summary>
        /// Whether to draw an object. It appears at the radius and vanishes a tenth further out. Both distances shrink to
        /// stay inside Client.Radius, so that nothing pops in. A radius of 0 asks for as much as there is.
        /// </summary>
        public bool InSight(Position eye, Position target, float radius, bool wasInSight)
        {
            double reach = radius > 0 ? radius : double.PositiveInfinity;
            if (Radius > 0) reach = Math.Min(reach, Radius * SightMargin / SightHysteresis);
            if (wasInSight) reach *= SightHysteresis;
            double x = target.X - eye.X, y = target.Y - eye.Y, height = target.Height - eye.Height;
            return x * x + y * y + height * height <= reach * reach;
        }

        /// <summary>Delivers the queued inputs and leaves. Poll on until Closed, which comes within 3 s: with Timeout if some may not have arrived.</summary>
        public void Leave() => player.Leave(Now);

        /// <summary>Leaves at once, if need be.</summary>
        public void Dispose()
        {
            disposed = true;
            player.Abort(Now);
        }

        bool Dispatch(ref ClientEvent e)
        {
            if (e.Kind == ClientEventKind.Remove) Rpcs.Unregister(e.Object);
            if (e.Kind == ClientEventKind.Reset) Rpcs.UnregisterAllIds();
            return e.Kind == ClientEventKind.Call && Rpcs.Dispatch(e.Object,
                new RpcMessage { Name = e.Name, Object = e.Object, Tick = e.Tick, Payload = e.Payload });
        }
    }
}
