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
	misses []miss
	demand demand // of the round
}

// A miss is a coding that the precoder has not made.
type miss struct {
	index int
	slot  wire.Slot
	age   uint8
}

// code returns a coding for each slot against the baseline of its age, or with age 0 in full. They last until the
// next call.
func (c *coder) code(dst []coding, source *Source, slots []wire.Slot, ages []run[uint8]) (_ []coding, anyWhole bool) {
	c.begin(source)
	dst, c.misses = slices.Grow(dst[:0], len(slots))[:len(slots)], c.misses[:0]
	history, start := &c.states.history, 0
	for _, r := range ages {
		c.lookUp(dst, slots[:r.end], start, r.value)
		start = r.end
	}
	// Each loop fetches what the next one reads, so that the waits for memory overlap.
	left := c.misses[:0]
	for _, m := range c.misses {
		if dst[m.index] = c.cache[placeOf(m.slot, m.age)]; dst[m.index].key != c.keyOf(m.slot, m.age) {
			left = append(left, m)
			history.prefetch(source.World, m.slot, m.age)
		}
	}
	for _, m := range left {
		if t := history.capture(source.World, m.slot); t.whole != notWhole {
			dst[m.index], anyWhole = coding{age: uint8(t.whole)}, true
		} else {
			c.arena.code(&dst[m.index], c.keyOf(m.slot, m.age), t, m.age)
			c.cache[placeOf(m.slot, m.age)] = dst[m.index]
		}
	}
	return dst, anyWhole
}

// lookUp takes what the precoder has for the slots from an index on, and notes the others as misses.
func (c *coder) lookUp(dst []coding, slots []wire.Slot, start int, age uint8) {
	table, key := c.states.precoder.tables[age], c.states.precoder.key
	c.demand[age] += len(slots) - start
	for i := start; i < len(slots); i++ {
		if i += copyCodings(dst[i:], table, slots[i:], key); i < len(slots) {
			memory.PrefetchStart(&c.cache[placeOf(slots[i], age)])
			memory.PrefetchStart(&c.states.history.tracks[slots[i]])
			c.misses = append(c.misses, miss{i, slots[i], age})
		}
	}
}

// copyCodings goes on until one is missing, and returns how many it has copied.
//
//go:noinline
func copyCodings(dst, table []coding, slots []wire.Slot, key uint32) int {
	dst = dst[:len(slots)]
	for i, slot := range slots {
		if int(slot) >= len(table) || table[slot].key != key {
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
