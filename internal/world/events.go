package world

import (
	"cmp"
	"math"
	"slices"

	"github.com/throng-relay/throng/internal/wire"
)

// An Item is one thing to tell a player, reliably unless it is an unreliable call.
type Item struct {
	Kind Kind
	// InView, on Remove and Destroy, says that the object was in view until now. On Deliver it says
	// that the call's object is about to go, so that even an unreliable call must not be lost.
	InView bool
	Object *Object // nil on Deliver
	Call   *Call
}

// Kind is the kind of an Item.
type Kind uint8

// The kinds.
const (
	nothing Kind = iota
	Spawn
	Enter
	Leave
	Remove
	Destroy
	FinalState
	NewOwner
	OwnerState
	Deliver
)

// A step is a change to the view, or a + call, with its place among the round's notices.
type step struct {
	seq   uint64
	order uint64 // among the steps of its seq and kind
	kind  stepKind
	entry *entry
	call  *Call
}

// compareSteps has objects that enter together do so in the order of their birth, and riders leave before their parents.
func compareSteps(a, b step) int {
	switch {
	case a.seq != b.seq:
		return cmp.Compare(a.seq, b.seq)
	case a.kind != b.kind:
		return cmp.Compare(a.kind, b.kind)
	case a.order != b.order:
		return cmp.Compare(a.order, b.order)
	}
	return cmp.Compare(a.entry.slot, b.entry.slot)
}

// Steps with one seq go in this order, so that an id is free before it is used again.
type stepKind uint8

const (
	leaving stepKind = iota
	entering
	reowning
	calling
)

// endOfRound is when an object leaves by distance: late, so that merged ticks lose none of its calls.
const endOfRound = noHorizon - 1

// A sequencer is the stage of an Update that turns steps and notices into items, in the cell's order.
type sequencer struct {
	u            *Update
	steps        []step
	waitingSteps []notice // for the backlog
}

// plan adds the steps for an entry whose object, or whose place in the view, has changed.
func (q *sequencer) plan(e *entry, want bool) {
	u := q.u
	v, o, visible := u.v, u.w.store.objects[e.slot], e.flags&inView != 0
	arrived := max(o.arrivedSeq, v.movedSeq)
	if !visible && o.deadSeq != 0 && (arrived > o.deadSeq || o.diedHiddenFrom(v)) {
		e.flags &^= wanted
		return
	}
	if !visible && !want {
		return
	}
	if !visible {
		seq := arrived
		if v.backlog == nil { // all that came before this round are due together
			seq = max(seq, u.w.roundSeq)
		}
		q.steps = append(q.steps, step{seq: seq, order: o.bornSeq, kind: entering, entry: e})
	} else if o.ownerSeq > u.w.roundSeq && o.Scope != wire.Known && want {
		q.steps = append(q.steps, step{seq: o.ownerSeq, kind: reowning, entry: e})
	}
	for _, c := range o.near {
		q.steps = append(q.steps, step{seq: c.seq, kind: calling, entry: e, call: c})
	}
	if o.Owner == v.ID && o.OwnerState != nil && u.w.store.bodies[e.slot].flags&ownerChanged != 0 {
		e.flags |= ownerDirty
	}
	if !want || o.deadSeq != 0 {
		gone := cmp.Or(o.deadSeq, endOfRound)
		if o.room.id != v.roomID {
			gone = min(gone, arrived)
		}
		order := uint64(math.MaxUint64)
		if u.w.store.isLinked(e.slot) {
			order -= uint64(o.depth())
		}
		q.steps = append(q.steps, step{seq: gone, order: order, kind: leaving, entry: e})
	}
}

// diedHiddenFrom goes by the groups that the viewer had then, whatever it left later in the round.
func (o *Object) diedHiddenFrom(v *Viewer) bool {
	return o.Owner != v.ID && o.hides.from(v.ID, v.membershipAt(o.deadSeq).groups)
}

