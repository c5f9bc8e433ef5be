package world

import (
	"math/bits"

	"github.com/throng-relay/throng/aoi"
	"github.com/throng-relay/throng/internal/memory"
	"github.com/throng-relay/throng/internal/wire"
)

// A cachedBlock is what a scan made of one block. In a crowd, and with interest off, viewer after viewer
// has the same block. If it is also in range of them all, the result holds, and no body need be read.
type cachedBlock struct {
	world     *World
	round     uint64
	entries   []entry // as the scan left them, which a second scan would not change
	moving    uint64
	slots     []wire.Slot // of the moving
	low, high aoi.Point   // bound the moving
	misses    int         // since it last applied
}

// A scanCache has one for each place of a block in a view.
type scanCache []cachedBlock

const (
	// minCachedMoving is how many entries of a block must be moving. Views that are spread out have fewer.
	minCachedMoving = 32
	// staleMisses lets a cached block outlast the odd viewer whose block differs, such as by an object of its own.
	staleMisses = 8
)

func (p *cachedBlock) isOf(w *World) bool { return p.round == w.round && p.world == w }

func (all scanCache) find(w *World, nth int, entries []entry, s *viewRange) *cachedBlock {
	if nth >= len(all) || !all[nth].isOf(w) {
		return nil
	}
	p := &all[nth]
	if !memory.Equal(p.entries, entries) || !(p.farthestFrom(s.focus).DistanceSquared(s.focus) <= s.leave2) {
		p.misses++
		return nil
	}
	p.misses = 0
	return p
}

// offer takes a block whose moving entries have been sent.
func (all *scanCache) offer(w *World, nth int, entries []entry, moving uint64) {
	if missing := nth + 1 - len(*all); missing > 0 {
		*all = append(*all, make([]cachedBlock, missing)...)
	}
	p := &(*all)[nth]
	if p.isOf(w) && p.misses < staleMisses {
		return
	}
	first := w.store.bodies[entries[bits.TrailingZeros64(moving)].slot].at
	*p = cachedBlock{world: w, round: w.round, entries: append(p.entries[:0], entries...), moving: moving, slots: p.slots[:0], low: first, high: first}
	for ; moving != 0; moving &= moving - 1 {
		slot := entries[bits.TrailingZeros64(moving)].slot
		at := w.store.bodies[slot].at
		p.slots = append(p.slots, slot)
		p.low = aoi.Point{X: min(p.low.X, at.X), Y: min(p.low.Y, at.Y), Height: min(p.low.Height, at.Height)}
		p.high = aoi.Point{X: max(p.high.X, at.X), Y: max(p.high.Y, at.Y), Height: max(p.high.Height, at.Height)}
	}
}

// farthestFrom returns a corner of the bounds. Rounding keeps order, so no moving entry measures as farther.
func (p *cachedBlock) farthestFrom(focus aoi.Point) aoi.Point {
	farther := func(low, high, from float32) float32 {
		if from-low > high-from {
			return low
		}
		return high
	}
	return aoi.Point{
		X:      farther(p.low.X, p.high.X, focus.X),
		Y:      farther(p.low.Y, p.high.Y, focus.Y),
		Height: farther(p.low.Height, p.high.Height, focus.Height),
	}
}
