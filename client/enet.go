package client

import (
	"net/netip"
	"time"

	"github.com/throng-relay/throng/internal/enet"
	"github.com/throng-relay/throng/internal/transport"
)

// enetConn is a transport.ClientConn whose datagrams go through the client's socket.
type enetConn struct {
	peer  *enet.Peer
	owner *connection
}

func (c *enetConn) owns(id uint16, from netip.AddrPort) bool {
	if c.peer == nil {
		return false
	}
	to := c.owner.to.address
	return c.peer.LocalID() == id && to.Port() == from.Port() && to.Addr().WithZone("") == from.Addr().WithZone("")
}

// Packet takes a packet from ENet.
func (c *enetConn) Packet(_ uint8, _ enet.Mode, packet []byte) { c.owner.take(packet) }

// Send can fail only when the connection is closing, and the session then sends again on the next.
func (c *enetConn) Send(mode transport.Mode, packet []byte) {
	modes := [...]enet.Mode{transport.Reliable: enet.Reliable, transport.Unreliable: enet.Unreliable, transport.Unsequenced: enet.Unsequenced}
	_ = c.peer.Send(0, modes[mode], packet)
}

func (c *enetConn) Flush(now time.Time) {
	c.owner.session.network.write(c.peer, c.owner.to.address, now)
}

func (c *enetConn) Disconnect(abrupt bool) {
	if abrupt {
		c.peer.DisconnectNow(0)
	} else {
		c.peer.Disconnect(0)
	}
}

func (c *enetConn) Stage() transport.Stage {
	switch c.peer.State() {
	case enet.Connecting:
		return transport.Connecting
	case enet.Connected:
		if c.peer.Stuck() {
			return transport.Closed // the session resumes on a connection that fits the path
		}
		return transport.Connected
	case enet.Disconnecting:
		return transport.Disconnecting
	default:
		return transport.Closed
	}
}

func (c *enetConn) End() (transport.End, uint32) {
	switch cause, code := c.peer.Cause(); cause {
	case enet.CauseLocal:
		return transport.Disconnected, 0
	case enet.CauseRemote:
		return transport.Left, code
	case enet.CauseTooLarge:
		return transport.TooLarge, 0
	default:
		return transport.TimedOut, 0
	}
}

func (c *enetConn) Backlog() (all, unsent int) { return c.peer.Backlog(), c.peer.Waiting() }
func (c *enetConn) Unconfirmed() int           { return c.peer.UnconfirmedCount(0) }
func (c *enetConn) RTT() time.Duration         { return c.peer.Stats().RTT }
func (c *enetConn) Deadline() time.Time        { return c.peer.Deadline() }