// orderEvents merges the steps with the viewer's notices, in the order in which the cell caused them.
func (q *sequencer) orderEvents() {
	v := q.u.v
	if len(q.steps)+len(v.inbox) == 0 {
		return
	}
	for _, n := range v.inbox {
		if n.Kind == Spawn {
			if e := q.u.entryOf(n.Object); e != nil && e.flags&inView == 0 {
				e.flags |= spawning
			}
		}
	}
	slices.SortFunc(q.steps, compareSteps)
	steps := q.steps
	for _, n := range v.inbox {
		for ; len(steps) > 0 && steps[0].precedes(&n); steps = steps[1:] {
			q.emitStep(steps[0])
		}
		q.emitNotice(n)
	}
	for _, s := range steps {
		q.emitStep(s)
	}
	clear(q.steps)
	v.inbox = shrunk(v.inbox)
	if v.backlog != nil {
		v.backlog.insert(q.waitingSteps)
		q.waitingSteps = shrunk(q.waitingSteps)
	}
	q.u.guardReentries()
}

// precedes puts what a viewer finds in its new room in the order of birth, whatever the scope.
func (s *step) precedes(n *notice) bool {
	if s.seq != n.seq || n.Kind != Spawn {
		return s.seq < n.seq
	}
	return s.kind == leaving || s.kind == entering && s.order < n.Object.bornSeq
}

func (q *sequencer) emitNotice(n notice) {
	u := q.u
	switch {
	case n.about != nil:
		q.emitWaitingStep(n)
	case n.Kind == nothing:
	case n.Kind == Spawn:
		u.Items = append(u.Items, n.Item)
		if e := u.entryOf(n.Object); e != nil {
			e.flags &^= spawning
			if e.isAwaited() {
				q.enterAfterParent(e, n.Object, n.seq)
			}
		}
	case n.Kind == Remove || n.Kind == Destroy:
		e := u.entryOf(n.Object)
		if e != nil {
			e.flags = e.flags&^postponed | spawning // only another Spawn can bring it in
		}
		if e != nil && e.flags&inView != 0 {
			n.InView = true
			q.exit(e, n.Object, n.seq)
		} else if u.v.hasDeparted(n.Object) {
			n.InView = true
			delete(u.v.backlog.departed, n.Object)
		}
		u.Items = append(u.Items, n.Item)
	case n.Kind == NewOwner && n.Object.bornSeq > u.w.roundSeq: // its Spawn, if there is one, names the owner
	default:
		if n.Kind == Deliver && n.Call.Buffered && u.v.owed[n.Call] == n.seq {
			delete(u.v.owed, n.Call)
		}
		u.Items = append(u.Items, n.Item)
	}
}

func (v *Viewer) hasDeparted(o *Object) bool {
	if v.backlog == nil {
		return false
	}
	_, departed := v.backlog.departed[o]
	return departed
}

// emitOrWait sends a step's item, unless something earlier is still in the backlog.
func (q *sequencer) emitOrWait(s step, o *Object, item Item) {
	u := q.u
	if s.seq < u.horizon {
		u.Items = append(u.Items, item)
		return
	}
	q.waitingSteps = append(q.waitingSteps, notice{Item: item, seq: min(s.seq, u.w.seq), about: o})
	if b := u.v.backlog; s.kind == leaving {
		if b.departed == nil {
			b.departed = map[*Object]struct{}{}
		}
		b.departed[o] = struct{}{}
	}
}

// emitWaitingStep drops a step whose object the player has meanwhile been told to remove.
func (q *sequencer) emitWaitingStep(n notice) {
	u := q.u
	o := n.about
	seen := u.v.hasDeparted(o) // the player has it in view
	switch n.Kind {
	case Deliver, NewOwner:
		e := u.entryOf(o)
		seen = seen || e != nil && e.flags&inView != 0
		n.InView = n.Kind == Deliver && o.deadSeq != 0
	default:
		delete(u.v.backlog.departed, o)
	}
	if seen {
		u.Items = append(u.Items, n.Item)
	}
}

// isAwaited is sure of an entry because all that could bring a Spawn also brings a review.
func (e *entry) isAwaited() bool { return e.flags&(wanted|inView) == wanted }

