package engine

import (
	"io"
	"sync"

	"github.com/throng-relay/throng/internal/wire"
)

const (
	// batchSize is the most that is written at once. What waits beyond it can still be overtaken.
	batchSize = 64 << 10
	// turnSize is what one player may put in a batch while others wait, but for one larger message.
	turnSize = 16 << 10
	// reportLimit bounds the reports and warnings that wait for a stalled cell.
	reportLimit = 1 << 20
)

// An uplink carries events to one cell. Each player has a queue, which keeps its order. While the
// cell keeps up, every queue is emptied by the next write. When it does not, the queues take
// turns, and those with an urgent input go first.
type uplink struct {
	limit  int // of total
	wake   chan struct{}
	closed chan struct{}

	// Whoever holds writing may write. It is taken before mu.
	writing  sync.Mutex
	tryWrite func([]byte) int // nil if the link has no such write
	batch    []byte           // collected, and not yet written

	mu             sync.Mutex
	urgent, normal turns
	reports        queue
	total          int
	closing        []byte // the last message
	overflowed     bool
}

// A queue is one player's events. It is guarded by its uplink's lock.
type queue struct {
	events             []byte
	sent               int // of events
	urgentEnd          int // the end of the last urgent input in events
	inUrgent, inNormal bool
}

func (q *queue) len() int { return len(q.events) - q.sent }

// turns is a first-in, first-out list that reuses its memory.
type turns struct {
	queues []*queue
	head   int
}

func (t *turns) push(q *queue) {
	if t.head > 0 && len(t.queues) == cap(t.queues) {
		t.queues, t.head = t.queues[:copy(t.queues, t.queues[t.head:])], 0
	}
	t.queues = append(t.queues, q)
}

func (t *turns) pop() *queue {
	if t.head == len(t.queues) {
		t.queues, t.head = t.queues[:0], 0
		return nil
	}
	q := t.queues[t.head]
	t.queues[t.head] = nil
	t.head++
	return q
}

func newUplink(limit int) *uplink {
	return &uplink{limit: limit, wake: make(chan struct{}, 1), closed: make(chan struct{})}
}

// offer queues whole messages, unless that would take a queue that is not empty past its bound, or
// the uplink past half of its own: the other half is for joins and leaves, which cannot be refused.
func (u *uplink) offer(q *queue, messages []byte, bound int, urgent bool) bool {
	u.mu.Lock()
	defer u.mu.Unlock()
	if q.len() > 0 && q.len()+len(messages) > bound || u.total > u.limit/2 {
		return false
	}
	u.add(q, messages)
	if urgent {
		if q.urgentEnd = len(q.events); !q.inUrgent {
			q.inUrgent = true
			u.urgent.push(q)
		}
	}
	return true
}

// put queues messages that must not be lost. Past the uplink's limit, the link ends.
func (u *uplink) put(q *queue, messages []byte) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.overflowed = u.overflowed || u.total > u.limit; !u.overflowed {
		u.add(q, messages)
	}
}

func (u *uplink) tell(q *queue, event *wire.Event) { u.put(q, wire.AppendEvent(nil, event)) }

// report queues an event about no player, and says whether there was room.
func (u *uplink) report(event *wire.Event) bool {
	return u.offer(&u.reports, wire.AppendEvent(nil, event), reportLimit, false)
}

func (u *uplink) add(q *queue, messages []byte) {
	q.events = append(q.events, messages...)
	u.total += len(messages)
	if !q.inNormal {
		q.inNormal = true
		u.normal.push(q)
	}
}

func (u *uplink) hasOverflowed() bool {
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.overflowed
}

// flush has what is queued written, and never waits. While the cell keeps up it does the write
// itself, which costs far less than waking the writer.
func (u *uplink) flush() {
	u.mu.Lock()
	waiting, closing := u.total > 0, u.closing != nil
	u.mu.Unlock()
	if closing || waiting && !u.writeAtOnce() {
		select {
		case u.wake <- struct{}{}:
		default:
		}
	}
}

func (u *uplink) writeAtOnce() (all bool) {
	if !u.writing.TryLock() {
		return false
	}
	defer u.writing.Unlock()
	if u.tryWrite == nil || len(u.batch) > 0 {
		return false
	}
	batch, _ := u.collect(u.batch, false)
	written := u.tryWrite(batch)
	u.batch = batch[:copy(batch, batch[written:])]
	return len(u.batch) == 0 && len(batch) < batchSize
}

// close ends the link with a reason, after what is queued.
func (u *uplink) close(reason wire.Reason, text string) {
	u.mu.Lock()
	u.closing = closeMessage(reason, text)
	u.mu.Unlock()
	close(u.closed)
	u.flush()
}

// write copies the queues to the cell until the link is closed or fails, or stop is closed.
func (u *uplink) write(cell io.Writer, stop <-chan struct{}) error {
	for {
		if last, err := u.writeAll(cell); err != nil || last {
			return err
		}
		select {
		case <-u.wake:
		case <-stop:
			if len(u.wake) == 0 { // or else the last word is still to be written
				return nil
			}
		}
	}
}

func (u *uplink) writeAll(cell io.Writer) (last bool, err error) {
	u.writing.Lock()
	defer u.writing.Unlock()
	for err == nil && !last {
		if u.batch, last = u.collect(u.batch, true); len(u.batch) == 0 {
			break
		}
		_, err = cell.Write(u.batch)
		u.batch = u.batch[:0]
	}
	return last, err
}

// collect fills a batch. With mayEnd it adds the last message, once that is all that is left.
func (u *uplink) collect(batch []byte, mayEnd bool) (_ []byte, last bool) {
	u.mu.Lock()
	defer u.mu.Unlock()
	for len(batch) < batchSize {
		if q := u.urgent.pop(); q != nil {
			batch = u.takeTurn(batch, q)
			if q.inUrgent = q.urgentEnd > q.sent; q.inUrgent {
				u.urgent.push(q)
			}
		} else if q := u.normal.pop(); q != nil {
			batch = u.takeTurn(batch, q)
			if q.inNormal = q.len() > 0; q.inNormal {
				u.normal.push(q)
			}
		} else if mayEnd {
			return append(batch, u.closing...), u.closing != nil
		} else {
			break
		}
	}
	return batch, false
}

func (u *uplink) takeTurn(batch []byte, q *queue) []byte {
	waiting := q.events[q.sent:]
	size := len(waiting)
	if size > turnSize {
		rest := waiting
		for len(waiting)-len(rest) < turnSize {
			_, rest, _ = wire.NextMessage(rest) // our own messages, so whole and well formed
		}
		size -= len(rest)
	}
	batch = append(batch, waiting[:size]...)
	u.total -= size
	if q.sent += size; q.sent >= q.len() { // more is spent than left, so moving the rest is cheap
		q.events, q.urgentEnd, q.sent = q.events[:copy(q.events, q.events[q.sent:])], max(q.urgentEnd-q.sent, 0), 0
		if len(q.events) == 0 && cap(q.events) > 1024 {
			q.events = nil
		}
	}
	return batch
}
