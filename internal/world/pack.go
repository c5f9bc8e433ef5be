package world

import (
	"slices"

	"github.com/throng-relay/throng/internal/wire"
)

// Pack copies records into room until one does not fit, and returns the bytes and slots that it used.
func (w *World) Pack(room []byte, slots []wire.Slot) (used, packed int) {
	bodies := w.bodies
	for i, slot := range slots {
		b := &bodies[slot]
		if b.size != spilledSize && used+inlineSize <= len(room) {
			*(*[inlineSize]byte)(room[used:]) = b.record // a copy of fixed size needs no call
			used += int(b.size)
			continue
		}
		record := w.record(slot)
		if used+len(record) > len(room) {
			return used, i
		}
		used += copy(room[used:], record)
	}
	return used, len(slots)
}

// A packing is the states of one view, back to back. In a crowd, and with interest off, viewer after
// viewer is due the very same ones, so they are gathered once and then copied whole.
type packing struct {
	world  *World
	round  uint64
	slots  []wire.Slot
	bytes  []byte
	ends   []int // of each record; empty until a second viewer wants them
	fitted int   // into the last datagram that was filled
	shared bool  // the current viewer is one of those
}

// worthSharing keeps small views, which are seldom alike, from being compared.
const worthSharing = 192

func (p *packing) offer(w *World, slots []wire.Slot) {
	if p.shared = false; len(slots) < worthSharing {
		return
	}
	if p.world != w || p.round != w.round || !sameSlots(p.slots, slots) {
		p.world, p.round, p.slots, p.bytes, p.ends = w, w.round, append(p.slots[:0], slots...), p.bytes[:0], p.ends[:0]
		return
	}
	for _, slot := range slots[len(p.ends):] {
		p.bytes = append(p.bytes, w.record(slot)...)
		p.ends = append(p.ends, len(p.bytes))
	}
	p.shared = true
}

// sameSlots compares arrays, which the compiler does many bytes at a time.
func sameSlots(a, b []wire.Slot) bool {
	for len(a) == len(b) && len(a) >= block && *(*[block]wire.Slot)(a) == *(*[block]wire.Slot)(b) {
		a, b = a[block:], b[block:]
	}
	return slices.Equal(a, b)
}

// Pack is World.Pack for the Update's States, from the given one on.
func (u *Update) Pack(room []byte, from int) (used, packed int) {
	p := &u.packing
	if !p.shared {
		return u.w.Pack(room, u.States[from:])
	}
	start := 0
	if from > 0 {
		start = p.ends[from-1]
	}
	if packed = p.fitting(p.ends[from:], start+len(room)); packed > 0 {
		used = copy(room, p.bytes[start:p.ends[from+packed-1]])
	}
	return used, packed
}

// fitting counts the ends up to a limit. It starts from its last answer, which is nearly always close.
func (p *packing) fitting(ends []int, limit int) int {
	count := min(p.fitted, len(ends))
	for count > 0 && ends[count-1] > limit {
		count--
	}
	for count < len(ends) && ends[count] <= limit {
		count++
	}
	if count < len(ends) {
		p.fitted = count
	}
	return count
}
