//go:build outside

package languages_test

import (
	"fmt"
	"math/rand/v2"
	"net"
	"net/netip"
	"sync"
	"testing"
)

// A relay takes a block of ports: the welcome and cell port, the portal port, and then those for redirects.
const blockSize = 8

type relay struct {
	*process
	port uint16
	env  []string
	args []string
}

func loopback(host byte, port uint16) netip.AddrPort {
	return netip.AddrPortFrom(netip.AddrFrom4([4]byte{127, 0, 0, host}), port)
}

func listenUDP(address netip.AddrPort) (*net.UDPConn, error) {
	return net.ListenUDP("udp4", net.UDPAddrFromAddrPort(address))
}

// reserveBlock finds free ports below the ephemeral range, and keeps other tests off them by
// holding the TCP twin of the last.
func reserveBlock(t *testing.T) uint16 {
	t.Helper()
	for range 100 {
		first := uint16(10000 + blockSize*rand.IntN(1000))
		claim, err := net.ListenTCP("tcp4", net.TCPAddrFromAddrPort(loopback(1, first+blockSize-1)))
		if err != nil {
			continue
		}
		t.Cleanup(func() { _ = claim.Close() })
		if blockIsFree(first) {
			return first
		}
	}
	t.Fatal("no block of ports is free")
	return 0
}

func blockIsFree(first uint16) bool {
	for port := first; port < first+blockSize; port++ {
		udp, err := listenUDP(loopback(1, port))
		if err != nil {
			return false
		}
		_ = udp.Close()
	}
	for port := first; port < first+2; port++ {
		tcp, err := net.ListenTCP("tcp4", net.TCPAddrFromAddrPort(loopback(1, port)))
		if err != nil {
			return false
		}
		_ = tcp.Close()
	}
	return true
}

func newRelay(t *testing.T) *relay {
	t.Helper()
	r := &relay{port: reserveBlock(t), args: []string{"run"}}
	r.set("welcome.listen="+r.welcome(), "admin.listen=", fmt.Sprintf("redirect.ports=%d-%d", r.port+2, r.port+blockSize-1),
		"cell.listen="+r.cellURL(), "players.timeout=30s")
	return r
}

func (r *relay) set(settings ...string) *relay {
	for _, setting := range settings {
		r.args = append(r.args, "--set="+setting)
	}
	return r
}

func (r *relay) start(t *testing.T) {
	t.Helper()
	r.process = start(t, r.env, built("throng"), r.args...)
	t.Cleanup(r.kill)
}

// serve starts the relay and a cell, and returns that once it is attached.
func (r *relay) serve(t *testing.T, in language) *process {
	t.Helper()
	r.start(t)
	cell := startPeer(t, in, "cell", r.cellURL(), "")
	cell.expect("attached")
	return cell
}

func (r *relay) welcome() string { return loopback(1, r.port).String() }
func (r *relay) portal() string  { return loopback(1, r.port+1).String() }
func (r *relay) cellURL() string { return "tcp://" + r.welcome() }

// A nat offers a relay's ports on 127.0.0.2, and gives each flow a source port of its own.
type nat struct {
	welcome string

	mu             sync.Mutex
	flows          map[[2]netip.AddrPort]*net.UDPConn
	cutUp, cutDown bool
	blocked        int // datagrams that a firewall dropped
}

func startNAT(t *testing.T, r *relay, firewall bool) *nat {
	t.Helper()
	n := &nat{welcome: loopback(2, r.port).String(), flows: map[[2]netip.AddrPort]*net.UDPConn{}}
	t.Cleanup(n.forgetFlows)
	for port := r.port; port < r.port+blockSize; port++ {
		inside, err := listenUDP(loopback(2, port))
		must(t, err)
		t.Cleanup(func() { _ = inside.Close() })
		go n.carryUp(inside, loopback(1, port), firewall && port != r.port)
	}
	return n
}

func (n *nat) carryUp(inside *net.UDPConn, to netip.AddrPort, blocked bool) {
	for buffer := make([]byte, 4096); ; {
		size, from, err := inside.ReadFromUDPAddrPort(buffer)
		if err != nil {
			return
		}
		n.mu.Lock()
		if blocked {
			n.blocked++
		} else if outside := n.flow(inside, from, to); outside != nil && !n.cutUp {
			_, _ = outside.WriteToUDPAddrPort(buffer[:size], to)
		}
		n.mu.Unlock()
	}
}

func (n *nat) flow(inside *net.UDPConn, from, to netip.AddrPort) *net.UDPConn {
	key := [2]netip.AddrPort{from, to}
	if n.flows[key] == nil {
		outside, err := listenUDP(loopback(1, 0))
		if err != nil {
			return nil
		}
		n.flows[key] = outside
		go n.carryDown(outside, inside, from)
	}
	return n.flows[key]
}

func (n *nat) carryDown(outside, inside *net.UDPConn, to netip.AddrPort) {
	for buffer := make([]byte, 4096); ; {
		size, err := outside.Read(buffer)
		if err != nil {
			return
		}
		n.mu.Lock()
		if !n.cutDown {
			_, _ = inside.WriteToUDPAddrPort(buffer[:size], to)
		}
		n.mu.Unlock()
	}
}

// forgetFlows changes the player's address, as the relay sees it.
func (n *nat) forgetFlows() {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, outside := range n.flows {
		_ = outside.Close()
	}
	clear(n.flows)
}

func (n *nat) cut(up, down bool) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.cutUp, n.cutDown = up, down
}

func (n *nat) hasBlocked() bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.blocked > 0
}
