package frames

import (
	"slices"

	"github.com/throng-relay/throng/internal/memory"
	"github.com/throng-relay/throng/internal/wire"
)

// sharedPackings is how many kinds of round trip a crowd can have before its players stop sharing.
const sharedPackings = 32

// A deltaPacker makes the packings of one lane. In a crowd, player after player is owed the same states against the
// same baselines, and so gets the same packing.
type deltaPacker struct {
	coder   coder
	private packing
	shared  [sharedPackings]sharedPacking
	crowd   []wire.Slot // the last large list of slots that two players in a row were owed; it never changes

	// Of the current player.
	asked, sorted, tail []wire.Slot
	ages                []run[uint8]
	after               holdings
}

// A sharedPacking is of a deltaPacker's crowd. It remembers what else it was made from.
type sharedPacking struct {
	packing
	states  *States
	version uint64
	asked   []wire.Slot
	against []run[uint8]
	counts  typeCounts
}

// pack returns a packing that lasts until the next call, moves the baselines on, and counts the entries.
func (d *deltaPacker) pack(source *Source, b *baselines, slots []wire.Slot, counts *typeCounts) *packing {
	states := source.States
	s := b.advance(source.World.Tick(), states.history.depth)
	inCrowd := len(slots) >= minShared && memory.Equal(slots, d.asked)
	switch {
	case !inCrowd:
		states.precoder.prefetch(s.lag, slots) // most baselines are of that age
		d.asked, d.sorted = append(d.asked[:0], slots...), d.sort(append(d.sorted[:0], slots...))
	case !memory.Equal(d.sorted, d.crowd):
		d.crowd = slices.Clone(d.sorted)
	}
	d.ages = s.apply(&d.after, &b.held, d.sorted, d.ages)
	b.held.set(&d.after, d.crowd)
	if !inCrowd {
		d.make(&d.private, source, counts)
		return &d.private
	}
	p := &d.shared[d.ages[0].value%sharedPackings]
	if p.states != states || p.version != states.version || !slices.Equal(p.against, d.ages) || !memory.Equal(p.asked, d.crowd) {
		p.states, p.version, p.asked, p.against, p.counts = states, states.version, d.crowd, append(p.against[:0], d.ages...), typeCounts{}
		d.make(&p.packing, source, &p.counts)
	}
	counts.merge(&p.counts)
	return &p.packing
}

func (d *deltaPacker) make(p *packing, source *Source, counts *typeCounts) {
	p.slots, p.whole = append(p.slots[:0], d.sorted...), p.whole[:0]
	var anyWhole bool
	if p.codings, anyWhole = d.coder.code(p.codings, source, p.slots, d.ages); anyWhole {
		p.setAside()
	}
	p.fill(&d.coder, counts)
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
