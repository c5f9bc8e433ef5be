using System;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;

namespace Throng.Tests
{
    /// <summary>Holds the clock, tracks and blending to testdata/timeline.txt.</summary>
    sealed class TimelineVectors
    {
        ClockEstimate clock;
        Track track;
        Pace pace;
        Queue<string> words;

        public static void Run(string[][] lines)
        {
            var script = new TimelineVectors();
            Check.True(lines.Count(line => line.Contains("=")) > 100, "too few results were read");
            foreach (string[] line in lines)
            {
                script.words = new Queue<string>(line);
                object[] got = script.Call(script.words.Dequeue()) ?? new object[0];
                string[] want = line.SkipWhile(word => word != "=").Skip(1).ToArray();
                Check.True(got.Length == want.Length && got.Zip(want, Matches).All(same => same), $"{string.Join(" ", line)}: got {string.Join(" ", got)}");
            }
        }

        static double Parse(string word) => double.Parse(word, CultureInfo.InvariantCulture);

        static bool Matches(object got, string want) => want.Contains(".") ? Math.Abs(Convert.ToDouble(got) - Parse(want)) <= 0.001 : got.ToString() == want;

        static object[] Spell(ObjectSample s) => new object[] { s.From.Hex(), s.To.Hex(), s.Fraction, s.At.Tick, s.At.Fraction, s.Starved ? 1 : 0 };

        double Number() => Parse(words.Dequeue());

        uint Whole() => (uint)Number();

        TickTime At() => new TickTime(Whole(), Number());

        byte[] State() => Vector.Unhex(words.Dequeue());

        object[] Call(string verb)
        {
            long now = new[] { "interval", "hear", "ping", "pong", "read" }.Contains(verb) ? Whole() : 0;
            switch (verb)
            {
                case "clock": clock = new ClockEstimate { Pings = Whole() == 1 }; return null;
                case "restart": clock.Restart(); return null;
                case "interval": clock.SetInterval(Whole(), now); return null;
                case "sendrate": clock.Sendrate = Number(); return null;
                case "rtt": clock.SetRtt(Whole()); return null;
                case "hear": clock.Hear(Whole(), now); return null;
                case "ping": return new object[] { clock.TakePingTurn(Whole() == 1, now) ? 1 : 0 };
                case "pong":
                    long elapsed = Whole();
                    clock.TakePong(new Pong { Tick = Whole(), HeldUs = Whole(), AgeUs = Whole(), TickUs = Whole(), UpstreamUs = Whole() }, elapsed, now);
                    return null;
                case "read":
                    ClientClock c = clock.Read(now);
                    return new[] { c.Now, c.ArrivalTime, c.Render }.SelectMany(t => new object[] { t.Tick, t.Fraction })
                        .Append(c.Rtt.TotalMilliseconds).Append(c.Jitter.TotalMilliseconds).ToArray();
                case "track":
                    track = new Track((int)Whole());
                    pace = new Pace(Number() / Micros.Second, Number());
                    return new object[] { pace.Least, pace.Most };
                case "add": track.Add(Whole(), State(), pace); return null;
                case "teleport": track.Teleport(Whole()); return null;
                case "rest": track.Rest(Whole()); return null;
                case "sample": return Spell(track.Sample(At(), Number()));
                case "play": return Spell(track.Play(At(), pace, Number()));
                case "blend":
                    byte[] state = new Blender().Blend(new Layout(words.Dequeue().Replace(',', ' ')), State(), State(), Number()).ToArray();
                    return Enumerable.Range(0, state.Length / 4).Select(i => (object)BitConverter.ToSingle(state, 4 * i)).ToArray();
                default: throw new InvalidOperationException($"the call {verb} is unknown");
            }
        }
    }
}
