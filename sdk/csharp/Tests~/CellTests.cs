using System;
using System.Linq;

namespace Throng.Tests
{
    static class CellTests
    {
        static readonly Position Here = new Position(1, 2, 3);

        static byte[] Bytes(params byte[] bytes) => bytes;

        public static void ANewLinkGetsTheWorldWithoutItsPlayers()
        {
            using (var relay = new FakeRelay())
            {
                Cell cell = relay.Cell;
                relay.Attach();
                relay.Send(FakeRelay.Join(7));
                relay.Next(CellEventKind.Join);
                BuildWorld(cell);
                cell.EndTick();
                relay.ReadUpTo();
                relay.HangUp();
                Check.Equal(relay.Next(CellEventKind.Detached).Reason, Reason.RelayLost);
                Check.Equal(relay.Next(CellEventKind.Leave).Reason, Reason.RelayLost);

                cell.SetState(1, Here, Bytes(2));
                cell.Call("Plain");
                cell.EndTick();
                relay.Attach();
                cell.Kick(7);
                cell.EndTick();
                relay.ExpectTick(ReplayedWorld);
            }
        }

        static void BuildWorld(Cell cell)
        {
            cell.Subscribe(true, TimeSpan.FromSeconds(1));
            cell.Format(1, true, Bytes(9));
            cell.TuneAll(Setting.Radius, 25);
            cell.Tune(7, Setting.Budget, 1000);
            cell.Spawn(new ObjectSpec { Id = 1, Owner = 7, Data = Bytes(5), State = Bytes(1, 1, 1) });
            cell.Spawn(new ObjectSpec { Id = 2 });
            cell.SetObjectRoom(1, 3);
            cell.Hide(1, 7);
            cell.HideFromGroup(1, 4);
            cell.Share(1, 5);
            cell.Share(1, 6);
            cell.Share(1, 5, false);
            cell.SetImportance(1, 2);
            cell.SetOwnerState(1, Bytes(8));
            cell.CallTo(Audience.ToAll(), "Door", 1, Bytes(0), flags: Flags.Buffered);
            cell.CallTo(Audience.ToAll(), "Lamp", 1, flags: Flags.Buffered);
            cell.CallTo(Audience.ToAll(), "Door", 1, Bytes(1), flags: Flags.Buffered);
            cell.CallTo(Audience.ToAll(), "Door", 2, flags: Flags.Buffered);
            cell.CallTo(Audience.ToPlayer(7), "Door", flags: Flags.Buffered);
            cell.CallTo(Audience.ToAllBut(3, 7), "Lamp", flags: Flags.Buffered);
            cell.CallTo(Audience.ToAll(4), "Lamp", flags: Flags.Buffered);
            cell.Unbuffer("Lamp", room: 4);
            cell.Destroy(2);
        }

        static void ReplayedWorld(Writer w)
        {
            w.Subscribe(true, 1000);
            w.Format(1, true, Bytes(9));
            w.Tune(0, Setting.Radius, 25);
            w.Name(0, "Door");
            w.Name(1, "Lamp");
            w.Name(2, "Plain");
            w.Spawn(new ObjectSpec { Id = 1, Room = 3, Position = Here, Data = Bytes(5), State = Bytes(2) });
            w.Hide(1, true, 4, true);
            w.Share(1, 6, true);
            w.Importance(1, 2);
            w.OwnerState(1, Bytes(8));
            w.Call(1, Flags.Buffered, 1, Audience.ToAll(), Bytes());
            w.Call(0, Flags.Buffered, 1, Audience.ToAll(), Bytes(1));
            w.Call(1, Flags.Buffered, 0, Audience.ToAll(3), Bytes());
            w.EndTick(3);
        }

