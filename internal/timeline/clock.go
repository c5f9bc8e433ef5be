// Package timeline places a player, and the states that it gets, on the cell's clock. It has no I/O, and
// docs/protocol.md specifies all of it under "Time".
package timeline

import (
	"math"
	"time"

	"github.com/throng-relay/throng/internal/wire"
)

// Spans are in seconds.
const (
	// A sample moves the estimate by the share of this time that has passed since the sample before.
	averaging = 0.5
	pongGain  = 0.25 // at most, since pongs are few and bring an exact interval
	// lateSamples in a row mean that the cell has stalled or the path has changed, and not that a packet was held up.
	lateSamples = 3
	// A relay that answers no pings may not be heard again soon, so a sample after this silence is believed.
	silence = 0.4

	// What the game reads runs faster or slower by slewRate until it meets the estimate, and jumps if it is maxSlew off.
	slewRate, firstSlewRate = 0.1, 0.5
	firstSlewFor, maxSlew   = 1.0, 0.2

	// The cell has stalled when its newest tick is this many intervals old, and stallSlack more.
	stallTicks, stallSlack = 3, 0.05

	pingEvery, pingSoon = 0.25, 0.1
	firstPings          = 8
)

// A Clock estimates the cell's time from the ticks that a player hears. The zero Clock is ready for use.
type Clock struct {
	// Pings says that the relay answers them.
	Pings bool

	interval, sendrate float64

	// The estimate is that a tick sent at the cell's time heard arrives at heardAt, on average.
	started, stalled bool
	heard            wire.Time
	heardAt          time.Time
	sampledAt        time.Time
	samples, late    int // since the estimate last stepped; in a row
	jitter           float64

	rtt      float64
	pongs    int
	pingedAt time.Time

	// These follow their estimates smoothly.
	startedAt, slewedAt       time.Time
	offset, shownRTT, backlog float64
}

// A Reading is a Clock at one moment.
type Reading struct {
	Now, Arrival, Render  wire.Time
	RTT, Jitter, Interval time.Duration
}

// Restart forgets the cell's time, for a new cell. What is known of the path stays.
func (c *Clock) Restart() { c.started, c.stalled, c.late = false, false, 0 }

// Interval returns the seconds between ticks, or 0 until that is known.
func (c *Clock) Interval() float64 { return c.interval }

// SetInterval takes the time between ticks. It ignores 0.
func (c *Clock) SetInterval(interval time.Duration, now time.Time) {
	if interval <= 0 {
		return
	}
	if c.interval > 0 {
		c.heard, c.heardAt = c.estimate(now), now
	}
	c.interval = interval.Seconds()
}

// SetSendrate takes the player's states a second, or 0 for every tick.
func (c *Clock) SetSendrate(sendrate float64) { c.sendrate = sendrate }

// SetRTT takes the transport's round trip, which serves until the first pong.
func (c *Clock) SetRTT(rtt time.Duration) {
	if c.pongs == 0 {
		c.rtt = rtt.Seconds()
	}
}

// Pace returns the gaps that the sendrate and the tick rate allow between an object's states.
func (c *Clock) Pace() Pace { return NewPace(c.interval, c.sendrate) }

// Hear takes the newest tick of a poll, if that is newer than all before.
func (c *Clock) Hear(tick wire.Tick, now time.Time) {
	if !c.stalled || tick.After(c.heard.Tick) {
		c.sample(wire.Time{Tick: tick}, 1, now)
	}
}

// PingDue says whether to send a ping now, and if so takes it as sent. Unless wanted, it is only to settle a doubt.
func (c *Clock) PingDue(wanted bool, now time.Time) bool {
	at := c.NextPing(wanted, now)
	if at.IsZero() || now.Before(at) {
		return false
	}
	c.pingedAt = now
	return true
}

// NextPing returns when PingDue will next be true, or zero.
func (c *Clock) NextPing(wanted bool, now time.Time) time.Time {
	switch doubt := c.late > 0 || c.stalled; {
	case !c.Pings || !wanted && !doubt:
		return time.Time{}
	case c.pingedAt.IsZero():
		return now
	case c.late > 0 || c.pongs < firstPings:
		return c.pingedAt.Add(duration(pingSoon))
	}
	return c.pingedAt.Add(duration(pingEvery))
}

