package frames

import (
	"math/bits"
	"slices"

	"github.com/throng-relay/throng/internal/wire"
)

// baselines knows which states one player holds, without any work for each state when a confirmation arrives.
//
// Each slot has a mask of the ticks in which it was sent. Each packet is in flight until the player has confirmed it or
// passed it over, and one that was lost has its bits cleared. So every bit that is older than the oldest packet in flight
// is a confirmed baseline. A player that lies can only choose among states that were sent to it.
type baselines struct {
	held     holdings
	tick     wire.Tick // of the masks' bit 0
	sequence uint32    // of the next packet
	flights  []flight  // oldest first, from index settled on
	settled  int
}

// holdings are the masks that are not empty, by rising slot. Bit n is for n ticks ago.
type holdings struct {
	slots []wire.Slot
	masks []uint64
	// In a crowd many players hold the same states. They then share one copy, which stays in the cache and never changes.
	shared bool
}

func (h *holdings) set(to *holdings) {
	if h.shared || cap(h.slots) > 4*len(to.slots)+256 {
		*h = holdings{}
	}
	h.slots, h.masks = append(h.slots[:0], to.slots...), append(h.masks[:0], to.masks...)
}

// A flight is one Deltas packet.
type flight struct {
	sequence    uint32
	tick        wire.Tick
	first, last wire.Slot
	reach       uint8 // the age of the oldest baseline at the time
}

// A step takes a player's masks from its last turn to this one.
type step struct {
	elapsed uint8 // ticks
	lag     uint8 // the age from which bits are confirmed; at least 1
}

func clampAge(ticks wire.Tick) uint8 { return uint8(min(ticks, wire.MaxAge+1)) }

// advance moves on to a tick. The masks must then be put through the step that it returns.
func (b *baselines) advance(tick wire.Tick) step {
	for b.settled < len(b.flights) && tick-b.flights[b.settled].tick > wire.MaxAge {
		b.settled++
	}
	if b.settled > len(b.flights)/2 {
		b.flights, b.settled = append(b.flights[:0], b.flights[b.settled:]...), 0
	}
	s := step{clampAge(tick - b.tick), 1}
	if b.settled < len(b.flights) {
		s.lag += clampAge(tick - b.flights[b.settled].tick)
	}
	b.tick = tick
	return s
}

// apply notes that the given slots, which rise, are sent now. It gives each one the age of its newest confirmed baseline
// or 0, and returns the age of the oldest baseline that is left.
func (s step) apply(to, from *holdings, slots []wire.Slot, ages []uint8, depth int) (reach uint8) {
	most := len(from.slots) + len(slots)
	toSlots, toMasks := slices.Grow(to.slots[:0], most)[:most], slices.Grow(to.masks[:0], most)[:most]
	fromSlots, fromMasks := from.slots, from.masks[:len(from.slots)]
	window, confirmed := ^uint64(0)>>(64-depth), ^uint64(0)<<s.lag
	// carry lets go of what is older than the newest confirmed bit, which it also returns.
	carry := func(mask uint64) (kept, newest uint64) {
		mask = mask << s.elapsed & window
		newest = mask & confirmed & -(mask & confirmed)
		return mask & (newest<<1 - 1), newest
	}
	var all uint64
	n, old := 0, 0
	for i := 0; i <= len(slots); i++ {
		slot := wire.Slot(wire.MaxSlots)
		if i < len(slots) {
			slot = slots[i]
		}
		for ; old < len(fromSlots) && fromSlots[old] < slot; old++ {
			if mask, _ := carry(fromMasks[old]); mask != 0 {
				toSlots[n], toMasks[n], all = fromSlots[old], mask, all|mask
				n++
			}
		}
		if i == len(slots) {
			break
		}
		var mask, newest uint64
		if old < len(fromSlots) && fromSlots[old] == slot {
			mask, newest = carry(fromMasks[old])
			old++
		}
		toSlots[n], toMasks[n], all = slot, mask|1, all|mask
		ages[i] = uint8(bits.TrailingZeros64(newest) % 64)
		n++
	}
	to.slots, to.masks = toSlots[:n], toMasks[:n]
	return uint8(bits.Len64(all|1) - 1)
}

// keep returns how many ticks the player must keep: for what is to come, and for packets that this one may overtake.
func (b *baselines) keep(reach uint8) uint8 {
	if b.settled < len(b.flights) {
		oldest := &b.flights[b.settled]
		reach = max(reach, clampAge(b.tick-oldest.tick)+oldest.reach)
	}
	return min(reach, wire.MaxAge)
}

// sent notes a packet with the current sequence.
func (b *baselines) sent(first, last wire.Slot, reach uint8) {
	b.flights = append(b.flights, flight{b.sequence, b.tick, first, last, reach})
	b.sequence++
}

// confirm takes a Received record. Each packet is settled once, so no run of records costs more than sending did.
func (b *baselines) confirm(sequence, missing uint32) {
	if int32(sequence-b.sequence) >= 0 {
		return
	}
	for ; b.settled < len(b.flights); b.settled++ {
		f := &b.flights[b.settled]
		before := int32(sequence - f.sequence)
		if before < 0 {
			return
		}
		if before > 32 || before > 0 && missing>>(before-1)&1 != 0 {
			b.clear(f.first, f.last, 1<<(b.tick-f.tick))
		}
	}
}

// forget drops all of a slot's baselines.
func (b *baselines) forget(slot wire.Slot) { b.clear(slot, slot, ^uint64(0)) }

func (b *baselines) clear(first, last wire.Slot, ticks uint64) {
	h := &b.held
	if h.shared {
		*h = holdings{slots: slices.Clone(h.slots), masks: slices.Clone(h.masks)}
	}
	for i, _ := slices.BinarySearch(h.slots, first); i < len(h.slots) && h.slots[i] <= last; i++ {
		h.masks[i] &^= ticks
	}
}
