package client

import (
	"iter"
	"time"

	"github.com/throng-relay/throng/internal/memory"
	"github.com/throng-relay/throng/internal/polled"
	"github.com/throng-relay/throng/internal/wire"
)

// A datagram goes from the socket to its connection, whose packets join the session's inbox.
// Draining the inbox applies them to the world and yields events. Timers run only after the
// socket has been read, so that a pause in the game is not taken for silence of the relay.

const (
	// maxBatches ends a Poll even under a flood.
	maxBatches = 256
	// readyHold is how long Ready waits for a redirect, so that the world streams once, on the player's own port.
	readyHold = time.Second
	// portalHold is how long a welcomed portal waits for the old session's last messages.
	portalHold = 2 * time.Second
)

// Poll reads all that has arrived and yields it as events. Then it sends acknowledgements and
// queued inputs together. It never blocks. If the loop breaks, the rest wait for the next Poll.
// The loop may call any other method.
func (c *Client) Poll() iter.Seq[*Event] {
	return func(yield func(*Event) bool) { c.poll(yield) }
}

func (c *Client) poll(yield func(*Event) bool) {
	if c.closed {
		return
	}
	if game := yield; c.options.Interpolate {
		yield = func(e *Event) bool {
			c.world.playback.record(e, &c.world.clock)
			return game(e)
		}
	}
	memory.PrefetchSlice(c.world.objects.entries)
	c.session.prefetch()
	c.world.deltas.decoder.Prefetch()
	now := time.Now()
	c.session.inbox.compact()
	if !c.drain(now, yield) {
		yield = nil
	}
	listening := c.read(now, yield)
	if c.closed {
		return
	}
	c.step(now)
	if listening {
		c.drain(now, yield)
	}
	c.keepTime(now)
	c.Flush()
}

// read empties the socket. It returns false if yield is nil or wants no more.
func (c *Client) read(now time.Time, yield func(*Event) bool) bool {
	batch := readBuffers.Get().(*polled.Batch)
	defer readBuffers.Put(batch)
	for n, rounds := polled.BatchSize, 0; n == polled.BatchSize && rounds < maxBatches && !c.closed; rounds++ {
		n = c.network.read(batch)
		c.backlogged = n == polled.BatchSize
		for i := range n {
			datagram, from := batch.Datagram(i)
			if !c.session.receive(datagram, from, now) && c.portal != nil {
				c.portal.receive(datagram, from, now)
			}
			if yield != nil && !c.drain(now, yield) {
				yield = nil
			}
		}
	}
	return yield != nil
}

func (c *Client) step(now time.Time) {
	c.redialIfDue(now)
	c.session.step(now)
	if p := c.portal; p != nil {
		p.step(now)
		switch welcomed := !p.welcomedAt.IsZero(); {
		case welcomed && now.Sub(p.welcomedAt) >= portalHold:
			c.session.end(ending{reason: ReasonTransferred})
		case p.ended && !welcomed && !c.session.ended:
			c.departure, c.portal = p.why, nil
		}
	}
}

// drain yields events until there are none, or until it must return false for yield or Close.
func (c *Client) drain(now time.Time, yield func(*Event) bool) bool {
	for !c.closed {
		in := &c.session.inbox
		switch {
		case len(c.notices) > 0:
			c.event, c.notices = c.notices[0], c.notices[1:]
			if !yield(&c.event) {
				return false
			}
		case len(c.world.deltas.unread) > 0:
			if !c.yieldDeltas(yield) {
				return false
			}
		case len(in.unread) > 0 && in.kind >= wire.PacketStates:
			if !c.yieldStates(in, yield) {
				return false
			}
		case len(in.unread) > 0:
			if c.applyNextRecord(in, now) && !yield(&c.event) {
				return false
			}
		case !in.empty():
			if c.openPacket(in, now) && !yield(&c.event) {
				return false
			}
		case c.isFinishing():
			c.finishSession(now)
		default:
			in.reset()
			return true
		}
	}
	return false
}

