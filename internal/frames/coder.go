package frames

import (
	"slices"

	"github.com/throng-relay/throng/internal/memory"
	"github.com/throng-relay/throng/internal/wire"
)

const (
	// cacheSize is 256 KiB of codings, which stay in a core's cache while its lane serves one neighbour after another.
	cacheSize = 1 << 14
	// ageStride keeps an object's codings against different baselines apart.
	ageStride = 5003
	// maxArena is when a coder starts afresh within a round.
	maxArena = 4 << 20
	// bodySlack lets any short body be copied as one block.
	bodySlack = 32
)

// A coder codes each state once for all of a lane's players who share its baseline. The zero coder is ready for use.
type coder struct {
	source     *Source
	states     *States
	version    uint64
	generation uint64 // counts the times that the arena was emptied

	cache  *[cacheSize]coding
	arena  []byte
	misses []int
}

// A coding is what follows the gap and the age of an entry.
type coding struct {
	key     uint64
	start   uint32 // in the arena
	size    uint16 // 0 if the state must go whole
	age     uint8  // 0 in full; if size is 0, the Reason
	counter uint8
}

// code returns a coding for each slot against the baseline of the given age, or with age 0 in full. They last until the
// next call.
func (c *coder) code(dst []coding, source *Source, slots []wire.Slot, ages []uint8) []coding {
	c.begin(source)
	dst, ages = slices.Grow(dst[:0], len(slots))[:len(slots)], ages[:len(slots)]
	cache, generation, misses := c.cache, c.generation<<32, c.misses[:0]
	for i, slot := range slots {
		key := generation | uint64(slot)<<8 | uint64(ages[i])
		dst[i] = cache[placeOf(slot, ages[i])]
		if dst[i].key != key {
			dst[i].key, misses = key, append(misses, i)
			memory.Prefetch(&c.states.history.tracks[slot])
		}
	}
	// Each of these loops fetches what the next one reads, so that the waits for memory overlap.
	for _, i := range misses {
		c.prefetchRows(slots[i], ages[i])
	}
	for _, i := range misses {
		c.codeOne(&dst[i], slots[i], ages[i])
		cache[placeOf(slots[i], ages[i])] = dst[i]
	}
	c.misses, c.arena = misses, slices.Grow(c.arena, bodySlack)
	return dst
}

func placeOf(slot wire.Slot, age uint8) uint32 {
	return (uint32(slot) + uint32(age)*ageStride) % cacheSize
}

func (c *coder) begin(source *Source) {
	if c.cache == nil {
		c.cache = new([cacheSize]coding)
	}
	c.source = source
	if s := source.States; c.states != s || c.version != s.version || len(c.arena) > maxArena {
		c.states, c.version, c.arena = s, s.version, c.arena[:0]
		c.generation++
	}
}

func (c *coder) prefetchRows(slot wire.Slot, age uint8) {
	if t := c.states.history.capture(c.source.World, slot); t.whole == notWhole {
		memory.PrefetchStart(&t.row(t.tick - wire.Tick(age))[0])
	}
}

func (c *coder) codeOne(to *coding, slot wire.Slot, age uint8) {
	t, start := &c.states.history.tracks[slot], len(c.arena)
	if t.whole != notWhole {
		*to = coding{key: to.key, age: uint8(t.whole)}
		return
	}
	state := t.rounded(t.tick)
	if baseline := t.rounded(t.tick - wire.Tick(age)); age > 0 && baseline != nil && len(baseline) == len(state) {
		c.arena = t.layout.AppendDelta(c.arena, state, baseline)
	}
	if size := len(c.arena) - start; size == 0 || size > len(state)+2 { // the delta of noise is longer than the state
		c.arena, age = wire.AppendFull(c.arena[:start], t.layout.id, state), 0
	}
	*to = coding{to.key, uint32(start), uint16(len(c.arena) - start), age, t.counter}
}
