package client

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"net/netip"
	"strconv"
	"sync"
	"time"

	"github.com/throng-relay/throng/internal/enet"
	"github.com/throng-relay/throng/internal/polled"
	"github.com/throng-relay/throng/internal/transport"
	"github.com/throng-relay/throng/internal/wire"
)

// A process may run thousands of clients, of which only a few are being polled at any moment.
// So they borrow their buffers.
var (
	readBuffers  = sync.Pool{New: func() any { return new(polled.Batch) }}
	writeBuffers = sync.Pool{New: func() any { return new(enet.Batch) }}
)

// network is the socket that all of a client's connections share.
type network struct {
	socket     polled.Conn
	dialer     transport.Dialer // nil for ENet
	config     enet.Config
	narrowedTo int // the largest datagram that the path has been found to carry, or 0
	lastID     uint16
	stats      Stats
	fault      error // the socket's latest, which may explain a time-out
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

func newNetwork(socket polled.Conn, mtu int) network {
	dialer, _ := socket.(transport.Dialer)
	return network{
		socket: socket,
		dialer: dialer,
		config: enet.Config{MTU: cmp.Or(mtu, enet.MaxDatagram), MaxPacket: 2 * wire.MaxMessage, Probe: true},
		lastID: rand.N[uint16](enet.NoPeer),
	}
}

func (n *network) dialENet(now time.Time) *enet.Peer {
	n.lastID = (n.lastID + 1) % enet.NoPeer
	config := &n.config
	if n.narrowedTo != 0 {
		narrow := n.config
		narrow.MTU = n.narrowedTo
		config = &narrow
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

// write sends what is due. A datagram that cannot be written is one more that is lost.
func (n *network) write(peer *enet.Peer, to netip.AddrPort, now time.Time) {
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
		if n.fault = n.socket.WriteTo(data[:size], to); n.fault == nil {
			n.stats.BytesSent += uint64(size)
			n.stats.DatagramsSent++
		}
		data = data[size:]
	}
}

const lookupTimeout = 5 * time.Second

func resolveRelay(address string) (netip.AddrPort, error) {
	host, portText, err := net.SplitHostPort(address)
	port, portErr := strconv.ParseUint(portText, 10, 16)
	if err != nil || portErr != nil || port == 0 {
		return netip.AddrPort{}, fmt.Errorf("%w: the relay's address is %q; write it as HOST:PORT", ErrInvalid, address)
	}
	loopback := netip.AddrFrom4([4]byte{127, 0, 0, 1})
	d := locate(host, uint16(port), loopback)
	if d.lookup != nil {
		<-d.lookup
	}
	return d.address, d.err
}

// destination is an address that may still be being looked up.
type destination struct {
	lookup  chan struct{} // if not nil, the other fields may be read once it is closed
	address netip.AddrPort
	err     error
}

// locate never blocks. An empty host is current, whose family is also preferred for a name.
func locate(host string, port uint16, current netip.Addr) *destination {
	ip, err := netip.ParseAddr(host)
	if host == "" || ip.IsUnspecified() {
		return &destination{address: netip.AddrPortFrom(current, port)}
	}
	if err == nil {
		return &destination{address: netip.AddrPortFrom(ip.Unmap(), port)}
	}
	d := &destination{lookup: make(chan struct{})}
	go func() {
		defer close(d.lookup)
		ctx, cancel := context.WithTimeout(context.Background(), lookupTimeout)
		defer cancel()
		var ips []netip.Addr
		ips, d.err = net.DefaultResolver.LookupNetIP(ctx, "ip", host)
		for i, ip := range ips {
			if ip = ip.Unmap(); i == 0 || ip.Is4() == current.Is4() && d.address.Addr().Is4() != current.Is4() {
				d.address = netip.AddrPortFrom(ip, port)
			}
		}
	}()
	return d
}

func (d *destination) known() bool {
	if d.lookup == nil {
		return true
	}
	select {
	case <-d.lookup:
		return true
	default:
		return false
	}
}
