// Package schedule is how work and deadlines reach the relay's loop from other goroutines.
package schedule

import (
	"sync"
	"time"
)

// A Mailbox carries work to the loop. Each poster bounds what it posts.
type Mailbox struct {
	poked  chan struct{}
	closed chan struct{}

	mu      sync.Mutex
	work    []func()
	queries []func()
}

// queryTime is how long queries may go on being started in one Run.
const queryTime = 2 * time.Millisecond

// NewMailbox returns an empty mailbox.
func NewMailbox() *Mailbox {
	return &Mailbox{poked: make(chan struct{}, 1), closed: make(chan struct{})}
}

// Poke wakes the loop.
func (m *Mailbox) Poke() {
	select {
	case m.poked <- struct{}{}:
	default:
	}
}

// Post has the loop do some work before its next round.
func (m *Mailbox) Post(work func()) { m.add(&m.work, work) }

// Ask is Post, and waits for the work. After Close it does nothing.
func (m *Mailbox) Ask(work func()) { m.await(&m.work, work) }

// Query is Ask for work that may grow with the world. Queries take turns with rounds, so that no number of them can
// stop the game.
func (m *Mailbox) Query(work func()) { m.await(&m.queries, work) }

func (m *Mailbox) add(list *[]func(), work func()) {
	m.mu.Lock()
	*list = append(*list, work)
	m.mu.Unlock()
	m.Poke()
}

func (m *Mailbox) await(list *[]func(), work func()) {
	done := make(chan struct{})
	m.add(list, func() {
		work()
		close(done)
	})
	select {
	case <-done:
	case <-m.closed:
	}
}

// Poked receives when the loop has been woken.
func (m *Mailbox) Poked() <-chan struct{} { return m.poked }

// Run does all of the work that waits, and some of the queries. Only the loop calls it.
func (m *Mailbox) Run() {
	m.mu.Lock()
	work := m.work
	m.work = nil
	m.mu.Unlock()
	for _, do := range work {
		do()
	}
	for start := time.Now(); time.Since(start) < queryTime; {
		query := m.nextQuery()
		if query == nil {
			return
		}
		query()
	}
	m.Poke()
}

func (m *Mailbox) nextQuery() (query func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(m.queries) > 0 {
		query, m.queries[0] = m.queries[0], nil
		m.queries = m.queries[1:]
	}
	return query
}

// Close says that the loop has ended.
func (m *Mailbox) Close() { close(m.closed) }

// Closed is closed once the loop has ended.
func (m *Mailbox) Closed() <-chan struct{} { return m.closed }
