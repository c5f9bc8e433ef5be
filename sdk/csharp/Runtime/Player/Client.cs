using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;
using System.Text;

namespace Throng
{
    /// <summary>
    /// A player's session, over the C library. Each frame, call Poll until it returns false, send inputs, and call Flush.
    /// Redirects, resuming and portals happen inside Poll. Use it from one thread.
    /// </summary>
    public sealed class Client : IDisposable
    {
        readonly NativeMethods.Handle handle;
        readonly Dictionary<uint, string> callNames = new Dictionary<uint, string>();
        readonly Dictionary<string, byte[]> inputNames = new Dictionary<string, byte[]>();
        byte[] buffer = new byte[Limits.State];

        /// <summary>Starts to join the relay at "host:port". Only the look-up of a host's name blocks.</summary>
        public Client(string address, ClientOptions options = null)
        {
            if (address == null) throw new ArgumentNullException(nameof(address));
            options = options ?? new ClientOptions();
            double timeoutMs = options.Timeout.TotalMilliseconds;
            Limits.Require(timeoutMs >= 1 && timeoutMs <= uint.MaxValue, "the time-out must be from 1 ms to 49 days");
            Limits.Require(options.Backlog > 0, "the backlog must be positive");
            Limits.CheckText(options.Token, Limits.Token, "the token");
            Limits.CheckSize(options.Data.Count, Limits.Data, "the join data");

            GCHandle token = GCHandle.Alloc(NativeMethods.ToC(options.Token ?? ""), GCHandleType.Pinned);
            GCHandle data = GCHandle.Alloc(Mirror.Copy(options.Data).Array, GCHandleType.Pinned);
            try
            {
                var native = new NativeMethods.Options
                {
                    Token = token.AddrOfPinnedObject(), Data = data.AddrOfPinnedObject(), DataSize = (uint)options.Data.Count,
                    TimeoutMs = (uint)timeoutMs, Backlog = (uint)options.Backlog, HoldReady = options.HoldReady ? 1u : 0u,
                };
                Check(NativeMethods.Connect(NativeMethods.ToC(address), ref native, out handle), address);
            }
            finally
            {
                token.Free();
                data.Free();
            }
        }

        /// <summary>The handlers of calls.</summary>
        public RpcTable Rpcs { get; } = new RpcTable();

        public ClientStatus Status
        {
            get
            {
                NativeMethods.Status s;
                NativeMethods.GetStatus(handle, out s);
                return new ClientStatus
                {
                    Player = s.Player, Tick = s.Tick, Radius = s.Radius, Sendrate = s.Sendrate, Backlog = s.Backlog,
                    RoundTrip = TimeSpan.FromMilliseconds(s.RoundTripMs), Redirected = s.Redirected != 0, Interrupted = s.Interrupted != 0,
                };
            }
        }

        /// <summary>Returns the next event, or false once all that had arrived when the round began is taken.</summary>
        public bool Poll(out ClientEvent next)
        {
            NativeMethods.Event native;
            while (!handle.IsClosed && NativeMethods.Poll(handle, out native))
            {
                next = Convert(ref native);
                if (!Dispatch(ref next)) return true;
            }
            next = default(ClientEvent);
            return false;
        }

        /// <summary>
        /// Queues an RPC to the cell, stamped with the tick. It returns false, and sends nothing, while Status.Player is 0
        /// or the backlog is full.
        /// </summary>
        public bool Input(string name, ArraySegment<byte> payload = default(ArraySegment<byte>), Delivery delivery = Delivery.Reliable)
        {
            Limits.CheckName(name);
            Limits.Require(delivery == Delivery.Reliable || delivery == Delivery.Unreliable, "an input is Reliable or Unreliable");
            byte[] text;
            if (!inputNames.TryGetValue(name, out text)) text = NativeMethods.ToC(name);
            if (inputNames.Count < Limits.InputNames) inputNames[name] = text;
            if (payload.Count == 0) payload = new ArraySegment<byte>(buffer, 0, 0);
            bool reliable = delivery == Delivery.Reliable;
            return Check(NativeMethods.Input(handle, text, ref payload.Array[payload.Offset], (UIntPtr)payload.Count, reliable), name);
        }

        /// <summary>Sends what is queued now. Otherwise it goes with the next round of Poll.</summary>
        public void Flush() => NativeMethods.Flush(handle);

        /// <summary>With HoldReady, starts the world. It returns false while Status.Player is 0.</summary>
        public bool Ready() => Check(NativeMethods.Ready(handle), nameof(Ready));

        /// <summary>Asks for a Reset and the whole world again. It returns false when Input would.</summary>
        public bool Resync() => Check(NativeMethods.Resync(handle), nameof(Resync));

        /// <summary>
        /// Whether to draw an object. It appears at the radius and vanishes a tenth further out. Both distances shrink to
        /// stay inside Status.Radius, so that nothing pops in. A radius of 0 asks for as much as there is.
        /// </summary>
        public bool InSight(Position eye, Position target, float radius, bool wasInSight) =>
            NativeMethods.InSight(handle, eye, target, radius, wasInSight);

        /// <summary>Delivers the queued inputs and leaves. Poll on until Closed, which comes within 3 s.</summary>
        public void Leave() => NativeMethods.Leave(handle);

        /// <summary>Leaves at once, if need be.</summary>
        public void Dispose() => handle?.Dispose();

        ClientEvent Convert(ref NativeMethods.Event e)
        {
            int size = (int)e.Size;
            if (size > buffer.Length) buffer = new byte[Math.Max(size, 2 * buffer.Length)];
            if (size > 0) Marshal.Copy(e.Data, buffer, 0, size);
            var kind = (ClientEventKind)e.Kind;
            string name = null;
            if (kind == ClientEventKind.Call && !callNames.TryGetValue(e.NameId, out name)) callNames[e.NameId] = name = NativeMethods.FromC(e.Name);
            return new ClientEvent
            {
                Kind = kind, Tick = e.Tick, ObjectId = e.ObjectId, Type = e.Type, Scope = (Scope)e.Scope, Owner = e.Owner,
                Player = e.Player, Name = name, Payload = new ArraySegment<byte>(buffer, 0, size), Reliable = e.Reliable != 0,
                Destroyed = e.Destroyed != 0, Place = e.Place, Reason = (Reason)e.Reason,
                Text = kind == ClientEventKind.Closed ? Encoding.UTF8.GetString(buffer, 0, size) : null,
            };
        }

        bool Dispatch(ref ClientEvent e)
        {
            if (e.Kind == ClientEventKind.Remove) Rpcs.Unregister(e.ObjectId);
            if (e.Kind == ClientEventKind.Reset)
            {
                callNames.Clear();
                Rpcs.UnregisterAllIds();
            }
            return e.Kind == ClientEventKind.Call && Rpcs.Dispatch(e.ObjectId,
                new RpcMessage { Name = e.Name, ObjectId = e.ObjectId, Tick = e.Tick, Reliable = e.Reliable, Payload = e.Payload });
        }

        static bool Check(NativeMethods.Result result, string subject)
        {
            if (result == NativeMethods.Result.Ok) return true;
            if (result == NativeMethods.Result.NotConnected || result == NativeMethods.Result.Backlog) return false;
            string text = subject + ": " + NativeMethods.FromC(NativeMethods.ResultText(result));
            if (result == NativeMethods.Result.Address || result >= NativeMethods.Result.Limit) throw new ArgumentException(text);
            throw new InvalidOperationException(text);
        }
    }
}
