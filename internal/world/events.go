package world

import (
	"cmp"
	"math"
	"slices"

	"github.com/throng-relay/throng/internal/memory"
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
	seq   uint32
	kind  stepKind
	entry *entry
	call  *Call
}

func (s *step) order() uint64 {
	return uint64(s.seq)<<32 | uint64(s.kind)*wire.MaxSlots | uint64(s.entry.slot)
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
const endOfRound = math.MaxUint32

// plan adds the steps for an entry whose object, or whose place in the view, has changed.
func (u *Update) plan(e *entry, want bool) {
	v, o, visible := u.v, u.w.objects[e.slot], e.flags&inView != 0
	memory.Prefetch(o)
	arrived := max(o.arrivedSeq, v.movedSeq)
	if !visible && o.deadSeq != 0 && (arrived > o.deadSeq || o.diedHiddenFrom(v)) {
		e.flags &^= wanted
		return
	}
	if !visible && !want {
		return
	}
	if !visible {
		u.steps = append(u.steps, step{seq: arrived, kind: entering, entry: e})
	} else if o.ownerSeq != 0 && o.Scope != wire.Known && want {
		u.steps = append(u.steps, step{seq: o.ownerSeq, kind: reowning, entry: e})
	}
	for _, c := range o.near {
		u.steps = append(u.steps, step{seq: c.seq, kind: calling, entry: e, call: c})
	}
	if o.Owner == v.ID && o.OwnerState != nil && u.w.bodies[e.slot].flags&ownerChanged != 0 {
		e.flags |= ownerDirty
	}
	if !want || o.deadSeq != 0 {
		gone := cmp.Or(o.deadSeq, endOfRound)
		if o.room.id != v.roomID {
			gone = min(gone, arrived)
		}
		u.steps = append(u.steps, step{seq: gone, kind: leaving, entry: e})
	}
}

// diedHiddenFrom goes by the groups that the viewer had then, whatever it left later in the round.
func (o *Object) diedHiddenFrom(v *Viewer) bool {
	return o.Owner != v.ID && o.hides.from(v.ID, v.membershipAt(o.deadSeq).groups)
}

// orderEvents merges the steps with the viewer's notices, in the order in which the cell caused them.
func (u *Update) orderEvents() {
	v := u.v
	if len(u.steps)+len(v.inbox) == 0 {
		return
	}
	for _, n := range v.inbox {
		if n.Kind == Spawn {
			if e := v.entry(n.Object.Slot); e != nil && e.flags&inView == 0 {
				e.flags |= spawning
			}
		}
	}
	slices.SortFunc(u.steps, func(a, b step) int {
		return cmp.Compare(a.order(), b.order())
	})
	steps := u.steps
	for _, n := range v.inbox {
		for ; len(steps) > 0 && steps[0].seq < n.seq; steps = steps[1:] {
			u.emitStep(steps[0])
		}
		u.emitNotice(n)
	}
	for _, s := range steps {
		u.emitStep(s)
	}
	clear(u.steps)
	v.inbox = shrunk(v.inbox)
}

func (u *Update) emitNotice(n notice) {
	switch n.Kind {
	case nothing:
	case Spawn:
		u.Items = append(u.Items, n.Item)
		if e := u.v.entry(n.Object.Slot); e != nil {
			e.flags &^= spawning
			if u.wanted(e) {
				u.enter(e, n.Object)
			}
		}
	case Remove, Destroy:
		if e := u.v.entry(n.Object.Slot); e != nil && e.flags&inView != 0 {
			n.InView = true
			u.exit(e)
		}
		u.Items = append(u.Items, n.Item)
	case NewOwner:
		if n.Object.bornRound != u.w.round { // or else its Spawn, if there is one, says so
			u.Items = append(u.Items, n.Item)
		}
	default:
		u.Items = append(u.Items, n.Item)
	}
}

// wanted is sure of an entry because all that could bring a Spawn also brings a review.
func (u *Update) wanted(e *entry) bool { return e.flags&(wanted|inView) == wanted }

func (u *Update) emitStep(s step) {
	e := s.entry
	o, visible := u.w.objects[e.slot], e.flags&inView != 0
	switch {
	case s.kind == entering && !visible && e.flags&spawning == 0:
		if o.Scope != wire.Known {
			u.spawnInView(e, o, s.seq)
		} else if u.v.known.has(uint32(o.Slot)) || u.isDestroyedLater(o) {
			u.enter(e, o)
		}
	case !visible:
	case s.kind == reowning:
		u.Items = append(u.Items, Item{Kind: NewOwner, Object: o})
	case s.kind == calling && s.call.reaches(u.v):
		u.Items = append(u.Items, Item{Kind: Deliver, Call: s.call, InView: o.deadSeq != 0})
	case s.kind == leaving:
		u.exit(e)
		u.Items = append(u.Items, Item{Kind: o.exitKind(u.v, s.seq), Object: o, InView: true})
	}
}

// isDestroyedLater says whether the viewer knew an object until its death in this round.
func (u *Update) isDestroyedLater(o *Object) bool {
	return o.deadSeq != 0 && u.hasNotice(o.deadSeq, Item{Kind: Destroy, Object: o})
}

func (u *Update) hasNotice(seq uint32, item Item) bool {
	inbox := u.v.inbox
	at, _ := slices.BinarySearchFunc(inbox, seq, func(n notice, seq uint32) int { return cmp.Compare(n.seq, seq) })
	for ; at < len(inbox) && inbox[at].seq == seq; at++ {
		if inbox[at].Item == item {
			return true
		}
	}
	return false
}

func (o *Object) exitKind(v *Viewer, seq uint32) Kind {
	switch {
	case o.Scope == wire.Known:
		return Leave
	case o.deadSeq != 0 && o.deadSeq == seq && !o.diedHiddenFrom(v):
		return Destroy
	}
	return Remove
}

// spawnInView spawns an object that exists for the player only while it is in view.
func (u *Update) spawnInView(e *entry, o *Object, seq uint32) {
	u.Items = append(u.Items, Item{Kind: Spawn, Object: o})
	u.enter(e, o)
	for _, c := range o.buffered {
		item := Item{Kind: Deliver, Call: c}
		stillToCome := c.round == u.w.round && c.seq > seq && u.hasNotice(c.seq, item)
		if c.includes(u.v, o.Owner) && !stillToCome {
			u.Items = append(u.Items, item)
		}
	}
}

func (u *Update) enter(e *entry, o *Object) {
	e.flags, e.waited = e.flags&^(dirty|unsettled)|inView, 0
	if o.Owner == u.v.ID && o.OwnerState != nil {
		e.flags |= ownerDirty
	}
	u.v.visible++
	u.Items = append(u.Items, Item{Kind: Enter, Object: o})
}

func (u *Update) exit(e *entry) {
	e.flags &^= inView
	u.v.visible--
}
