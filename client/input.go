package client

import (
	"fmt"

	"github.com/throng-relay/throng/internal/wire"
)

// Input queues an RPC to the cell, which gets it once and in order, even across an outage. A name
// has at most 128 bytes, a session at most 1,024 names, and a payload at most the relay's
// players.max_message. The payload is copied.
func (c *Client) Input(name string, payload []byte) error {
	return c.input(wire.PacketStream, name, payload)
}

// InputUnreliable is Input for what the next one replaces, such as a stick's position. It may be
// lost, and never arrives after a later input. It does not wait for an earlier Input whose datagram was lost.
func (c *Client) InputUnreliable(name string, payload []byte) error {
	return c.input(wire.PacketLoose, name, payload)
}

func (c *Client) input(packet uint8, name string, payload []byte) error {
	s := c.session
	if err := c.checkJoined(); err != nil {
		return err
	}
	if len(payload) > c.maxInput {
		return fmt.Errorf("%w: the payload of %q is %d bytes; this relay takes %d", ErrTooLarge, name, len(payload), c.maxInput)
	}
	if packet == wire.PacketStream && s.outbox.size()+len(payload) > maxBacklog {
		return ErrBacklog
	}
	if name != s.lastName || name == "" {
		id, named := s.names[name]
		if !named {
			id = uint32(len(s.names))
			if err := s.addName(id, name); err != nil {
				return err
			}
		}
		s.lastName, s.lastID = name, id
	}
	s.request(packet, &wire.Request{Kind: wire.RequestInput, Name: s.lastID, Tick: c.Tick(), Payload: payload})
	return nil
}

func (s *session) addName(id uint32, name string) error {
	if id >= wire.MaxInputNames {
		return fmt.Errorf("%w: a session has at most %d names; put what varies in the payload", ErrTooLarge, wire.MaxInputNames)
	}
	r := wire.Request{Kind: wire.RequestName, Name: id, Text: []byte(name)}
	if err := wire.CheckRequest(&r); err != nil {
		return err
	}
	s.names[name] = id
	s.request(wire.PacketStream, &r)
	return nil
}

// Ready lets the world stream, for a client with Options.HoldReady. Call it after each EventJoined.
func (c *Client) Ready() { c.gameReady = c.owesReady }

// Resync asks for the whole world again, after an EventReset. The relay honours one a second.
func (c *Client) Resync() error {
	if err := c.checkJoined(); err != nil {
		return err
	}
	if c.session.outbox.size() > maxBacklog {
		return ErrBacklog
	}
	c.session.request(wire.PacketStream, &wire.Request{Kind: wire.RequestResync})
	return nil
}

func (c *Client) checkJoined() error {
	switch s := c.session; {
	case s.leaving || s.ended && c.portal == nil:
		return ErrClosed
	case s.ended || !c.joined:
		return ErrNotJoined
	}
	return nil
}
