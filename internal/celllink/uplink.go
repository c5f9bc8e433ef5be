package celllink

import (
	"io"
	"sync"

	"github.com/throng-relay/throng/internal/memory"
	"github.com/throng-relay/throng/internal/wire"
)

const (
	// batchSize is the most that is written at once. What waits beyond it can still be overtaken.
	batchSize = 64 << 10
	// turnSize is what one player may put in a batch while others wait, but for one larger message.
	turnSize = 16 << 10
	// reportLimit bounds the reports and warnings that wait for a stalled cell.
	reportLimit = 1 << 20
	// fairShare is what a player may have queued before it is held back for the sake of the others.
	fairShare = 1 << 10
)

// An Uplink carries events to one cell. Each player has a queue, which keeps its order. While the
// cell keeps up, every queue is emptied by the next write. When it does not, the queues take
// turns, and those with an urgent input go first.
type Uplink struct {
	limit  int // of total
	wake   chan struct{}
	closed chan struct{}

	// Whoever holds writing may write. It is taken before mu.
	writing  sync.Mutex
	tryWrite func([]byte) int // nil if the link has no such write
	batch    []byte           // collected, and not yet written

	mu             sync.Mutex
	urgent, normal turns
	reports        Queue
	total          int
	overdraft      int    // of total: reliable inputs that came when it was half full, for which the cell is not ended
	closing        []byte // the last message
	overflowed     bool
	tap            tap
}

// A Queue is one player's events. It is guarded by its uplink's lock.
type Queue struct {
	events             []byte
	sent               int // of events
	urgentEnd          int // the end of the last urgent input in events
	inUrgent, inNormal bool
	names              []byte // its Name events
	era                uint32 // of the tap that has those
}

func (q *Queue) len() int { return len(q.events) - q.sent }

func (q *Queue) fits(messages []byte, bound int) bool {
	return q.len() == 0 || q.len()+len(messages) <= bound
}

// turns is a first-in, first-out list that reuses its memory.
type turns struct {
	queues []*Queue
	head   int
}

func (t *turns) push(q *Queue) {
	if t.head > 0 && len(t.queues) == cap(t.queues) {
		t.queues, t.head = t.queues[:copy(t.queues, t.queues[t.head:])], 0
	}
	t.queues = append(t.queues, q)
}

func (t *turns) pop() *Queue {
	if t.head == len(t.queues) {
		t.queues, t.head = t.queues[:0], 0
		return nil
	}
	q := t.queues[t.head]
	t.queues[t.head] = nil
	t.head++
	return q
}

// NewUplink returns an uplink that may hold about limit bytes.
func NewUplink(limit int) *Uplink {
	return &Uplink{limit: limit, wake: make(chan struct{}, 1), closed: make(chan struct{})}
}

// Offer queues whole messages that may be lost, unless that would take a queue that is not empty past its bound, or
// the uplink is half full: the other half is for joins and leaves, which cannot be refused.
func (u *Uplink) Offer(q *Queue, messages []byte, bound int, urgent bool) bool {
	u.mu.Lock()
	defer u.mu.Unlock()
	if !q.fits(messages, bound) || u.isHalfFull() {
		return false
	}
	u.add(q, messages, urgent)
	return true
}

// Forward queues reliable inputs. It refuses them only past the queue's own bound, never for what others have queued.
// With pushBack, the sender must be held back for as long as PushesBack says so.
func (u *Uplink) Forward(q *Queue, messages []byte, bound int, urgent bool) (taken, pushBack bool) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if !q.fits(messages, bound) {
		return false, false
	}
	u.add(q, messages, urgent)
	if u.isHalfFull() {
		u.overdraft += len(messages)
	}
	return true, u.pushesBack(q)
}

// PushesBack says whether a queue has had its share of an uplink that is filling up.
func (u *Uplink) PushesBack(q *Queue) bool {
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.pushesBack(q)
}

