package world

import (
	"cmp"
	"slices"

	"github.com/throng-relay/throng/internal/pick"
	"github.com/throng-relay/throng/internal/wire"
)

// resumeEvery is how many rounds a viewer's deferred candidates wait at most for a share of the round's budget.
const resumeEvery = 8

// addCandidates makes entries of the objects that may have to enter the view. When they are more than the budgets allow,
// it takes the oldest, and looks for the others again in later rounds.
func (u *Update) addCandidates() {
	v, w := u.v, u.w
	slots := v.watcher.Arrivals(append(u.arrivals[:0], v.offers...))
	for _, other := range v.others {
		slots = other.watcher.Arrivals(slots)
	}
	if len(w.poster.notedRooms) > 0 {
		slots = append(slots, v.room.offers...)
	}
	if len(w.poster.groupOffers) > 0 {
		for _, id := range v.groups {
			slots = append(slots, w.poster.groupOffers[id]...)
		}
	}
	if v.pinnedStale {
		slots = u.appendPinned(slots)
	}
	if v.deferred && !u.link.Congested && (w.fanOutPool.left.Load() > 0 || (w.round+uint64(v.ID))%resumeEvery == 0) {
		fresh := len(slots)
		slots = v.watcher.Candidates(u.appendPinned(slots))
		for _, other := range v.others {
			slots = other.watcher.Candidates(slots)
		}
		slots = slots[:fresh+len(slices.DeleteFunc(slots[fresh:], func(slot uint32) bool { return w.store.births[slot] < v.resumeBirth }))]
		v.deferred = false
	}
	slots = u.withoutEntries(slots)
	if len(slots) > w.budgets.minArrivals || w.store.traits.linked > 0 && u.withRiders(slots) > w.budgets.minArrivals {
		slots = u.withinBudget(slots)
	}
	u.arrivals = slots
	u.insertEntries(slots)
}

// appendPinned appends the objects that the viewer may see at any distance.
func (u *Update) appendPinned(slots []uint32) []uint32 {
	slots = append(slots, u.v.room.unbounded.members...)
	for o := range u.w.rules.owned[u.v.ID] {
		slots = append(slots, uint32(o.Slot))
	}
	for _, id := range u.v.groups {
		slots = append(slots, u.w.rules.groups[id].shared.members...)
	}
	return slots
}

func (u *Update) withRiders(slots []uint32) int {
	objects := len(slots)
	for _, slot := range slots {
		objects += u.w.store.objects[slot].brings()
	}
	return objects
}

func (u *Update) entryUnits(slot uint32) int {
	o := u.w.store.objects[slot]
	return 1 + o.brings() + (len(o.Data)+u.w.store.stateSize(wire.Slot(slot)))/unitBytes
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
		return u.oldest(slots, allowance)
	}
	u.w.fanOutPool.giveBack(min(allowance-used, extra))
	return slots
}

// oldest defers all past the allowance, except for the viewer's own few objects and those with + calls.
func (u *Update) oldest(slots []uint32, allowance int) []uint32 {
	v, births := u.v, u.keys[:0]
	for _, slot := range slots {
		if !u.marks.has(slot) {
			u.marks.add(slot)
			births = append(births, u.w.store.births[slot])
		}
	}
	u.keys, slots = births, slots[:0]
	take := func(slot wire.Slot) {
		if u.marks.has(uint32(slot)) {
			u.marks.remove(uint32(slot))
			slots = append(slots, uint32(slot))
		}
	}
	if owned := u.w.rules.owned[v.ID]; len(owned) <= u.w.budgets.minArrivals {
		for o := range owned {
			take(o.Slot)
		}
	}
	for _, slot := range u.w.calls.called {
		take(slot)
	}
	defer clear(u.marks)
	enough := min(len(slots)+allowance+1, len(births))
	pick.Smallest(births, enough)
	slices.Sort(births[:enough])
	for _, birth := range births[:enough] {
		switch slot := uint32(birth % wire.MaxSlots); {
		case !u.marks.has(slot):
		case allowance > 0:
			allowance -= u.entryUnits(slot)
			slots = append(slots, slot)
		default:
			if !v.deferred || birth < v.resumeBirth {
				v.deferred, v.resumeBirth = true, birth
			}
			return slots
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

func (v *Viewer) search(slot wire.Slot) (int, bool) {
	return slices.BinarySearchFunc(v.entries, slot, func(e entry, slot wire.Slot) int { return cmp.Compare(e.slot, slot) })
}

func (v *Viewer) entry(slot wire.Slot) *entry {
	at, found := v.search(slot)
	if !found {
		return nil
	}
	return &v.entries[at]
}

// entryOf finds nothing for an object whose slot has been retired.
func (u *Update) entryOf(o *Object) *entry {
	if u.w.store.objects[o.Slot] != o {
		return nil
	}
	return u.v.entry(o.Slot)
}
