// The programs of this folder's tests. Each prints "done", or "failed ..." for what should not happen.
using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Linq;
using System.Net;
using System.Threading;
using Throng;

static class Driver
{
    public static void Require(bool holds, string rule)
    {
        if (!holds) throw new InvalidOperationException(rule);
    }

    public static void Until(Func<bool> happened, Func<string> progress)
    {
        for (var clock = Stopwatch.StartNew(); !happened(); Thread.Sleep(5))
            if (clock.Elapsed.TotalSeconds > 25) throw new TimeoutException(progress());
    }

    // The nth packet of a test: mostly small, and now and then of many fragments.
    public static ArraySegment<byte> Numbered(int n, byte[] into)
    {
        int size = n % 50 == 49 ? 20000 : 4 + n % 30;
        for (int i = 0; i < size; i++) into[i] = (byte)(n + i);
        LittleEndian.Put(into, 0, (uint)n);
        return new ArraySegment<byte>(into, 0, size);
    }

    public static bool IsNumbered(int n, ArraySegment<byte> packet, byte[] scratch)
    {
        bool same = Numbered(n, scratch).Count == packet.Count;
        for (int i = 0; same && i < packet.Count; i++) same = scratch[i] == packet.Array[packet.Offset + i];
        return same;
    }

    static void Main(string[] args)
    {
        try
        {
            if (args[0] == "crypto") Crypto(args[1]);
            else if (args[0] == "enet") Enet(ushort.Parse(args[1]));
            else if (args[0] == "portal") Portal(args[1], args[2], args[3], args[4], args[5]);
            else new Game(args[1], args[2], args[3]).Play(args[0]);
            Console.WriteLine("done");
        }
        catch (Exception error)
        {
            Console.WriteLine($"failed {error.Message}\n{error}");
        }
    }

    // The home cell sends the player on, and the one abroad kicks it once it is on its own port there.
    static void Portal(string address, string key, string homeUrl, string abroadUrl, string portal)
    {
        Cell home = new Cell(homeUrl), abroad = new Cell(abroadUrl);
        Client client = null;
        bool closed = false;
        int attached = 0;
        Until(() =>
        {
            foreach (Cell cell in new[] { home, abroad })
            {
                for (CellEvent e; cell.Poll(out e);)
                {
                    if (e.Kind == CellEventKind.Attached && ++attached == 2) client = new Client(address, new ClientOptions { RelayKey = key });
                    if (e.Kind == CellEventKind.Join) cell.Accept(e.Player);
                    if (e.Kind == CellEventKind.Ready && cell == home) cell.Transfer(e.Player, portal);
                    if (e.Kind == CellEventKind.Input && cell == abroad) cell.Kick(e.Player);
                }
                cell.EndTick();
            }
            for (ClientEvent e; client != null && client.Poll(out e); closed |= e.Kind == ClientEventKind.Closed)
                Console.WriteLine(e.Kind == ClientEventKind.Closed ? $"closed {e.Reason.Name()}" : e.Kind.ToString());
            if (client != null && client.OnOwnPort) client.Input("here");
            return closed;
        }, () => "the player is still there");
    }

    // Each line is a primitive, its inputs and Go's output, in hex and parted by commas.
    static void Crypto(string path)
    {
        int checkedLines = 0;
        foreach (string line in System.IO.File.ReadLines(path))
        {
            byte[][] v = line.Split(',').Skip(1).Select(hex => Enumerable.Range(0, hex.Length / 2).Select(i => Convert.ToByte(hex.Substring(2 * i, 2), 16)).ToArray()).ToArray();
            byte[] got;
            if (line.StartsWith("x25519")) got = X25519.Agree(v[0], v[1]) ?? new byte[0];
            else if (line.StartsWith("hkdf")) got = Hkdf.Derive(v[0], v[1], v[2], v[3].Length);
            else
            {
                var aead = new ChaCha20Poly1305(v[0], LittleEndian.Get(v[1], 0));
                ulong counter = BitConverter.ToUInt64(v[1], 4);
                byte[] opened = v[4].ToArray();
                Require(aead.Open(counter, v[2], opened) && opened.Take(v[3].Length).SequenceEqual(v[3]), $"to open {line}");
                got = v[3].Concat(new byte[16]).ToArray();
                aead.Seal(counter, v[2], got);
            }
            Require(got.SequenceEqual(v.Last()), line);
            checkedLines++;
        }
        Console.WriteLine($"checked {checkedLines}");
    }

