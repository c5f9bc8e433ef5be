using System;
using System.Collections.Generic;
using System.Linq;
using System.Net;
using System.Net.Sockets;
using System.Threading.Tasks;

namespace Throng
{
    /// <summary>An address, or a name and the addresses that it had when last looked up. It never blocks.</summary>
    sealed class Host
    {
        const int MaxOfFamily = 8, LookupTimeoutMs = 5000;

        readonly Func<string, Task<IPAddress[]>> lookUp;
        readonly bool isName;
        readonly List<IPAddress> unroutable = new List<IPAddress>();
        Task<IPAddress[]> lookup, nat64Lookup;
        IPAddress[] addresses = Array.Empty<IPAddress>();

        public Host(string name, Func<string, Task<IPAddress[]>> lookUp = null)
        {
            Name = name;
            this.lookUp = lookUp ?? Dns.GetHostAddressesAsync;
            IPAddress ip;
            isName = !IPAddress.TryParse(name, out ip);
            if (!isName) addresses = new[] { ip.IsIPv4MappedToIPv6 ? ip.MapToIPv4() : ip };
        }

        public string Name { get; }

        /// <summary>The address that last worked, which is tried first whatever the name says now.</summary>
        public IPAddress Pinned { get; set; }

        /// <summary>Set for a fresh start: the next answer is worth a wait, and unpins an address that the name has lost.</summary>
        public bool IsStale { get; set; }

        /// <summary>Addresses that have answered to no purpose. They are tried only if there is no other.</summary>
        public HashSet<IPAddress> Avoided { get; } = new HashSet<IPAddress>();

        /// <summary>Why the last look-up failed, or null.</summary>
        public string Failure { get; private set; }

        public bool IsPending => lookup != null || (nat64Lookup != null && !nat64Lookup.IsCompleted);

        /// <summary>Starts to look the name up again, unless that is under way.</summary>
        public void Refresh()
        {
            TakeAnswer();
            if (isName && lookup == null) lookup = LookUp(Name);
            if (nat64Lookup == null || !nat64Lookup.IsCompleted) return;
            nat64Lookup = null; // the network may have changed
            unroutable.Clear();
        }

        /// <summary>Notes the address that has worked. An answer that is still on its way must not undo that.</summary>
        public void Pin(IPAddress address)
        {
            Pinned = address;
            IsStale = false;
        }

        public bool Has(IPAddress address)
        {
            TakeAnswer();
            return Array.IndexOf(addresses, address) >= 0;
        }

        /// <summary>Looks for a way through NAT64 to an IPv4 address that cannot be sent to.</summary>
        public void NoteUnroutable(IPAddress address)
        {
            if (address.AddressFamily != AddressFamily.InterNetwork || IPAddress.IsLoopback(address) || unroutable.Contains(address)) return;
            if (unroutable.Count <= MaxOfFamily) unroutable.Add(address);
            nat64Lookup = nat64Lookup ?? LookUp(Nat64.ProbeName);
        }

        /// <summary>Returns the best address that has not been tried, or null if there is none, or none yet.</summary>
        public IPAddress Next(ICollection<IPAddress> tried, bool canWait = false)
        {
            TakeAnswer();
            if (canWait && IsStale && lookup != null) return null;
            if (Pinned != null && !tried.Contains(Pinned)) return Pinned;
            if (addresses.All(Avoided.Contains)) Avoided.Clear();
            IEnumerable<IPAddress> translated = unroutable.Select(address => Nat64.Translate(address, Answer(nat64Lookup)));
            return addresses.Concat(translated).FirstOrDefault(address => address != null && !tried.Contains(address) && !Avoided.Contains(address));
        }

        static IPAddress[] Answer(Task<IPAddress[]> task) => task.Status == TaskStatus.RanToCompletion ? task.Result : Array.Empty<IPAddress>();

        // Even an asynchronous look-up may do part of its work, or throw, on the caller's thread.
        Task<IPAddress[]> LookUp(string name) => Task.Run(() => LookUpInTime(name));

        Task<IPAddress[]> LookUpInTime(string name) => Task.WhenAny(lookUp(name), GiveUp()).Unwrap();

        static Task<IPAddress[]> GiveUp() => Task.Delay(LookupTimeoutMs).ContinueWith(_ => Array.Empty<IPAddress>(), TaskScheduler.Default);

        // A failed look-up leaves the last answer in use. The families take turns, IPv6 first (RFC 8305, section 4).
        void TakeAnswer()
        {
            if (lookup == null || !lookup.IsCompleted) return;
            IPAddress[] found = Answer(lookup);
            Failure = found.Length > 0 ? null : $"{Name} was not found: {lookup.Exception?.GetBaseException().Message ?? "no address came within 5 s"}";
            if (IsStale && Failure == null && !found.Contains(Pinned)) Pinned = null;
            lookup = null;
            IsStale = false;
            if (Failure != null) return;
            addresses = found.Distinct().GroupBy(address => address.AddressFamily).OrderBy(family => family.Key != AddressFamily.InterNetworkV6)
                .SelectMany(family => family.Take(MaxOfFamily).Select((address, rank) => new { address, rank }))
                .OrderBy(entry => entry.rank).Select(entry => entry.address).ToArray();
            Avoided.IntersectWith(addresses);
        }
    }
}
