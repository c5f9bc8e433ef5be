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
        readonly Dictionary<IntPtr, string> callNames = new Dictionary<IntPtr, string>();
        readonly Dictionary<string, byte[]> inputNames = new Dictionary<string, byte[]>();
        byte[] buffer = new byte[Limits.State];

        /// <summary>Starts to join the relay at "host:port". Only the look-up of a host's name blocks.</summary>
        public Client(string address, ClientOptions options = null)
        {
            if (address == null) throw new ArgumentNullException(nameof(address));
            options = options ?? new ClientOptions();
            double timeoutMs = options.Timeout.TotalMilliseconds;
            Limits.Require(timeoutMs >= 1 && timeoutMs <= uint.MaxValue, "the time-out must be from 1 ms to 49 days");
            Limits.CheckText(options.Token, Limits.Token, "the token");
            Limits.CheckSize(options.Data.Count, Limits.Data, "the join data");

            GCHandle token = GCHandle.Alloc(NativeMethods.ToC(options.Token ?? ""), GCHandleType.Pinned);
            GCHandle data = GCHandle.Alloc(Mirror.Copy(options.Data).Array, GCHandleType.Pinned);
            try
            {
                var native = new NativeMethods.Options
                {
                    Token = token.AddrOfPinnedObject(), Data = data.AddrOfPinnedObject(), DataSize = (uint)options.Data.Count,
                    TimeoutMs = (uint)timeoutMs, HoldReady = options.HoldReady ? 1u : 0u, NoRedirect = options.NoRedirect ? 1u : 0u,
                };
                Check(NativeMethods.Dial(NativeMethods.ToC(address), ref native, out handle), address);
            }
            finally
            {
                token.Free();
                data.Free();
            }
        }

        /// <summary>The handlers of calls.</summary>
        public RpcTable Rpcs { get; } = new RpcTable();

        /// <summary>The player's id, or 0 while no cell has accepted it.</summary>
        public uint Id => NativeMethods.Id(handle);

        /// <summary>The estimate of the cell's tick that inputs carry.</summary>
        public uint Tick => NativeMethods.Tick(handle);

        /// <summary>Of the area of interest. 0 is no limit.</summary>
        public float Radius => NativeMethods.Radius(handle);

        /// <summary>Whether the player has been redirected to a port of its own.</summary>
        public bool OnOwnPort => NativeMethods.OnOwnPort(handle);

        public ClientStats Stats
        {
            get
            {
                NativeMethods.Stats s;
                NativeMethods.GetStats(handle, out s);
                return new ClientStats { Rtt = TimeSpan.FromMilliseconds(s.RttMs), Resumes = s.Resumes, Interrupted = s.Interrupted != 0 };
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
        /// Queues an RPC to the cell, stamped with the tick. It returns false, and sends nothing, while Id is 0
        /// or the backlog is full.
        /// </summary>
        public bool Input(string name, ArraySegment<byte> payload = default(ArraySegment<byte>)) =>
            Check(NativeMethods.Input(handle, InputName(name), ref ArrayOf(payload)[OffsetOf(payload)], (UIntPtr)payload.Count), name);

        /// <summary>The same as Input, but it may be lost.</summary>
        public bool InputUnreliable(string name, ArraySegment<byte> payload = default(ArraySegment<byte>)) =>
            Check(NativeMethods.InputUnreliable(handle, InputName(name), ref ArrayOf(payload)[OffsetOf(payload)], (UIntPtr)payload.Count), name);

        /// <summary>Sends what is queued now. Otherwise it goes with the next round of Poll.</summary>
        public void Flush() => NativeMethods.Flush(handle);

        /// <summary>With HoldReady, starts the world. It returns false while Id is 0.</summary>
        public bool Ready() => Check(NativeMethods.Ready(handle), nameof(Ready));

        /// <summary>Asks for a Reset and the whole world again. It returns false when Input would.</summary>
        public bool Resync() => Check(NativeMethods.Resync(handle), nameof(Resync));

        /// <summary>
        /// Whether to draw an object. It appears at the radius and vanishes a tenth further out. Both distances shrink to
        /// stay inside Client.Radius, so that nothing pops in. A radius of 0 asks for as much as there is.
        /// </summary>
        public bool InSight(Position eye, Position target, float radius, bool wasInSight) =>
            NativeMethods.InSight(handle, eye, target, radius, wasInSight);

        /// <summary>Delivers the queued inputs and leaves. Poll on until Closed, which comes within 3 s.</summary>
        public void Leave() => NativeMethods.Leave(handle);

        /// <summary>Leaves at once, if need be.</summary>
        public void Dispose() => handle?.Dispose();

        // The marshaller pins a first byte, which an empty payload lacks.
        byte[] ArrayOf(ArraySegment<byte> payload) => payload.Count == 0 ? buffer : payload.Array;

        static int OffsetOf(ArraySegment<byte> payload) => payload.Count == 0 ? 0 : payload.Offset;

        byte[] InputName(string name)
        {
            Limits.CheckName(name);
            byte[] text;
            if (!inputNames.TryGetValue(name, out text)) text = NativeMethods.ToC(name);
            if (inputNames.Count < Limits.InputNames) inputNames[name] = text;
            return text;
        }

        ClientEvent Convert(ref NativeMethods.Event e)
        {
            int size = (int)e.Size;
            if (size > buffer.Length) buffer = new byte[Math.Max(size, 2 * buffer.Length)];
            if (size > 0) Marshal.Copy(e.Data, buffer, 0, size);
            var kind = (ClientEventKind)e.Kind;
            string name = null;
            if (kind == ClientEventKind.Call && !callNames.TryGetValue(e.Name, out name)) callNames[e.Name] = name = NativeMethods.FromC(e.Name);
            return new ClientEvent
            {
                Kind = kind, Tick = e.Tick, Object = e.Object, Index = (int)e.Index, Type = e.Type, Scope = (Scope)e.Scope, Owner = e.Owner,
                Player = e.Player, Name = name, Bytes = new ArraySegment<byte>(buffer, 0, size),
                Destroyed = e.Destroyed != 0, Place = (int)e.Place, Reason = (Reason)e.Reason,
                Radius = e.Radius, Sendrate = e.Sendrate, TickInterval = TimeSpan.FromTicks(10L * e.TickIntervalUs),
                Text = kind == ClientEventKind.Closed ? Encoding.UTF8.GetString(buffer, 0, size) : null,
            };
        }

        bool Dispatch(ref ClientEvent e)
        {
            if (e.Kind == ClientEventKind.Remove) Rpcs.Unregister(e.Object);
            if (e.Kind == ClientEventKind.Reset)
            {
                callNames.Clear();
                Rpcs.UnregisterAllIds();
            }
            return e.Kind == ClientEventKind.Call && Rpcs.Dispatch(e.Object,
                new RpcMessage { Name = e.Name, Object = e.Object, Tick = e.Tick, Payload = e.Payload });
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
