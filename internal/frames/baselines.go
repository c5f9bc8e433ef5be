package frames

import (
	"cmp"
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

// holdings are the masks that are not empty, by rising slot.
type holdings struct {
	all []holding
	// In a crowd many players hold the same states. They then share one copy, which stays in the cache and never changes.
	shared bool
}

type holding struct {
	slot uint64 // as wide as the mask, so that holdings have no padding and are compared as bytes
	mask uint64 // bit n is for n ticks ago
}

func (h *holdings) set(to []holding) {
	if h.shared || cap(h.all) > 4*len(to)+256 {
		*h = holdings{}
	}
	if cap(h.all) < len(to) { // append would double it
		h.all = make([]holding, 0, len(to)+len(to)/4)
	}
	h.all = append(h.all[:0], to...)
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
func (s step) apply(to, from []holding, slots []wire.Slot, ages []uint8, depth int) (_ []holding, reach uint8) {
	to, ages = slices.Grow(to[:0], len(slots)+len(slots)/8), ages[:len(slots)]
	var all uint64
	// Most masks are like the one before.
	var before, after uint64
	var age uint8
	for i := 0; i < len(slots) || len(from) > 0; {
		if run := copyRun(to[len(to):cap(to)], from, slots[i:], ages[i:], before, after|1, age); run > 0 {
			to, from, i, all = to[:len(to)+run], from[run:], i+run, all|after
			continue
		}
		switch {
		case len(from) == 0 || i < len(slots) && uint64(slots[i]) < from[0].slot:
			to, ages[i] = append(to, holding{uint64(slots[i]), 1}), 0
			i++
		case i == len(slots) || from[0].slot < uint64(slots[i]):
			if mask, _ := s.carry(from[0].mask, depth); mask != 0 {
				to, all = append(to, holding{from[0].slot, mask}), all|mask
			}
			from = from[1:]
		default:
			before = from[0].mask
			after, age = s.carry(before, depth)
			to = slices.Grow(to, 1)
		}
	}
	return to, uint8(bits.Len64(all|1) - 1)
}

// carry lets go of what is older than the newest confirmed bit, whose age it also returns.
func (s step) carry(mask uint64, depth int) (kept uint64, age uint8) {
	mask = mask << s.elapsed & (^uint64(0) >> (64 - depth))
	confirmed := mask >> s.lag << s.lag
	newest := confirmed & -confirmed
	return mask & (newest<<1 - 1), uint8(bits.TrailingZeros64(newest) % 64)
}

// copyRun gives a new mask and an age to the first slots, for as long as each is held next with the same mask.
//
//go:noinline
func copyRun(to, from []holding, slots []wire.Slot, ages []uint8, before, after uint64, age uint8) int {
	n := min(len(to), len(from), len(slots), len(ages))
	for i := range n {
		slot := uint64(slots[i])
		if from[i].slot != slot || from[i].mask != before {
			return i
		}
		to[i], ages[i] = holding{slot, after}, age
	}
	return n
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
		*h = holdings{all: slices.Clone(h.all)}
	}
	i, _ := slices.BinarySearchFunc(h.all, uint64(first), func(h holding, slot uint64) int { return cmp.Compare(h.slot, slot) })
	for ; i < len(h.all) && h.all[i].slot <= uint64(last); i++ {
		h.all[i].mask &^= ticks
	}
}
