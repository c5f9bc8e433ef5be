using System;
using System.Collections.Generic;
using System.Linq;

namespace Throng.Tests
{
    /// <summary>ENet in virtual time, against a mirror that sends its own commands back. test/csharp runs it against libenet.</summary>
    static class EnetTests
    {
        public static void PacketsArriveOnceAndInOrderPastTheWrapOfTheirNumbers()
        {
            var path = new MirrorPath { Loss = 0.1 };
            int sent = 0, reliable = 0, loose = 0, newest = -1;
            path.Deliver = packet =>
            {
                int number = (int)LittleEndian.Get(packet.Array, packet.Offset);
                Check.True(number > newest && packet.SequenceEqual(Packet(number)), $"packet {number} is wrong, or follows {newest}");
                newest = number;
                if (number % 3 == 2) loose++;
                else reliable++;
            };
            path.Until(() =>
            {
                for (; sent < 105000 && path.Peer.Unsent < 10000; sent++) path.Peer.Send(sent % 3 != 2 ? Delivery.Reliable : Delivery.Unreliable, Packet(sent));
                return reliable == 70000;
            });
            Check.True(loose > 17500, $"only {loose} unreliable packets arrived");
        }

        public static void UnreliablePacketsGoOnPastTheirLastNumber()
        {
            var path = new MirrorPath();
            int sent = 0, got = 0;
            path.Deliver = packet => got++;
            path.Until(() =>
            {
                for (int i = 0; i < 100 && sent < 70000 && path.Peer.Rtt > 0; i++, sent++) path.Peer.Send(Delivery.Unreliable, new byte[1]);
                return got == 70000;
            });
        }

        public static void ANarrowPathIsFoundAndALossyOneIsNotTakenForIt()
        {
            MirrorPath narrow = new MirrorPath { Mtu = 1100 }, lossy = new MirrorPath { Loss = 0.15 };
            int got = 0;
            narrow.Deliver = packet => got += packet.Count;
            narrow.Peer.Send(Delivery.Reliable, new byte[20000]);
            narrow.Until(() => narrow.Now > 60 * Micros.Second);
            Check.Equal($"{narrow.Peer.NarrowedTo} {got} {narrow.Peer.Stage}", "1000 20000 Connected");

            lossy.Until(() =>
            {
                lossy.Peer.Send(Delivery.Reliable, new byte[50]);
                return lossy.Now > 60 * Micros.Second;
            });
            Check.Equal(lossy.Peer.NarrowedTo, 0);
            lossy.Mtu = 900;
            lossy.Peer.Send(Delivery.Reliable, new byte[20000]);
            lossy.Until(() => lossy.Peer.Stage == LinkStage.Closed);
            Check.Equal($"{lossy.Peer.NarrowedTo} {lossy.Peer.End}", "800 Lost", "after the path has shrunk");
        }

        public static void APacketPastTheLimitEndsTheConnection()
        {
            var path = new MirrorPath();
            path.Peer.Send(Delivery.Reliable, new byte[EnetReceiver.MaxPacket + 1]);
            path.Until(() => path.Peer.Stage == LinkStage.Closed);
            Check.Equal(path.Peer.End, LinkEnd.TooLarge);
        }

        /// <summary>Replays a connection's datagrams, one of them mutated, to a new peer. Nothing may throw.</summary>
        public static long Fuzz(Fuzzer fuzzer)
        {
            var path = new MirrorPath { Loss = 0.2, Record = new List<byte[]>() };
            for (int i = 0; i < 12; i++) path.Peer.Send((Delivery)(i % 3), new byte[i % 2 * 700 + 3]);
            path.Peer.Send(Delivery.Reliable, new byte[1]);
            path.Until(() => path.Now > 2 * Micros.Second);
            int at = 0;
            return fuzzer.Run(() =>
            {
                byte[] datagram = path.Record[at = fuzzer.Random.Next(path.Record.Count)];
                return fuzzer.Mutate(datagram.Take(48)).Concat(datagram.Skip(48)).ToArray();
            }, mutated =>
            {
                var peer = new EnetPeer(MirrorPath.Id, 1400, 0, datagram => Check.True(datagram.Count <= 1400, "a datagram is past the MTU"), packet => { });
                peer.Send(Delivery.Reliable, new byte[2000]);
                bool taken = false;
                for (int i = 0; i < path.Record.Count; i++)
                {
                    taken |= peer.Receive(i == at ? mutated : path.Record[i], i * 50 * Micros.Millisecond) && i == at;
                    peer.Flush(i * 50 * Micros.Millisecond);
                }
                return taken;
            }, 10);
        }

        static byte[] Packet(int number)
        {
            byte[] packet = Enumerable.Repeat((byte)number, number % 500 < 3 ? 3000 : 4 + number % 9).ToArray();
            LittleEndian.Put(packet, 0, (uint)number);
            return packet;
        }

        /// <summary>Answers CONNECT, and returns every other datagram, so that the peer acknowledges itself. It also delays and doubles.</summary>
        sealed class MirrorPath
        {
            public const int Id = 5;

            public readonly EnetPeer Peer;
            public Action<ArraySegment<byte>> Deliver = packet => { };
            public List<byte[]> Record;
            public double Loss;
            public int Mtu = 1400;
            public long Now;

            readonly Random random = new Random(1);
            List<byte[]> inFlight = new List<byte[]>();

            public MirrorPath()
            {
                Peer = new EnetPeer(Id, 1400, 0, Carry, packet => Deliver(packet));
            }

            public void Until(Func<bool> happened)
            {
                for (long end = Now + 600 * Micros.Second; !happened(); Now += 10 * Micros.Millisecond)
                {
                    Check.True(Now < end, $"waited in vain, with the peer {Peer.Stage}");
                    List<byte[]> arriving = inFlight;
                    inFlight = new List<byte[]>();
                    foreach (byte[] datagram in arriving)
                    {
                        if (random.NextDouble() < Loss) inFlight.Add(datagram);
                        if (random.NextDouble() < Loss) continue;
                        Record?.Add(datagram);
                        Peer.Receive(datagram, Now);
                    }
                    Peer.Flush(Now);
                }
            }

            void Carry(ArraySegment<byte> sent)
            {
                byte[] datagram = sent.ToArray();
                if (datagram[4] == 0x82)
                {
                    datagram = datagram.Take(48).ToArray();
                    datagram[4] = 0x83;
                    datagram[0] = 0x80;
                    datagram[1] = Id;
                }
                if (datagram.Length <= Mtu) inFlight.Add(datagram);
            }
        }
    }
}
