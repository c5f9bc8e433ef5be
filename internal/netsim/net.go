// Package netsim is a seeded network simulator for tests in testing/synctest bubbles.
//
// A Net is the relay's udp.Network, and an Endpoint is a player's socket behind an imperfect Link.
// A datagram crosses its sender's link and then its receiver's; the relay's sockets have none.
// One goroutine delivers all datagrams, in order of arrival.
package netsim

import (
	"container/heap"
	"net/netip"
	"sync"
	"time"

	"github.com/throng-relay/throng/internal/udp"
)

// A Net is a simulated network. Make it, use it and close it inside one bubble.
type Net struct {
	seed    uint64
	wake    chan struct{}
	done    chan struct{} // closed, under mu, by Close
	stopped chan struct{}

	mu         sync.Mutex
	sockets    map[netip.AddrPort]*socket
	endpoints  map[netip.AddrPort]*Endpoint
	births     map[netip.AddrPort]uint64 // endpoints made so far at each address
	flights    flights
	launched   uint64
	lastPort   uint16
	openErr    error
	afterReads func()
	oversized  uint64
	closed     bool

	// The relay's load, also guarded by mu.
	cost                    Cost
	busyUntil, stalledUntil time.Time
	handling                bool // a handler is running
	failing                 map[netip.AddrPort]bool
	failed                  int
}

var _ udp.Network = (*Net)(nil)

// New starts a network whose every random draw follows from seed.
func New(seed uint64) *Net {
	n := &Net{
		seed:      seed,
		wake:      make(chan struct{}, 1),
		done:      make(chan struct{}),
		stopped:   make(chan struct{}),
		sockets:   map[netip.AddrPort]*socket{},
		endpoints: map[netip.AddrPort]*Endpoint{},
		births:    map[netip.AddrPort]uint64{},
		failing:   map[netip.AddrPort]bool{},
	}
	go n.run()
	return n
}

// SetAfterReads sets a function to call after each datagram that a handler gets,
// like udp.Options.AfterReads.
func (n *Net) SetAfterReads(afterReads func()) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.afterReads = afterReads
}

// Stats counts oversized datagrams. There is no kernel to report anything else.
func (n *Net) Stats() udp.Stats {
	n.mu.Lock()
	defer n.mu.Unlock()
	return udp.Stats{Oversized: n.oversized}
}

// Close stops the network. Datagrams on their way may be lost.
func (n *Net) Close() error {
	n.mu.Lock()
	if !n.closed {
		n.closed = true
		close(n.done)
	}
	n.mu.Unlock()
	<-n.stopped
	return nil
}

// A flight is a datagram on its way.
type flight struct {
	Datagram
	due     time.Time
	order   uint64 // breaks ties, so that a perfect link keeps order
	crossed bool   // the receiver's link is behind it
}

// launch needs n.mu.
func (n *Net) launch(f flight) {
	if n.closed {
		return
	}
	n.launched++
	f.order = n.launched
	heap.Push(&n.flights, &f)
	signal(n.wake)
}

func (n *Net) run() {
	defer close(n.stopped)
	timer := time.NewTimer(0)
	defer timer.Stop()
	for {
		timer.Stop()
		if wait := n.landDue(); wait > 0 {
			timer.Reset(wait)
		}
		select {
		case <-timer.C:
		case <-n.wake:
		case <-n.done:
			return
		}
	}
}

// landDue delivers all that is due, and returns the time until the next flight, or 0 if there is none.
func (n *Net) landDue() time.Duration {
	for {
		f, wait := n.nextDue()
		if f == nil {
			return wait
		}
		n.land(f)
	}
}

func (n *Net) nextDue() (*flight, time.Duration) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if len(n.flights) == 0 {
		return nil, 0
	}
	if wait := time.Until(n.flights[0].due); wait > 0 {
		return nil, wait
	}
	return heap.Pop(&n.flights).(*flight), 0
}

// land holds no lock while it calls a filter or a handler, since either may use the network.
func (n *Net) land(f *flight) {
	n.mu.Lock()
	endpoint, afterReads := n.endpoints[f.To], n.afterReads
	via, handler := n.receiver(f.Datagram)
	if handler != nil && time.Now().Before(n.stalledUntil) {
		handler = nil
		n.launch(flight{Datagram: f.Datagram, due: n.stalledUntil})
	}
	n.mu.Unlock()
	switch {
	case endpoint != nil && f.crossed:
		endpoint.arrive(f.Datagram)
	case endpoint != nil:
		endpoint.approach(f.Datagram)
	case handler != nil:
		n.setHandling(true)
		defer n.setHandling(false)
		handler.Receive(via, f.From, append([]byte{}, f.Data...), time.Now())
		if afterReads != nil {
			afterReads()
		}
	}
}

func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// flights is a heap, earliest first.
type flights []*flight

func (f flights) Len() int      { return len(f) }
func (f flights) Swap(i, j int) { f[i], f[j] = f[j], f[i] }
func (f *flights) Push(x any)   { *f = append(*f, x.(*flight)) }

func (f flights) Less(i, j int) bool {
	if f[i].due.Equal(f[j].due) {
		return f[i].order < f[j].order
	}
	return f[i].due.Before(f[j].due)
}

func (f *flights) Pop() any {
	last := len(*f) - 1
	popped := (*f)[last]
	(*f)[last] = nil
	*f = (*f)[:last]
	return popped
}
