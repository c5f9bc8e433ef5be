using System;
using System.Linq;
using System.Net;
using System.Threading;
using System.Threading.Tasks;

namespace Throng.Tests
{
    /// <summary>The state machine in virtual time. test/languages has its resumes and portals, with real sockets.</summary>
    static class PlayerTests
    {
        const string Secret = "000102030405060708090a0b0c0d0e0f", SpawnAndEnter = "03010805e8070201070009050700";

        public static void HelloCarriesTheOptions()
        {
            var script = new Script(new ClientOptions { Token = "t", Data = new byte[] { 9 }, NoRedirect = true });
            ScriptedLink link = script.Join().Stream(w => w.U8((byte)RecordKind.Redirect).Text("").Var(5000).Rest(new byte[16]));
            script.Poll();
            Check.Equal(string.Join(" ", link.Sent), $"0154485247011f0001{Secret}0001740109 0301");
            Check.Equal(script.Links.Count, 1, "links");
        }

        public static void StatesOfAPastTickOrEpochAreDropped()
        {
            var script = new Script();
            script.Join().Give(SpawnAndEnter).Give("800305010a").Give("800205010b").Give("810405010c").Give("0505010000050100010d").Give("0505000000050100010e");
            Check.Equal(script.Poll(), "Spawn Enter State:1000=0a State:1000=0e");
        }

        public static void DeltasAreConfirmedWithAnInputOrAfterAWait()
        {
            var script = new Script();
            ScriptedLink link = script.Join().Give("0505000000050100010e");
            script.Poll();
            script.Poll(199);
            Check.Equal(link.Sent.Count, 2, "packets before the wait is over");
            script.Poll(1);
            Check.Equal(link.Sent.Last(), "040600ffffffff0f");
            link.Give("0506000101050100010f");
            script.Poll();
            script.Player.Input(PacketKind.Loose, "a", new byte[0], script.Now);
            script.Poll();
            Check.Equal(link.Sent.Last(), "04030006000601feffffff0f");
        }

        public static void InputsAreRefusedUnjoinedTooLargeOrPastTheBacklog()
        {
            var script = new Script();
            var payload = new byte[100];
            Check.True(!script.Player.Input(PacketKind.Stream, "a", payload, 0), "an input went before Joined");
            script.Join();
            Check.Throws<ArgumentException>(() => script.Player.Input(PacketKind.Stream, "a", new byte[101], 0));
            int taken = 0;
            while (taken < 100000 && script.Player.Input(PacketKind.Stream, "a", payload, 0)) taken++;
            Check.True(taken > 75000 && taken < 84000, $"{taken} inputs made the backlog");
            for (int i = 1; i < Limits.InputNames; i++) script.Player.Input(PacketKind.Loose, $"n{i}", payload, 0);
            Check.Throws<ArgumentException>(() => script.Player.Input(PacketKind.Loose, "one more", payload, 0));
        }

        public static void ARoundEndsThoughPacketsKeepComing()
        {
            var script = new Script();
            ScriptedLink link = script.Join().Give("03010101").Give("03010102");
            ClientEvent e;
            int events = 0;
            for (long now = 0; events < 10 && script.Player.Poll(now, out e); now += 100 * Micros.Millisecond, events++) link.Give("03010103");
            Check.Equal(events, 2);
        }

        public static void LeavingEndsWithinThreeSeconds()
        {
            var script = new Script();
            script.Join().IsIdle = true;
            script.Player.Leave(script.Now);
            Check.Equal(script.Player.Id, 0u);
            Check.Equal(script.Poll(2999), "");
            Check.Equal(script.Poll(1), "Closed:left");
        }