    // Talks to testdata/echo.c, which sends each packet back as its first byte says. That is 0 for reliably.
    static void Enet(ushort port)
    {
        const int Packets = 600;
        var scratch = new byte[20000];
        var clock = Stopwatch.StartNew();
        var newest = new int[3];
        var seen = new HashSet<int>();
        var path = new UdpPath(new UdpNetwork(1400), new IPEndPoint(IPAddress.IPv6Loopback, port), null, packet =>
        {
            int mode = packet.First(), n = (int)LittleEndian.Get(packet.Array, packet.Offset + 1);
            Require(IsNumbered(n, packet.Slice(1), scratch) && seen.Add(3 * n + mode), $"packet {n} of mode {mode} is wrong, or came twice");
            Require(mode == 2 || (mode == 1 ? n >= newest[1] : n == newest[0]), $"packet {n} of mode {mode} is out of order");
            newest[mode] = n + 1;
        });
        int sent = 0;
        Func<bool> step = () =>
        {
            path.Receive(Micros.From(clock.Elapsed));
            path.Peer.Flush(Micros.From(clock.Elapsed));
            return path.Peer.Stage == LinkStage.Closed;
        };
        Until(() =>
        {
            for (; sent < Packets && sent < newest[0] + 100; sent++)
                for (byte mode = 0; mode < 3; mode++) path.Peer.Send((Delivery)mode, Numbered(sent, scratch).Prepend(mode).ToArray());
            return step() || newest[0] == Packets;
        }, () => $"{newest[0]} packets came back");
        Require(newest[0] == Packets && seen.Count(key => key % 3 == 1) > 0 && seen.Count(key => key % 3 == 2) > 0, "a mode did not come back");
        // libenet acknowledges a DISCONNECT once, so this end may never hear of it. The test hears it from the server.
        path.Peer.Disconnect();
        Console.WriteLine("leaving");
        Until(step, () => "the server is still there");
    }
}

/// <summary>A cell and a player in one loop. The cell moves objects that have a layout, echoes inputs and applies commands.</summary>
sealed class Game
{
    const uint Objects = 100;
    const int Echoes = 200, QuietFrames = 200;

    readonly Cell cell;
    readonly Client client;
    readonly byte[] state = new byte[12], scratch = new byte[20000], marked = System.Text.Encoding.ASCII.GetBytes("marked join data");
    readonly byte[] avatar = new byte[4], expected = new byte[4], stick = new byte[1];
    uint applied;
    int watched = -1, absences, resets, sent, echoed, rounded, blended, joins, redials, quiet;
    Reason? closed;

    public Game(string address, string cellUrl, string relayKey)
    {
        cell = new Cell(cellUrl);
        cell.SetLayout(1, "x:f32/0.01 yaw:deg/256 step:u32");
        for (uint id = 1; id <= Objects; id++) cell.Spawn(new ObjectSpec { Id = id, Type = 1, Scope = Scope.Global, State = StateOf(id, 0) });
        cell.Rpcs.Register("echo", input => cell.CallTo(Audience.ToPlayer(input.Player), "Echo", 0, input.Payload));
        client = new Client(address, new ClientOptions
        {
            RelayKey = relayKey, Data = marked, Timeout = TimeSpan.FromSeconds(25), Redial = TimeSpan.FromSeconds(25), Interpolate = true,
        });
        client.Rpcs.Register("Echo", call => Driver.Require(Driver.IsNumbered(echoed++, call.Payload, scratch), "an echo is wrong or out of order"));
    }

    public void Play(string how)
    {
        if (how != "refused") Until(() => echoed == Echoes && rounded > 5000 && blended > 10 && applied > 50 && client.OnOwnPort);
        if (how == "garbage") Until(() => quiet >= QuietFrames);
        if (how == "redial")
        {
            cell.AllowAwayAll(TimeSpan.FromMinutes(1));
            Until(client.Away);
            Until(() => absences == 1);
            client.Back();
            uint before = applied;
            Until(() => resets == 1 && applied > before + 100);
            Console.WriteLine("playing");
            Until(() => redials > 0 && joins == 2);
            rounded = 0;
            Until(() => rounded > 1000);
        }
        if (how != "refused") client.Leave();
        Until(() => closed != null);
        Console.WriteLine($"closed {closed.Value.Name()}");
    }

    static float X(uint id, uint step) => id * 1.237f + step * 0.0173f;

