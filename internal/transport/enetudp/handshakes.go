package enetudp

import (
	"net/netip"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// The sources that wait share sharedHandshakes evenly. Each may have one, up to maxHandshakes in all.
	sharedHandshakes, maxHandshakes = 4096, 32768
	// maxHandshakeCost is several times the real one. Time past it was lost to others, and earns no rest.
	maxHandshakeCost = time.Millisecond
	shortestRest     = time.Millisecond
)

// A handshakeQueue keeps Diffie-Hellman off the socket loops and out of the fan-out's way. Its workers have a quarter of
// the cores at most, and rest for three quarters of their time during a fan-out. Sources take turns, so that a flood from
// some does not hold up the resumes of others. It is safe for concurrent use.
type handshakeQueue struct {
	answer    func(*tunnel)
	contended atomic.Bool
	running   sync.WaitGroup

	mu       sync.Mutex // taken last
	bySource map[netip.Prefix][]*tunnel
	turns    []netip.Prefix
	length   int
	workers  int
	closed   bool
}

// sourceOf takes an IPv6 site as one, since any of its users may have all of its /64s.
func sourceOf(ip netip.Addr) netip.Prefix {
	source, _ := ip.Prefix(min(ip.BitLen(), 48)) // the length fits
	return source
}

// push says whether there was room.
func (q *handshakeQueue) push(t *tunnel) bool {
	source := sourceOf(t.key.remote.Addr())
	q.mu.Lock()
	defer q.mu.Unlock()
	waiting := q.bySource[source]
	if q.closed || q.length >= maxHandshakes || len(waiting)*len(q.bySource) >= sharedHandshakes {
		return false
	}
	if len(waiting) == 0 {
		q.turns = append(q.turns, source)
	}
	q.bySource[source] = append(waiting, t)
	q.length++
	if q.workers < max(runtime.GOMAXPROCS(0)/4, 1) {
		q.workers++
		q.running.Go(q.work)
	}
	return true
}

// pop returns nil to a worker that must end.
func (q *handshakeQueue) pop() *tunnel {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.closed || q.length == 0 {
		q.workers--
		return nil
	}
	source := q.turns[0]
	waiting := q.bySource[source]
	t := waiting[0]
	waiting[0], q.turns = nil, q.turns[1:]
	q.length--
	if len(waiting) == 1 {
		delete(q.bySource, source)
	} else {
		q.bySource[source], q.turns = waiting[1:], append(q.turns, source)
	}
	return t
}

func (q *handshakeQueue) work() {
	var rest time.Duration
	for t := q.pop(); t != nil; t = q.pop() {
		start := time.Now()
		q.answer(t)
		cost := min(time.Since(start), maxHandshakeCost)
		if q.contended.Load() {
			rest += 3 * cost
		} else {
			rest += cost / 4
		}
		if rest >= shortestRest {
			time.Sleep(rest)
			rest = 0
		}
		runtime.Gosched()
	}
}

func (q *handshakeQueue) close() {
	q.mu.Lock()
	q.closed = true
	q.mu.Unlock()
	q.running.Wait()
}
