//go:build outside

package csharp_test

import (
	"bytes"
	"math/rand/v2"
	"net"
	"net/netip"
	"sync"
	"testing"

	"github.com/throng-relay/throng/test/internal/crig"
	"github.com/throng-relay/throng/test/internal/peers"
)

// marked is the driver's join data, and the payload of its inputs.
const marked = "marked join data"

// A path offers ports of 127.0.0.1 on ::1, and drops datagrams each way.
type path struct {
	loss float64
	mtu  int // 0 for any

	mu                     sync.Mutex
	random                 *rand.Rand
	lost, tooLarge, inView int // inView counts the datagrams in which the marked bytes can be read
}

// open returns the address of the first port.
func (p *path) open(t *testing.T, first, count uint16) string {
	t.Helper()
	p.random = rand.New(rand.NewPCG(1, 1))
	for i := range count {
		near, err := net.ListenUDP("udp6", net.UDPAddrFromAddrPort(netip.AddrPortFrom(netip.IPv6Loopback(), first+i)))
		crig.Must(t, err)
		t.Cleanup(func() { _ = near.Close() })
		go p.carryUp(near, peers.Loopback(1, first+i))
	}
	return netip.AddrPortFrom(netip.IPv6Loopback(), first).String()
}

func (p *path) carryUp(near *net.UDPConn, to netip.AddrPort) {
	flows := map[netip.AddrPort]*net.UDPConn{}
	defer func() {
		for _, far := range flows {
			_ = far.Close()
		}
	}()
	for buffer := make([]byte, 4096); ; {
		size, from, err := near.ReadFromUDPAddrPort(buffer)
		if err != nil {
			return
		}
		if flows[from] == nil {
			far, err := peers.ListenUDP(peers.Loopback(1, 0))
			if err != nil {
				return
			}
			flows[from] = far
			go p.carryDown(far, near, from)
		}
		if p.passes(buffer[:size]) {
			_, _ = flows[from].WriteToUDPAddrPort(buffer[:size], to)
		}
	}
}

func (p *path) carryDown(far, near *net.UDPConn, to netip.AddrPort) {
	for buffer := make([]byte, 4096); ; {
		size, err := far.Read(buffer)
		if err != nil {
			return
		}
		if p.passes(buffer[:size]) {
			_, _ = near.WriteToUDPAddrPort(buffer[:size], to)
		}
	}
}

func (p *path) passes(datagram []byte) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if bytes.Contains(datagram, []byte(marked)) {
		p.inView++
	}
	switch {
	case p.mtu != 0 && len(datagram) > p.mtu:
		p.tooLarge++
	case p.random.Float64() < p.loss:
		p.lost++
	default:
		return true
	}
	return false
}

// check fails a test on which the path's faults did not act, or whose bytes were not as hidden as they should be.
func (p *path) check(t *testing.T, hidden bool) {
	t.Helper()
	p.mu.Lock()
	defer p.mu.Unlock()
	if (p.loss > 0) != (p.lost > 0) || (p.mtu > 0) != (p.tooLarge > 0) || hidden != (p.inView == 0) {
		t.Errorf("%d datagrams were lost, %d were too large, and %d showed the marked bytes", p.lost, p.tooLarge, p.inView)
	}
}
