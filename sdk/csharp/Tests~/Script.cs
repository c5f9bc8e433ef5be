using System;
using System.Collections.Generic;
using System.Linq;
using System.Net;

namespace Throng.Tests
{
    /// <summary>A player's state machine in virtual time, on links that do only what a test tells them.</summary>
    sealed class Script : INetwork
    {
        public readonly List<ScriptedLink> Links = new List<ScriptedLink>();
        public readonly Player Player;
        long now;
        int draws;

        public Script(ClientOptions options = null, Host host = null, byte[] key = null)
        {
            Player = new Player(this, new Destination(host ?? new Host("127.0.0.1"), 4001, key), options ?? new ClientOptions(), now);
        }

        public ScriptedLink Last => Links.Last();

        public long Now => now;

        public static Func<Writer, Writer> Welcome(uint player) => w => w.U8((byte)RecordKind.Welcome).Var(player).Var(5000).Var(100).Text("");

        public ILink Dial(Destination to, Action<ArraySegment<byte>> deliver)
        {
            Links.Add(new ScriptedLink { To = to, Deliver = deliver });
            Last.Done.Add($"open {to.Host.Name} {to.Port}");
            return Last;
        }

        public byte[] Random(int size)
        {
            int first = draws++;
            return Enumerable.Range(first, size).Select(i => (byte)i).ToArray();
        }

        /// <summary>Lets time pass, and polls a round.</summary>
        public IEnumerable<ClientEvent> Events(int afterMs)
        {
            now += afterMs * Micros.Millisecond;
            for (ClientEvent e; Player.Poll(now, out e);) yield return e;
        }

        public string Poll(int afterMs = 0) => string.Join(" ", Events(afterMs).Select(e =>
            e.Kind == ClientEventKind.Closed || e.Kind == ClientEventKind.Redial ? $"{e.Kind}:{e.Reason.Name()}"
            : e.Kind == ClientEventKind.State ? $"State:{e.Object}={e.State.Hex()}" : e.Kind.ToString()));

        /// <summary>Connects the latest link, and answers its Hello.</summary>
        public ScriptedLink Attach(PlayerCapabilities relay = PlayerCapabilities.None)
        {
            Last.Stage = LinkStage.Connected;
            Poll();
            return Last.Give($"0201{(int)relay:x2}0000");
        }

        public ScriptedLink Join()
        {
            ScriptedLink link = Attach().Stream(Welcome(7));
            Check.Equal(Poll(), "Joined");
            return link;
        }
    }

    sealed class ScriptedLink : ILink
    {
        public readonly List<string> Sent = new List<string>();
        /// <summary>What the player has done with it, in the words of testdata/player.txt.</summary>
        public readonly List<string> Done = new List<string>();
        public Destination To;
        public Action<ArraySegment<byte>> Deliver;
        public bool Disposed;

        readonly Queue<byte[]> arriving = new Queue<byte[]>();

        public LinkStage Stage { get; set; }
        public LinkEnd End { get; set; }
        public uint Code { get; set; }
        public Reason? TunnelRefusal { get; set; }
        public IPAddress Address { get; set; } = IPAddress.Loopback;
        public string Failure => null;
        public long StartedAt => 0;
        public long Rtt => 0;
        public bool IsIdle { get; set; } = true;
        public int Unsent => 0;

        public ScriptedLink Give(string hex)
        {
            arriving.Enqueue(Vector.Unhex(hex));
            return this;
        }

        public ScriptedLink Stream(Func<Writer, Writer> records) => Give(records(new Writer().U8((byte)PacketKind.Stream).Var(1)).Written.Hex());

        public void Refuse(Reason reason)
        {
            Stage = LinkStage.Closed;
            End = LinkEnd.Remote;
            Code = 0x54480000 | (uint)reason;
        }

        public bool Receive(long now)
        {
            bool heard = arriving.Count > 0;
            while (arriving.Count > 0) Deliver(arriving.Dequeue());
            return heard;
        }

        public void Send(Delivery delivery, ArraySegment<byte> packet)
        {
            if (Stage != LinkStage.Connected) return;
            Sent.Add(packet.Hex());
            Done.Add($"{delivery.ToString().ToLowerInvariant()} {Sent.Last()}");
            IsIdle &= delivery != Delivery.Reliable;
        }

        public void Flush(long now) { }

        public void Disconnect()
        {
            Stage = LinkStage.Disconnecting;
            Done.Add("leave");
        }

        public void Abort(long now) => Close(Stage == LinkStage.Connecting ? "forget" : "hangup");

        public void Dispose()
        {
            Close("forget");
            Disposed = true;
        }

        void Close(string how)
        {
            if (Stage != LinkStage.Closed) Done.Add(how);
            Stage = LinkStage.Closed;
        }
    }
}
