using System.Linq;
using System.Net;
using System.Net.Sockets;

namespace Throng
{
    /// <summary>Makes the IPv6 address by which a network with no IPv4 reaches an IPv4 one (RFC 7050 and RFC 6052).</summary>
    static class Nat64
    {
        /// <summary>Has only the addresses 192.0.0.170 and 192.0.0.171, so any IPv6 answer shows the network's prefix.</summary>
        public const string ProbeName = "ipv4only.arpa";
        const int ReservedByte = 8;

        static readonly int[] PrefixBytes = { 12, 8, 7, 6, 5, 4 };

        /// <summary>Returns null if the addresses of ProbeName show no prefix.</summary>
        public static IPAddress Translate(IPAddress ipv4, IPAddress[] probe)
        {
            foreach (byte[] b in probe.Where(a => a.AddressFamily == AddressFamily.InterNetworkV6 && !a.IsIPv4MappedToIPv6).Select(a => a.GetAddressBytes()))
                foreach (int prefix in PrefixBytes)
                {
                    int[] at = Enumerable.Range(prefix, 5).Where(i => i != ReservedByte).Take(4).ToArray();
                    if (b[at[0]] != 192 || b[at[1]] != 0 || b[at[2]] != 0 || (b[at[3]] != 170 && b[at[3]] != 171)) continue;
                    for (int i = 0; i < at.Length; i++) b[at[i]] = ipv4.GetAddressBytes()[i];
                    return new IPAddress(b);
                }
            return null;
        }
    }
}
