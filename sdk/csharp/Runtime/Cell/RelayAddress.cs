using System;
using System.Net;
using System.Net.Sockets;
using System.Text;
using System.Threading.Tasks;

namespace Throng
{
    /// <summary>Where the relay listens for its cell: tcp://host:port or unix://path.</summary>
    sealed class RelayAddress
    {
        const string UnixScheme = "unix://";
        const int LongestPath = 103; // macOS; Linux allows 107

        readonly string url, host;
        readonly int port;
        readonly EndPoint known;
        Task<IPAddress[]> lookup;
        uint turn;

        public RelayAddress(string url)
        {
            if (url == null) throw new ArgumentNullException(nameof(url));
            this.url = url;
            if (url.StartsWith(UnixScheme, StringComparison.Ordinal) && url.Length > UnixScheme.Length)
            {
                byte[] path = Encoding.UTF8.GetBytes(url.Substring(UnixScheme.Length));
                Limits.CheckSize(path.Length, LongestPath, "the socket's path");
                known = new UnixEndPoint(path);
                return;
            }
            Uri uri;
            if (!Uri.TryCreate(url, UriKind.Absolute, out uri) || uri.Scheme != "tcp" || uri.Port <= 0)
                throw new ArgumentException($"\"{url}\" is not a relay's address; write tcp://127.0.0.1:4002 or unix:///run/throng.sock");
            host = uri.DnsSafeHost;
            port = uri.Port;
            IPAddress ip;
            if (IPAddress.TryParse(host, out ip)) known = new IPEndPoint(ip, port);
        }

        /// <summary>Returns null while a name is being looked up. A name's addresses take turns.</summary>
        public EndPoint Resolve()
        {
            if (known != null) return known;
            Task<IPAddress[]> current = lookup ?? (lookup = Dns.GetHostAddressesAsync(host));
            if (!current.IsCompleted) return null;
            lookup = null;
            if (current.Exception != null || current.Result.Length == 0) throw new SocketException((int)SocketError.HostNotFound);
            return new IPEndPoint(current.Result[turn++ % current.Result.Length], port);
        }

        public override string ToString() => url;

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
