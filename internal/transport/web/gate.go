package web

import (
	"net/netip"
	"sync"
)

// These bound the connections that have not been upgraded. From then on the lobby counts them.
const maxHandshakes, maxHandshakesPerSource = 4096, 256

// A gate counts the connections that have not been upgraded. Its zero value is empty.
type gate struct {
	mu       sync.Mutex
	total    int
	bySource map[netip.Addr]int
}

// admit returns the function that gives a connection's place back, which may be called again, or nil if there is none.
func (n *Network) admit(from netip.Addr) (leave func()) {
	leave = n.gate.enter(from, from.IsLoopback() || n.policy.Load().isProxy(from))
	if leave == nil {
		n.metrics.Refusal("handshakes").Inc()
	}
	return leave
}

func (g *gate) enter(source netip.Addr, shared bool) (leave func()) {
	if source.Is6() { // one host has a whole /64
		source = netip.PrefixFrom(source, 64).Masked().Addr()
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.total >= maxHandshakes || !shared && g.bySource[source] >= maxHandshakesPerSource {
		return nil
	}
	if g.bySource == nil {
		g.bySource = map[netip.Addr]int{}
	}
	g.total++
	g.bySource[source]++
	return sync.OnceFunc(func() {
		g.mu.Lock()
		defer g.mu.Unlock()
		g.total--
		if g.bySource[source]--; g.bySource[source] == 0 {
			delete(g.bySource, source)
		}
	})
}

// busy says whether QUIC must prove addresses first, so that forged ones cannot use up a source's places.
func (g *gate) busy() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.total >= maxHandshakesPerSource/2
}