func (u *Uplink) pushesBack(q *Queue) bool { return u.isHalfFull() && q.len() > fairShare }
func (u *Uplink) isHalfFull() bool         { return u.total > u.limit/2 }

// Mark marks the memory that a few more bytes in a queue will touch.
func (u *Uplink) Mark(t *memory.Trail, q *Queue) {
	u.mu.Lock()
	defer u.mu.Unlock()
	memory.Mark(t, q)
	memory.MarkSlice(t, q.events, memory.Line)
}

// Put queues messages that must not be lost. Past the uplink's limit, the link ends.
func (u *Uplink) Put(q *Queue, messages []byte) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.overflowed = u.overflowed || u.total > u.limit+u.overdraft
	if !u.overflowed {
		u.add(q, messages, false)
	}
}

// Send is Put for one event.
func (u *Uplink) Send(q *Queue, event *wire.Event) { u.Put(q, wire.AppendEvent(nil, event)) }

// Report queues an event about no player, and says whether there was room.
func (u *Uplink) Report(event *wire.Event) bool {
	return u.Offer(&u.reports, wire.AppendEvent(nil, event), reportLimit, false)
}

func (u *Uplink) add(q *Queue, messages []byte, urgent bool) {
	u.tap.note(q, messages)
	q.events = append(q.events, messages...)
	u.total += len(messages)
	if !q.inNormal {
		q.inNormal = true
		u.normal.push(q)
	}
	if urgent {
		q.urgentEnd = len(q.events)
		if !q.inUrgent {
			q.inUrgent = true
			u.urgent.push(q)
		}
	}
}

func (u *Uplink) hasOverflowed() bool {
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.overflowed
}

// Flush has what is queued written, and never waits. While the cell keeps up it does the write
// itself, which costs far less than waking the writer.
func (u *Uplink) Flush() {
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

func (u *Uplink) writeAtOnce() (all bool) {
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
func (u *Uplink) close(reason wire.Reason, text string) {
	u.mu.Lock()
	u.closing = closeMessage(reason, text)
	u.mu.Unlock()
	close(u.closed)
	u.Flush()
}

// write copies the queues to the cell until the link is closed or fails, or stop is closed.
func (u *Uplink) write(cell io.Writer, stop <-chan struct{}) error {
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

func (u *Uplink) writeAll(cell io.Writer) (last bool, err error) {
	u.writing.Lock()
	defer u.writing.Unlock()
	for err == nil && !last {
		u.batch, last = u.collect(u.batch, true)
		if len(u.batch) == 0 {
			break
		}
		_, err = cell.Write(u.batch)
		u.batch = u.batch[:0]
	}
	return last, err
}

// collect fills a batch. With mayEnd it adds the last message, once that is all that is left.
func (u *Uplink) collect(batch []byte, mayEnd bool) (_ []byte, last bool) {
	u.mu.Lock()
	defer u.mu.Unlock()
	for len(batch) < batchSize {
		if q := u.urgent.pop(); q != nil {
			batch = u.takeTurn(batch, q)
			q.inUrgent = q.urgentEnd > q.sent
			if q.inUrgent {
				u.urgent.push(q)
			}
		} else if q := u.normal.pop(); q != nil {
			batch = u.takeTurn(batch, q)
			q.inNormal = q.len() > 0
			if q.inNormal {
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

func (u *Uplink) takeTurn(batch []byte, q *Queue) []byte {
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
	u.overdraft = min(u.overdraft, max(u.total-u.limit/2, 0))
	q.sent += size
	if q.sent >= q.len() { // more is spent than left, so moving the rest is cheap
		q.events, q.urgentEnd, q.sent = q.events[:copy(q.events, q.events[q.sent:])], max(q.urgentEnd-q.sent, 0), 0
		if len(q.events) == 0 && cap(q.events) > 1024 {
			q.events = nil
		}
	}
	return batch
}
