package world

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/throng-relay/throng/internal/wire"
)

// resumeEvery is how many rounds a viewer's deferred candidates wait at most for a share of the round's budget.
const resumeEvery = 8

// addCandidates makes entries of the objects that may have to enter the view. When they are more than the budgets allow,
// it takes the lowest slots, and looks for the others again in later rounds.
func (u *Update) addCandidates() {
	v, w := u.v, u.w
	slots := v.watcher.Arrivals(append(u.arrivals[:0], v.offers...))
	if len(w.notedRooms) > 0 {
		slots = append(slots, v.room.offers...)
	}
	if len(w.groupOffers) > 0 {
		for _, id := range v.groups {
			slots = append(slots, w.groupOffers[id]...)
		}
	}
	if v.pinnedStale {
		slots = u.appendPinned(slots)
	}
	if v.deferred && !u.link.Congested && (w.fanOutPool.left.Load() > 0 || (w.round+uint64(v.ID))%resumeEvery == 0) {
		fresh := len(slots)
		slots = v.watcher.Candidates(u.appendPinned(slots))
		slots = slots[:fresh+len(slices.DeleteFunc(slots[fresh:], func(slot uint32) bool { return slot < v.resumeSlot }))]
		v.deferred = false
	}
	slots = u.withoutEntries(slots)
	if len(slots) > w.budgets.minArrivals {
		slots = u.withinBudget(slots)
	}
	u.arrivals = slots
	u.insertEntries(slots)
}

// appendPinned appends the objects that the viewer may see at any distance.
func (u *Update) appendPinned(slots []uint32) []uint32 {
	slots = append(slots, u.v.room.unbounded.members...)
	for o := range u.w.owned[u.v.ID] {
		slots = append(slots, uint32(o.Slot))
	}
	for _, id := range u.v.groups {
		slots = append(slots, u.w.groups[id].shared.members...)
	}
	return slots
}

func (u *Update) entryUnits(slot uint32) int {
	return 1 + (len(u.w.objects[slot].Data)+u.w.stateSize(wire.Slot(slot)))/unitBytes
}

// withinBudget returns those of the slots that become entries in this round.
func (u *Update) withinBudget(slots []uint32) []uint32 {
	extra := 0
	if !u.link.Congested {
		extra = u.w.fanOutPool.take(u.w.budgets.viewer)
	}
	allowance, used := u.w.budgets.minArrivals+extra, len(slots)
	if used <= allowance {
		used = 0
		for _, slot := range slots {
			used += u.entryUnits(slot)
		}
	}
	if used > allowance {
		return u.lowestSlots(slots, allowance)
	}
	u.w.fanOutPool.giveBack(min(allowance-used, extra))
	return slots
}

// lowestSlots defers all past the allowance, except for the viewer's own few objects and those with + calls.
func (u *Update) lowestSlots(slots []uint32, allowance int) []uint32 {
	v := u.v
	for _, slot := range slots {
		u.marks.add(slot)
	}
	slots = slots[:0]
	take := func(slot wire.Slot) {
		if u.marks.has(uint32(slot)) {
			u.marks.remove(uint32(slot))
			slots = append(slots, uint32(slot))
		}
	}
	if owned := u.w.owned[v.ID]; len(owned) <= u.w.budgets.minArrivals {
		for o := range owned {
			take(o.Slot)
		}
	}
	for _, slot := range u.w.called {
		take(slot)
	}
	defer clear(u.marks)
	for i := range u.marks {
		for u.marks[i] != 0 {
			slot := uint32(i*64 + bits.TrailingZeros64(u.marks[i]))
			if allowance <= 0 {
				if !v.deferred || slot < v.resumeSlot {
					v.deferred, v.resumeSlot = true, slot
				}
				return slots
			}
			allowance -= u.entryUnits(slot)
			take(wire.Slot(slot))
		}
	}
	return slots
}

// insertEntries takes slots that are not yet entries, and keeps the entries in order.
func (u *Update) insertEntries(slots []uint32) {
	v := u.v
	if len(slots) == 0 {
		return
	}
	slices.Sort(slots)
	slots = slices.Compact(slots)
	old := len(v.entries) - 1
	v.entries = slices.Grow(v.entries, len(slots))[:len(v.entries)+len(slots)]
	for to, next := len(v.entries)-1, len(slots)-1; next >= 0; to-- {
		if old >= 0 && uint32(v.entries[old].slot) > slots[next] {
			v.entries[to] = v.entries[old]
			old--
		} else {
			v.entries[to] = entry{slot: wire.Slot(slots[next]), flags: ruleStale}
			next--
		}
	}
}

func (u *Update) withoutEntries(slots []uint32) []uint32 {
	v := u.v
	if len(slots) < 16 {
		return slices.DeleteFunc(slots, func(slot uint32) bool { return v.entry(wire.Slot(slot)) != nil })
	}
	for _, e := range v.entries {
		u.marks.add(uint32(e.slot))
	}
	slots = slices.DeleteFunc(slots, u.marks.has)
	for _, e := range v.entries {
		u.marks.remove(uint32(e.slot))
	}
	return slots
}

func (v *Viewer) entry(slot wire.Slot) *entry {
	at, found := slices.BinarySearchFunc(v.entries, slot, func(e entry, slot wire.Slot) int { return cmp.Compare(e.slot, slot) })
	if !found {
		return nil
	}
	return &v.entries[at]
}

// entryOf finds nothing for an object whose slot has been retired.
func (u *Update) entryOf(o *Object) *entry {
	if u.w.objects[o.Slot] != o {
		return nil
	}
	return u.v.entry(o.Slot)
}
