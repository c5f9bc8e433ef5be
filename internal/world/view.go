package world

import (
	"math"
	"slices"

	"github.com/throng-relay/throng/internal/memory"
	"github.com/throng-relay/throng/internal/wire"
)

// leaveFactor keeps an object on the border from flickering.
const leaveFactor = 1.05

// fewReviews is more than a viewer has in most rounds. So many objects are fetched ahead.
const fewReviews = 12

// An entry is one candidate of one viewer.
type entry struct {
	slot   wire.Slot
	flags  entryFlags
	waited uint16 // turns that its state has waited for the budget
}

type entryFlags uint16

const (
	inView     entryFlags = 1 << iota // as the player has been told
	unsettled                         // its last state went unreliably
	dirty                             // has a state that has not gone
	ownerDirty                        // has an owner state that has not gone
	pinned                            // in view at any distance
	barred                            // in view at none, unless it is carried
	ruleStale                         // pinned and barred must be worked out
	reentered                         // its states must go reliably, as the player may not have heard of its last exit

	// These last for one Update.
	wanted    // must be in view when the Update ends
	spawning  // enters with a Spawn of this round, and no sooner
	chosen    // may enter although the cap binds
	cut       // must leave because the cap binds
	carried   // must be in view with its family
	postponed // enters when its parent does
	leads     // waits for the budget on behalf of its family
)

// A Link is what a viewer's connection can take now.
type Link struct {
	MaxRecord int     // the longest raw state that fits a datagram; a longer one goes reliably
	Congested bool    // reliable states must wait
	Blocked   bool    // all states must wait
	Pace      float32 // the share of updates that the path can bear, above 0 and at most 1
	Saving    float32 // the share of a state's bytes that its coding saves, below 1
	// The player has all the items of the rounds before this one. It is 0 on a link where states cannot overtake items.
	ConfirmedRound uint64
}

// Sees says whether an object is in view.
func (v *Viewer) Sees(slot wire.Slot) bool {
	e := v.entry(slot)
	return e != nil && e.flags&inView != 0
}

// An Update is what one viewer must be sent for one round, and the scratch space in which that
// was worked out. One serves many viewers in turn.
type Update struct {
	Items  []Item      // in order
	States []wire.Slot // to send unreliably, after the items

	w    *World
	v    *Viewer
	link Link

	enter2, leave2, prune2 float32  // squared distances
	plain                  bool     // the viewer has one focus, and nothing has a size or a range
	sending                bool     // the sendrate allows states in this round
	dropped                []uint32 // indexes of entries to take out, in order
	arrivals               []uint32
	reviews                []uint32 // indexes of entries
	waiting                []uint32 // indexes of entries with a state to send
	moving                 []uint32 // indexes of entries in view with a new state that must be paced
	led                    []uint64 // indexes of entries with a state to send, each below that of its family's leader
	horizon                uint64   // steps from this seq on must wait in the backlog
	keys                   []uint64
	scanCache              scanCache
	cached                 int // entries that it has settled
	marks, skips           bitset

	ranker    ranker
	sequencer sequencer
}

// Update works out a viewer's share of the round. The result lasts until the next call.
func (u *Update) Update(w *World, v *Viewer, link Link) {
	u.w, u.v, u.link = w, v, link
	memory.PrefetchEach(w.store.bodies, v.entries)
	u.ranker.u, u.sequencer.u = u, u
	clear(u.Items)
	u.Items, u.sequencer.steps, u.waiting, u.dropped = u.Items[:0], u.sequencer.steps[:0], u.waiting[:0], u.dropped[:0]
	v.pending = false
	u.sending = v.pacer.advance(w, v.limits, link.Pace) && !link.Blocked
	u.measure()

	u.addCandidates()
	if v.backlog != nil {
		u.catchUp()
	} else if v.surge > 0 {
		v.surge--
	}
	u.horizon = v.backlog.horizon()
	if v.era != w.era {
		u.renewStates()
	}
	if v.rulesDirty {
		for i := range v.entries {
			v.entries[i].flags |= ruleStale
		}
	}
	u.ranker.applyCap()
	if w.store.traits.linked > 0 {
		u.gatherFamilies()
	}
	u.scan()
	for _, i := range u.reviews[:min(len(u.reviews), fewReviews)] {
		memory.Prefetch(w.store.objects[v.entries[i].slot])
	}
	for n, i := range u.reviews {
		if n+fewReviews < len(u.reviews) {
			memory.Prefetch(w.store.objects[v.entries[u.reviews[n+fewReviews]].slot])
		}
		u.review(i)
	}
	u.sequencer.orderEvents()
	u.pace()
	u.compact()
	v.offers, v.past, v.posted = shrunk(v.offers), nil, 0
	v.rulesDirty, v.pinnedStale = false, false
	v.pending = v.pending || v.CatchingUp()
}

