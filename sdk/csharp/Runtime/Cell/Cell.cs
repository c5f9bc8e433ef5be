using System;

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
        readonly Mirror mirror = new Mirror();
        readonly Decoder decoder = new Decoder();
        readonly RelayLink link;

        /// <param name="url">tcp://host:port or unix://path</param>
        /// <param name="secret">The relay's cell secret, if it has one.</param>
        public Cell(string url = "tcp://127.0.0.1:4002", string secret = null)
        {
            link = new RelayLink(url, secret, mirror, decoder);
        }

        /// <summary>The handlers of inputs.</summary>
        public RpcTable Rpcs { get; } = new RpcTable();

        internal bool IsAttached => link.IsAttached;

        /// <summary>The number of the tick that the next EndTick ends.</summary>
        public uint Tick => link.Tick;

        /// <summary>The bytes that wait for the relay to take them.</summary>
        public int Backlog => link.Backlog;

        /// <summary>Returns the next event, or false once all that had arrived when the round began is taken.</summary>
        public bool Poll(out CellEvent next)
        {
            link.CheckNotDisposed();
            while (link.Poll(out next))
            {
                if (next.Kind == CellEventKind.Leave) Rpcs.Unregister(next.Player);
                if (next.Kind != CellEventKind.None && !Dispatch(ref next)) return true;
            }
            return false;
        }

        /// <summary>Makes all that was said since the last one take effect. While the link is backed up, ticks are merged.</summary>
        public void EndTick()
        {
            link.CheckNotDisposed();
            history?.EndTick(link.Now);
            link.EndTick();
        }

        /// <summary>Ends the link at once. To lose nothing, first call Poll until Backlog is 0.</summary>
        public void Dispose() => link.Dispose();

        bool Dispatch(ref CellEvent e) =>
            e.Kind == CellEventKind.Input && Rpcs.Dispatch(e.Player,
                new RpcMessage { Name = e.Name, Player = e.Player, Tick = e.Tick, Flags = e.Flags, Payload = e.Payload });
    }
}