        public static void TicksMergeWhileTheLinkIsBackedUp()
        {
            using (var relay = new FakeRelay())
            {
                Cell cell = relay.Cell;
                relay.Attach();
                cell.Spawn(new ObjectSpec { Id = 1 });
                for (int i = 0; i < 24; i++) cell.Call("Big", 0, new byte[Limits.Payload]);
                cell.EndTick();
                Check.True(cell.Backlog > 0, "the link is backed up");
                for (byte i = 0; i < 3; i++)
                {
                    cell.SetState(1, Here, Bytes(i));
                    cell.Call("Big", 1, Bytes(i));
                    cell.EndTick();
                }
                // Half of a tick holds the merged ones back, though the link has drained.
                cell.SetState(1, Here, Bytes(9));
                relay.ReadUpTo();
                cell.Call("Big");
                cell.EndTick();
                relay.ExpectTick(w =>
                {
                    for (byte i = 0; i < 3; i++) w.Call(0, Flags.None, 1, Audience.ToAll(), Bytes(i));
                    w.Call(0, Flags.None, 0, Audience.ToAll(), Bytes());
                    w.State(1, Here, Bytes(9));
                    w.EndTick(5);
                });
            }
        }

        public static void AStalledLinkEndsPastItsBacklog()
        {
            using (var relay = new FakeRelay())
            {
                relay.Attach();
                int ticks = 0;
                for (var payload = new byte[Limits.Payload]; relay.Cell.IsAttached && ticks < 200; ticks++)
                {
                    relay.Cell.Call("Big", 0, payload);
                    relay.Cell.EndTick();
                }
                Check.True(ticks >= 64, $"it ended after {ticks} MiB");
                Check.Equal(relay.Next(CellEventKind.Detached).Reason, Reason.TooSlow);
            }
        }

        public static void ALargeWorldAttachesWhileItsStatesOutrunTheRelay()
        {
            const uint Objects = 70000000 / Limits.State, Slices = 10;
            using (var relay = new FakeRelay())
            {
                Cell cell = relay.Cell;
                byte[] state = new byte[Limits.State], want = new byte[Objects], got = new byte[Objects];
                for (uint i = 0; i < Objects; i++) cell.Spawn(new ObjectSpec { Id = i + 1, State = state });
                relay.Attach();
                relay.Send(FakeRelay.Join(7));
                relay.Next(CellEventKind.Join);
                cell.Accept(7);
                for (cell.EndTick(); cell.Tick <= 2 * Slices; cell.EndTick())
                {
                    state[state.Length - 1] = (byte)cell.Tick;
                    for (uint i = cell.Tick % Slices; i < Objects; i += Slices)
                    {
                        cell.SetState(i + 1, Here, state);
                        cell.SetOwnerState(1, state);
                        want[i] = (byte)cell.Tick;
                    }
                }
                var counts = new uint[256];
                for (uint tick = 0; tick != 2 * Slices;)
                {
                    foreach (ArraySegment<byte> message in relay.ReadUpTo())
                    {
                        var r = new Reader(message);
                        var kind = (CellMessage)r.U8();
                        uint number = r.Var();
                        bool first = counts[(int)kind]++ == 0;
                        if (kind == CellMessage.State) got[number - 1] = message.Array[message.Offset + message.Count - 1];
                        if (kind == CellMessage.Accept) Check.Equal(counts[(int)CellMessage.Spawn], Objects, "objects at Accept");
                        if (kind != CellMessage.EndTick) continue;
                        Check.True(first || unchecked((int)(number - tick)) > 0, $"tick {number} came after {tick}");
                        tick = number;
                    }
                }
                Check.True(got.SequenceEqual(want), "every object has its latest state");
                Check.Equal(counts[(int)CellMessage.Accept], 1u, "accepts");
                Check.Equal(counts[(int)CellMessage.OwnerState], 1u, "owner states");
            }
        }

