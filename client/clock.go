package client

import (
	"time"

	"github.com/throng-relay/throng/internal/timeline"
	"github.com/throng-relay/throng/internal/wire"
)

// Time is a moment on the cell's clock. Its field Fraction, from 0 to below 1, is the way from the end of its Tick to
// the end of the next. Its methods Add and Sub count in ticks.
type Time = wire.Time

// Clock is what the player knows of the cell's time. The times run at most a tenth fast or slow to take in a
// correction. They jump for one of over 200 ms, as after a stall or with a new cell, and stand while the cell does.
type Clock struct {
	// Now is the cell's time at this moment.
	Now Time
	// Arrival is the tick, as the cell's Link.Tick gives it, that polls an input sent now if that meets no jitter.
	Arrival Tick
	// Render is the time at which to draw objects that come at the player's full sendrate.
	Render Time
	// RTT is the round trip to the cell's own relay. Jitter is how far a tick's arrival is from the usual, on average.
	// Both include the time between polls.
	RTT, Jitter time.Duration
	// Interval is the time between ticks. It is 0 until the relay has measured it, and the times are then the newest tick.
	Interval time.Duration
}

// Clock reads the cell's clock. From the first call on, the client checks it against the relay four times a second.
// A relay that is too old for that leaves the client to go by the ticks that it hears: when nothing in view moves, it
// then misses a stall of the cell.
func (c *Client) Clock() Clock {
	c.wantsPings = true
	r := c.world.clock.Read(time.Now())
	return Clock{Now: r.Now, Arrival: r.Arrival.Tick + 1, Render: r.Render, RTT: r.RTT, Jitter: r.Jitter, Interval: r.Interval}
}

// Tick estimates the tick that the cell has last ended. It is that of Clock's Now, and costs no traffic.
func (c *Client) Tick() Tick { return c.world.clock.Read(time.Now()).Now.Tick }

// clock gives a timeline.Clock one tick a poll, since the others have only waited for the game.
type clock struct {
	timeline.Clock
	newest  Tick
	sample  Tick // the newest that says when it was sent
	unheard bool
	// settled is set once the cell's world streams. Until then a tick may be that of the cell before.
	settled bool
	started bool
	zero    time.Time // of the pings' stamps
}

func (c *clock) hear(kind uint8, tick Tick, now time.Time) {
	reliable := kind == wire.PacketStream
	if !c.started || reliable && !c.settled && c.newest.After(tick) {
		c.restart(tick, now)
	}
	if tick.After(c.newest) {
		c.newest = tick
	}
	// A reliable packet may have been resent, or sent between ticks. It is only used where nothing better will come.
	if tick.After(c.sample) && (!reliable || !c.Pings || c.Interval() == 0) {
		c.sample, c.unheard = tick, true
	}
}

func (c *clock) restart(tick Tick, now time.Time) {
	c.newest, c.sample, c.started, c.unheard = tick, tick, true, false
	c.Restart()
	c.Hear(tick, now)
}

// stamp counts microseconds, and wraps.
func (c *clock) stamp(now time.Time) uint32 {
	if c.zero.IsZero() {
		c.zero = now
	}
	return uint32(now.Sub(c.zero).Microseconds())
}

// start follows a Welcome, whose tick is the first that is surely the new cell's.
func (c *clock) start(s *session, now time.Time) {
	c.measurePath(s)
	c.restart(s.inbox.tick, now)
}

func (c *clock) measurePath(s *session) {
	c.Pings = s.capabilities&wire.PlayerTime != 0
	if s.live != nil {
		c.SetRTT(s.live.peer.RTT())
	}
}

// keepTime ends a poll.
func (c *Client) keepTime(polledAt time.Time) {
	k := &c.world.clock
	k.measurePath(c.session)
	if k.unheard {
		k.unheard = false
		k.Hear(k.sample, polledAt)
	}
	if c.joined && k.PingDue(c.wantsPings, polledAt) {
		c.session.request(wire.PacketLoose, &wire.Request{Kind: wire.RequestPing, Stamp: k.stamp(time.Now())})
	}
	if c.options.Interpolate {
		c.world.playback.render = k.Read(polledAt).Render
	}
}

func (c *clock) takePong(packet []byte, epoch uint8, now time.Time) error {
	p, err := wire.ParsePong(packet)
	if err != nil || p.Epoch != epoch {
		return err
	}
	if c.newest.After(p.Tick) && p.AgeUS/3 > p.TickUS { // it tells of a stall that is over
		return nil
	}
	if elapsed := time.Duration(int32(c.stamp(now)-p.Stamp)) * time.Microsecond; elapsed >= 0 {
		c.Pong(&p, elapsed, now)
	}
	return nil
}
