package client

import "github.com/throng-relay/throng/internal/wire"

// The flags of an entry's key, above its slot.
const (
	used   = 1 << 31
	inView = 1 << 30
)

type entry struct {
	key   uint32
	id    ObjectID
	tick  Tick // of its latest state
	index uint32
}

func (e *entry) takes(tick Tick) bool { return e.key&inView != 0 && tick.After(e.tick) }

// table finds objects by slot, with open addressing. A slot is its own hash, so the ascending
// slots of a packet walk memory in order. Probes take a long odd stride, so that two runs of
// slots that collide do not pile up.
type table struct {
	entries []entry // a power of two, at most half used
	stride  uint32
	count   int
	warmed  uint32   // keeps warm from being optimised away
	free    []uint32 // indexes
}

// warm reads a small table in order, which in a process with many clients is far quicker than
// to miss the cache for each state.
func (t *table) warm() {
	const entriesPerLine, small = 4, 1024
	if len(t.entries) > small {
		return
	}
	var sum uint32
	for i := 0; i < len(t.entries); i += entriesPerLine {
		sum += t.entries[i].key
	}
	t.warmed = sum
}

// seek returns where a slot's entry is, or else where it would go.
func (t *table) seek(slot wire.Slot) uint32 {
	mask := uint32(len(t.entries) - 1)
	for at := uint32(slot) & mask; ; at = (at + t.stride) & mask {
		if key := t.entries[at].key; key&^inView == uint32(slot)|used || key == 0 {
			return at
		}
	}
}

func (t *table) find(slot wire.Slot) *entry {
	if t.count > 0 {
		if e := &t.entries[t.seek(slot)]; e.key != 0 {
			return e
		}
	}
	return nil
}

// add takes a slot that is not in use.
func (t *table) add(slot wire.Slot, id ObjectID) (index int) {
	if 2*t.count >= len(t.entries) {
		t.grow()
	}
	index = t.count
	if last := len(t.free) - 1; last >= 0 {
		index, t.free = int(t.free[last]), t.free[:last]
	}
	t.count++
	t.place(entry{key: uint32(slot) | used, id: id, index: uint32(index)})
	return index
}

func (t *table) place(e entry) { t.entries[t.seek(wire.Slot(e.key&^(used|inView)))] = e }

func (t *table) grow() {
	old := t.entries
	t.entries = make([]entry, max(2*len(old), 64))
	t.stride = uint32(float64(len(t.entries))*0.618) | 1
	for _, e := range old {
		if e.key != 0 {
			t.place(e)
		}
	}
}

// remove takes a slot that is in use. Entries that were probed past it are placed again.
func (t *table) remove(slot wire.Slot) {
	at, mask := t.seek(slot), uint32(len(t.entries)-1)
	t.free = append(t.free, t.entries[at].index)
	t.entries[at] = entry{}
	t.count--
	for at = (at + t.stride) & mask; t.entries[at].key != 0; at = (at + t.stride) & mask {
		e := t.entries[at]
		t.entries[at] = entry{}
		t.place(e)
	}
}