        public static void ARedialWaitsForItsTokenAndInTheEndGivesUp()
        {
            var script = new Script(new ClientOptions { Token = "a", Redial = TimeSpan.FromSeconds(30) });
            script.Join().Refuse(Reason.Draining);
            Check.Equal(script.Poll(), "Reset Redial:draining");
            script.Poll(2000);
            Check.Equal(script.Links.Count, 1, "links without a token");
            Check.True(script.Player.Redial("b"), "the token is refused");
            script.Poll();
            script.Last.Refuse(Reason.Full);
            Check.Equal(script.Poll(), "Redial:full");
            script.Player.Redial("c");
            script.Poll(499);
            Check.Equal(script.Links.Count, 2, "links before the back-off");
            script.Poll(1501);
            ScriptedLink link = script.Join();
            Check.True(link.Sent[0].EndsWith("016300") && !script.Player.Redial("d"), link.Sent[0]);

            link.Refuse(Reason.NoCell);
            Check.Equal(script.Poll(), "Reset Redial:no_cell");
            Check.Equal(script.Poll(30000), "Closed:no_cell");
        }

        public static void AKickOrAFirstRefusalIsNotRedialled()
        {
            var options = new ClientOptions { Redial = TimeSpan.FromSeconds(30) };
            Script kicked = new Script(options), newcomer = new Script(options);
            kicked.Join().Refuse(Reason.Kicked);
            newcomer.Last.Refuse(Reason.Draining);
            Check.Equal($"{kicked.Poll()} {newcomer.Poll()}", "Closed:kicked Closed:draining");
        }

        public static void AnotherRelayOfTheNameDoesNotEndTheSession()
        {
            Host host = AddressTests.Answered("127.0.0.1", "::1");
            var script = new Script(host: host);
            script.Join();
            script.Poll(1000);
            script.Last.Address = IPAddress.IPv6Loopback;
            script.Last.Refuse(Reason.SessionUnknown);
            Check.Equal(script.Poll(), "");
            Check.Equal(host.Next(new[] { IPAddress.Loopback }), null, "the address after the session's");
            script.Last.Refuse(Reason.SessionUnknown);
            Check.Equal(script.Poll(), "Closed:session_unknown");
        }

        public static void ALateAnswerDoesNotMoveASessionFromItsAddress()
        {
            var answer = new TaskCompletionSource<IPAddress[]>();
            var host = new Host("relay.example", name => answer.Task);
            var script = new Script(host: host);
            host.Refresh();
            ScriptedLink link = script.Join();
            answer.SetResult(new[] { IPAddress.IPv6Loopback });
            Check.True(SpinWait.SpinUntil(() => host.Has(IPAddress.IPv6Loopback), 30000), "no answer came");
            link.Stream(w => w.U8((byte)RecordKind.Redirect).Text("").Var(5000).Rest(new byte[16]));
            script.Poll();
            Check.Equal(script.Last.To.Host.Name, "127.0.0.1");
        }

        public static void ATunnelsRefusalCountsOnlyWhenTheAttemptRunsOut()
        {
            var script = new Script(key: new byte[32]);
            script.Last.TunnelRefusal = Reason.WrongKey;
            Check.Equal(script.Poll(2999), "");
            Check.Equal(script.Poll(1), "Closed:wrong_key");
        }

        public static void ASealedSessionNeverGoesOnInClear()
        {
            byte[] home = new byte[32], abroad = Enumerable.Repeat((byte)1, 32).ToArray();
            Func<RecordKind, Func<Writer, Writer>> onward = kind => w => w.U8((byte)kind).Text("").Var(5000).Rest(new byte[16]);
            var script = new Script(key: home);
            ScriptedLink link = script.Join().Stream(onward(RecordKind.Redirect)).Stream(w => onward(RecordKind.SealedPortal)(w).Bytes(abroad));
            script.Poll();
            script.Poll(1000);
            Check.Equal(string.Join(" ", script.Links.Select(l => $"{l.To.Port}:{l.To.Key[0]}")), "4001:0 5000:0 5000:1 4001:0");
            link.Stream(w => onward(RecordKind.Portal)(w.U8((byte)RecordKind.PortalCancel)));
            Check.Equal(script.Poll(), "Closed:protocol_error");
        }
    }
}
