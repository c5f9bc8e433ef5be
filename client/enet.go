package client

import (
	"crypto/rand"
	"net/netip"
	"time"

	"github.com/throng-relay/throng/internal/enet"
	"github.com/throng-relay/throng/internal/seal"
	"github.com/throng-relay/throng/internal/transport"
)

// enetConn is a transport.ClientConn whose datagrams go through the client's socket.
type enetConn struct {
	peer    *enet.Peer   // nil during the handshake
	tunnel  *seal.Tunnel // nil in clear, and during the handshake
	owner   *connection
	address netip.AddrPort

	sealed    bool
	tunnelID  seal.TunnelID
	handshake *seal.Initiator
}

func newENetConn(owner *connection, address netip.AddrPort, now time.Time) (_ *enetConn, err error) {
	n := owner.session.network
	c := &enetConn{owner: owner, address: address, sealed: owner.to.key != nil}
	if !c.sealed {
		c.peer = n.dialENet(0, now)
		return c, nil
	}
	n.lastTunnel = (n.lastTunnel + 1) % seal.MaxTunnels
	c.tunnelID = n.lastTunnel
	c.handshake, err = seal.NewInitiator(*owner.to.key, c.tunnelID, rand.Reader, now)
	return c, err
}

func (c *enetConn) owns(datagram []byte, from netip.AddrPort) bool {
	if from != c.address && (from.Port() != c.address.Port() || from.Addr().WithZone("") != c.address.Addr().WithZone("")) {
		return false
	}
	if c.sealed {
		_, id, ok := seal.Header(datagram)
		return ok && id == c.tunnelID
	}
	id, ok := enet.PeerID(datagram)
	return ok && c.peer != nil && id == c.peer.LocalID()
}

// receive says whether the datagram shows that the relay is there.
func (c *enetConn) receive(datagram []byte, now time.Time) (heard bool) {
	if !c.sealed {
		return c.peer.Receive(datagram, now, c) == nil
	}
	n := c.owner.session.network
	var err error
	if c.handshake != nil {
		if c.tunnel, err = c.handshake.Receive(datagram, now); c.tunnel != nil {
			c.handshake, c.peer = nil, n.dialENet(seal.Overhead, now)
		}
	} else {
		buffer := sealBuffers.Get().(*[enet.MaxDatagram]byte)
		defer sealBuffers.Put(buffer)
		datagram, err = c.tunnel.Open(buffer[:0], datagram)
		heard = err == nil && c.peer.Receive(datagram, now, c) == nil
	}
	if err != nil {
		n.stats.RejectedDatagrams++
	}
	return heard
}

// Packet takes a packet from ENet.
func (c *enetConn) Packet(_ uint8, _ enet.Mode, packet []byte) { c.owner.take(packet) }

// Send can fail only when the connection is closing, and the session then sends again on the next.
func (c *enetConn) Send(mode transport.Mode, packet []byte) {
	modes := [...]enet.Mode{transport.Reliable: enet.Reliable, transport.Unreliable: enet.Unreliable, transport.Unsequenced: enet.Unsequenced}
	_ = c.peer.Send(0, modes[mode], packet)
}

func (c *enetConn) Flush(now time.Time) {
	n := c.owner.session.network
	if c.handshake == nil {
		n.write(c.peer, c.tunnel, c.address, now)
	} else if request := c.handshake.Request(now); request != nil {
		n.send(request, c.address)
	}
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

func (c *enetConn) Deadline() time.Time {
	if c.handshake != nil {
		return c.handshake.Deadline()
	}
	return c.peer.Deadline()
}
