package enetudp

import (
	"crypto/rand"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"

	"github.com/throng-relay/throng/internal/enet"
	"github.com/throng-relay/throng/internal/seal"
	"github.com/throng-relay/throng/internal/telemetry"
	"github.com/throng-relay/throng/internal/transport"
	"github.com/throng-relay/throng/internal/udp"
	"github.com/throng-relay/throng/internal/wire"
)

const (
	// halfOpenLimit is how many unproved handshakes are remembered. The oldest makes way.
	halfOpenLimit = 65536
	// A connection with no session may send untrustedFree bytes, which is room for an ordinary Hello. What it sends
	// beyond that comes out of untrustedBudget, which all such connections share.
	untrustedFree, untrustedBudget = 2 << 10, 16 << 20
)

// A demux takes the datagrams of the welcome port, and of ports that wait for their player. It hands them to their
// connections, and makes a connection when an address has proved itself.
type demux struct {
	server             transport.Server
	monitor            *telemetry.Monitor
	plain              bool
	trusted, untrusted enet.Config
	borrowed           atomic.Int64 // of untrustedBudget
	narrow             narrowPaths
	tunnels            *tunnels

	mu    sync.RWMutex
	conns map[peerKey]*conn

	accepting sync.Mutex // taken before mu
	acceptor  *enet.Acceptor
	reply     []byte
	replySize [1]int
}

// A peerKey has the address in it because ENet's ids are too few for all players.
type peerKey struct {
	remote netip.AddrPort
	id     uint16
}

func keyOf(peer transport.Peer) peerKey { return peerKey{peer.Remote, uint16(peer.ID)} }

func newDemux(trusted enet.Config, plain bool, monitor *telemetry.Monitor) *demux {
	d := &demux{monitor: monitor, plain: plain, trusted: trusted, untrusted: trusted, conns: map[peerKey]*conn{}}
	if !plain { // a plain player has no Hello, and its game's packets follow the handshake at once
		d.untrusted.MaxPacket, d.untrusted.MaxPending = packetOverhead, packetOverhead
		d.untrusted.TooLargeCode = wire.ReasonTooLarge.Code()
	}
	d.acceptor = enet.NewAcceptor(&d.untrusted, halfOpenLimit, rand.Reader)
	d.narrow.paths, d.acceptor.PathLimit = map[netip.Addr]narrowPath{}, d.narrow.limit
	d.tunnels = newTunnels(d)
	return d
}

// Receive takes a datagram on a socket loop.
func (d *demux) Receive(via udp.Socket, from netip.AddrPort, datagram []byte, now time.Time) {
	if kind, tunnel, sealed := seal.Header(datagram); sealed && !d.plain {
		d.tunnels.receive(via, kind, tunnelKey{via.LocalAddr(), from, tunnel}, datagram, now)
		return
	}
	id, _ := enet.PeerID(datagram)
	c := d.find(peerKey{from, id})
	if c == nil || c.socket != via {
		c = d.handshake(via, from, datagram, now)
	}
	if c != nil {
		c.Receive(via, from, datagram, now)
	}
}

func (d *demux) find(key peerKey) *conn {
	d.mu.RLock()
	defer d.mu.RUnlock()
	return d.conns[key]
}

// Taken implements enet.Known.
func (d *demux) Taken(from netip.AddrPort, id uint16) bool { return d.find(peerKey{from, id}) != nil }

func (d *demux) handshake(via udp.Socket, from netip.AddrPort, datagram []byte, now time.Time) *conn {
	d.accepting.Lock()
	defer d.accepting.Unlock()
	reply, peer, verdict := d.acceptor.Receive(d.reply[:0], via.LocalAddr(), from, datagram, now, d)
	d.reply = reply
	if len(reply) > 0 {
		d.replySize[0] = len(reply)
		via.Send(from, reply, d.replySize[:])
	}
	if verdict == enet.Accepted {
		return d.open(d.newConn(via, from, peer), now)
	}
	d.count(verdict, from)
	return nil
}

// count notes a datagram that has made no connection.
func (d *demux) count(verdict enet.Verdict, from netip.AddrPort) {
	switch verdict {
	case enet.Answered:
	case enet.Unknown:
		d.monitor.Dropped(telemetry.DropUnknownPeer, 1)
	default:
		d.monitor.Dropped(telemetry.DropGarbage, 1)
		d.hint(verdict, from)
	}
}

func (d *demux) newConn(via udp.Socket, from netip.AddrPort, peer *enet.Peer) *conn {
	return &conn{demux: d, socket: via, enet: peer, trusted: d.plain, peer: transport.Peer{
		Local: via.LocalAddr(), Remote: from, Code: peer.ConnectData(), Channels: peer.Channels(), ID: uint32(peer.LocalID()),
	}}
}

// open holds the connection's lock until it has a handler, since the server may use it from Accept on.
func (d *demux) open(c *conn, now time.Time) *conn {
	c.Lock()
	defer c.Unlock()
	c.handler = d.server.Accept(c, now)
	if c.handler == nil {
		return nil
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.conns[keyOf(c.peer)] = c
	return c
}

// take stops handing datagrams to a peer's connection, and returns it.
func (d *demux) take(peer transport.Peer) *conn {
	d.mu.Lock()
	defer d.mu.Unlock()
	c := d.conns[keyOf(peer)]
	if c == nil || c.peer != peer {
		return nil
	}
	delete(d.conns, keyOf(peer))
	return c
}

// hint names the two mismatches that ENet does not negotiate, and that look like a time-out.
func (d *demux) hint(verdict enet.Verdict, from netip.AddrPort) {
	var advice string
	switch {
	case verdict == enet.Compressed:
		advice = "a client seems to compress its packets, which is not supported: turn ENet's compression off in the client"
	case verdict != enet.ChecksumMismatch:
		return
	case d.trusted.Checksum:
		advice = "a client seems not to use ENet's checksum: set players.checksum = false, or turn it on in the client"
	default:
		advice = "a client seems to use ENet's checksum: set players.checksum = true"
	}
	d.monitor.Log.Hints.Warn().Stringer("address", from).Msg(advice)
}
