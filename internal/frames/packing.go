package frames

import (
	"slices"

	"github.com/throng-relay/throng/internal/wire"
)

// A packing is the entries of one player's Deltas packets, back to back. Each depends only on the one before it, so a
// packet can start anywhere, with only its first head written anew.
type packing struct {
	slots   []wire.Slot // that have an entry
	codings []coding
	ends    []uint32 // in bytes
	bytes   []byte
	full    int          // entries that are not deltas
	whole   []wholeState // that have no entry
}

type wholeState struct {
	slot   wire.Slot
	reason Reason
}

// maxHead is the most that a gap and an age take.
const maxHead = 4

// setAside takes the states that must go whole out of the slots and the codings.
func (p *packing) setAside() {
	kept := 0
	for i, c := range p.codings {
		if c.size == 0 {
			p.whole = append(p.whole, wholeState{p.slots[i], Reason(c.age)})
			continue
		}
		p.slots[kept], p.codings[kept] = p.slots[i], c
		kept++
	}
	p.slots, p.codings = p.slots[:kept], p.codings[:kept]
}

// fill writes an entry for each of the slots.
func (p *packing) fill(from *coder, counts *typeCounts) {
	codings := p.codings
	p.bytes, p.ends, p.full = p.bytes[:0], slices.Grow(p.ends[:0], len(codings))[:len(codings)], 0
	for i := 0; i < len(codings); i++ {
		c, start, next, age := &codings[i], len(p.bytes), wire.Slot(0), uint8(0)
		if i > 0 {
			next, age = p.slots[i-1]+1, codings[i-1].age
		}
		p.bytes = wire.AppendVar(p.bytes, uint32(p.slots[i]-next))
		if c.age == 0 {
			p.full++
		} else if c.age != age {
			p.bytes = append(p.bytes, wire.AgeMark(c.age))
		}
		if c.size <= shortBody {
			p.bytes = append(p.bytes, c.short[:c.size]...)
		} else {
			p.bytes = append(p.bytes, from.long(c)...)
		}
		p.ends[i] = uint32(len(p.bytes))
		counts.add(c.counter, 1, len(p.bytes)-start)
		if c.age != 0 {
			start, p.bytes = len(p.bytes), slices.Grow(p.bytes, (len(codings)-i)*shortEntry)
			like := fillLike(p.bytes[:cap(p.bytes)], p.ends[i:], p.slots[i:], codings[i:])
			i += like
			p.bytes = p.bytes[:p.ends[i]]
			counts.add(c.counter, like, len(p.bytes)-start)
		}
	}
}

const shortEntry = 2 + shortBody

// fillLike is the hot loop. It goes on from a first entry that has been written, for as long as entries are short and of
// the same age and counter, and returns how many it has added.
//
//go:noinline
func fillLike(b []byte, ends []uint32, slots []wire.Slot, codings []coding) int {
	ends, slots = ends[:len(codings)], slots[:len(codings)]
	at, age, counter := int(ends[0]), codings[0].age, codings[0].counter
	for i := 1; i < len(codings); i++ {
		c, gap := &codings[i], uint32(slots[i]-slots[i-1]-1)
		if c.age != age || c.counter != counter || c.size > shortBody || gap >= 1<<14 {
			return i - 1
		}
		// Gaps of one byte and of two come in any order, so there is no branch between them.
		entry, long := (*[shortEntry]byte)(b[at:at+shortEntry]), (0x7f-gap)>>31
		le.PutUint16(entry[:], uint16(gap+gap&^0x7f+long<<7))
		body := entry[1+long&1:][:shortBody]
		le.PutUint64(body, le.Uint64(c.short[:])) // a copy of the array would go through the stack
		le.PutUint64(body[8:], le.Uint64(c.short[8:]))
		le.PutUint64(body[16:], le.Uint64(c.short[16:]))
		at += 1 + int(long) + int(c.size)
		ends[i] = uint32(at)
	}
	return len(codings) - 1
}

func (p *packing) start(i int) uint32 {
	if i == 0 {
		return 0
	}
	return p.ends[i-1]
}

// room returns the most that an entry takes at the start of a run.
func (p *packing) room(i int) int { return maxHead + int(p.codings[i].size) }

// appendRun appends as many of the entries from index first up to stop as fit in size bytes, and returns the index after
// them. The slot that would have a gap of 0 is given.
func (p *packing) appendRun(b []byte, size int, next wire.Slot, first, stop int) (_ []byte, end int) {
	if len(b)+p.room(first) > size {
		return b, first
	}
	b = wire.AppendVar(b, uint32(p.slots[first]-next))
	c := &p.codings[first]
	if c.age != 0 {
		b = append(b, wire.AgeMark(c.age))
	}
	start := p.ends[first] - uint32(c.size)
	limit := start + uint32(size-len(b))
	end = stop
	if p.ends[stop-1] > limit {
		fitting, _ := slices.BinarySearch(p.ends[first:stop], limit+1)
		end = first + fitting
	}
	return append(b, p.bytes[start:p.ends[end-1]]...), end
}
