package netsim

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"net"
	"net/netip"
	"time"
)

// inboxBytes bounds what waits for an endpoint that is not being read, as a socket's buffer would.
const inboxBytes = 4 << 20

// A Datagram is what a Filter sees. It may keep Data, but not change it.
type Datagram struct {
	From, To netip.AddrPort
	Data     []byte
	Outbound bool // the filter's endpoint sent it
}

// A Filter sees an endpoint's datagrams, both ways, before its link does, and returns false to drop
// one. Outbound ones come on the writer's goroutine, and inbound ones on the network's.
type Filter func(Datagram) (pass bool)

// Traffic counts what an endpoint wrote, and what reached it.
type Traffic struct {
	SentBytes, SentDatagrams         int
	ReceivedBytes, ReceivedDatagrams int
}

// An Endpoint is a player's polled socket. It is safe for concurrent use.
type Endpoint struct {
	net *Net

	// Guarded by net.mu.
	addr     netip.AddrPort
	link     Link
	up, down Lane
	filter   Filter
	inbox    []Datagram
	waiting  int // bytes in the inbox
	traffic  Traffic
	closed   bool
}

// Endpoint makes a socket at addr, where port 0 picks a free one. It panics if addr is taken,
// which is a mistake in the test.
func (n *Net) Endpoint(addr netip.AddrPort, link Link) *Endpoint {
	n.mu.Lock()
	defer n.mu.Unlock()
	e := &Endpoint{net: n, link: link}
	e.moveTo(addr)
	n.births[e.addr]++
	e.up.Random, e.down.Random = n.randomFor(e.addr, "up"), n.randomFor(e.addr, "down")
	return e
}

// randomFor gives each lane draws of its own, which the order of goroutines cannot change.
func (n *Net) randomFor(addr netip.AddrPort, direction string) *rand.Rand {
	return rand.New(rand.NewChaCha8(sha256.Sum256(fmt.Appendln(nil, n.seed, addr, n.births[addr], direction))))
}

func (e *Endpoint) moveTo(addr netip.AddrPort) {
	addr, err := e.net.claim(addr)
	if err != nil {
		panic(err)
	}
	delete(e.net.endpoints, e.addr)
	e.addr = addr
	e.net.endpoints[addr] = e
}

// Rebind moves the endpoint to a free address, as a NAT does when it changes a mapping.
// Datagrams on their way to the old address are lost.
func (e *Endpoint) Rebind(addr netip.AddrPort) {
	e.net.mu.Lock()
	defer e.net.mu.Unlock()
	if !e.closed && addr != e.addr {
		e.moveTo(addr)
	}
}

// LocalAddr is the endpoint's address as others see it.
func (e *Endpoint) LocalAddr() netip.AddrPort {
	e.net.mu.Lock()
	defer e.net.mu.Unlock()
	return e.addr
}

// SetLink changes the link for datagrams sent from now on.
func (e *Endpoint) SetLink(link Link) {
	e.net.mu.Lock()
	defer e.net.mu.Unlock()
	e.link = link
}

// SetFilter replaces the endpoint's filter. Nil passes everything.
func (e *Endpoint) SetFilter(filter Filter) {
	e.net.mu.Lock()
	defer e.net.mu.Unlock()
	e.filter = filter
}

// Traffic returns the counts so far.
func (e *Endpoint) Traffic() Traffic {
	e.net.mu.Lock()
	defer e.net.mu.Unlock()
	return e.traffic
}

// WriteTo sends a copy of b.
func (e *Endpoint) WriteTo(b []byte, to netip.AddrPort) error {
	d := Datagram{From: e.LocalAddr(), To: to, Data: bytes.Clone(b)}
	pass := e.passes(d, true)
	e.net.mu.Lock()
	defer e.net.mu.Unlock()
	if e.closed {
		return net.ErrClosed
	}
	e.traffic.SentBytes += len(b)
	e.traffic.SentDatagrams++
	if pass {
		for _, due := range e.up.Cross(e.link, len(b), time.Now()) {
			e.net.launch(flight{Datagram: d, due: due})
		}
	}
	return nil
}

func (e *Endpoint) passes(d Datagram, outbound bool) bool {
	e.net.mu.Lock()
	filter := e.filter
	e.net.mu.Unlock()
	d.Outbound = outbound
	return filter == nil || filter(d)
}

// approach takes a datagram at the far end of the endpoint's link.
func (e *Endpoint) approach(d Datagram) {
	if !e.passes(d, false) {
		return
	}
	e.net.mu.Lock()
	defer e.net.mu.Unlock()
	for _, due := range e.down.Cross(e.link, len(d.Data), time.Now()) {
		e.net.launch(flight{Datagram: d, due: due, crossed: true})
	}
}

func (e *Endpoint) arrive(d Datagram) {
	e.net.mu.Lock()
	defer e.net.mu.Unlock()
	e.traffic.ReceivedBytes += len(d.Data)
	e.traffic.ReceivedDatagrams++
	if len(d.Data) > 0 && e.waiting+len(d.Data) <= inboxBytes {
		e.inbox = append(e.inbox, d)
		e.waiting += len(d.Data)
	}
}

// ReadFrom never blocks: n is 0 when nothing waits. Empty datagrams are skipped.
func (e *Endpoint) ReadFrom(buf []byte) (n int, from netip.AddrPort, err error) {
	e.net.mu.Lock()
	defer e.net.mu.Unlock()
	if e.closed {
		return 0, from, net.ErrClosed
	}
	if len(e.inbox) == 0 {
		return 0, from, nil
	}
	d := e.inbox[0]
	e.inbox = e.inbox[1:]
	e.waiting -= len(d.Data)
	return copy(buf, d.Data), d.From, nil
}

// Close frees the address. What the endpoint has sent still arrives.
func (e *Endpoint) Close() error {
	e.net.mu.Lock()
	defer e.net.mu.Unlock()
	if !e.closed {
		e.closed, e.inbox = true, nil
		delete(e.net.endpoints, e.addr)
	}
	return nil
}
