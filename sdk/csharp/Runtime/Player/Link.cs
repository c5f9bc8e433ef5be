using System;
using System.Globalization;
using System.Net;

namespace Throng
{
    enum LinkStage { Connecting, Connected, Disconnecting, Closed }

    enum Delivery { Reliable, Unreliable, Unsequenced }

    enum LinkEnd { Local, Remote, Lost, TooLarge, NoAddress }

    /// <summary>All that the player's state machine needs from outside, besides the time that it is told.</summary>
    interface INetwork
    {
        /// <summary>Starts a link, which calls deliver with each packet. It never blocks.</summary>
        ILink Dial(Destination to, Action<ArraySegment<byte>> deliver);

        /// <summary>Bytes from a secure source.</summary>
        byte[] Random(int size);
    }

    /// <summary>One connection that carries packets. Disposing forgets it without a word.</summary>
    interface ILink : IDisposable
    {
        LinkStage Stage { get; }
        /// <summary>Why it has closed.</summary>
        LinkEnd End { get; }
        /// <summary>Of the relay's disconnect.</summary>
        uint Code { get; }
        /// <summary>What may explain silence, or null.</summary>
        string Failure { get; }
        /// <summary>Why a relay says that it will not open a tunnel. Anyone could have said so.</summary>
        Reason? TunnelRefusal { get; }
        /// <summary>The one that answered.</summary>
        IPAddress Address { get; }
        /// <summary>When it began to try its latest address.</summary>
        long StartedAt { get; }
        long Rtt { get; }
        /// <summary>The bytes that wait for room in its window.</summary>
        int Unsent { get; }
        /// <summary>Whether all that was sent reliably has arrived.</summary>
        bool IsIdle { get; }

        /// <summary>Delivers what has arrived, and returns whether the relay was heard.</summary>
        bool Receive(long now);
        void Send(Delivery delivery, ArraySegment<byte> packet);
        void Flush(long now);
        /// <summary>Closes it once what is queued has arrived.</summary>
        void Disconnect();
        /// <summary>Sends what can go at once, and a disconnect that may be lost.</summary>
        void Abort(long now);
    }

    /// <summary>Where a relay listens.</summary>
    sealed class Destination
    {
        public Destination(Host host, int port, byte[] key)
        {
            Key = key;
            Host = host;
            Port = port;
        }

        public Host Host { get; }

        public int Port { get; }

        /// <summary>The public key under which links are sealed, or null for links in clear.</summary>
        public byte[] Key { get; }

        public static Destination Parse(string address, byte[] key)
        {
            int colon = address.LastIndexOf(':');
            string host = address.Substring(0, Math.Max(colon, 0));
            bool bracketed = host.Length > 2 && host[0] == '[' && host[host.Length - 1] == ']';
            if (bracketed) host = host.Substring(1, host.Length - 2);
            ushort port;
            if (!ushort.TryParse(address.Substring(colon + 1), NumberStyles.None, CultureInfo.InvariantCulture, out port) || port == 0 || colon < 0
                || host.Length > Limits.Text || host.IndexOfAny(new[] { '\0', '[', ']' }) >= 0 || bracketed != (host.IndexOf(':') >= 0))
                throw new ArgumentException($"\"{address}\" is not a relay's address; write it as example.com:4001, 192.0.2.1:4001 or [2001:db8::1]:4001");
            return new Destination(new Host(IsUnspecified(host) ? IPAddress.Loopback.ToString() : host), port, key);
        }

        /// <summary>Where a Redirect leads. With no host, that is the address in use.</summary>
        public Destination Redirected(string host, int port) => new Destination(new Host(IsUnspecified(host) ? Host.Pinned.ToString() : host), port, Key);

        /// <summary>Where a portal leads. With no host, that is the name in use, and first its address in use.</summary>
        public Destination Beyond(string host, int port, byte[] key) =>
            new Destination(IsUnspecified(host) ? new Host(Host.Name) { Pinned = Host.Pinned } : new Host(host), port, key);

        static bool IsUnspecified(string host) => host.Length == 0 || host == "0.0.0.0" || host == "::";
    }
}