        public static void AStateBeforeADestroyKeepsItsPlace()
        {
            using (var relay = new FakeRelay())
            {
                relay.Attach();
                var spec = new ObjectSpec { Id = 1 };
                relay.Cell.Spawn(spec);
                relay.Cell.SetState(1, Here, Bytes(1));
                relay.Cell.Destroy(1);
                relay.Cell.Spawn(spec);
                relay.Cell.EndTick();
                relay.ExpectTick(w =>
                {
                    w.Spawn(spec);
                    w.State(1, Here, Bytes(1));
                    w.Destroy(1);
                    w.Spawn(spec);
                    w.EndTick(1);
                });
            }
        }

        public static void StatesMakeNoGarbage()
        {
            const uint Objects = 1000, Ticks = 20;
            using (var relay = new FakeRelay())
            {
                relay.Attach();
                var state = new byte[20];
                for (uint id = 1; id <= Objects; id++) relay.Cell.Spawn(new ObjectSpec { Id = id, State = state });
                long garbage = 0;
                for (int tick = -2; tick < Ticks; tick++)
                {
                    long before = GC.GetAllocatedBytesForCurrentThread();
                    for (uint id = 1; id <= Objects; id++) relay.Cell.SetState(id, Here, state);
                    relay.Cell.EndTick();
                    if (tick >= 0) garbage += GC.GetAllocatedBytesForCurrentThread() - before;
                    Check.True(relay.ReadUpTo().Count > Objects, "every state is sent");
                    Check.True(GC.GetAllocatedBytesForCurrentThread() > before, "the runtime counts allocations");
                }
                // The runtime's Send allocates a little for each write.
                Check.True(garbage < Objects * Ticks, $"{garbage} bytes were allocated for {Objects * Ticks} states");
            }
        }

        public static void BadArgumentsChangeNothing()
        {
            using (var relay = new FakeRelay())
            {
                Cell cell = relay.Cell;
                relay.Attach();
                foreach (Action misuse in new Action[]
                {
                    () => new Cell("udp://127.0.0.1:4002"), () => new Cell("tcp://127.0.0.1"), () => new Cell("unix://" + new string('a', 200)),
                    () => cell.Spawn(new ObjectSpec()), () => cell.Spawn(new ObjectSpec { Id = 1, Position = new Position(float.NaN, 0) }),
                    () => cell.Spawn(new ObjectSpec { Id = 1, State = new byte[Limits.State + 1] }), () => cell.Call(""), () => cell.Call("+Boom"),
                    () => cell.Call(new string('é', 65)), () => cell.CallTo(Audience.ToAll(), "+Boom", 1, flags: Flags.Buffered), () => cell.Share(1, 0),
                    () => cell.CallTo(Audience.ToOwner(), "Boom"), () => cell.SetImportance(1, 0), () => cell.TuneAll(Setting.Radius, float.NaN),
                    () => cell.Subscribe(false, TimeSpan.FromMilliseconds(99)), () => cell.Format(0, false, new byte[65]),
                }) Check.Throws<ArgumentException>(misuse);
                cell.Destroy(9);
                Check.Equal(relay.Next(CellEventKind.Warning).Text, "Destroy: object 9 does not exist");
                cell.EndTick();
                relay.ExpectTick(w => w.EndTick(1));
            }
        }

        public static void MessagesMayBeSplitUnknownOrMalformed()
        {
            using (var relay = new FakeRelay())
            {
                relay.Attach();
                relay.Send(FakeRelay.Message((RelayMessage)99, w => w.Rest(new byte[100000])));
                foreach (byte part in FakeRelay.Join(300).Concat(FakeRelay.Name(300, 0, "jump")).Concat(FakeRelay.Input(300, 0))) relay.Send(Bytes(part));
                relay.Next(CellEventKind.Join);
                Check.Equal(relay.Next(CellEventKind.Input).Name, "jump");
                relay.Send(Bytes(0));
                Check.Equal(relay.Next(CellEventKind.Detached).Reason, Reason.ProtocolError);
                Check.Equal(relay.Next(CellEventKind.Leave).Player, 300u);
            }
        }
    }
}
