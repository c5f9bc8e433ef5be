using System;
using System.Linq;

namespace Throng.Tests
{
    /// <summary>Mutates streams of golden messages. The decoder and the handshake may refuse them, but never throw.</summary>
    static class Fuzz
    {
        public static long Run(Vector[] vectors, Fuzzer fuzzer)
        {
            byte[][] corpus = vectors.Where(v => v.Family == "event" || v.Family == "handshake" || v["family"] == "event").Select(v => v.Wire).ToArray();
            return fuzzer.Run(
                () => fuzzer.Mutate(Enumerable.Range(0, fuzzer.Random.Next(1, 6)).SelectMany(_ => fuzzer.Pick(corpus))), stream => Feed(stream) > 0, 10);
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
