package frames

import (
	"slices"

	"github.com/throng-relay/throng/internal/memory"
	"github.com/throng-relay/throng/internal/wire"
)

const (
	// cacheSize is 256 KiB of codings.
	cacheSize = 1 << 13
	// ageStride keeps an object's codings against different baselines apart.
	ageStride = 5003
	// In the cache, a key is generation:5 | age:6 | slot:21, in bits.
	ageShift, generationShift = 21, 27
)

// A coder finds a lane's codings. What the precoder has not made, it makes once for all of the lane's players who share
// the baseline. The zero coder is ready for use.
type coder struct {
	states     *States
	version    uint64
	generation uint32 // counts the times that the arena was emptied; never 0

	cache  *[cacheSize]coding
	arena  arena
	misses []int32
	demand demand // of the round
}

// code returns a coding for each slot against the baseline of the given age, or with age 0 in full. They last until the
// next call.
func (c *coder) code(dst []coding, source *Source, slots []wire.Slot, ages []uint8) (_ []coding, anyWhole bool) {
	c.begin(source)
	dst, c.misses = slices.Grow(dst[:0], len(slots))[:len(slots)], c.misses[:0]
	precoder, tracks := &c.states.precoder, c.states.history.tracks
	for i := 0; i < len(slots); {
		age := ages[i] % uint8(len(c.demand))
		found := lookUp(dst[i:], precoder.tables[age], slots[i:], ages[i:], precoder.key)
		if found == 0 {
			memory.PrefetchStart(&c.cache[placeOf(slots[i], age)])
			memory.Prefetch(&tracks[slots[i]])
			c.misses, found = append(c.misses, int32(i)), 1
		}
		c.demand[age] += found
		i += found
	}
	// Each loop fetches what the next one reads, so that the waits for memory overlap.
	left := c.misses[:0]
	for _, i := range c.misses {
		if dst[i] = c.cache[placeOf(slots[i], ages[i])]; dst[i].key != c.keyOf(slots[i], ages[i]) {
			left = append(left, i)
			c.states.history.prefetch(source.World, slots[i], ages[i])
		}
	}
	for _, i := range left {
		if t := c.states.history.capture(source.World, slots[i]); t.whole != notWhole {
			dst[i], anyWhole = coding{age: uint8(t.whole)}, true
		} else {
			c.arena.code(&dst[i], c.keyOf(slots[i], ages[i]), t, ages[i])
			c.cache[placeOf(slots[i], ages[i])] = dst[i]
		}
	}
	return dst, anyWhole
}

// lookUp copies codings from the table of the first age, until the age changes or one is missing, and returns how many.
//
//go:noinline
func lookUp(dst, table []coding, slots []wire.Slot, ages []uint8, key uint32) int {
	dst, ages = dst[:len(slots)], ages[:len(slots)]
	for i, slot := range slots {
		if ages[i] != ages[0] || int(slot) >= len(table) || table[slot].key != key {
			return i
		}
		dst[i] = table[slot]
	}
	return len(slots)
}

func (c *coder) keyOf(slot wire.Slot, age uint8) uint32 {
	return c.generation<<generationShift | uint32(age)<<ageShift | uint32(slot)
}

func placeOf(slot wire.Slot, age uint8) uint32 {
	return (uint32(slot) + uint32(age)*ageStride) % cacheSize
}

func (c *coder) begin(source *Source) {
	if c.cache == nil {
		c.cache = new([cacheSize]coding)
	}
	if s := source.States; c.states != s || c.version != s.version || len(c.arena.bytes) > maxArena {
		s.precoder.report(&c.demand)
		c.states, c.version, c.arena.bytes, c.demand = s, s.version, c.arena.bytes[:0], demand{}
		if c.generation++; c.generation == 1<<(32-generationShift) {
			c.generation = 1
			clear(c.cache[:])
		}
	}
}

// long returns the bytes of a coding that is not short.
func (c *coder) long(of *coding) []byte {
	start, id := of.place()
	from := &c.arena
	if id != 0 {
		from = &c.states.precoder.arenas[id-1]
	}
	return from.bytes[start:][:of.size]
}
