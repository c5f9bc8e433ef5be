using System;
using System.Globalization;
using System.Linq;

namespace Throng.Tests
{
    static class CommandTests
    {
        const string SpawnAndEnter = "03010805e8070201070009050700";

        /// <summary>Holds the pacer, the buffer and the sender to testdata/commands.txt.</summary>
        public static void Run(string[][] lines)
        {
            CommandPacer pacer = null;
            CommandBuffer buffer = null;
            CommandSender sender = null;
            uint made = 0;
            Check.Equal(lines.Select(words => words[0]).Distinct().Count(), 7, "kinds of line");
            foreach (string[] words in lines)
            {
                Func<int, uint> n = i => uint.Parse(words[i]);
                string line = string.Join(" ", words);
                bool missing;
                switch (words[0])
                {
                    case "new":
                        pacer = new CommandPacer();
                        buffer = new CommandBuffer();
                        sender = new CommandSender(1);
                        made = 0;
                        break;
                    case "pace":
                        if (words[1] != "-") pacer.Observe(n(1));
                        Check.Equal(pacer.Due(double.Parse(words[2], CultureInfo.InvariantCulture)), (int)n(3), line);
                        break;
                    case "tick":
                        for (int i = 0; i < n(1); i++) Check.True(buffer.Add(++made, 0, 0, new byte[0]), line);
                        Check.Equal($"{buffer.StartTick(out missing)} {(missing ? 1 : 0)}", $"{n(2)} {n(3)}", line);
                        for (int i = 0; i < n(2); i++) buffer.Take();
                        break;
                    case "make":
                        for (int i = 0; i < n(1); i++) sender.Add(new TickTime(++made), Enumerable.Repeat((byte)made, (int)n(2)).ToArray());
                        Check.Equal(sender.Room, (int)n(3), line);
                        break;
                    case "confirm":
                        Check.Equal(sender.Confirm(n(1), n(2)), n(3) == 1, line);
                        break;
                    case "replay":
                        Check.True(Enumerable.Range(0, sender.Unapplied).Select(i => (int)sender.UnappliedAt(i).First()).SequenceEqual(Enumerable.Range((int)n(1), (int)n(2))), line);
                        break;
                    default:
                        var link = new ScriptedLink { Stage = LinkStage.Connected };
                        sender.Send(link);
                        Check.Equal("send" + string.Concat(link.Sent.Select(Vector.Unhex).Select(p => $" {new Reader(p.Skip(2).ToArray()).Var()}:{p.Length}")), line);
                        break;
                }
            }
        }

        public static void APlayerReplaysWhatTheCellHasYetToApply()
        {
            var script = new Script();
            ScriptedLink link = script.Attach(PlayerCapabilities.Inputs).Stream(Script.Welcome(7)).Give(SpawnAndEnter);
            script.Poll();
            Check.True(!script.Player.Command(new byte[1]), "a command went before Control");
            link.Give("03011601e807");
            Check.Equal(script.Poll(), "Control");
            foreach (byte step in new byte[] { 1, 2, 4 }) script.Player.Command(new[] { step });
            script.Player.Input(PacketKind.Loose, "a", new byte[0], 0);
            script.Poll();
            Check.Equal(string.Join(" ", link.Sent.Skip(2)), "0302000161 090101010001010100010201000104 08010203000100");

            link.Give("090301020102e8070510").Give("090201010002e8070599");
            Check.Equal(script.Poll(), "Applied");
            Check.Equal(script.Player.Commander.Predict((state, command) => state.Array[state.Offset] += command.First()).Hex(), "16");
            link.Give("090401040102e8070510");
            Check.Equal(script.Poll(), "Closed:protocol_error");
        }

        public static void AnOldRelayTakesNoCommandsAndAllowsNoTimeAway()
        {
            var script = new Script();
            script.Join();
            Check.Throws<NotSupportedException>(() => script.Player.Command(new byte[1]));
            Check.Throws<NotSupportedException>(() => script.Player.Session.Away(0));
        }

        public static void APlayerThatIsAwayStaysSilentUntilItIsBack()
        {
            var script = new Script();
            ScriptedLink link = script.Attach(PlayerCapabilities.Away).Stream(Script.Welcome(7));
            script.Poll();
            Check.True(!script.Player.Session.Away(0), "it went away with no time allowed");
            link.Give("030118e0d403");
            script.Poll();
            script.Player.Session.Away(0);
            script.Player.Flush(0);
            Check.Equal($"{script.Poll(1)}{script.Poll(64000)}{link.Sent.Last()} {link.Disposed} {script.Links.Count}", "030b01 True 1");
            script.Player.Session.Back(script.Now);
            script.Poll();
            script.Last.Stage = LinkStage.Connected;
            script.Poll();
            script.Last.Give("0201100202");
            script.Poll();
            Check.Equal(script.Last.Sent.Last(), "030b00");
            Check.Equal($"{script.Poll(64999)}|{script.Poll(1)}", "|Closed:away");
        }

        public static void ACellTakesOneCommandATickAndSaysWhich()
        {
            using (var relay = new FakeRelay())
            {
                Cell cell = relay.Cell;
                PlayerCommand c;
                cell.AllowAwayAll(TimeSpan.FromMinutes(1));
                relay.Attach(LinkCapabilities.Inputs | LinkCapabilities.Away);
                relay.Send(FakeRelay.Join(7));
                relay.Next(CellEventKind.Join);
                cell.Control(7, 0);
                relay.Send(Vector.Unhex("08120701e807800a0b" + "021407" + "021507"));
                Check.Equal(relay.Next(CellEventKind.Away).Player + relay.Next(CellEventKind.Back).Player, 14u);
                Check.True(cell.Commands(out c), "no command came");
                Check.Equal($"{c.Player} {c.Number} {c.Missing} {c.Payload.Hex()} {c.Seen.Tick} {2 * c.Seen.Fraction} {cell.Commands(out c)}", "7 1 False 0a0b 1000 1 False");
                cell.EndTick();
                relay.ExpectTick(w =>
                {
                    w.AllowAway(0, TimeSpan.FromMinutes(1));
                    w.Control(7, 0);
                    w.Applied(7, 1, 1);
                    w.EndTick(1);
                });
                Check.True(cell.Commands(out c) && c.Missing && c.Number == 2 && !cell.Commands(out c), "the late command is not Missing");

                relay.Send(Vector.Unhex("06120703e80780"));
                Check.Equal(relay.Next(CellEventKind.Detached).Reason, Reason.ProtocolError);
                relay.Next(CellEventKind.Leave);
                relay.Attach();
                Check.Throws<NotSupportedException>(() => cell.Control(7, 0));
                Check.Throws<NotSupportedException>(() => cell.AllowAway(7, TimeSpan.Zero));
            }
        }
    }
}
