using System;
using System.Collections.Generic;
using System.Net;

namespace Throng
{
    /// <summary>An attempt to connect to one address.</summary>
    interface IContender : IDisposable
    {
        /// <summary>The latest error of its socket, or null.</summary>
        string Failure { get; }

        /// <summary>Whether this machine has no way to the address at all.</summary>
        bool IsUnroutable { get; }

        /// <summary>Goes on connecting, and returns whether the far end has answered.</summary>
        bool TryConnect(long now);
    }

    /// <summary>
    /// Connects to a host as RFC 8305 says: its addresses are tried 250 ms apart, or sooner after a failure, earlier
    /// attempts go on meanwhile, and the first to be answered wins.
    /// </summary>
    sealed class AddressRace<T> : IDisposable where T : class, IContender
    {
        const long AttemptDelay = 250 * Micros.Millisecond, FreshAnswerWait = Micros.Second;

        readonly Host host;
        readonly Func<IPAddress, T> start;
        readonly List<IPAddress> tried = new List<IPAddress>();
        readonly List<T> contenders = new List<T>();
        long nextAt, firstStepAt = -1;

        public AddressRace(Host host, Func<IPAddress, T> start)
        {
            this.host = host;
            this.start = start;
            host.Refresh();
        }

        /// <summary>The winner's.</summary>
        public IPAddress Address { get; private set; }

        /// <summary>Not null while every address has failed, or there is none.</summary>
        public string Failure { get; private set; }

        /// <summary>When the latest address was first tried.</summary>
        public long StartedAt { get; private set; }

        public IEnumerable<T> Contenders => contenders;

        public bool HasNoAddress => Failure != null && tried.Count == 0;

        /// <summary>Returns the winner, once, and ends the others.</summary>
        public T Step(long now)
        {
            if (firstStepAt < 0) firstStepAt = now;
            bool pending = host.IsPending; // is read first, so that an answer which comes just now is not missed
            IPAddress next = now >= nextAt || contenders[contenders.Count - 1].Failure != null ? host.Next(tried, now - firstStepAt < FreshAnswerWait) : null;
            if (next != null)
            {
                tried.Add(next);
                contenders.Add(start(next));
                StartedAt = now;
                nextAt = now + AttemptDelay;
            }
            for (int i = 0; i < contenders.Count; i++)
            {
                T contender = contenders[i];
                bool answered = contender.TryConnect(now);
                if (contender.IsUnroutable) host.NoteUnroutable(tried[i]);
                if (!answered) continue;
                Address = tried[i];
                contenders.RemoveAt(i);
                Dispose();
                return contender;
            }
            bool failed = next == null && !pending && !host.IsPending && contenders.TrueForAll(contender => contender.Failure != null);
            Failure = !failed ? null : contenders.Count > 0 ? contenders[0].Failure : host.Failure;
            return null;
        }

        public void Dispose()
        {
            foreach (T contender in contenders) contender.Dispose();
            contenders.Clear();
        }
    }
}