// openPacket says whether the packet has put an event in c.event.
func (c *Client) openPacket(in *inbox, now time.Time) (hasEvent bool) {
	var err error
	switch packet := in.pop(); packet[0] {
	case wire.PacketDeltas:
		err = c.openDeltas(packet, now)
	case wire.PacketPong:
		err = c.world.clock.takePong(packet, c.world.epoch, now)
	case wire.PacketApplied:
		hasEvent, err = c.world.openApplied(packet, now, &c.event)
	default:
		in.kind, in.tick, in.unread, err = wire.ParseHeader(packet)
		if err == nil && (in.kind < wire.PacketStates || in.kind-wire.PacketStates == c.world.epoch) {
			c.world.clock.hear(in.kind, in.tick, now)
		}
	}
	if err != nil {
		c.violate(err)
	}
	return hasEvent
}

// violate ends the session for a fault of the relay's, and drops what followed it.
func (c *Client) violate(err error) {
	c.cutOff(ending{wire.ReasonFromError(err), err.Error()})
}

func (c *Client) cutOff(why ending) {
	c.session.end(why)
	c.session.why, c.session.inbox = why, inbox{}
}

// finishSession follows the last packet of a session with the portal, a redial, or else EventClosed.
func (c *Client) finishSession(now time.Time) {
	why := c.session.why
	c.joined, c.owesReady = false, false
	if c.portal != nil {
		c.session, c.portal, c.first = c.portal, nil, session{}
		c.session.held = false
		c.arriving, c.departure = true, why
		c.world = world{}
		return
	}
	switch {
	case c.session.leaving:
	case c.arriving && c.departure.reason != ReasonTransferred:
		why = c.departure // a kick, say, is why the portal then failed
	case why.reason == ReasonTransferred && c.departure != ending{}:
		why = c.departure // the portal failed just before the old relay let go
	}
	if !c.planRedial(why, now) {
		c.over = true
		c.notices = append(c.notices, Event{Kind: EventClosed, Reason: why.reason, Text: why.text})
	}
}

func (c *Client) isFinishing() bool { return c.session.ended && !c.over && !c.redial.waiting }

// Flush sends queued inputs now, rather than at the end of the next Poll.
func (c *Client) Flush() {
	if !c.closed {
		c.flush(time.Now())
	}
}

func (c *Client) flush(now time.Time) {
	s := c.session
	if c.wantsReady() && (s.redirect == nil && s.inbox.empty() || now.Sub(c.joinedAt) >= readyHold) {
		c.owesReady, c.gameReady = false, false
		s.request(wire.PacketStream, &wire.Request{Kind: wire.RequestReady})
	}
	c.world.deltas.confirmIfDue(s, now, c.sendCommands(now))
	s.flush(now)
	if c.portal != nil {
		c.portal.flush(now)
	}
}

func (c *Client) wantsReady() bool { return c.owesReady && (c.gameReady || !c.options.HoldReady) }

// Wait flushes, and blocks until Poll has work or the timeout has passed. It is for programs
// with no frame rate, and returns at once after Close.
func (c *Client) Wait(timeout time.Duration) {
	if c.closed {
		return
	}
	now := time.Now()
	c.flush(now)
	if len(c.notices)+len(c.world.deltas.unread) > 0 || !c.session.inbox.empty() || c.isFinishing() {
		return
	}
	at := earlier(c.session.deadline(now.Add(timeout), now), c.redial.deadline())
	if c.wantsReady() {
		at = earlier(at, c.joinedAt.Add(readyHold))
	}
	if c.joined {
		at = earlier(at, c.world.clock.NextPing(c.wantsPings, now))
	}
	if p := c.portal; p != nil {
		if at = p.deadline(at, now); !p.welcomedAt.IsZero() {
			at = earlier(at, p.welcomedAt.Add(portalHold))
		}
	}
	c.network.socket.Wait(at.Sub(now))
}

// earlier takes a zero b to mean never.
func earlier(a, b time.Time) time.Time {
	if !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}