// renewStates has every state in view sent again, with a tick of the new era.
func (u *Update) renewStates() {
	u.v.era = u.w.era
	for i := range u.v.entries {
		if e := &u.v.entries[i]; e.flags&inView != 0 {
			e.flags |= unsettled
		}
	}
}

// shrunk empties a list, and lets go of it if a burst has made it large.
func shrunk[T any](list []T) []T {
	if cap(list) > 256 {
		return nil
	}
	clear(list)
	return list[:0]
}

func (u *Update) measure() {
	radius := u.v.limits.Radius
	leave := radius * leaveFactor
	u.plain = !u.w.spatial || u.w.store.traits.shaped+len(u.v.others) == 0
	u.ranker.weighted = u.w.store.isWeighted(u.v)
	switch {
	case !u.w.spatial:
		u.enter2, u.leave2, u.prune2 = math.MaxFloat32, math.MaxFloat32, math.MaxFloat32
	case u.v.hasFocus:
		prune := 1.25*leave + 2*u.w.slack() // beyond what a watcher is likely to reach
		u.enter2, u.leave2, u.prune2 = radius*radius, leave*leave, prune*prune
	default:
		u.enter2, u.leave2, u.prune2 = -1, -1, -1
	}
}

// rule brings an entry's pinned and barred up to date. It leaves ruleStale for review to clear: scan
// must not settle an entry that may have been removed and spawned again within the round.
func (u *Update) rule(e *entry) {
	if e.flags&ruleStale == 0 && u.w.store.bodies[e.slot].flags&touched == 0 {
		return
	}
	was := e.flags
	e.flags &^= pinned | barred
	switch rule := u.w.store.viewRule(e.slot, u.v); {
	case rule.bars() || rule == Riding:
		e.flags |= barred
	case rule != ByDistance:
		e.flags |= pinned
	case was&pinned != 0 && u.v.crowded:
		e.flags |= cut // it has no place under the cap until it is ranked
	}
}

func (u *Update) wants(e *entry, d2 float32) bool {
	switch {
	case e.flags&(pinned|carried) != 0:
		return true
	case e.flags&(barred|cut) != 0:
		return false
	case e.flags&inView != 0:
		return d2 <= u.leave2
	}
	return d2 <= u.enter2 && (!u.v.crowded || e.flags&chosen != 0)
}

// review decides about an entry that scan could not settle.
func (u *Update) review(i uint32) {
	e := &u.v.entries[i]
	b := &u.w.store.bodies[e.slot]
	u.rule(e)
	want := u.wants(e, u.distance2(e.slot))
	e.flags &^= ruleStale | chosen | cut | carried
	if want {
		e.flags |= wanted
	}
	u.releaseReentry(e)
	if b.flags&changed != 0 {
		e.flags |= dirty
	}
	if want != (e.flags&inView != 0) || b.flags&(touched|called|ownerChanged) != 0 {
		u.sequencer.plan(e, want)
	}
}

// keeps says whether an entry that is out of view must remain a candidate.
func (u *Update) keeps(e *entry) bool {
	b := &u.w.store.bodies[e.slot]
	switch {
	case u.v.crowded:
		return false
	case e.flags == 0 && b.flags&touched == 0 && b.at.DistanceSquared(u.v.focus) < u.prune2:
		return true // near enough that it is not worth asking
	}
	o := u.w.store.objects[e.slot]
	return o.deadSeq == 0 && o.room == u.v.room && u.v.reaches(o.item)
}

// compact takes out the entries that pace found to be no longer needed.
func (u *Update) compact() {
	if entries := u.v.entries; len(u.dropped) > 0 {
		to := int(u.dropped[0])
		for i, from := range u.dropped {
			end := len(entries)
			if i+1 < len(u.dropped) {
				end = int(u.dropped[i+1])
			}
			to += copy(entries[to:], entries[from+1:end])
		}
		u.v.entries = entries[:to]
	}
	if entries := u.v.entries; cap(entries) > 4*len(entries)+256 {
		u.v.entries = slices.Clone(entries)
	}
}
