using System;

namespace Throng
{
    /// <summary>6 | tick:var epoch:u8 stamp:var held_us:var age_us:var tick_us:var upstream_us:var</summary>
    struct Pong
    {
        public uint Tick, Epoch, Stamp, HeldUs, AgeUs, TickUs, UpstreamUs;

        /// <summary>Reads what follows the packet's kind.</summary>
        public static Pong Read(ref Reader r)
        {
            var p = new Pong { Tick = r.Var(), Epoch = r.U8(), Stamp = r.Var(), HeldUs = r.Var(), AgeUs = r.Var(), TickUs = r.Var(), UpstreamUs = r.Var() };
            r.Require(p.Epoch < Limits.Epochs && r.Left == 0);
            return p;
        }
    }

    /// <summary>Estimates the cell's time from ticks and pongs, as "The clock" in docs/protocol.md says. Spans are in seconds.</summary>
    sealed class ClockEstimate
    {
        const double Averaging = 0.5, PongGain = 0.25, Silence = 0.4;
        const double SlewRate = 0.1, FirstSlewRate = 0.5, FirstSlewFor = 1, MaxSlew = 0.2;
        const double StallTicks = 3, StallSlack = 0.05, PingEvery = 0.25, PingSoon = 0.1;
        const int LateSamples = 3, MaxSamples = 64, FirstPings = 8;

        // A tick that is sent at the cell's time heard arrives at heardAt, on average.
        TickTime heard;
        long heardAt, sampledAt, startedAt, slewedAt, pingedAt = -1;
        bool started, stalled;
        int samples, late, pongs;
        double jitter, rtt;

        // These follow their targets smoothly.
        double offset, trip, backlog;

        /// <summary>Whether the relay answers pings.</summary>
        public bool Pings { get; set; }

        /// <summary>0 until it is known.</summary>
        public double Interval { get; private set; }

        public double Sendrate { get; set; }

        public Pace Pace => new Pace(Interval, Sendrate);

        bool IsRunning => Interval > 0 && started && !stalled;

        double WantedBacklog => 2 * Pace.Least * Interval + 3 * jitter;

        /// <summary>Forgets the cell's time. What is known of the path stays.</summary>
        public void Restart()
        {
            started = stalled = false;
            late = 0;
        }

        public void SetInterval(long interval, long now)
        {
            if (interval == 0) return;
            if (Interval > 0)
            {
                heard = Estimate(now);
                heardAt = now;
            }
            Interval = Seconds(interval);
        }

        /// <summary>Takes the transport's round trip, which serves until the first pong.</summary>
        public void SetRtt(long transport)
        {
            if (pongs == 0) rtt = Seconds(transport);
        }

        public void Hear(uint tick, long now)
        {
            if (!stalled || TickTime.IsAfter(tick, heard.Tick)) Sample(new TickTime(tick), 1, now);
        }

        /// <summary>Returns whether to send a ping now. Unless wanted, that is only to settle a doubt.</summary>
        public bool TakePingTurn(bool wanted, long now)
        {
            if (!Pings || !(wanted || late > 0 || stalled)) return false;
            if (pingedAt >= 0 && Seconds(now - pingedAt) < (late > 0 || pongs < FirstPings ? PingSoon : PingEvery)) return false;
            pingedAt = now;
            return true;
        }

        public void TakePong(Pong p, long elapsed, long now)
        {
            Slew(now);
            double sample = Seconds(Math.Max(elapsed - p.HeldUs, 0) + p.UpstreamUs), age = Seconds(p.AgeUs);
            if (pongs == 0) rtt = sample;
            pongs = Math.Min(pongs + 1, FirstPings);
            // A pong that waited for the game to poll is far too late, but none is ever early.
            rtt = Math.Min(rtt + Math.Min(sample - rtt, rtt / 2 + 0.02) / pongs, sample + 0.1);

            SetInterval(p.TickUs, now);
            if (Interval <= 0) return;
            if (age <= StallTicks * Interval + StallSlack)
            {
                if (!stalled || TickTime.IsAfter(p.Tick, heard.Tick)) Sample(new TickTime(p.Tick).Add(age / Interval), PongGain, now);
            }
            else if (started)
            {
                heard = new TickTime(p.Tick);
                stalled = true;
                late = 0;
            }
        }

        public ClientClock Read(long now)
        {
            Slew(now);
            TickTime t = Estimate(now);
            double perSecond = IsRunning ? 1 / Interval : 0;
            return new ClientClock
            {
                Now = t.Add((offset + trip / 2) * perSecond), ArrivalTime = t.Add((offset + trip) * perSecond), Render = t.Add((offset - backlog) * perSecond),
                Rtt = Span(rtt), Jitter = Span(jitter), Interval = Span(Interval),
            };
        }

        static double Seconds(long micros) => (double)micros / Micros.Second;

        static TimeSpan Span(double seconds) => TimeSpan.FromTicks((long)Math.Round(seconds * TimeSpan.TicksPerSecond));

        static double Approach(double value, double target, double step) =>
            Math.Abs(target - value) > MaxSlew ? target : Math.Min(Math.Max(target, value - step), value + step);

        TickTime Estimate(long now) => IsRunning ? heard.Add(Seconds(now - heardAt) / Interval) : heard;

        void Start(TickTime t, long now)
        {
            Restart();
            started = true;
            samples = 1;
            heard = t;
            heardAt = sampledAt = startedAt = slewedAt = now;
            offset = 0;
            trip = rtt;
            backlog = WantedBacklog;
        }

        void Sample(TickTime t, double maxGain, long now)
        {
            if (!IsRunning)
            {
                Start(t, now);
                return;
            }
            Slew(now);
            TickTime estimate = Estimate(now);
            double since = Seconds(now - sampledAt), early = t.Sub(estimate) * Interval, limit = Interval + 3 * jitter;
            sampledAt = now;
            jitter += (Math.Min(Math.Abs(early), limit) - jitter) / 16;
            // One late sample is a packet that was held up. Several mean that the cell has stalled or the path has changed.
            if (early < -limit && ++late < LateSamples && samples > 1 && (Pings || since < Silence)) return;
            samples = Math.Abs(early) > limit ? 1 : Math.Min(samples + 1, MaxSamples);
            late = 0;
            double move = early * Math.Max(1.0 / samples, Math.Min(since / Averaging, maxGain));
            heard = estimate.Add(move / Interval);
            heardAt = now;
            offset -= move;
        }

        void Slew(long now)
        {
            double step = (Seconds(slewedAt - startedAt) < FirstSlewFor ? FirstSlewRate : SlewRate) * Seconds(Math.Max(now - slewedAt, 0));
            slewedAt = Math.Max(slewedAt, now);
            offset = Approach(offset, 0, step);
            trip = Approach(trip, rtt, step);
            backlog = Approach(backlog, WantedBacklog, step);
        }
    }
}
