// The test player and the test cell in C#. peers_test.go describes them.
using System;
using System.Collections.Concurrent;
using System.Text;
using System.Threading;
using Throng;

static class Peers
{
    public static byte[] Bytes(string text) => Encoding.UTF8.GetBytes(text);

    public static string Text(ArraySegment<byte> bytes) => Encoding.UTF8.GetString(bytes.Array, bytes.Offset, bytes.Count);

    public static void Probe(string name, Action call)
    {
        try
        {
            call();
            Console.WriteLine($"{name} ok");
        }
        catch (NotSupportedException)
        {
            Console.WriteLine($"{name} unsupported");
        }
    }

    static void Main(string[] args)
    {
        var commands = new BlockingCollection<string>();
        new Thread(() =>
        {
            for (string line; (line = Console.ReadLine()) != null;) commands.Add(line);
            commands.CompleteAdding();
        }) { IsBackground = true }.Start();
        if (args[0] == "cell") new TestCell(args[1], args[2]).Run(commands);
        else new TestPlayer(args).Run(commands);
    }
}

sealed class TestPlayer
{
    readonly Client client;
    bool onOwnPort, interrupted, resumed;

    public TestPlayer(string[] args)
    {
        var options = new ClientOptions
        {
            Data = Peers.Bytes(args[2]), Token = args[3], Timeout = TimeSpan.FromMilliseconds(int.Parse(args[4])), HoldReady = args[5] == "true",
            NoRedirect = args[2] == "homebody", RelayKey = Environment.GetEnvironmentVariable("RELAY_KEY"),
        };
        client = new Client(args[1], options);
        client.Rpcs.Register(this);
        client.Rpcs.Register("Echo", Called);
    }

    public void Run(BlockingCollection<string> commands)
    {
        while (!commands.IsCompleted)
        {
            ClientEvent e;
            while (client.Poll(out e)) Console.WriteLine(Describe(e));
            PrintChange("redirected", client.OnOwnPort, ref onOwnPort);
            PrintChange("interrupted", client.Stats.Interrupted, ref interrupted);
            PrintChange("resumed", client.Stats.Resumes > 0, ref resumed);
            string line;
            if (commands.TryTake(out line, 5) && !Obey((line + "  ").Split(new[] { ' ' }, 3))) Console.WriteLine("failed " + line.Split(' ')[0]);
        }
        client.Dispose();
    }

    static void PrintChange(string name, bool now, ref bool before)
    {
        if (now != before) Console.WriteLine($"{name} {(now ? 1 : 0)}");
        before = now;
    }

    [Rpc("+Explode")]
    void Called(RpcMessage call) => Console.WriteLine($"call {call.Name} {call.Object} {Peers.Text(call.Payload)}");

    bool Obey(string[] words)
    {
        switch (words[0])
        {
            case "ready": return client.Ready();
            case "resync": return client.Resync();
            case "leave": client.Leave(); return true;
            case "probe":
                Peers.Probe("command", () => client.Command(new byte[0]));
                Peers.Probe("away", () => client.Away());
                return true;
            case "loose": return client.InputUnreliable(words[1], Peers.Bytes(words[2].Trim()));
            default: return client.Input(words[1], Peers.Bytes(words[2].Trim()));
        }
    }

    bool SightWorks()
    {
        Position eye = new Position(1, 2, 3), edge = new Position(1, 2, 13.5f);
        return client.InSight(eye, edge, 10, true) && !client.InSight(eye, edge, 10, false);
    }

    string Describe(ClientEvent e)
    {
        string data = Peers.Text(e.Data), state = Peers.Text(e.State), payload = Peers.Text(e.Payload);
        switch (e.Kind)
        {
            case ClientEventKind.Queued: return $"queued {e.Place}";
            case ClientEventKind.Joined: return $"joined {data}";
            case ClientEventKind.Settings: return SightWorks() && client.Radius == e.Radius ? $"radius {e.Radius}" : "failed sight";
            case ClientEventKind.Spawn: return $"spawn {e.Object} {e.Type} {data}";
            case ClientEventKind.Enter: return $"enter {e.Object} {(e.Owner == client.Id ? "mine" : "other")} {state}";
            case ClientEventKind.State: return $"state {e.Object} {state}";
            case ClientEventKind.Leave: return $"leave {e.Object}";
            case ClientEventKind.Remove: return $"remove {e.Object} {(e.Destroyed ? 1 : 0)}";
            case ClientEventKind.Owner: return $"owner {e.Object}";
            case ClientEventKind.OwnerState: return $"owner_state {e.Object} {state}";
            case ClientEventKind.Call: return e.Name == "+Explode" || e.Name == "Echo" ? "failed dispatch" : $"call {e.Name} {e.Object} {payload}";
            case ClientEventKind.Reset: return "reset";
            case ClientEventKind.CellLost: return "cell_lost";
            case ClientEventKind.Transferred: return "transferred";
            case ClientEventKind.Closed: return $"closed {e.Reason.Name()} {e.Text}";
            default: return $"failed {e.Kind}";
        }
    }
}

sealed class TestCell
{
    const uint Barrel = 1, Tower = 2, Ship = 5, Sailor = 6, Safe = 7, Spot = 8, Avatars = 100, ShipType = 8;

