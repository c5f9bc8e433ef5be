using System;
using System.Net;
using System.Net.Sockets;
using System.Text;
using System.Threading.Tasks;

namespace Throng
{
    /// <summary>Where the relay listens for its cell: tcp://host:port or unix://path.</summary>
    sealed class RelayAddress : IDisposable
    {
        const string UnixScheme = "unix://";
        const int LongestPath = 103; // macOS; Linux allows 107
        const long ConnectTimeout = 5 * Micros.Second;

        readonly string url;
        readonly Host host;
        readonly int port;
        readonly EndPoint unix;
        AddressRace<Connection> race;
        long giveUpAt;

        public RelayAddress(string url, Func<string, Task<IPAddress[]>> lookUp = null)
        {
            if (url == null) throw new ArgumentNullException(nameof(url));
            this.url = url;
            if (url.StartsWith(UnixScheme, StringComparison.Ordinal) && url.Length > UnixScheme.Length)
            {
                byte[] path = Encoding.UTF8.GetBytes(url.Substring(UnixScheme.Length));
                Limits.CheckSize(path.Length, LongestPath, "the socket's path");
                unix = new UnixEndPoint(path);
                return;
            }
            Uri uri;
            if (!Uri.TryCreate(url, UriKind.Absolute, out uri) || uri.Scheme != "tcp" || uri.Port <= 0)
                throw new ArgumentException($"\"{url}\" is not a relay's address; write tcp://127.0.0.1:4002 or unix:///run/throng.sock");
            host = new Host(uri.DnsSafeHost, lookUp);
            port = uri.Port;
        }

        /// <summary>Goes on connecting, and returns null until that has worked. If it cannot, failure says why.</summary>
        public Connection Connect(int partGapMs, long now, out string failure)
        {
            failure = null;
            if (unix != null) return new Connection(unix, partGapMs);
            if (race == null)
            {
                host.IsStale = true;
                race = StartRace(partGapMs);
                giveUpAt = now + ConnectTimeout;
            }
            Connection winner = race.Step(now);
            if (winner != null) host.Pin(race.Address);
            else failure = race.Failure ?? (now >= giveUpAt ? "no answer within 5 s" : null);
            if (winner != null || failure != null) Dispose();
            return winner;
        }

        /// <summary>Tries the name's other addresses next, because the latest did not let the cell attach.</summary>
        public void AvoidLatest()
        {
            if (host == null) return;
            host.Avoided.Add(host.Pinned);
            host.Pinned = null;
        }

        /// <summary>Stops connecting.</summary>
        public void Dispose()
        {
            race?.Dispose();
            race = null;
        }

        public override string ToString() => url;

        AddressRace<Connection> StartRace(int partGapMs) =>
            new AddressRace<Connection>(host, address => new Connection(new IPEndPoint(address, port), partGapMs));

        // Mono's class library has no UnixDomainSocketEndPoint in every profile that Unity ships.
        sealed class UnixEndPoint : EndPoint
        {
            const int FamilySize = 2;
            readonly byte[] path;

            public UnixEndPoint(byte[] path)
            {
                this.path = path;
            }

            public override AddressFamily AddressFamily => AddressFamily.Unix;

            public override EndPoint Create(SocketAddress socketAddress) => this;

            public override SocketAddress Serialize()
            {
                var address = new SocketAddress(AddressFamily.Unix, FamilySize + path.Length + 1);
                for (int i = 0; i < path.Length; i++) address[FamilySize + i] = path[i];
                return address;
            }
        }
    }
}
