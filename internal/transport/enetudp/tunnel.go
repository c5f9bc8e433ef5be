package enetudp

import (
	"errors"
	"net/netip"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/throng-relay/throng/internal/enet"
	"github.com/throng-relay/throng/internal/memory"
	"github.com/throng-relay/throng/internal/seal"
	"github.com/throng-relay/throng/internal/telemetry"
	"github.com/throng-relay/throng/internal/transport"
	"github.com/throng-relay/throng/internal/udp"
)

// A tunnel stands between a socket and one conn: it is the conn's udp.Socket, and the socket's udp.Handler.
type tunnel struct {
	conn atomic.Pointer[conn] // set once

	receiving sync.Mutex   // taken before the conn's lock
	keys      *seal.Tunnel // set once, when the handshake is answered; sending guards the Sealer
	sending   sync.Mutex   // taken last

	// Fixed at birth.
	socket  udp.Socket
	tunnels *tunnels
	key     tunnelKey
	private *ringKey
	askedAt time.Time
	request seal.Request

	// Under receiving, until there is a conn.
	reply    []byte
	acceptor *enet.Acceptor // its own, so that nothing outside the tunnel has a part in ENet's handshake
	openedAt time.Time
}

// A sealBuffer holds datagrams on the other side of the seal, for the length of a call.
type sealBuffer struct {
	data  []byte
	sizes []int
}

var sealBuffers = sync.Pool{New: func() any { return &sealBuffer{data: make([]byte, 0, udp.MaxDatagram)} }}

func (t *tunnel) open(reply []byte, keys *seal.Tunnel, now time.Time) {
	t.receiving.Lock()
	defer t.receiving.Unlock()
	t.reply, t.keys, t.openedAt = reply, keys, now
}

// MarkReceive implements udp.Marker.
func (t *tunnel) MarkReceive(trail *memory.Trail) {
	if c := t.conn.Load(); c != nil {
		memory.Mark(trail, t)
		memory.Mark(trail, t.keys)
		c.MarkReceive(trail)
	}
}

// Mark implements memory.Marker, for Send.
func (t *tunnel) Mark(trail *memory.Trail) {
	memory.Mark(trail, t)
	memory.Mark(trail, t.keys)
	if socket, ok := t.socket.(memory.Marker); ok {
		socket.Mark(trail)
	}
}

// Receive takes a datagram on a socket loop.
func (t *tunnel) Receive(_ udp.Socket, from netip.AddrPort, datagram []byte, now time.Time) {
	buffer := sealBuffers.Get().(*sealBuffer)
	defer sealBuffers.Put(buffer)
	if plain, c := t.unseal(buffer.data[:0], datagram, now); c != nil {
		c.Receive(t, from, plain, now)
	}
}

// unseal returns an ENet datagram and its connection, if there are both.
func (t *tunnel) unseal(dst, datagram []byte, now time.Time) ([]byte, *conn) {
	t.receiving.Lock()
	defer t.receiving.Unlock()
	c := t.conn.Load()
	kind, _, _ := seal.Header(datagram)
	var err error
	switch {
	case c == nil && t.keys != nil && now.Sub(t.openedAt) > emptyLife:
		t.tunnels.monitor.Dropped(telemetry.DropUnknownPeer, 1)
		t.tunnels.remove(t)
		return nil, nil
	case kind == seal.KindRequest:
		err = t.repeatReply(datagram)
	case t.keys == nil:
		err = seal.ErrForged
	default:
		dst, err = t.keys.Open(dst, datagram)
	}
	switch {
	case errors.Is(err, seal.ErrReplayed):
		t.tunnels.monitor.Dropped(telemetry.DropReplayed, 1)
	case err != nil:
		t.tunnels.monitor.Dropped(telemetry.DropBadSeal, 1)
	case kind == seal.KindRequest:
	case c == nil:
		return dst, t.connect(dst, now)
	default:
		return dst, c
	}
	return nil, nil
}

// repeatReply answers a player whose Reply is lost, or still to come.
func (t *tunnel) repeatReply(datagram []byte) error {
	request, err := seal.ParseRequest(datagram)
	switch {
	case err != nil || !request.Repeats(&t.request):
		return seal.ErrForged
	case t.conn.Load() != nil:
		return seal.ErrReplayed
	case t.reply != nil:
		sendOne(t.socket, t.key.remote, t.reply)
	}
	return nil
}

// connect takes a step of ENet's handshake.
func (t *tunnel) connect(datagram []byte, now time.Time) *conn {
	ts, d := t.tunnels, t.tunnels.demux
	if t.acceptor == nil {
		t.acceptor = enet.NewAcceptor(&ts.untrusted, 1, nil)
		t.acceptor.PathLimit = d.narrow.limit
	}
	reply, peer, verdict := t.acceptor.Receive(nil, t.key.local, t.key.remote, datagram, now, nil)
	if len(reply) > 0 {
		t.Send(t.key.remote, reply, []int{len(reply)})
	}
	if verdict != enet.Accepted {
		d.count(verdict, t.key.remote)
		return nil
	}
	c := d.newConn(t, t.key.remote, peer)
	c.tunnel, c.peer.ID, c.peer.Sealing, c.peer.Key = t, uint32(t.key.id), transport.Sealed, t.request.KeyID()
	if ts.keys.isRetired(t.private) {
		c.peer.Sealing = transport.SealedRetired
	}
	t.reply, t.acceptor = nil, nil
	c.Lock()
	defer c.Unlock()
	if c.handler = d.server.Accept(c, now); c.handler == nil {
		ts.remove(t)
		return nil
	}
	t.conn.Store(c)
	return c
}

// LocalAddr implements udp.Socket.
func (t *tunnel) LocalAddr() netip.AddrPort { return t.key.local }

// Send implements udp.Socket. Datagrams of one size stay so, and still go in one write.
func (t *tunnel) Send(to netip.AddrPort, data []byte, sizes []int) (dropped int) {
	b := sealBuffers.Get().(*sealBuffer)
	defer sealBuffers.Put(b)
	b.data, b.sizes = slices.Grow(b.data[:0], len(data)+len(sizes)*seal.Overhead), b.sizes[:0]
	t.sending.Lock()
	for _, size := range sizes {
		start := len(b.data)
		b.data, data = t.keys.Seal(b.data, data[:size]), data[size:]
		if len(b.data) > start {
			b.sizes = append(b.sizes, len(b.data)-start)
		}
	}
	t.sending.Unlock()
	return len(sizes) - len(b.sizes) + t.socket.Send(to, b.data, b.sizes)
}
