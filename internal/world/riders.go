package world

import (
	"slices"

	"github.com/throng-relay/throng/internal/wire"
)

// A rider's own entry is barred, whatever its distance, and is carried into view in each Update in which its parent is
// wanted. Every entry of a family is reviewed in every Update.

// gatherFamilies makes entries of the families that must be in view, and marks them as carried.
func (u *Update) gatherFamilies() {
	v, w, slots := u.v, u.w, u.arrivals[:0]
	for i := range v.entries {
		e := &v.entries[i]
		if !w.store.isLinked(e.slot) || u.skips.has(uint32(e.slot)) {
			continue
		}
		u.rule(e)
		if e.flags&barred != 0 || !u.wants(e, u.distance2(e.slot)) {
			continue
		}
		top := w.store.objects[e.slot]
		for top.deadSeq == 0 && top.parent != nil && !top.parent.rule(v).bars() {
			top = top.parent
		}
		slots = u.appendFamily(slots, top)
	}
	if len(slots) == 0 {
		return
	}
	u.arrivals = slots
	u.insertEntries(u.withoutEntries(slots))
	for i := range v.entries {
		if e := &v.entries[i]; u.skips.has(uint32(e.slot)) {
			u.skips.remove(uint32(e.slot))
			e.flags |= carried
		}
	}
}

func (u *Update) appendFamily(slots []uint32, o *Object) []uint32 {
	slots = append(slots, uint32(o.Slot))
	u.skips.add(uint32(o.Slot))
	for _, rider := range o.riders {
		if !rider.rule(u.v).bars() {
			slots = u.appendFamily(slots, rider)
		}
	}
	return slots
}

// enterAfterParent brings an object into view, unless its parent has yet to come.
func (q *sequencer) enterAfterParent(e *entry, o *Object, seq uint64) {
	if q.u.w.store.isLinked(e.slot) && o.parent != nil && o.deadSeq == 0 {
		if parent := q.u.v.entry(o.parent.Slot); parent != nil && parent.isAwaited() {
			e.flags |= postponed
			return
		}
	}
	q.enterWithRiders(e, o, seq)
}

func (q *sequencer) enterWithRiders(e *entry, o *Object, seq uint64) {
	e.flags &^= postponed
	if o.Scope == wire.Known {
		q.enter(e, o)
	} else {
		q.spawnInView(e, o, seq)
	}
	if !q.u.w.store.isLinked(e.slot) {
		return
	}
	for _, rider := range o.riders {
		if e := q.u.v.entry(rider.Slot); e != nil && e.flags&postponed != 0 {
			q.enterWithRiders(e, rider, seq)
		}
	}
}

// paceWithFamily gives an entry the ring turns of its leader, which is the highest of its family in view. Under a budget
// the leader waits for them all, and they go as one.
func (u *Update) paceWithFamily(i uint32) {
	v := u.v
	if v.entries[i].flags&(dirty|unsettled) == 0 {
		return
	}
	lead := int(i)
	for o := u.w.store.objects[v.entries[i].slot].parent; o != nil; o = o.parent {
		at, found := v.search(o.Slot)
		if !found || v.entries[at].flags&inView == 0 {
			break
		}
		lead = at
	}
	switch leader := &v.entries[lead]; {
	case !u.isDue(&v.entries[i], leader):
	case v.limits.Budget == 0:
		u.waiting = append(u.waiting, i)
	default:
		u.led = append(u.led, uint64(lead)<<32|uint64(i))
		if leader.flags&leads == 0 {
			leader.flags |= leads
			u.waiting = append(u.waiting, uint32(lead))
		}
	}
}

// ledBy returns the part of led, once that is sorted, which has the given leader.
func (u *Update) ledBy(lead uint32) []uint64 {
	from, _ := slices.BinarySearch(u.led, uint64(lead)<<32)
	to, _ := slices.BinarySearch(u.led, uint64(lead+1)<<32)
	return u.led[from:to]
}

func (u *Update) familyCost(lead uint32) (cost int) {
	for _, key := range u.ledBy(lead) {
		cost += u.w.store.stateCost(u.v.entries[uint32(key)].slot)
	}
	return cost
}

func (u *Update) sendFamily(lead uint32) {
	u.v.entries[lead].waited = 0
	for _, key := range u.ledBy(lead) {
		u.send(&u.v.entries[uint32(key)])
	}
}

func (u *Update) dismissLeaders() {
	for _, key := range u.led {
		u.v.entries[key>>32].flags &^= leads
	}
	u.led = u.led[:0]
}
