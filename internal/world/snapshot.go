package world

import (
	"cmp"
	"slices"

	"github.com/throng-relay/throng/internal/wire"
)

// chunkSize keeps a snapshot from being one buffer, which would be copied whole each time that it grew.
const chunkSize = 1 << 20

// A Snapshot is the world as of one moment. It is captured over the rounds that follow: a few objects in each, and any
// other just before it changes.
type Snapshot struct {
	seq      uint64 // objects born later are not in it
	slots    int    // in use at that moment
	next     int    // the slots below it are captured
	early    bitset // the slots from next on that are captured
	names    []string
	buffered []*Call
	objects  []capturedObject
	chunk    []byte
	scratch  []byte
	done     chan struct{}
}

type capturedObject struct {
	bornSeq    uint64
	ops        []byte
	id, parent wire.ObjectID
}

// BeginSnapshot is called between rounds. The snapshot of a large world is done only when enough rounds have followed: see Busy.
func (w *World) BeginSnapshot() *Snapshot {
	s := &Snapshot{seq: w.seq, slots: len(w.store.objects), names: w.calls.names, buffered: w.calls.buffered.values(), done: make(chan struct{})}
	w.snapshots.open = append(w.snapshots.open, s)
	w.snapshots.advance(w.budgets.round)
	return s
}

// Done is closed once Ops may be called. It stays open if the world has no more rounds.
func (s *Snapshot) Done() <-chan struct{} { return s.done }

// Ops returns the ops that build the world from nothing. They say nothing of viewers, and end no tick. Any one goroutine
// may call it.
func (s *Snapshot) Ops() []byte {
	var ops []byte
	for id, name := range s.names {
		ops = wire.AppendOp(ops, &wire.Op{Kind: wire.OpName, Name: uint32(id), Text: []byte(name)})
	}
	slices.SortFunc(s.objects, func(a, b capturedObject) int { return cmp.Compare(a.bornSeq, b.bornSeq) })
	size := 0
	for _, o := range s.objects {
		size += len(o.ops)
	}
	ops = slices.Grow(ops, size)
	for _, o := range s.objects {
		ops = append(ops, o.ops...)
	}
	for _, o := range s.objects { // last, since a rider may be older than its parent
		if o.parent != 0 {
			ops = wire.AppendOp(ops, &wire.Op{Kind: wire.OpAttach, Object: o.id, Parent: o.parent})
		}
	}
	return appendBuffered(ops, s.buffered)
}

// Snapshots returns how many are being captured.
func (w *World) Snapshots() int { return len(w.snapshots.open) }

// A snapshotQueue has the snapshots that are being captured.
type snapshotQueue struct {
	store *objectStore
	open  []*Snapshot // oldest first
}

// preserve must come before each change to an object.
func (q *snapshotQueue) preserve(o *Object) {
	for _, s := range q.open {
		if int(o.Slot) >= s.next {
			s.capture(q.store, o)
		}
	}
}

// capture returns the units of work that it did.
func (s *Snapshot) capture(store *objectStore, o *Object) int {
	if o == nil || o.bornSeq > s.seq || s.early.has(uint32(o.Slot)) {
		return 1
	}
	s.early.add(uint32(o.Slot))
	s.scratch = store.appendObject(s.scratch[:0], o)
	if len(s.scratch) > cap(s.chunk)-len(s.chunk) {
		s.chunk = make([]byte, 0, max(len(s.scratch), min(2*cap(s.chunk), chunkSize)))
	}
	start := len(s.chunk)
	s.chunk = append(s.chunk, s.scratch...)
	s.objects = append(s.objects, capturedObject{o.bornSeq, s.chunk[start:], o.ID, o.Parent()})
	return 1 + len(s.scratch)/unitBytes
}

// advance spends a share of a round's budget on them, oldest first.
func (q *snapshotQueue) advance(budget int) {
	for left := budget / 4; len(q.open) > 0; {
		s := q.open[0]
		for ; s.next < s.slots; s.next++ {
			if left <= 0 {
				return
			}
			left -= s.capture(q.store, q.store.objects[s.next])
		}
		close(s.done)
		q.open = slices.Delete(q.open, 0, 1)
	}
}

func (s *objectStore) appendObject(ops []byte, o *Object) []byte {
	add := func(op wire.Op) {
		op.Object, op.On = o.ID, true
		ops = wire.AppendOp(ops, &op)
	}
	add(wire.Op{
		Kind: wire.OpSpawn, Type: o.Type, Scope: o.Scope, Owner: o.Owner, Room: o.room.id,
		At: wire.Position(s.bodies[o.Slot].at), Data: o.Data, Leave: o.LeaveData, State: s.state(o.Slot),
	})
	for _, group := range o.shares {
		add(wire.Op{Kind: wire.OpShare, Group: group})
	}
	for _, group := range o.hides.groups {
		add(wire.Op{Kind: wire.OpHide, FromGroup: true, Group: group})
	}
	for _, player := range o.hides.players {
		add(wire.Op{Kind: wire.OpHide, Player: player})
	}
	if o.hides.private {
		add(wire.Op{Kind: wire.OpPrivate, Group: o.hides.except})
	}
	if o.traits.Weight != 1 {
		add(wire.Op{Kind: wire.OpImportance, Value: o.traits.Weight})
	}
	if o.traits.Size != 0 {
		add(wire.Op{Kind: wire.OpSize, Value: o.traits.Size})
	}
	if o.traits.Range != 0 {
		add(wire.Op{Kind: wire.OpRange, Value: o.traits.Range})
	}
	if o.OwnerState != nil {
		add(wire.Op{Kind: wire.OpOwnerState, State: o.OwnerState})
	}
	return appendBuffered(ops, o.buffered)
}

func appendBuffered(ops []byte, calls []*Call) []byte {
	for _, c := range calls {
		to := c.to
		if c.Object != 0 {
			to.Room = 0 // the object's room holds, which may have changed
		}
		ops = wire.AppendOp(ops, &wire.Op{Kind: wire.OpCall, Name: c.Name, Flags: wire.FlagBuffered, Object: c.Object, To: to, Payload: c.Payload})
	}
	return ops
}