    byte[] StateOf(uint id, uint step)
    {
        LittleEndian.Put(state, 0, new FloatBits { Value = X(id, step) }.Bits);
        LittleEndian.Put(state, 4, new FloatBits { Value = step % 360 }.Bits);
        LittleEndian.Put(state, 8, step);
        return state;
    }

    void Until(Func<bool> happened) => Driver.Until(() =>
    {
        StepCell();
        long before = GC.GetAllocatedBytesForCurrentThread();
        StepPlayer();
        quiet = GC.GetAllocatedBytesForCurrentThread() == before ? quiet + 1 : 0;
        return happened();
    }, () => $"joins {joins}, echoes {echoed}, rounded states {rounded}, blended {blended}, applied {applied}, frames with no garbage {quiet}, own port {client.OnOwnPort}, closed {closed}");

    // Any command that is lost, doubled or out of order changes the result.
    static readonly MovementRule Move = (own, command) =>
        LittleEndian.Put(own.Array, own.Offset, 31 * LittleEndian.Get(own.Array, own.Offset) + command.Array[command.Offset]);

    void Admit(uint player)
    {
        Array.Clear(avatar, 0, avatar.Length);
        cell.Spawn(new ObjectSpec { Id = Objects + player, Owner = player, State = avatar });
        cell.Accept(player);
        cell.Control(player, Objects + player);
    }

    void StepCommands()
    {
        for (int due = client.CommandsDue(); due > 0; due--)
        {
            stick[0]++;
            Driver.Require(client.Command(stick), "a command that is due is refused");
            Move(expected, stick);
        }
        ArraySegment<byte> own;
        if (!client.Predict(Move, out own)) return;
        Driver.Require(LittleEndian.Get(own.Array, own.Offset) == LittleEndian.Get(expected, 0), "the prediction is wrong");
    }

    void StepCell()
    {
        for (CellEvent e; cell.Poll(out e);)
        {
            Driver.Require(e.Kind != CellEventKind.Warning, e.Text);
            if (e.Kind == CellEventKind.Join) Admit(e.Player);
            if (e.Kind == CellEventKind.Leave) cell.Destroy(Objects + e.Player);
            if (e.Kind == CellEventKind.Away) absences++;
        }
        for (PlayerCommand c; cell.Commands(out c);)
        {
            if (c.Missing) continue;
            Move(avatar, c.Payload);
            cell.SetState(c.Object, default(Position), avatar);
        }
        for (uint id = 1; id <= Objects; id++) cell.SetState(id, default(Position), StateOf(id, cell.Tick));
        cell.Call("Tick");
        cell.EndTick();
    }

    void StepPlayer()
    {
        for (ClientEvent e; client.Poll(out e);)
        {
            if (e.Kind == ClientEventKind.State && e.Type == 1) CheckState(e);
            if (e.Kind == ClientEventKind.Applied) applied = e.Command;
            if (e.Kind == ClientEventKind.Reset) resets++;
            if (e.Kind == ClientEventKind.Reset) watched = -1;
            if (e.Kind == ClientEventKind.Enter && e.Object == 1) watched = e.Index;
            if (e.Kind == ClientEventKind.Joined) Array.Clear(expected, 0, expected.Length);
            if (e.Kind == ClientEventKind.Joined) joins++;
            if (e.Kind == ClientEventKind.Redial) redials++;
            if (e.Kind == ClientEventKind.Closed) closed = e.Reason;
        }
        StepCommands();
        ObjectSample s;
        if (client.Sample(watched, out s) && s.Fraction > 0.2 && s.Fraction < 0.8 && client.Clock.Now.Sub(s.At) > 0)
        {
            float from = new Reader(s.From).F32(), to = new Reader(s.To).F32();
            Driver.Require(Math.Abs(new Reader(s.State).F32() - from - (to - from) * s.Fraction) < 0.001, "a sample is not blended");
            blended++;
        }
        if (sent < Echoes && client.Input("echo", Driver.Numbered(sent, scratch))) sent++;
        else if (client.Tick % 2 == 0) client.Input("fire", marked);
        client.InputUnreliable("move", marked);
        client.Flush();
    }

    void CheckState(ClientEvent e)
    {
        var r = new Reader(e.State);
        float x = r.F32(), yaw = r.F32();
        uint step = LittleEndian.Get(e.State.Array, e.State.Offset + 8);
        Driver.Require(Math.Abs(x - X(e.Object, step)) < 0.0051 && Math.Abs(yaw - step % 360) < 0.71, "a state is wrong");
        if (yaw != step % 360) rounded++;
    }
}
