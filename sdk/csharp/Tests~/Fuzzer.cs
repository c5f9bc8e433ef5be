using System;
using System.Collections.Generic;
using System.Diagnostics;

namespace Throng.Tests
{
    /// <summary>Seeded mutations, and the loop that feeds them to a target for a count or a time.</summary>
    sealed class Fuzzer
    {
        static readonly byte[] Edges = { 0, 1, 0x0F, 0x10, 0x7F, 0x80, 0xFF };

        readonly int seed;
        readonly long most;
        readonly TimeSpan duration;

        public Fuzzer(int seed, long most, TimeSpan duration)
        {
            this.seed = seed;
            this.most = most;
            this.duration = duration;
            Random = new Random(seed);
        }

        public Random Random { get; }

        public T Pick<T>(IReadOnlyList<T> from) => from[Random.Next(from.Count)];

        public byte[] Mutate(IEnumerable<byte> input)
        {
            var bytes = new List<byte>(input);
            for (int count = Random.Next(1, 5); count > 0 && bytes.Count > 0; count--)
            {
                int at = Random.Next(bytes.Count), how = Random.Next(6);
                if (how == 0) bytes.RemoveAt(at);
                else if (how == 1) bytes.Insert(at, (byte)Random.Next(256));
                else if (how == 2) bytes[at] = Pick(Edges);
                else if (how == 3) bytes.InsertRange(at, new byte[] { 0xFF, 0xFF, 0xFF, 0xFF, 0x0F });
                else bytes[at] ^= (byte)(1 << Random.Next(8));
            }
            return bytes.ToArray();
        }

        /// <summary>Returns the number of inputs. The target must take, and say so, more than one in oneIn of them.</summary>
        public long Run(Func<byte[]> next, Func<byte[], bool> target, int oneIn)
        {
            long inputs = 0, taken = 0;
            for (var clock = Stopwatch.StartNew(); inputs < most && clock.Elapsed < duration; inputs++)
            {
                byte[] input = next();
                try
                {
                    if (target(input)) taken++;
                }
                catch (Exception error)
                {
                    throw new InvalidOperationException($"seed {seed}, input {Check.Hex(input)}", error);
                }
            }
            Check.True(taken > inputs / oneIn, $"the target took only {taken} of {inputs} mutations");
            return inputs;
        }
    }
}
