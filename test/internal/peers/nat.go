package peers

import (
	"math/rand/v2"
	"net"
	"net/netip"
	"sync"
	"testing"

	"github.com/throng-relay/throng/internal/seal"
	"github.com/throng-relay/throng/test/internal/crig"
)

// A NAT offers a relay's ports on 127.0.0.2, and gives each flow a source port of its own.
type NAT struct {
	Welcome string

	mu             sync.Mutex
	flows          map[[2]netip.AddrPort]*net.UDPConn
	cutUp, cutDown bool
	loss           float64
	widest         int // or 0
	random         *rand.Rand
	lost           int // datagrams that the loss took
	blocked        int // datagrams that a firewall dropped
	inClear        int // datagrams from the player that were not sealed
	sealed         int
}

func StartNAT(t *testing.T, r *Relay, firewall bool) *NAT {
	t.Helper()
	n := &NAT{Welcome: Loopback(2, r.port).String(), random: rand.New(rand.NewPCG(1, 1)), flows: map[[2]netip.AddrPort]*net.UDPConn{}}
	t.Cleanup(n.ForgetFlows)
	for port := r.port; port < r.port+blockSize; port++ {
		inside, err := ListenUDP(Loopback(2, port))
		crig.Must(t, err)
		t.Cleanup(func() { _ = inside.Close() })
		go n.carryUp(inside, Loopback(1, port), firewall && port != r.port)
	}
	return n
}

func (n *NAT) carryUp(inside *net.UDPConn, to netip.AddrPort, blocked bool) {
	for buffer := make([]byte, 4096); ; {
		size, from, err := inside.ReadFromUDPAddrPort(buffer)
		if err != nil {
			return
		}
		n.mu.Lock()
		if _, _, sealed := seal.Header(buffer[:size]); sealed {
			n.sealed++
		} else {
			n.inClear++
		}
		if blocked {
			n.blocked++
		} else if outside := n.flow(inside, from, to); outside != nil && !n.cutUp && !n.loses(size) {
			_, _ = outside.WriteToUDPAddrPort(buffer[:size], to)
		}
		n.mu.Unlock()
	}
}

func (n *NAT) flow(inside *net.UDPConn, from, to netip.AddrPort) *net.UDPConn {
	key := [2]netip.AddrPort{from, to}
	if n.flows[key] == nil {
		outside, err := ListenUDP(Loopback(1, 0))
		if err != nil {
			return nil
		}
		n.flows[key] = outside
		go n.carryDown(outside, inside, from)
	}
	return n.flows[key]
}

func (n *NAT) carryDown(outside, inside *net.UDPConn, to netip.AddrPort) {
	for buffer := make([]byte, 4096); ; {
		size, err := outside.Read(buffer)
		if err != nil {
			return
		}
		n.mu.Lock()
		if !n.cutDown && !n.loses(size) {
			_, _ = inside.WriteToUDPAddrPort(buffer[:size], to)
		}
		n.mu.Unlock()
	}
}

// ForgetFlows changes the player's address, as the relay sees it.
func (n *NAT) ForgetFlows() {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, outside := range n.flows {
		_ = outside.Close()
	}
	clear(n.flows)
}

func (n *NAT) Cut(up, down bool) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.cutUp, n.cutDown = up, down
}

func (n *NAT) HasBlocked() bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.blocked > 0
}

// Lose drops a share of the datagrams from now on, each way.
func (n *NAT) Lose(share float64) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.loss = share
}

// Narrow drops every datagram of more than size bytes from now on, each way.
func (n *NAT) Narrow(size int) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.widest = size
}

// loses draws the fate of one datagram. The caller holds mu.
func (n *NAT) loses(size int) bool {
	if n.widest != 0 && size > n.widest {
		return true
	}
	if n.random.Float64() >= n.loss {
		return false
	}
	n.lost++
	return true
}

// Lost counts the datagrams that Lose has cost.
func (n *NAT) Lost() int {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.lost
}

// Sent counts the datagrams from the player.
func (n *NAT) Sent() (sealed, inClear int) {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.sealed, n.inClear
}
