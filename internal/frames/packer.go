package frames

import (
	"github.com/throng-relay/throng/internal/memory"
	"github.com/throng-relay/throng/internal/wire"
)

// minShared keeps small views, which are seldom alike, from being compared.
const minShared = 192

// A Packer fills datagrams for one player after another. In a crowd, and with interest off, player after player is owed
// the very same states, so it gathers them once and then copies them whole. The zero Packer is ready for use.
type Packer struct {
	states *States
	slots  []wire.Slot // of the current player
	shared bool        // slots equals gathered.slots

	gathered gathering
}

// A gathering is the records of one list of slots, back to back.
type gathering struct {
	states  *States
	version uint64
	slots   []wire.Slot
	bytes   []byte
	ends    []int // of each record; empty until a second player wants them
	counts  typeCounts
	fitted  int // records in the last datagram that was filled
}

// Begin starts on one player's states. The slots must not change until its last Pack.
func (p *Packer) Begin(states *States, slots []wire.Slot) {
	p.states, p.slots = states, slots
	p.shared = len(slots) >= minShared && p.gathered.offer(states, slots)
}

// count adds the current player's states to the counts of their types.
func (p *Packer) count(to *typeCounts) {
	if p.shared {
		to.merge(&p.gathered.counts)
	} else {
		p.states.count(to, p.slots)
	}
}

// Pack fills room with the states from the given index on, until one does not fit. It returns the bytes that it used and
// the number of states. It may write to the rest of room.
func (p *Packer) Pack(room []byte, from int) (used, packed int) {
	if !p.shared {
		return p.states.pack(room, p.slots[from:])
	}
	g, start := &p.gathered, 0
	if from > 0 {
		start = g.ends[from-1]
	}
	packed = g.fitting(g.ends[from:], start+len(room))
	if packed > 0 {
		used = copy(room, g.bytes[start:g.ends[from+packed-1]])
	}
	return used, packed
}

// offer gathers the slots if they are the same as at the last call, and says whether they were.
func (g *gathering) offer(states *States, slots []wire.Slot) bool {
	if g.states != states || g.version != states.version || !memory.Equal(g.slots, slots) {
		g.states, g.version = states, states.version
		g.slots = append(g.slots[:0], slots...)
		g.bytes, g.ends = g.bytes[:0], g.ends[:0]
		g.counts = typeCounts{}
		return false
	}
	states.count(&g.counts, slots[len(g.ends):])
	for _, slot := range slots[len(g.ends):] {
		g.bytes = append(g.bytes, states.bytes(slot)...)
		g.ends = append(g.ends, len(g.bytes))
	}
	return true
}

// fitting counts the ends up to a limit. It starts from its last answer, which is nearly always close.
func (g *gathering) fitting(ends []int, limit int) int {
	count := min(g.fitted, len(ends))
	for count > 0 && ends[count-1] > limit {
		count--
	}
	for count < len(ends) && ends[count] <= limit {
		count++
	}
	if count < len(ends) {
		g.fitted = count
	}
	return count
}