    readonly Cell cell;

    public TestCell(string url, string secret)
    {
        cell = new Cell(url, secret);
        cell.Rpcs.Register(this);
        cell.Rpcs.Register("move", input => cell.SetState(Avatars + input.Player, new Position(1, 1), input.Payload));
        cell.Spawn(new ObjectSpec { Id = Barrel, Type = 1, Position = new Position(5, 0), Data = Peers.Bytes("barrel"), State = Peers.Bytes("whole") });
        cell.Spawn(new ObjectSpec { Id = Tower, Type = 2, Position = new Position(5000, 0), Data = Peers.Bytes("tower"), State = Peers.Bytes("tall") });
        cell.CallTo(Audience.ToAll(), "Motd", 0, Peers.Bytes("hello"), flags: Flags.Buffered);
        cell.TuneAll(Setting.Radius, 50);
    }

    public void Run(BlockingCollection<string> commands)
    {
        while (!commands.IsCompleted)
        {
            CellEvent e;
            while (cell.Poll(out e)) Handle(e);
            cell.EndTick();
            Thread.Sleep(20);
        }
        cell.Dispose();
    }

    void Handle(CellEvent e)
    {
        switch (e.Kind)
        {
            case CellEventKind.Attached: Console.WriteLine("attached"); break;
            case CellEventKind.Detached: Console.WriteLine($"detached {e.Reason.Name()}"); break;
            case CellEventKind.Warning: Console.WriteLine($"failed {e.Text}"); break;
            case CellEventKind.Ready: Console.WriteLine("ready"); break;
            case CellEventKind.Join: Join(e); break;
            case CellEventKind.Leave:
                Console.WriteLine($"leave {e.Reason.Name()}");
                cell.Destroy(Avatars + e.Player);
                break;
        }
    }

    void Join(CellEvent e)
    {
        uint avatar = Avatars + e.Player;
        Console.WriteLine($"join {Peers.Text(e.Data)} {(e.Kept ? 1 : 0)} {Peers.Text(e.Handover)}");
        cell.Spawn(new ObjectSpec { Id = avatar, Type = 7, Scope = Scope.Local, Owner = e.Player, Data = e.Data, State = Peers.Bytes("born") });
        if (Peers.Text(e.Data) == "banned")
        {
            cell.Refuse(e.Player, text: "not you");
            return;
        }
        cell.Accept(e.Player, e.Data);
        cell.Focus(e.Player, avatar);
        cell.SetOwnerState(avatar, Peers.Bytes("gold"));
    }

    [Rpc("travel")]
    void Travel(RpcMessage input) => cell.SetState(Avatars + input.Player, new Position(5000, 0), Peers.Bytes("far"));

    [Rpc("boom")]
    void Boom()
    {
        cell.Call("+Explode", Tower, Peers.Bytes("unseen"));
        cell.Call("+Explode", Barrel, Peers.Bytes("seen"));
        cell.Call("OpenDoor", Tower, Peers.Bytes("wide"));
    }

    [Rpc("echo")]
    void Echo(RpcMessage input) =>
        cell.CallTo(Audience.ToPlayer(input.Player), input.Flags == Flags.None ? "Echo" : "LooseEcho", 0, input.Payload, input.Flags);

    [Rpc("portal")]
    void Portal(RpcMessage input) => cell.Transfer(input.Player, Peers.Text(input.Payload), Peers.Bytes("luggage"));

    [Rpc("furnish")]
    void Furnish(RpcMessage input)
    {
        cell.SetLayout(ShipType, "x:f32/1");
        cell.SetHistory(8, TimeSpan.FromSeconds(1));
        cell.Spawn(new ObjectSpec { Id = Ship, Type = ShipType, Position = new Position(100, 0), State = Peers.Bytes("ship") });
        cell.Spawn(new ObjectSpec { Id = Sailor, Position = new Position(9000, 0), State = Peers.Bytes("sailor") });
        cell.Spawn(new ObjectSpec { Id = Safe, State = Peers.Bytes("safe") });
        cell.Spawn(new ObjectSpec { Id = Spot, Position = new Position(-9000, 0), State = Peers.Bytes("spot") });
        Peers.Probe("size", () => cell.SetSize(Ship, 60));
        Peers.Probe("range", () => cell.SetRange(Tower, 6000));
        Peers.Probe("attach", () => cell.Attach(Sailor, Ship));
        Peers.Probe("private", () => cell.SetPrivate(Safe, 0));
        Peers.Probe("focus", () => cell.SetFocusAt(input.Player, 1, new Position(-9000, 0)));
        Peers.Probe("control", () => cell.Control(input.Player, Avatars + input.Player));
        Peers.Probe("allow_away", () => cell.AllowAway(input.Player, TimeSpan.FromMinutes(1)));
    }

    [Rpc("warp")]
    void Warp(RpcMessage input)
    {
        cell.SetState(Ship, new Position(0, 100), input.Payload);
        Peers.Probe("teleport", () => cell.Teleport(Ship));
    }

    [Rpc("quit")]
    void Quit(RpcMessage input)
    {
        cell.CallTo(Audience.ToPlayer(input.Player), "Farewell");
        cell.Kick(input.Player, text: "bye");
    }
}
