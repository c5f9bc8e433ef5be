package client

import (
	"errors"
	"net/netip"
	"time"

	"github.com/throng-relay/throng/internal/transport"
	"github.com/throng-relay/throng/internal/wire"
)

const (
	// Past maxStaleInbox a game that does not keep up loses states, and past maxInbox its session.
	maxStaleInbox = 4 << 20
	maxInbox      = 64 << 20
)

const capabilities = wire.PlayerDeltas | wire.PlayerTime | wire.PlayerInputs | wire.PlayerAway

// connection is one connection of a session: the live one, or an attempt to become it.
type connection struct {
	session *session
	to      *destination
	peer    transport.ClientConn // nil until an address has answered
	udp     enetConn             // what peer points to, unless the network has a dialer
	race    *race                // until then
	purpose wire.Purpose
	ticket  []byte

	giveUpAt time.Time
	attempt  uint32 // 0 until Hello is sent
	skip     uint32 // Stream packets to come that an earlier connection brought
}

type dialedConn struct {
	transport.DialedConn
	owner *connection
}

// advance dials, and says Hello once it has connected.
func (c *connection) advance(now time.Time) {
	s := c.session
	if c.peer == nil && !s.ended {
		c.runRace(now)
	}
	if c.peer == nil || c.attempt != 0 || c.peer.Stage() != transport.Connected {
		return
	}
	s.attempts++
	c.attempt = s.attempts
	hello := wire.Hello{Capabilities: capabilities, Purpose: c.purpose, Attempt: c.attempt, Secret: s.hello.Secret, Ticket: c.ticket}
	if s.network.noRedirect {
		hello.Capabilities |= wire.PlayerNoRedirect
	}
	if c.purpose == wire.PurposeJoin {
		hello.Token, hello.Data = s.hello.Token, s.hello.Data
	}
	c.peer.Send(transport.Reliable, wire.AppendHello(nil, &hello))
	c.allow(attemptTimeout, now)
}

// allow gives the attempt at least so much longer.
func (c *connection) allow(d time.Duration, now time.Time) {
	if wait := now.Add(d); wait.After(c.giveUpAt) {
		c.giveUpAt = wait
	}
}

func (c *connection) flush(now time.Time) {
	switch {
	case c == nil:
	case c.peer != nil:
		c.peer.Flush(now)
	case c.race != nil:
		for _, e := range c.race.entrants {
			e.Flush(now)
		}
	}
}

// find returns the part of the connection that a datagram is for, or nil.
func (c *connection) find(datagram []byte, from netip.AddrPort) *enetConn {
	switch {
	case c == nil:
	case c.race != nil:
		for _, e := range c.race.entrants {
			if e.owns(datagram, from) {
				return e
			}
		}
	case c.udp.owns(datagram, from):
		return &c.udp
	}
	return nil
}

func (c *connection) closed() bool { return c.peer != nil && c.peer.Stage() == transport.Closed }

func (c *connection) hasRoom() bool {
	all, unsent := c.peer.Backlog()
	return all < maxBacklog && unsent < maxWaiting
}

// refusal returns the reason with which the relay has disconnected, if it has.
func (c *connection) refusal() (Reason, bool) {
	if !c.closed() {
		return 0, false
	}
	end, code := c.peer.End()
	if end == transport.TooLarge {
		return ReasonTooLarge, true
	}
	reason, given := wire.ReasonFromCode(code)
	return reason, given && end == transport.Left
}

func (c *connection) take(packet []byte) {
	s := c.session
	switch {
	case s.fault != nil:
	case len(packet) == 0:
		s.fault = errors.New("a packet is empty")
	case c != s.live:
		if packet[0] == wire.PacketAttached && c.attempt != 0 {
			s.fault = s.attach(c, packet)
		}
	case packet[0] != wire.PacketStream:
		if s.inbox.size() < maxStaleInbox {
			s.inbox.push(packet)
		}
	case c.skip > 0:
		c.skip--
	default:
		s.received++
		s.inbox.push(packet)
		if s.held && s.welcomedAt.IsZero() && hasWelcome(packet) {
			s.welcomedAt = s.receivingAt
		}
	}
}

func hasWelcome(packet []byte) bool {
	var r wire.Record
	_, _, rest, err := wire.ParseHeader(packet)
	for err == nil && len(rest) > 0 && r.Kind != wire.RecordWelcome {
		rest, err = wire.ParseRecord(rest, &r)
	}
	return err == nil && r.Kind == wire.RecordWelcome
}
