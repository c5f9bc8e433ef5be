package frames

import (
	"math/bits"
	"slices"

	"github.com/throng-relay/throng/internal/memory"
	"github.com/throng-relay/throng/internal/wire"
)

// holdings give some slots a mask, whose bit n is for n ticks ago. Neighbours have nearly always been sent in the same
// ticks, and so share one mask.
type holdings struct {
	slots []wire.Slot // rising
	runs  []run[uint64]
	// In a crowd many players hold the same slots. They then share one copy, which stays in the cache and never changes.
	shared bool
}

// A run gives a value to the elements of a list from the end of the run before up to its own.
type run[T comparable] struct {
	end   int
	value T
}

func extend[T comparable](runs []run[T], end int, value T) []run[T] {
	if last := len(runs) - 1; last >= 0 && runs[last].value == value {
		runs[last].end = end
		return runs
	}
	return append(runs, run[T]{end, value})
}

func (h *holdings) add(slots []wire.Slot, mask uint64) {
	if mask != 0 {
		h.slots = append(h.slots, slots...)
		h.runs = extend(h.runs, len(h.slots), mask)
	}
}

// set copies other holdings, but shares the slots of a crowd if they are the same.
func (h *holdings) set(to *holdings, crowd []wire.Slot) {
	h.runs = refill(h.runs, to.runs)
	switch {
	case len(crowd) > 0 && memory.Equal(to.slots, crowd):
		h.slots, h.shared = crowd, true
	case h.shared:
		h.slots, h.shared = refill(nil, to.slots), false
	default:
		h.slots = refill(h.slots, to.slots)
	}
}

// refill keeps a player's list near the size that it needs.
func refill[T any](list, with []T) []T {
	if cap(list) < len(with) || cap(list) > 4*len(with)+64 {
		list = make([]T, 0, len(with)+len(with)/4+4)
	}
	return append(list[:0], with...)
}

// clear takes ticks out of the masks of a range of slots.
func (h *holdings) clear(first, last wire.Slot, ticks uint64) {
	start, _ := slices.BinarySearch(h.slots, first)
	end, _ := slices.BinarySearch(h.slots, last+1)
	if start < end {
		from, to := h.split(start), h.split(end)
		for i := from; i < to; i++ {
			h.runs[i].value &^= ticks
		}
	}
}

// split makes a run start at an index of the slots, and returns that run's index.
func (h *holdings) split(at int) int {
	if at == 0 {
		return 0
	}
	i, found := slices.BinarySearchFunc(h.runs, at, func(r run[uint64], at int) int { return r.end - at })
	if !found {
		h.runs = slices.Insert(h.runs, i, run[uint64]{at, h.runs[i].value})
	}
	return i + 1
}

// A step takes a player's masks from its last turn to this one.
type step struct {
	window  uint64 // the bits that a history reaches
	elapsed uint8  // ticks
	lag     uint8  // the age from which bits are confirmed; at least 1
}

// apply notes that the given slots, which rise, are sent now. It gives them the ages of their newest confirmed baselines,
// or 0.
func (s step) apply(to, from *holdings, slots []wire.Slot, ages []run[uint8]) []run[uint8] {
	to.slots, to.runs, ages = to.slots[:0], to.runs[:0], ages[:0]
	sent, start := 0, 0
	for _, r := range from.runs {
		mask, age := s.carry(r.value)
		for held := from.slots[start:r.end]; len(held) > 0; {
			switch rest := slots[sent:]; {
			case len(rest) == 0:
				to.add(held, mask)
				held = nil
			case held[0] < rest[0]:
				n := countBelow(held, rest[0])
				to.add(held[:n], mask)
				held = held[n:]
			case held[0] > rest[0]:
				n := countBelow(rest, held[0])
				to.add(rest[:n], 1)
				sent, ages = sent+n, extend(ages, sent+n, 0)
			default:
				n := countEqual(held, rest)
				to.add(held[:n], mask|1)
				held, sent, ages = held[n:], sent+n, extend(ages, sent+n, age)
			}
		}
		start = r.end
	}
	if sent < len(slots) {
		to.add(slots[sent:], 1)
		ages = extend(ages, len(slots), 0)
	}
	return ages
}

// carry lets go of what is older than the newest confirmed bit, whose age it also returns.
func (s step) carry(mask uint64) (kept uint64, age uint8) {
	mask = mask << s.elapsed & s.window
	confirmed := mask >> s.lag << s.lag
	newest := confirmed & -confirmed
	return mask & (newest<<1 - 1), uint8(bits.TrailingZeros64(newest) % 64)
}

// reach returns the age of the oldest baseline.
func (h *holdings) reach() uint8 {
	all := uint64(1)
	for _, r := range h.runs {
		all |= r.value
	}
	return uint8(bits.Len64(all) - 1)
}

func countBelow(slots []wire.Slot, limit wire.Slot) (n int) {
	for n < len(slots) && slots[n] < limit {
		n++
	}
	return n
}

func countEqual(a, b []wire.Slot) (n int) {
	const block = 4 // which the compiler compares with no call
	for len(a)-n >= block && len(b)-n >= block && [block]wire.Slot(a[n:]) == [block]wire.Slot(b[n:]) {
		n += block
	}
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	return n
}
