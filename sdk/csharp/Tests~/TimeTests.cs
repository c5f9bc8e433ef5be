using System;
using System.Linq;

namespace Throng.Tests
{
    static class TimeTests
    {
        public static void APlayerBlendsByTheRelaysLayoutButNotIntoATeleport()
        {
            var script = new Script(new ClientOptions { Interpolate = true });
            ScriptedLink link = script.Join().Stream(w => w.U8((byte)RecordKind.Settings).F32(0).F32(0).Var(100000)
                .U8((byte)RecordKind.Layout).Var(1).Var(2).Text("x:f32").U8((byte)RecordKind.Name).Var(0).Text(Messages.TeleportName)
                .Rest(Vector.Unhex("0805e80702010700" + "0905070400000000")));
            script.Poll();
            ObjectSample s;
            for (uint tick = 2; tick <= 5; tick++)
            {
                link.Give(new Writer().U8((byte)PacketKind.States).Var(tick).Var(5).Var(4).F32(10 * (tick - 1)).Written.Hex());
                script.Poll(100);
            }
            script.Poll(50);
            Check.True(script.Player.Sample(0, out s) && !script.Player.Sample(1, out s) && script.Player.Sample(0, out s), "only the object in view is sampled");
            Check.Equal($"{new Reader(s.State).F32():f1} {script.Player.Seen().Sub(new TickTime(0)):f1}", $"{25.0:f1} {3.5:f1}");

            link.Stream(w => w.U8((byte)RecordKind.Call).Var(0).Var(1000).Var(1).Var(4));
            Check.Equal(script.Poll(), "");
            script.Player.Sample(0, out s);
            Check.Equal(new Reader(s.State).F32(), 20f);
        }

        public static void AReadClockPingsARelayThatAnswers()
        {
            var script = new Script();
            ScriptedLink link = script.Attach(PlayerCapabilities.Time).Stream(Script.Welcome(7));
            script.Poll(1);
            Check.Equal(link.Sent.Last(), "0301");
            script.Player.ReadClock(script.Now);
            script.Poll();
            Check.Equal(link.Sent.Last(), "0407e807");
            link.Give(new Writer().U8((byte)PacketKind.Pong).Var(2).U8(0).Var(1000).Var(10000).Var(0).Var(20000).Var(0).Written.Hex());
            script.Poll(90);
            ClientClock c = script.Player.ReadClock(script.Now);
            Check.Equal($"{c.Rtt.TotalMilliseconds} {c.Interval.TotalMilliseconds}", "80 20");
            link.Give("0602");
            Check.Equal(script.Poll(), "Closed:protocol_error");
        }

        public static void RewindBlendsAndClamps()
        {
            using (var relay = new FakeRelay())
            {
                Cell cell = relay.Cell;
                Position at;
                ObjectSample past;
                relay.Attach(LinkCapabilities.Time);
                relay.Send(FakeRelay.Join(7));
                relay.Next(CellEventKind.Join);
                Check.Throws<InvalidOperationException>(() => cell.Rewind(7, new TickTime(1), 1, out at, out past));
                cell.SetLayout(0, "x:f32");
                cell.Spawn(new ObjectSpec { Id = 1 });
                cell.SetHistory(4, TimeSpan.FromHours(1));
                for (; cell.Tick <= 10; cell.EndTick())
                {
                    cell.SetState(1, new Position(cell.Tick, 0), new Writer().F32(10 * cell.Tick).Written);
                    if (cell.Tick == 10) cell.Teleport(1);
                }
                Func<uint, double, string> rewind = (tick, fraction) =>
                    cell.Rewind(7, new TickTime(tick, fraction), 1, out at, out past) ? $"{4 * at.X}/{4 * new Reader(past.State).F32()}" : "gone";
                Check.Equal($"{rewind(8, 0.25)} {rewind(9, 0.5)} {rewind(1, 0)} {rewind(99, 0)} {rewind(8, double.NaN)}", "33/330 36/360 28/280 40/400 32/320");
                Check.True(!cell.Rewind(8, new TickTime(9), 1, out at, out past), "a stranger rewinds");

                relay.HangUp();
                relay.Next(CellEventKind.Detached);
                relay.Next(CellEventKind.Leave);
                relay.Attach();
                Check.Throws<NotSupportedException>(() => cell.Teleport(1));
            }
        }
    }
}
