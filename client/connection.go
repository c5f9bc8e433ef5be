package client

import (
	"errors"
	"net/netip"
	"time"

	"github.com/throng-relay/throng/internal/enet"
	"github.com/throng-relay/throng/internal/wire"
)

const (
	// Past maxStaleInbox a game that does not keep up loses states, and past maxInbox its session.
	maxStaleInbox = 4 << 20
	maxInbox      = 64 << 20
)

// connection is one ENet connection of a session: the live one, or an attempt to become it.
type connection struct {
	session *session
	to      *destination
	peer    *enet.Peer // nil until the destination is known
	purpose wire.Purpose
	ticket  []byte

	giveUpAt time.Time
	attempt  uint32 // 0 until Hello is sent
	skip     uint32 // Stream packets to come that an earlier connection brought
}

func (c *connection) owns(id uint16, from netip.AddrPort) bool {
	if c == nil || c.peer == nil {
		return false
	}
	to := c.to.address
	return c.peer.LocalID() == id && to.Port() == from.Port() && to.Addr().WithZone("") == from.Addr().WithZone("")
}

// advance dials once the destination is known, and says Hello once ENet has connected.
func (c *connection) advance(now time.Time) {
	s := c.session
	if c.peer == nil && c.to.known() && c.to.err == nil {
		c.peer = s.network.dial(now)
	}
	if c.peer == nil || c.attempt != 0 || c.peer.State() != enet.Connected {
		return
	}
	s.attempts++
	c.attempt = s.attempts
	hello := wire.Hello{Purpose: c.purpose, Attempt: c.attempt, Secret: s.hello.Secret, Ticket: c.ticket}
	if c.purpose == wire.PurposeJoin {
		hello.Token, hello.Data = s.hello.Token, s.hello.Data
	}
	c.send(enet.Reliable, wire.AppendHello(nil, &hello))
	if wait := now.Add(attemptTimeout); wait.After(c.giveUpAt) {
		c.giveUpAt = wait
	}
}

// send can fail only when the connection is closing, and the session then sends again on the next.
func (c *connection) send(mode enet.Mode, packet []byte) { _ = c.peer.Send(0, mode, packet) }

func (c *connection) flush(now time.Time) {
	if c != nil && c.peer != nil {
		c.session.network.write(c.peer, c.to.address, now)
	}
}

func (c *connection) closed() bool { return c.peer != nil && c.peer.State() == enet.Closed }

// refusal returns the reason with which the relay has disconnected, if it has.
func (c *connection) refusal() (Reason, bool) {
	if !c.closed() {
		return 0, false
	}
	cause, code := c.peer.Cause()
	if cause == enet.CauseTooLarge {
		return ReasonTooLarge, true
	}
	reason, given := wire.ReasonFromCode(code)
	return reason, given && cause == enet.CauseRemote
}

// Packet takes a packet from ENet.
func (c *connection) Packet(_ uint8, _ enet.Mode, packet []byte) {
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
			s.welcomedAt = c.peer.LastHeard()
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
