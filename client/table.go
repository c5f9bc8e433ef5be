package client

import "github.com/throng-relay/throng/internal/wire"

// The flags of a key, above its slot.
const (
	used   = 1 << 31
	inView = 1 << 30
)

type entry struct {
	key  uint32
	id   ObjectID
	tick Tick   // of its latest state
	next uint32 // the index whose state last came after this one's
}

func (e *entry) takes(tick Tick) bool { return e.key&inView != 0 && tick.After(e.tick) }

// table holds the objects by index. States come in much the same order in every tick, so each entry
// remembers the next, and a slot is seldom looked up.
type table struct {
	entries []entry
	last    uint32   // the index of the latest state
	free    []uint32 // indexes

	// Open addressing, with a slot as its own hash. Probes take a long odd stride, so that two
	// runs of slots that collide do not pile up.
	places []place // a power of two, at most half used
	stride uint32
}

type place struct{ key, index uint32 }

// seek returns where a slot's place is, or else where it would go.
func (t *table) seek(slot wire.Slot) uint32 {
	mask := uint32(len(t.places) - 1)
	for at := uint32(slot) & mask; ; at = (at + t.stride) & mask {
		if key := t.places[at].key; key == uint32(slot)|used || key == 0 {
			return at
		}
	}
}

func (t *table) find(slot wire.Slot) (e *entry, index int) {
	if len(t.places) > 0 {
		if p := t.places[t.seek(slot)]; p.key != 0 {
			return &t.entries[p.index], int(p.index)
		}
	}
	return nil, 0
}

// guess returns the slot's entry, now at index last, if it is in view and came next before.
func (t *table) guess(slot wire.Slot) *entry {
	if entries := t.entries; int(t.last) < len(entries) {
		if next := entries[t.last].next; entries[next].key == uint32(slot)|used|inView {
			t.last = next
			return &entries[next]
		}
	}
	return nil
}

// learn is guess for when that has failed.
func (t *table) learn(slot wire.Slot) *entry {
	e, index := t.find(slot)
	if e == nil || e.key&inView == 0 {
		return nil
	}
	t.entries[t.last].next, t.last = uint32(index), uint32(index)
	return e
}

// add takes a slot that is not in use.
func (t *table) add(slot wire.Slot, id ObjectID) (index int) {
	if 2*(len(t.entries)-len(t.free)) >= len(t.places) {
		t.grow()
	}
	if last := len(t.free) - 1; last >= 0 {
		index, t.free = int(t.free[last]), t.free[:last]
	} else {
		index, t.entries = len(t.entries), append(t.entries, entry{})
	}
	t.entries[index] = entry{key: uint32(slot) | used, id: id}
	t.place(place{uint32(slot) | used, uint32(index)})
	return index
}

func (t *table) place(p place) { t.places[t.seek(wire.Slot(p.key&^used))] = p }

func (t *table) grow() {
	old := t.places
	t.places = make([]place, max(2*len(old), 64))
	t.stride = uint32(float64(len(t.places))*0.618) | 1
	for _, p := range old {
		if p.key != 0 {
			t.place(p)
		}
	}
}

// remove takes a slot that is in use. Places that were probed past it are placed again.
func (t *table) remove(slot wire.Slot) {
	at, mask := t.seek(slot), uint32(len(t.places)-1)
	index := t.places[at].index
	t.free, t.entries[index], t.places[at] = append(t.free, index), entry{}, place{}
	for at = (at + t.stride) & mask; t.places[at].key != 0; at = (at + t.stride) & mask {
		p := t.places[at]
		t.places[at] = place{}
		t.place(p)
	}
}
