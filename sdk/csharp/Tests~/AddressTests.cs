using System;
using System.Collections.Generic;
using System.Linq;
using System.Net;
using System.Net.Sockets;
using System.Threading;
using System.Threading.Tasks;

namespace Throng.Tests
{
    /// <summary>Look-ups are stand-ins, and only loopback is ever connected to.</summary>
    static class AddressTests
    {
        static readonly IPAddress[] None = new IPAddress[0];

        public static void AddressesAreParsedOrRefused()
        {
            Func<string, string> parse = text =>
            {
                Destination d = Destination.Parse(text, null);
                return $"{d.Host.Name} {d.Port}";
            };
            Check.Equal(string.Join(", ", new[] { "relay.example:1", "[::1]:65535", ":4001" }.Select(parse)), "relay.example 1, ::1 65535, 127.0.0.1 4001");
            foreach (string bad in new[] { "", "4001", "host", "host:", "host:0", "host:65536", "host:+1", "::1:4001", "[::1]", "[host]:1", "[]:1" })
                Check.Throws<ArgumentException>(() => parse(bad));
        }

        public static void FamiliesTakeTurnsAndTheFirstAnswerWins()
        {
            var started = new List<Contender>();
            AddressRace<Contender> race = Race(Answered("192.0.2.1", "192.0.2.2", "2001:db8::1", "2001:db8::2"), started);
            foreach (int ms in new[] { 0, 249, 250, 499 }) race.Step(ms * Micros.Millisecond);
            Check.Equal(string.Join(" ", started), "2001:db8::1 192.0.2.1");
            started[1].Failure = "refused";
            race.Step(499 * Micros.Millisecond);
            Check.Equal(started.Last().ToString(), "2001:db8::2", "after a failure");
            started[0].Answered = true;
            Check.Equal(race.Step(499 * Micros.Millisecond), started[0]);
            Check.Equal(string.Join(" ", started.Select(c => c.Disposed)), "False True True");
        }

        public static void ANameIsLookedUpAgainAndKeepsItsAddressesWhenThatFails()
        {
            var answer = new TaskCompletionSource<IPAddress[]>();
            var host = new Host("relay.example", name => answer.Task);
            host.Refresh();
            Check.Equal(host.Next(None), null, "before the answer");
            foreach (string next in new[] { "192.0.2.1", "192.0.2.2", null })
            {
                if (next == null) answer.SetException(new SocketException((int)SocketError.HostNotFound));
                else answer.SetResult(new[] { IPAddress.Parse(next) });
                Check.Equal(Settle(host).Next(None).ToString(), next ?? "192.0.2.2");
                answer = new TaskCompletionSource<IPAddress[]>();
                host.Refresh();
                Check.True(host.Next(None) != null, "it waits for an answer though it has addresses");
            }
            host.Pinned = IPAddress.Loopback;
            Check.Equal(host.Next(None), IPAddress.Loopback);
        }

        public static void AFreshStartWaitsASecondForTheNameAndDropsALostAddress()
        {
            var answer = new TaskCompletionSource<IPAddress[]>();
            var started = new List<Contender>();
            var host = new Host("relay.example", name => answer.Task) { Pinned = IPAddress.Parse("192.0.2.1"), IsStale = true };
            AddressRace<Contender> race = Race(host, started);
            foreach (int ms in new[] { 0, 999 }) race.Step(ms * Micros.Millisecond);
            Check.Equal(started.Count, 0);
            race.Step(Micros.Second);
            Check.Equal(started.Count, 1);
            answer.SetResult(Parse("192.0.2.2"));
            Check.Equal(Settle(host).Next(None).ToString(), "192.0.2.2");
        }

        public static void ANameWithNoAddressIsUnreachable()
        {
            var player = new Player(new UdpNetwork(1200), new Destination(Answered(), 4001, null), new ClientOptions(), 0);
            ClientEvent e = default(ClientEvent);
            Until(() => player.Poll(0, out e));
            Check.Equal($"{e.Kind} {e.Reason} {e.Detail}", "Closed Unreachable relay.example was not found: no address came within 5 s");
        }

        public static void AnUnroutableIPv4AddressGoesThroughNat64()
        {
            var started = new List<Contender>();
            var host = new Host("192.0.2.33", name => Task.FromResult(name == "ipv4only.arpa" ? Parse("192.0.0.170", "64:ff9b::c000:aa") : None));
            AddressRace<Contender> race = Race(host, started);
            race.Step(0);
            started[0].Failure = "no route";
            started[0].IsUnroutable = true;
            Until(() => race.Step(0) == null && started.Count == 2);
            Check.Equal(started[1].Address, IPAddress.Parse("64:ff9b::192.0.2.33"));
            Check.Equal(Nat64.Translate(started[0].Address, Parse("2001:db8:122:c000:0:ab00::")), IPAddress.Parse("2001:db8:122:c000:2:2100::"));
        }

        public static void ACellReachesTheAddressThatListens()
        {
            foreach (IPAddress listening in new[] { IPAddress.Loopback, IPAddress.IPv6Loopback })
            {
                var listener = new TcpListener(listening, 0);
                listener.Start();
                using (var address = new RelayAddress($"tcp://relay.example:{((IPEndPoint)listener.LocalEndpoint).Port}", name => Task.FromResult(Parse("127.0.0.1", "::1"))))
                {
                    Connection connection = null;
                    string failure = null;
                    Until(() => (connection = address.Connect(0, 0, out failure)) != null || failure != null);
                    Check.Equal(failure, null);
                    Until(listener.Pending);
                    connection.Dispose();
                }
                listener.Stop();
            }
        }

        internal static Host Answered(params string[] addresses)
        {
            var host = new Host("relay.example", name => Task.FromResult(Parse(addresses)));
            host.Refresh();
            return Settle(host);
        }

        static IPAddress[] Parse(params string[] addresses) => addresses.Select(IPAddress.Parse).ToArray();

        static Host Settle(Host host)
        {
            Until(() => !host.Has(IPAddress.Any) && !host.IsPending);
            return host;
        }

        static void Until(Func<bool> happened) => Check.True(SpinWait.SpinUntil(happened, 30000), "waited in vain");

        static AddressRace<Contender> Race(Host host, List<Contender> started) => new AddressRace<Contender>(host, address =>
        {
            started.Add(new Contender { Address = address });
            return started.Last();
        });

        sealed class Contender : IContender
        {
            public IPAddress Address;
            public bool Answered, Disposed;

            public string Failure { get; set; }
            public bool IsUnroutable { get; set; }

            public bool TryConnect(long now) => Answered;
            public void Dispose() => Disposed = true;
            public override string ToString() => Address.ToString();
        }
    }
}
