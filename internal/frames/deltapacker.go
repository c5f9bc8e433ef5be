package frames

import (
	"slices"

	"github.com/throng-relay/throng/internal/memory"
	"github.com/throng-relay/throng/internal/wire"
)

// sharedPackings is how many kinds of round trip a crowd can have before its players stop sharing.
const sharedPackings = 31

// A deltaPacker makes the packings of one lane. In a crowd, player after player is owed the same states and holds the
// same baselines, and so gets the same packing.
type deltaPacker struct {
	coder   coder
	private packing
	shared  [sharedPackings]sharedPacking
	tail    []wire.Slot
	codings []coding
}

// A sharedPacking remembers what it was made from, and what it does to baselines and counts.
type sharedPacking struct {
	packing
	states  *States
	version uint64
	step    step
	asked   []wire.Slot
	before  holdings

	lent   holdings // a copy of after, once a second player has wanted it
	counts typeCounts
}

// pack returns a packing that lasts until the next call, moves the baselines on, and counts the entries.
func (d *deltaPacker) pack(source *Source, b *baselines, slots []wire.Slot, counts *typeCounts) *packing {
	s := b.advance(source.World.Tick())
	if len(slots) < minShared {
		d.make(&d.private, source, s, b.held.all, slots, counts)
		b.held.set(d.private.after)
		return &d.private
	}
	p := d.placeFor(s, b.held.all)
	if p.isFor(source.States, s, b.held.all, slots) {
		if !p.lent.shared {
			p.lent = holdings{slices.Clone(p.after), true}
		}
		b.held = p.lent
	} else {
		p.states, p.version, p.step, p.asked = source.States, source.States.version, s, append(p.asked[:0], slots...)
		p.lent, p.counts = holdings{}, typeCounts{}
		d.make(&p.packing, source, s, b.held.all, slots, &p.counts)
		p.before, b.held = b.held, p.before
		b.held.set(p.after)
	}
	counts.merge(&p.counts)
	return &p.packing
}

func (d *deltaPacker) placeFor(s step, held []holding) *sharedPacking {
	hash := uint64(s.lag) + uint64(s.elapsed)<<8
	if len(held) > 0 {
		hash += held[0].mask * 7
	}
	return &d.shared[hash%sharedPackings]
}

func (p *sharedPacking) isFor(states *States, s step, held []holding, slots []wire.Slot) bool {
	return p.states == states && p.version == states.version && p.step == s && memory.Equal(p.asked, slots) && memory.Equal(p.before.all, held)
}

func (d *deltaPacker) make(p *packing, source *Source, s step, held []holding, slots []wire.Slot, counts *typeCounts) {
	source.States.precoder.prefetch(s.lag, slots) // most baselines are of that age
	p.slots, p.ages, p.whole = d.sort(append(p.slots[:0], slots...)), slices.Grow(p.ages[:0], len(slots))[:len(slots)], p.whole[:0]
	p.after, p.reach = s.apply(p.after, held, p.slots, p.ages, source.States.history.depth)
	var anyWhole bool
	if d.codings, anyWhole = d.coder.code(d.codings, source, p.slots, p.ages); anyWhole {
		d.codings = p.setAside(d.codings)
	}
	p.fill(d.codings, &d.coder, counts)
}

// sort makes use of the order in which the world lists states: most rise, and a few follow.
func (d *deltaPacker) sort(slots []wire.Slot) []wire.Slot {
	rising := min(1, len(slots))
	for rising < len(slots) && slots[rising-1] < slots[rising] {
		rising++
	}
	d.tail = append(d.tail[:0], slots[rising:]...)
	slices.Sort(d.tail)
	for to, left := len(slots)-1, len(d.tail); left > 0; to-- {
		if rising > 0 && slots[rising-1] > d.tail[left-1] {
			rising--
			slots[to] = slots[rising]
		} else {
			left--
			slots[to] = d.tail[left]
		}
	}
	return slots
}
