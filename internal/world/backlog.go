package world

import (
	"math"
	"slices"
	"sort"
)

// What a viewer is owed reliably is posted to its inbox as each op is applied, while that is cheap. When the viewer's or
// the round's budget is spent, the viewer falls behind. From then on it is owed runs, which cost the loop the same
// whatever their length: a list as of one moment, or a stretch of its room's log. Each Update expands as much of this
// backlog as the budgets and the link allow, in the cell's order, until the viewer has caught up.

// An event is one thing that happened to a known object, or one call.
type event struct {
	seq    uint64
	kind   eventKind
	object *Object
	call   *Call
	bytes  int // in a log: the backlogSize of the events up to and including this one
}

type eventKind uint8

const (
	rulesChanged eventKind = iota // the object is in the viewer's room, and may have to be spawned or removed
	groupChanged                  // rulesChanged, for an object that may be in another room
	roomLeft                      // by the object or by the viewer
	destroyed
	reowned
	callMade
	bufferReplayed // to a viewer that starts
	roomReplayed   // to a viewer that comes from another room
)

// backlogSize is what an event counts towards the bound on a player's backlog. Objects count for next to nothing, since
// nobody is slow for being sent the world, and buffered calls, which are part of it, for little. So do unreliable ones,
// since a congested link will drop them.
func (e *event) backlogSize() int {
	switch {
	case e.call == nil:
		return 1
	case e.call.Unreliable || e.call.Buffered:
		return e.call.size() / 16
	}
	return e.call.size()
}

// A run is many events that are not yet expanded. One of its three lists is in use. It shares that list's memory.
type run struct {
	events    []event
	objects   []listed[*Object]
	calls     []listed[*Call]
	kind      eventKind  // of each of objects or calls
	seq       uint64     // of each of objects or calls
	member    membership // the viewer's, during the run
	callsOnly bool       // the viewer has since dropped its world
}

func (r *run) len() int { return len(r.events) + len(r.objects) + len(r.calls) }

func (r *run) backlogSize() int {
	if len(r.events) == 0 {
		return 0
	}
	return r.events[len(r.events)-1].bytes - r.events[0].bytes + r.events[0].backlogSize()
}

// pop takes the first event. There is none for a member that had left the list before the run began.
func (r *run) pop() (e event, ok bool) {
	switch {
	case len(r.events) > 0:
		e, ok = r.events[0], true
		r.events = r.events[1:]
	case len(r.objects) > 0:
		e, ok = event{seq: r.seq, kind: r.kind, object: r.objects[0].value}, r.objects[0].presentAt(r.seq)
		r.objects = r.objects[1:]
	default:
		e, ok = event{seq: r.seq, kind: r.kind, call: r.calls[0].value}, r.calls[0].presentAt(r.seq)
		r.calls = r.calls[1:]
	}
	return e, ok
}

// A queued is a run, or else one notice.
type queued struct {
	notice
	run *run
}

func (q *queued) firstSeq() uint64 {
	switch {
	case q.run == nil:
		return q.seq
	case len(q.run.events) > 0:
		return q.run.events[0].seq
	}
	return q.run.seq
}

func (q *queued) size() (length, bytes int) {
	switch {
	case q.run != nil:
		return q.run.len(), q.run.backlogSize() + recordOverhead
	case q.Call != nil:
		return 1, (&event{call: q.Call}).backlogSize()
	}
	return 1, recordOverhead
}

// A backlog is what a viewer that is behind is still owed, in order.
type backlog struct {
	queue  []queued
	length int // in events
	bytes  int
	logAt  int // how much of its room's log of this round is in queue, or came before it fell behind
	peak   int // the greatest length that a round has left
	// departed holds the objects that have left its view, of which the player has yet to be told.
	departed map[*Object]struct{}
}

// noHorizon is later than every op.
const noHorizon = math.MaxUint64

// horizon returns the seq from which on things must wait their turn.
func (b *backlog) horizon() uint64 {
	if b == nil || len(b.queue) == 0 {
		return noHorizon
	}
	return b.queue[0].firstSeq()
}

func (b *backlog) count(q *queued, sign int) {
	length, bytes := q.size()
	b.length += sign * length
	b.bytes += sign * bytes
}

func (b *backlog) push(q queued) {
	b.count(&q, 1)
	b.queue = append(b.queue, q)
}

// insert merges notices, which are in order, into the queue. Each follows all that has its seq or an earlier one.
func (b *backlog) insert(notices []notice) {
	if len(notices) == 0 {
		return
	}
	from := sort.Search(len(b.queue), func(i int) bool { return b.queue[i].firstSeq() > notices[0].seq })
	from = max(from-1, 0)
	rest := slices.Clone(b.queue[from:])
	b.queue = b.queue[:from]
	for i := range rest {
		b.count(&rest[i], -1)
	}
	for _, n := range notices {
		for len(rest) > 0 && rest[0].firstSeq() <= n.seq {
			if early := rest[0].run.cutThrough(n.seq); early != nil {
				b.push(queued{run: early})
			} else {
				b.push(rest[0])
				rest = rest[1:]
			}
		}
		b.push(queued{notice: n})
	}
	for _, q := range rest {
		b.push(q)
	}
}

// cutThrough takes off the events up to seq and returns them as a run, if there are others after them.
func (r *run) cutThrough(seq uint64) *run {
	if r == nil {
		return nil
	}
	at := sort.Search(len(r.events), func(i int) bool { return r.events[i].seq > seq })
	if at == len(r.events) {
		return nil
	}
	early := *r
	early.events, r.events = r.events[:at], r.events[at:]
	return &early
}

// keepOnlyCalls drops what is about objects, and the replays of buffered calls.
func (b *backlog) keepOnlyCalls() {
	all := b.queue
	b.queue, b.length, b.bytes, b.departed = nil, 0, 0, nil
	for _, q := range all {
		switch {
		case q.run != nil && len(q.run.events) > 0:
			q.run.callsOnly = true
			b.push(q)
		case q.Kind == Deliver && q.about == nil:
			b.push(q)
		}
	}
}