func (q *sequencer) emitStep(s step) {
	u := q.u
	e, o := s.entry, u.w.store.objects[s.entry.slot]
	if e.flags&postponed != 0 && s.kind == calling && s.seq < u.horizon && s.call.reaches(u.v) {
		q.enterWithRiders(e, o, s.seq) // the call is older than its parent's arrival
	}
	switch visible := e.flags&inView != 0; {
	case s.kind == entering && !visible && e.flags&spawning == 0 && u.mayEnter(o, s.seq):
		if o.Scope != wire.Known || u.v.known.has(uint32(o.Slot)) || u.v.isDestroyedLater(o) {
			q.enterAfterParent(e, o, s.seq)
		}
	case !visible:
	case s.kind == reowning:
		q.emitOrWait(s, o, Item{Kind: NewOwner, Object: o})
	case s.kind == calling && s.call.reaches(u.v):
		q.emitOrWait(s, o, Item{Kind: Deliver, Call: s.call, InView: o.deadSeq != 0})
	case s.kind == leaving:
		q.exit(e, o, s.seq)
		q.emitOrWait(s, o, Item{Kind: o.exitKind(u.v, s.seq), Object: o, InView: true})
	}
}

// mayEnter says whether the backlog has got as far as the object. Of one that has been hidden from anyone, it is not known
// which buffered calls the backlog holds, so it waits for them all.
func (u *Update) mayEnter(o *Object, seq uint64) bool {
	if u.v.backlog == nil {
		return true
	}
	if last := len(o.buffered) - 1; last >= 0 && o.Scope != wire.Known && u.w.store.bodies[o.Slot].flags&hasHides != 0 {
		seq = max(seq, o.buffered[last].seq)
	}
	return seq < u.horizon && !u.v.hasDeparted(o)
}

// isDestroyedLater says whether the viewer knew an object until its death in this round.
func (v *Viewer) isDestroyedLater(o *Object) bool {
	return o.deadSeq != 0 && v.hasNotice(o.deadSeq, Item{Kind: Destroy, Object: o})
}

func (v *Viewer) hasNotice(seq uint64, item Item) bool {
	inbox := v.inbox
	at, _ := slices.BinarySearchFunc(inbox, seq, func(n notice, seq uint64) int { return cmp.Compare(n.seq, seq) })
	for ; at < len(inbox) && inbox[at].seq == seq; at++ {
		if inbox[at].Item == item {
			return true
		}
	}
	return false
}

func (o *Object) exitKind(v *Viewer, seq uint64) Kind {
	switch {
	case o.Scope == wire.Known:
		return Leave
	case o.deadSeq != 0 && o.deadSeq == seq && !o.diedHiddenFrom(v):
		return Destroy
	}
	return Remove
}

// spawnInView spawns an object that exists for the player only while it is in view.
func (q *sequencer) spawnInView(e *entry, o *Object, seq uint64) {
	u := q.u
	u.Items = append(u.Items, Item{Kind: Spawn, Object: o})
	q.enter(e, o)
	for _, c := range o.buffered {
		item := Item{Kind: Deliver, Call: c}
		stillToCome := c.seq > seq && (c.seq >= u.horizon || u.v.hasNotice(c.seq, item))
		if u.v.isDueReplay(c, o, seq) && !stillToCome {
			u.Items = append(u.Items, item)
		}
	}
}

func (q *sequencer) enter(e *entry, o *Object) {
	u := q.u
	e.flags, e.waited = e.flags&^(dirty|unsettled)|inView, 0
	if o.Owner == u.v.ID && o.OwnerState != nil {
		e.flags |= ownerDirty
	}
	u.v.visible++
	u.Items = append(u.Items, Item{Kind: Enter, Object: o})
}

// exit sends what the player lacks of a destroyed object's last state, whatever the sendrate, rings, budget or link.
func (q *sequencer) exit(e *entry, o *Object, seq uint64) {
	u := q.u
	if o.deadSeq != 0 && u.v.membershipAt(o.deadSeq).room == o.room.id && !o.diedHiddenFrom(u.v) {
		if e.flags&(dirty|unsettled) != 0 {
			u.Items = append(u.Items, Item{Kind: FinalState, Object: o})
		}
		if e.flags&ownerDirty != 0 && o.Owner == u.v.ID && o.ownerSeq < min(seq, u.horizon) && e.flags&wanted != 0 {
			u.Items = append(u.Items, Item{Kind: OwnerState, Object: o})
		}
	}
	e.flags &^= inView | reentered
	u.v.visible--
}
