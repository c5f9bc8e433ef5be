// Package memory is a transport within one process, for tests: it shows that nothing above transport.Conn needs ENet.
//
// Each way, a connection is a stream for reliable packets, which loss only delays, beside packets that its link may
// lose, repeat or reorder. Every random draw follows from a seed. Time is the time package's, so it is virtual in a
// testing/synctest bubble.
package memory

import (
	"fmt"
	"net"
	"net/netip"
	"sync"
	"time"

	"github.com/throng-relay/throng/internal/seal"
	"github.com/throng-relay/throng/internal/transport"
)

// Options describe a Network.
type Options struct {
	Seed    uint64
	Welcome netip.AddrPort
	// Timeout ends a connection whose peer is silent, on either side.
	Timeout time.Duration
	// MaxMessage is the largest packet that the relay takes.
	MaxMessage int
	// BeforeWrite, if set, is called with the size of each of the relay's writes. It may take time.
	BeforeWrite func(bytes int)
}

// A Network is the relay's side. Players reach it through an Endpoint.
type Network struct {
	options Options

	// handling is held, for reading, during each call to the server or a handler. It is taken first.
	handling sync.RWMutex

	mu     sync.Mutex
	server transport.Server
	ports  map[netip.AddrPort]*port
	closed bool
}

var _ transport.Network = (*Network)(nil)

// New returns a Network that is not listening yet.
func New(options Options) *Network {
	return &Network{options: options, ports: map[netip.AddrPort]*port{}}
}

// Listen opens the welcome port.
func (n *Network) Listen(server transport.Server) error {
	n.mu.Lock()
	n.server = server
	n.mu.Unlock()
	_, err := n.OpenPort(n.options.Welcome)
	return err
}

// Addrs lists the welcome port.
func (n *Network) Addrs() []netip.AddrPort { return []netip.AddrPort{n.options.Welcome} }

// SetKeys does nothing, since nothing leaves the process.
func (n *Network) SetKeys([]*seal.PrivateKey) {}

// AddSessions does nothing, since no connection has a key.
func (n *Network) AddSessions(seal.KeyID, int) {}

// SetContended does nothing, since nothing polls.
func (n *Network) SetContended(bool) {}

// OpenPort opens a port for one player.
func (n *Network) OpenPort(local netip.AddrPort) (transport.Port, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.closed {
		return nil, net.ErrClosed
	}
	if n.ports[local] != nil {
		return nil, fmt.Errorf("cannot open %s: %w", local, transport.ErrInUse)
	}
	p := &port{network: n, local: local}
	n.ports[local] = p
	return p, nil
}

// Ports is the number of ports that are open, with the welcome port.
func (n *Network) Ports() int {
	n.mu.Lock()
	defer n.mu.Unlock()
	return len(n.ports)
}

// Close closes every port. What the relay has written still arrives.
func (n *Network) Close() error {
	n.handling.Lock()
	defer n.handling.Unlock()
	n.mu.Lock()
	defer n.mu.Unlock()
	n.closed = true
	clear(n.ports)
	return nil
}

// serverFor returns the server that hears a connection, if its port is open to it.
func (n *Network) serverFor(c *conn) transport.Server {
	n.mu.Lock()
	defer n.mu.Unlock()
	p := n.ports[c.peer.Local]
	if c.port == nil {
		c.port = p
	}
	if p == nil || p != c.port || p.only != nil && p.only.Peer() != c.peer {
		return nil
	}
	return n.server
}

// A port's fields are guarded by its network's lock.
type port struct {
	network *Network
	local   netip.AddrPort
	only    transport.Conn
}

func (p *port) Dedicate(c transport.Conn) {
	p.network.mu.Lock()
	defer p.network.mu.Unlock()
	p.only = c
}

func (p *port) Close() {
	p.network.mu.Lock()
	defer p.network.mu.Unlock()
	if p.network.ports[p.local] == p {
		delete(p.network.ports, p.local)
	}
}
