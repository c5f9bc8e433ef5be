using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Linq;

namespace Throng.Tests
{
    /// <summary>Mutates streams of golden messages. The decoder and the handshake may refuse them, but never throw.</summary>
    static class Fuzz
    {
        static readonly byte[] Edges = { 0, 1, 0x0F, 0x10, 0x7F, 0x80, 0xFF };

        public static long Run(Vector[] vectors, int seed, long most, TimeSpan duration)
        {
            byte[][] corpus = vectors.Where(v => v.Family == "event" || v.Family == "handshake" || v["family"] == "event").Select(v => v.Wire).ToArray();
            var random = new Random(seed);
            long inputs = 0, events = 0;
            for (var clock = Stopwatch.StartNew(); inputs < most && clock.Elapsed < duration; inputs++)
            {
                byte[] stream = Mutate(corpus, random);
                try
                {
                    events += Feed(stream);
                }
                catch (Exception error)
                {
                    throw new InvalidOperationException($"seed {seed}, input {Check.Hex(stream)}", error);
                }
            }
            Check.True(events > inputs / 10, "the mutations hardly reach the decoder");
            return inputs;
        }

        static byte[] Mutate(byte[][] corpus, Random random)
        {
            var stream = new List<byte>();
            for (int count = random.Next(1, 6); count > 0; count--) stream.AddRange(corpus[random.Next(corpus.Length)]);
            for (int count = random.Next(1, 5); count > 0 && stream.Count > 0; count--)
            {
                int at = random.Next(stream.Count), how = random.Next(6);
                if (how == 0) stream.RemoveAt(at);
                else if (how == 1) stream.Insert(at, (byte)random.Next(256));
                else if (how == 2) stream[at] = Edges[random.Next(Edges.Length)];
                else if (how == 3) stream.InsertRange(at, new byte[] { 0xFF, 0xFF, 0xFF, 0xFF, 0x0F });
                else stream[at] ^= (byte)(1 << random.Next(8));
            }
            return stream.ToArray();
        }

        static int Feed(ArraySegment<byte> stream)
        {
            var decoder = new Decoder();
            var handshake = new Handshake(new byte[stream.Count % 2], new byte[Messages.NonceSize]);
            var reply = new Writer();
            int events = 0;
            for (ArraySegment<byte> message; Decoder.Split(ref stream, out message) == Decoded.Event;)
            {
                CellEvent e;
                handshake.Take(message, reply);
                if (decoder.Decode(message, out e) != Decoded.Event) continue;
                Check.True(e.Payload.Offset + e.Payload.Count <= message.Offset + message.Count, "a payload runs past its message");
                Check.True(e.Data.Offset + e.Data.Count <= message.Offset + message.Count, "join data runs past its message");
                events++;
            }
            return events;
        }
    }
}
