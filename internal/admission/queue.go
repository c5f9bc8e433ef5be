package admission

import (
	"fmt"
	"iter"
	"slices"
	"time"

	"golang.org/x/time/rate"

	"github.com/throng-relay/throng/internal/wire"
)

// joinBatches is into how many parts a second's joins are split, at least.
const joinBatches = 50

// A queue holds the members that no cell has been told of. Its lists may hold some that are gone.
type queue[P any] struct {
	kept    []*Member[P] // from a lost cell, a portal or a session that they replace; they have seats, and go first
	waiting []*Member[P]
	pace    *rate.Limiter
}

func newQueue[P any]() queue[P] { return queue[P]{pace: rate.NewLimiter(1, 1)} }

func (q *queue[P]) setRate(joins int) {
	q.pace.SetLimit(rate.Limit(joins))
	q.pace.SetBurst(max(joins/joinBatches, 1))
}

func (q *queue[P]) check(queued int) error {
	for _, m := range slices.Concat(q.kept, q.waiting) {
		if m.status == Queued {
			queued--
		}
	}
	if queued != 0 {
		return fmt.Errorf("%d queued members are not in the queue", queued)
	}
	return nil
}

// Enqueue queues a member that could not be passed on, or returns the reason to refuse it.
func (d *Desk[P]) Enqueue(m *Member[P]) (_ wire.Reason, refused bool) {
	if reason, refused := d.refusesSeat(); refused {
		return reason, true
	}
	d.setStatus(m, Queued)
	d.queue.waiting = append(d.queue.waiting, m)
	return 0, false
}

// Keep holds a seated member for the next cell.
func (d *Desk[P]) Keep(m *Member[P], now time.Time) {
	m.since = now
	d.queue.kept = append(d.queue.kept, m)
}

// Kept returns about how many members wait for a cell with a seat.
func (d *Desk[P]) Kept() int { return len(d.queue.kept) }

// NextToSeat returns the member that the cell should be told of now, or nil. Kept says that it had its seat already.
func (d *Desk[P]) NextToSeat(now time.Time) (m *Member[P], kept bool) {
	for !d.draining && (!d.edge || d.IDs.Left() > 0) {
		line := &d.queue.kept
		if len(*line) == 0 && d.counts[Seated]+d.arrivals.held < d.players.Max {
			line = &d.queue.waiting
		}
		if len(*line) == 0 {
			break
		}
		m = (*line)[0]
		if m.status != Gone && (m.replaces != nil && m.replaces.status != Gone || !d.queue.pace.AllowN(now, 1)) {
			break
		}
		(*line)[0], *line = nil, (*line)[1:]
		if m.status != Gone {
			kept, m.replaces = m.status == Seated, nil
			d.setStatus(m, Seated)
			d.assignID(m)
			return m, kept
		}
	}
	return nil, false
}

// LastPlace returns the place to tell the member that was queued last, or 0 for none.
func (d *Desk[P]) LastPlace(m *Member[P], hasCell bool) int {
	return d.newPlace(m, d.counts[Queued]+d.counts[Arriving], hasCell)
}

// Places yields the queued members whose place has changed since they were told.
func (d *Desk[P]) Places(hasCell bool) iter.Seq2[*Member[P], int] {
	return func(yield func(*Member[P], int) bool) {
		for i, m := range d.queue.waiting {
			if place := d.newPlace(m, i+1, hasCell); place > 0 && !yield(m, place) {
				return
			}
		}
	}
}

// newPlace is 0 for those who wait only for the pacing of joins.
func (d *Desk[P]) newPlace(m *Member[P], place int, hasCell bool) int {
	if hasCell {
		place -= max(d.players.Max-d.counts[Seated], 0)
	}
	if place <= 0 || place == m.place || m.heir || m.status == Gone {
		return 0
	}
	m.place = place
	return place
}

// WaitingSince returns the members that have waited for a cell since a time, or for longer.
func (d *Desk[P]) WaitingSince(t time.Time) []*Member[P] {
	return slices.DeleteFunc(slices.Concat(d.queue.kept, d.queue.waiting), func(m *Member[P]) bool { return m.since.After(t) })
}

// Expire forgets what has outlived its use, and returns the members whose portal has.
func (d *Desk[P]) Expire(now time.Time) (stranded []*Member[P]) {
	q, isGone := &d.queue, func(m *Member[P]) bool { return m.status == Gone }
	q.kept, q.waiting = slices.DeleteFunc(q.kept, isGone), slices.DeleteFunc(q.waiting, isGone)
	d.tombstones.expire(now)
	return d.arrivals.expire(now)
}
