package client

import (
	"cmp"
	"context"
	"math/rand/v2"
	"net/netip"
	"sync"
	"time"

	"github.com/throng-relay/throng/internal/enet"
	"github.com/throng-relay/throng/internal/eyeballs"
	"github.com/throng-relay/throng/internal/polled"
	"github.com/throng-relay/throng/internal/seal"
	"github.com/throng-relay/throng/internal/transport"
	"github.com/throng-relay/throng/internal/wire"
)

// A process may run thousands of clients, of which only a few are being polled at any moment.
// So they borrow their buffers.
var (
	readBuffers  = sync.Pool{New: func() any { return new(polled.Batch) }}
	writeBuffers = sync.Pool{New: func() any { return new(enet.Batch) }}
	sealBuffers  = sync.Pool{New: func() any { return new([enet.MaxDatagram]byte) }}
)

// network is the socket that all of a client's connections share.
type network struct {
	socket     polled.Conn
	dialer     transport.Dialer // nil for ENet
	config     enet.Config
	noRedirect bool
	narrowedTo int // the largest datagram that the path has been found to carry, or 0
	lastID     uint16
	lastTunnel seal.TunnelID
	stats      Stats
	fault      error // the socket's latest, which may explain a time-out

	resolver      eyeballs.Resolver // nil for the system's
	lookups       context.Context
	cancelLookups context.CancelFunc
}

func wrap(socket Socket) polled.Conn {
	if dialer, ok := socket.(transport.Dialer); ok {
		return dialerSocket{dialer, socket}
	}
	return polled.Wrap(socket)
}

// dialerSocket stands in for the socket of a network that has no datagrams of its own.
type dialerSocket struct {
	transport.Dialer
	Socket
}

func (dialerSocket) Read(*polled.Batch) (int, error) { return 0, nil }

// newNetwork opens a socket that can reach host, unless the options have one.
func newNetwork(host string, options *Options) (n network, err error) {
	if options.Socket != nil {
		n.socket = wrap(options.Socket)
	} else {
		ip, _ := netip.ParseAddr(host) // a name may come to stand for any address
		if n.socket, err = polled.Open(ip.Unmap()); err != nil {
			return n, err
		}
	}
	n.dialer, _ = n.socket.(transport.Dialer)
	n.resolver, _ = options.Socket.(eyeballs.Resolver)
	n.config = enet.Config{MTU: cmp.Or(options.MTU, enet.MaxDatagram), MaxPacket: 2 * wire.MaxMessage, Probe: true}
	n.lastID, n.lastTunnel = rand.N[uint16](enet.NoPeer), rand.N[seal.TunnelID](seal.MaxTunnels)
	n.lookups, n.cancelLookups = context.WithCancel(context.Background())
	return n, nil
}

func (n *network) close() error {
	n.cancelLookups()
	return n.socket.Close()
}

func (n *network) newHost(host string, prefer netip.Addr) *eyeballs.Host {
	return eyeballs.NewHost(n.lookups, n.resolver, host, prefer)
}

func (n *network) dialENet(overhead int, now time.Time) *enet.Peer {
	n.lastID = (n.lastID + 1) % enet.NoPeer
	config := &n.config
	if n.narrowedTo != 0 || overhead != 0 {
		own := n.config
		own.MTU, own.Overhead = cmp.Or(n.narrowedTo, own.MTU), overhead
		config = &own
	}
	return enet.Dial(config, now, n.lastID, rand.Uint32(), 0, 1)
}

func (n *network) read(batch *polled.Batch) int {
	count, err := n.socket.Read(batch)
	if err != nil {
		n.fault = err
	}
	for i := range count {
		datagram, _ := batch.Datagram(i)
		n.stats.BytesReceived += uint64(len(datagram))
	}
	n.stats.DatagramsReceived += uint64(count)
	return count
}

// write sends what is due, through the tunnel if there is one.
func (n *network) write(peer *enet.Peer, tunnel *seal.Tunnel, to netip.AddrPort, now time.Time) {
	batch := writeBuffers.Get().(*enet.Batch)
	defer writeBuffers.Put(batch)
	batch.Reset()
	peer.Flush(batch, now)
	peer.Seal(batch)
	if size := peer.NarrowedTo(); size != 0 {
		n.narrowedTo = size
	}
	data := batch.Data
	for _, size := range batch.Sizes {
		if tunnel == nil {
			n.send(data[:size], to)
		} else {
			n.sendSealed(tunnel, data[:size], to)
		}
		data = data[size:]
	}
}

func (n *network) sendSealed(tunnel *seal.Tunnel, datagram []byte, to netip.AddrPort) {
	buffer := sealBuffers.Get().(*[enet.MaxDatagram]byte)
	defer sealBuffers.Put(buffer)
	if sealed := tunnel.Seal(buffer[:0], datagram); len(sealed) > 0 {
		n.send(sealed, to)
	}
}

// send takes a datagram that cannot be written for one more that is lost.
func (n *network) send(datagram []byte, to netip.AddrPort) {
	if n.fault = n.socket.WriteTo(datagram, to); n.fault == nil {
		n.stats.BytesSent += uint64(len(datagram))
		n.stats.DatagramsSent++
	}
}
