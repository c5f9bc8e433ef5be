using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Linq;
using System.Net;
using System.Net.Sockets;
using System.Threading;

namespace Throng.Tests
{
    /// <summary>The far end of a cell's link, on loopback. It reads only when a test asks for a tick.</summary>
    sealed class FakeRelay : IDisposable
    {
        readonly TcpListener listener = new TcpListener(IPAddress.Loopback, 0);
        readonly Queue<CellEvent> events = new Queue<CellEvent>();
        readonly byte[] buffer = new byte[32 << 20];
        ArraySegment<byte> unread;
        Socket link;

        public FakeRelay()
        {
            listener.Start();
            Cell = new Cell(Url);
        }

        public string Url => $"tcp://{listener.LocalEndpoint}";

        public Cell Cell { get; set; }

        public static byte[] Join(uint player) =>
            Message(RelayMessage.Join, w => w.Var(player).U8(0).Rest(new byte[16]).Var(1).Rest(new byte[6]));

        public static byte[] Name(uint player, uint id, string name) => Message(RelayMessage.Name, w => w.Var(player).Var(id).Rest(name));

        public static byte[] Input(uint player, uint name) => Message(RelayMessage.Input, w => w.Var(player).Var(name).U8(1).Var(0));

        public static byte[] Message(RelayMessage kind, Func<Writer, Writer> body)
        {
            Writer w = body(new Writer().Begin((CellMessage)kind));
            w.End();
            return w.Written.ToArray();
        }

        public void Attach(LinkCapabilities capabilities = LinkCapabilities.None)
        {
            Until("a connection", listener.Pending);
            link = listener.AcceptSocket();
            unread = new ArraySegment<byte>(buffer, 0, 0);
            Send(Message(RelayMessage.Challenge, w => w.Var(1).Var((uint)capabilities).Rest(new byte[16])));
            ReadUpTo(CellMessage.Proof);
            Send(Message(RelayMessage.Attached, w => w.U8(0).Text("").Text("zone")));
            Next(CellEventKind.Attached);
        }

        public void Send(byte[] bytes) => link.Send(bytes);

        public void HangUp() => link.Close();

        public CellEvent Next(CellEventKind kind)
        {
            Until($"the event {kind}", () => events.Count > 0);
            Check.Equal(events.Peek().Kind, kind, events.Peek().Text);
            return events.Dequeue();
        }

        /// <summary>Returns the messages of the next tick, EndTick included, without their lengths. They last until the next call.</summary>
        public List<ArraySegment<byte>> ReadUpTo(CellMessage last = CellMessage.EndTick)
        {
            var messages = new List<ArraySegment<byte>>();
            Buffer.BlockCopy(buffer, unread.Offset, buffer, 0, unread.Count);
            unread = new ArraySegment<byte>(buffer, 0, unread.Count);
            Until($"the message {last}", () =>
            {
                int end = unread.Offset + unread.Count;
                int more = link.Available > 0 ? link.Receive(buffer, end, buffer.Length - end, SocketFlags.None) : 0;
                unread = new ArraySegment<byte>(buffer, unread.Offset, unread.Count + more);
                for (ArraySegment<byte> message; Decoder.Split(ref unread, out message) == Decoded.Event;)
                {
                    messages.Add(message);
                    if (message.First() == (byte)last) return true;
                }
                return false;
            });
            return messages;
        }

        public void ExpectTick(Action<Writer> write)
        {
            var want = new Writer();
            var got = new Writer();
            write(want);
            foreach (ArraySegment<byte> message in ReadUpTo()) got.Bytes(message);
            Check.Equal(got.Written.Hex(), want.Written.Hex(), "the tick");
        }

        public void Dispose()
        {
            Cell.Dispose();
            link?.Close();
            listener.Stop();
        }

        void Until(string what, Func<bool> happened)
        {
            for (var clock = Stopwatch.StartNew(); !happened(); Thread.Sleep(1))
            {
                Check.True(clock.Elapsed.TotalSeconds < 30, $"waited in vain for {what}");
                for (CellEvent e; Cell.Poll(out e);) events.Enqueue(e);
            }
        }
    }
}
