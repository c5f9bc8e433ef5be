package frames

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/throng-relay/throng/internal/memory"
	"github.com/throng-relay/throng/internal/wire"
	"github.com/throng-relay/throng/internal/world"
)

const (
	// maxTables and maxTableSlots bound a precoder to 64 MiB. The lanes code what lies beyond them.
	maxTables, maxTableSlots = 8, 1 << 18
	// lookAhead is how many objects before its turn a history is fetched.
	lookAhead = 6
)

// A precoder codes a round's new states before the fan-out, against the baselines that most players hold. It goes
// through memory in order, where a lane that codes on demand waits for it several times over.
//
// It works only for objects that have lately been sent, and only for ages that are in demand.
type precoder struct {
	tables [wire.MaxAge + 1][]coding // by age and slot
	ages   []uint8                   // that have a table
	key    uint32                    // of this round's codings; never 0
	arenas []arena                   // by worker
	leased atomic.Int64              // objects that it could have coded in the round

	mu       sync.Mutex
	reported demand // by the lanes, since the last round
	lately   [wire.MaxAge + 1]float32
}

// A demand counts the codings that were looked for, by age.
type demand [wire.MaxAge + 1]int

func (p *precoder) report(d *demand) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for age, count := range d {
		p.reported[age] += count
	}
}

// begin chooses the round's ages.
func (p *precoder) begin(slots, workers int) {
	// Coding on demand costs about three times as much. The gap between the two shares keeps tables from coming and going.
	const addAt, dropAt = 0.4, 0.2
	if p.key++; p.key == 0 {
		p.key, p.tables = 1, [len(p.tables)][]coding{}
	}
	p.ages = p.ages[:0]
	objects := p.leased.Swap(0)
	for age, count := range p.reported {
		p.lately[age] += (float32(count) - p.lately[age]) / 8
		share := p.lately[age] / float32(max(objects, minPrecoded))
		if age > 0 && (share >= addAt || share >= dropAt && p.tables[age] != nil) && len(p.ages) < maxTables {
			p.ages = append(p.ages, uint8(age))
			size := min(slots, maxTableSlots)
			p.tables[age] = slices.Grow(p.tables[age], size-len(p.tables[age]))[:size]
		} else {
			p.tables[age] = nil
		}
	}
	p.reported = demand{}
	for len(p.arenas) < workers {
		p.arenas = append(p.arenas, arena{id: uint32(len(p.arenas) + 1)})
	}
	for i := range p.arenas {
		p.arenas[i].bytes = p.arenas[i].bytes[:0]
	}
}

// minPrecoded keeps tables from being made for a handful of states.
const minPrecoded = 16

// code takes objects with new states. Workers may call it at the same time, for different slots.
func (p *precoder) code(worker int, h *history, w *world.World, slots []wire.Slot) {
	var leased int64
	a := p.arenas[worker] // a copy, which shares no cache line with another worker's
	for i, slot := range slots {
		if ahead := i + lookAhead; ahead < len(slots) && h.leases[slots[ahead]] > 0 {
			h.tracks[slots[ahead]].prefetch(w.Tick(), p.ages)
		}
		if h.leases[slot] == 0 {
			continue
		}
		h.leases[slot]--
		leased++
		if len(p.ages) == 0 || slot >= maxTableSlots || len(a.bytes) > maxArena {
			continue
		}
		if t := h.captureEarly(w, slot); t.whole == notWhole {
			for _, age := range p.ages {
				a.code(&p.tables[age][slot], p.key, t, age)
			}
		}
	}
	p.arenas[worker] = a
	p.leased.Add(leased)
}

// prefetch starts to load the slots' codings against one age.
func (p *precoder) prefetch(age uint8, slots []wire.Slot) {
	if int(age) < len(p.tables) {
		memory.PrefetchEach(p.tables[age], slots)
	}
}