// Pong takes the answer to a ping that was sent so long ago.
func (c *Clock) Pong(p *wire.Pong, elapsed time.Duration, now time.Time) {
	c.slew(now)
	rtt := max(elapsed.Seconds()-seconds(p.HeldUS), 0) + seconds(p.UpstreamUS)
	if c.pongs == 0 {
		c.rtt = rtt
	}
	c.pongs = min(c.pongs+1, firstPings)
	// A pong that waited for the game to poll is far too late, but none is ever early.
	c.rtt = min(c.rtt+min(rtt-c.rtt, c.rtt/2+0.02)/float64(c.pongs), rtt+0.1)

	c.SetInterval(time.Duration(p.TickUS)*time.Microsecond, now)
	switch age := seconds(p.AgeUS); {
	case c.interval == 0:
	case age <= stallTicks*c.interval+stallSlack:
		if !c.stalled || p.Tick.After(c.heard.Tick) {
			c.sample(wire.Time{Tick: p.Tick}.Add(age/c.interval), pongGain, now)
		}
	case c.started:
		c.heard, c.stalled, c.late = wire.Time{Tick: p.Tick}, true, 0
	}
}

func (c *Clock) estimate(now time.Time) wire.Time {
	if c.interval == 0 || c.stalled || !c.started {
		return c.heard
	}
	return c.heard.Add(now.Sub(c.heardAt).Seconds() / c.interval)
}

func (c *Clock) sample(t wire.Time, maxGain float64, now time.Time) {
	if !c.started || c.stalled || c.interval == 0 {
		c.started, c.stalled, c.samples, c.late = true, false, 1, 0
		c.heard, c.heardAt, c.sampledAt, c.startedAt, c.slewedAt = t, now, now, now, now
		c.offset, c.shownRTT, c.backlog = 0, c.rtt, c.wantedBacklog()
		return
	}
	c.slew(now)
	estimate, since := c.estimate(now), now.Sub(c.sampledAt).Seconds()
	early, limit := t.Sub(estimate)*c.interval, c.interval+3*c.jitter
	c.sampledAt = now
	c.jitter += (min(math.Abs(early), limit) - c.jitter) / 16
	if early < -limit {
		c.late++
		if c.late < lateSamples && c.samples > 1 && (c.Pings || since < silence) {
			return
		}
	}
	if math.Abs(early) > limit {
		c.samples = 0
	}
	c.samples, c.late = min(c.samples+1, 64), 0
	move := early * max(1/float64(c.samples), min(since/averaging, maxGain))
	c.heard, c.heardAt = estimate.Add(move/c.interval), now
	c.offset -= move
}

// wantedBacklog is how far behind the arriving ticks the world is drawn: one state may be lost, and the next one late.
func (c *Clock) wantedBacklog() float64 { return 2*float64(c.Pace().Least)*c.interval + 3*c.jitter }

func (c *Clock) slew(now time.Time) {
	rate := slewRate
	if c.slewedAt.Sub(c.startedAt).Seconds() < firstSlewFor {
		rate = firstSlewRate
	}
	step := 0.0
	if now.After(c.slewedAt) {
		step, c.slewedAt = rate*now.Sub(c.slewedAt).Seconds(), now
	}
	c.offset = approach(c.offset, 0, step)
	c.shownRTT = approach(c.shownRTT, c.rtt, step)
	c.backlog = approach(c.backlog, c.wantedBacklog(), step)
}

func approach(value, target, step float64) float64 {
	if math.Abs(target-value) > maxSlew {
		return target
	}
	return min(max(target, value-step), value+step)
}

// Read returns the estimates.
func (c *Clock) Read(now time.Time) Reading {
	c.slew(now)
	t := c.estimate(now)
	r := Reading{Now: t, Arrival: t, Render: t, RTT: duration(c.rtt), Jitter: duration(c.jitter), Interval: duration(c.interval)}
	if c.interval > 0 && c.started && !c.stalled {
		r.Now = t.Add((c.offset + c.shownRTT/2) / c.interval)
		r.Arrival = t.Add((c.offset + c.shownRTT) / c.interval)
		r.Render = t.Add((c.offset - c.backlog) / c.interval)
	}
	return r
}

func seconds(microseconds uint32) float64 { return float64(microseconds) / 1e6 }

func duration(seconds float64) time.Duration { return time.Duration(math.Round(seconds * 1e9)) }
