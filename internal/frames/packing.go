package frames

import (
	"slices"

	"github.com/throng-relay/throng/internal/wire"
)

// sharedPackings is how many kinds of round trip a crowd can have before its players stop sharing.
const sharedPackings = 31

// A packing is the entries of one player's Deltas packets, back to back, and what they do to its baselines.
type packing struct {
	// What it was made from. Only a shared packing keeps these.
	states  *States
	version uint64
	step    step
	asked   []wire.Slot
	before  holdings

	after   holdings
	lent    holdings // a copy of after, once a second player has wanted it
	reach   uint8
	slots   []wire.Slot // that have an entry
	entries []entry
	bytes   []byte
	whole   []wholeState // that have none
	counts  typeCounts
	full    int
}

type entry struct {
	end     uint32 // in bytes
	body    uint16 // how many of its bytes follow the gap and the age
	age     uint8
	counter uint8
}

type wholeState struct {
	slot   wire.Slot
	reason Reason
}

func (p *packing) start(i int) uint32 {
	if i == 0 {
		return 0
	}
	return p.entries[i-1].end
}

// A deltaPacker makes the packings of one lane. In a crowd, player after player is owed the same states and holds the
// same baselines, and so gets the same packing.
type deltaPacker struct {
	coder   coder
	private packing
	shared  [sharedPackings]packing
	sorted  []wire.Slot
	tail    []wire.Slot
	ages    []uint8
	codings []coding
}

// pack returns a packing that lasts until the next call, and moves the baselines on.
func (d *deltaPacker) pack(source *Source, b *baselines, slots []wire.Slot) *packing {
	s := b.advance(source.World.Tick())
	if len(slots) < minShared {
		d.make(&d.private, source, s, &b.held, slots)
		b.held.set(&d.private.after)
		return &d.private
	}
	p := d.placeFor(s, &b.held)
	if p.isFor(source.States, s, &b.held, slots) {
		if !p.lent.shared {
			p.lent = holdings{slices.Clone(p.after.slots), slices.Clone(p.after.masks), true}
		}
		b.held = p.lent
		return p
	}
	d.make(p, source, s, &b.held, slots)
	p.states, p.version, p.step, p.asked = source.States, source.States.version, s, append(p.asked[:0], slots...)
	p.before.set(&b.held)
	p.lent = holdings{}
	b.held.set(&p.after)
	return p
}

func (d *deltaPacker) placeFor(s step, held *holdings) *packing {
	hash := uint64(s.lag) + uint64(s.elapsed)<<8
	if len(held.masks) > 0 {
		hash += held.masks[0] * 7
	}
	return &d.shared[hash%sharedPackings]
}

func (p *packing) isFor(states *States, s step, held *holdings, slots []wire.Slot) bool {
	return p.states == states && p.version == states.version && p.step == s &&
		same(p.asked, slots) && same(p.before.masks, held.masks) && same(p.before.slots, held.slots)
}

func (d *deltaPacker) make(p *packing, source *Source, s step, held *holdings, slots []wire.Slot) {
	slots = d.sort(slots)
	d.ages = slices.Grow(d.ages[:0], len(slots))[:len(slots)]
	p.reach = s.apply(&p.after, held, slots, d.ages, source.States.history.depth)
	d.codings = d.coder.code(d.codings, source, slots, d.ages)
	p.fill(slots, d.codings, d.coder.arena)
}

// sort makes use of the order in which the world lists states: most rise, and a few follow.
func (d *deltaPacker) sort(slots []wire.Slot) []wire.Slot {
	rising := min(1, len(slots))
	for rising < len(slots) && slots[rising-1] < slots[rising] {
		rising++
	}
	if rising == len(slots) {
		return slots
	}
	d.sorted, d.tail = append(d.sorted[:0], slots...), append(d.tail[:0], slots[rising:]...)
	slices.Sort(d.tail)
	for to, left := len(slots)-1, len(d.tail); left > 0; to-- {
		if rising > 0 && slots[rising-1] > d.tail[left-1] {
			rising--
			d.sorted[to] = slots[rising]
		} else {
			left--
			d.sorted[to] = d.tail[left]
		}
	}
	return d.sorted
}

// maxHead is the most that a gap and an age take.
const maxHead = 4

// fill writes the entries so that each depends only on the one before it. A packet can then start anywhere, with only
// its first head written anew.
func (p *packing) fill(slots []wire.Slot, codings []coding, arena []byte) {
	p.whole, p.full = p.whole[:0], 0
	p.counts.reset()
	kept, entries := slices.Grow(p.slots[:0], len(slots)), slices.Grow(p.entries[:0], len(slots))
	b, next, age := p.bytes[:0], wire.Slot(0), uint8(0)
	for i, slot := range slots {
		c, start := &codings[i], len(b)
		if c.size == 0 {
			p.whole = append(p.whole, wholeState{slot, Reason(c.age)})
			continue
		}
		b = appendGap(slices.Grow(b, maxHead+bodySlack), slot-next)
		if c.age == 0 {
			p.full++
		} else if c.age != age {
			b = append(b, wire.AgeMark(c.age))
		}
		if c.size <= bodySlack { // a copy of fixed size needs no call
			block := *(*[bodySlack]byte)(arena[c.start : c.start+bodySlack])
			*(*[bodySlack]byte)(b[len(b) : len(b)+bodySlack]) = block
			b = b[:len(b)+int(c.size)]
		} else {
			b = append(b, arena[c.start:][:c.size]...)
		}
		next, age = slot+1, c.age
		kept, entries = append(kept, slot), append(entries, entry{uint32(len(b)), c.size, c.age, c.counter})
		p.counts.add(c.counter, 1, len(b)-start)
	}
	p.slots, p.entries, p.bytes = kept, entries, b
}

// appendGap needs room for two bytes. It has no branch between gaps of one byte and of two, which come in any order.
func appendGap(b []byte, gap wire.Slot) []byte {
	if gap >= 1<<14 {
		return wire.AppendVar(b, uint32(gap))
	}
	long, at := (0x7f-gap)>>31, len(b)
	b = b[:at+2]
	b[at], b[at+1] = byte(gap&0x7f|long<<7), byte(gap>>7)
	return b[:at+1+int(long)]
}

// appendRun appends as many of the entries from index first up to stop as fit in size bytes, and returns the index after
// them. The slot that would have a gap of 0 is given.
func (p *packing) appendRun(b []byte, size int, next wire.Slot, first, stop int) (_ []byte, end int) {
	e := p.entries[first]
	if len(b)+maxHead+int(e.body) > size {
		return b, first
	}
	b = wire.AppendVar(b, uint32(p.slots[first]-next))
	if e.age != 0 {
		b = append(b, wire.AgeMark(e.age))
	}
	start := e.end - uint32(e.body)
	limit := start + uint32(size-len(b))
	end = stop
	if p.entries[stop-1].end > limit {
		fitting, _ := slices.BinarySearchFunc(p.entries[first:stop], limit+1, func(e entry, end uint32) int { return int(e.end) - int(end) })
		end = first + fitting
	}
	return append(b, p.bytes[start:p.entries[end-1].end]...), end
}
