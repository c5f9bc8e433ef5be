using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Net;
using System.Net.Sockets;
using static Throng.SocketErrors;

namespace Throng
{
    /// <summary>One non-blocking stream to the relay, with its buffers.</summary>
    sealed class Connection : IContender
    {
        const int LargestInbox = 2 * Limits.Message;
        const int CatchUpMs = 200; // so that a game which polls once a tick keeps the pace of parts

        readonly Socket socket;
        readonly Queue<Writer> parts = new Queue<Writer>();
        readonly Stopwatch clock = Stopwatch.StartNew();
        readonly int partGapMs;
        readonly ArraySegment<byte>[] unsent = new ArraySegment<byte>[1];
        ArraySegment<byte> inbox = new ArraySegment<byte>(new byte[64 << 10], 0, 0);
        Writer outbox = new Writer();
        int sent;
        long partBytes, partDueMs;
        bool connected, cannotWrite;

        public Connection(EndPoint relay, int partGapMs)
        {
            this.partGapMs = partGapMs;
            bool tcp = relay is IPEndPoint;
            try
            {
                socket = new Socket(relay.AddressFamily, SocketType.Stream, tcp ? ProtocolType.Tcp : ProtocolType.Unspecified);
                socket.Blocking = false;
                if (tcp) socket.NoDelay = true;
                if (tcp) socket.SetSocketOption(SocketOptionLevel.Socket, SocketOptionName.KeepAlive, true);
                socket.Connect(relay);
            }
            catch (SocketException error)
            {
                if (!MustWait(error.SocketErrorCode)) Failure = error.Message;
                IsUnroutable = SocketErrors.IsUnroutable(error.SocketErrorCode);
            }
        }

        /// <summary>Why nothing more will arrive, or null. What has arrived can still be taken.</summary>
        public string Failure { get; private set; }

        public bool IsUnroutable { get; }

        public long Unsent => outbox.Length - sent + partBytes;

        public bool HasParts => parts.Count > 0;

        /// <summary>Append to it only while nothing is unsent, or it would grow without end.</summary>
        public Writer Outbox => outbox;

        public bool TryConnect(long now) => IsConnected();

        /// <summary>Queues a whole tick, to go after the outbox and a gap after the part before.</summary>
        public void AddPart(Writer part)
        {
            if (!HasParts) partDueMs = clock.ElapsedMilliseconds;
            parts.Enqueue(part);
            partBytes += part.Length;
        }

        public void Flush()
        {
            if (cannotWrite || !IsConnected()) return;
            while (SendOutbox() && HasParts && clock.ElapsedMilliseconds >= partDueMs)
            {
                partDueMs = Math.Max(partDueMs, clock.ElapsedMilliseconds - CatchUpMs) + partGapMs;
                outbox = parts.Dequeue();
                partBytes -= outbox.Length;
            }
        }

        // Returns whether all of it has gone.
        bool SendOutbox()
        {
            while (sent < outbox.Length)
            {
                SocketError error;
                // Mono's Send of one array spins until all is sent, even on a non-blocking socket. That of a list does not.
                unsent[0] = new ArraySegment<byte>(outbox.Written.Array, sent, outbox.Length - sent);
                int count = socket.Send(unsent, SocketFlags.None, out error);
                // The reading side reports the failure, after any Close that the relay sent first.
                cannotWrite = error != SocketError.Success && !MustWait(error);
                if (error != SocketError.Success) return false;
                sent += count;
            }
            outbox.Clear();
            sent = 0;
            return true;
        }

        /// <summary>Reads what has arrived, up to a bound. Earlier messages become invalid.</summary>
        public void Fill()
        {
            if (!IsConnected()) return;
            byte[] buffer = inbox.Array;
            int length = inbox.Count;
            Buffer.BlockCopy(buffer, inbox.Offset, buffer, 0, length);
            while (Failure == null && length < LargestInbox)
            {
                if (length == buffer.Length) Array.Resize(ref buffer, 2 * length);
                SocketError error;
                int count = socket.Receive(buffer, length, buffer.Length - length, SocketFlags.None, out error);
                if (MustWait(error)) break;
                if (error != SocketError.Success) Failure = Describe(error);
                else if (count == 0) Failure = "the relay closed the link";
                else length += count;
            }
            inbox = new ArraySegment<byte>(buffer, 0, length);
        }

        public Decoded Take(out ArraySegment<byte> message) => Decoder.Split(ref inbox, out message);

        public void Dispose()
        {
            // Closing with bytes unread would reset the stream, and lose what was last written.
            Fill();
            socket?.Dispose();
        }

        bool IsConnected()
        {
            if (connected || Failure != null) return Failure == null;
            if (socket.Poll(0, SelectMode.SelectError))
            {
                var error = (SocketError)(int)socket.GetSocketOption(SocketOptionLevel.Socket, SocketOptionName.Error);
                Failure = Describe(error == SocketError.Success ? SocketError.ConnectionRefused : error);
                return false;
            }
            return connected = socket.Poll(0, SelectMode.SelectWrite);
        }
    }
}
