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
	world *World
	round uint64
	// The entries as a scan leaves them if their states go, and if they wait. It makes the same of either.
	sent, waiting []entry
	moving        uint64
	slots         []wire.Slot // of the moving
	low, high     aoi.Point   // bound the moving
	misses        int         // since it last applied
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

// apply leaves the entries as a scan would, or returns nil if it cannot.
func (all scanCache) apply(w *World, nth int, entries []entry, s *viewRange, sending bool) *cachedBlock {
	if nth >= len(all) || !all[nth].isOf(w) {
		return nil
	}
	p := &all[nth]
	after, other := p.sent, p.waiting
	if !sending {
		after, other = other, after
	}
	switch {
	case !(p.farthestFrom(s.focus).DistanceSquared(s.focus) <= s.leave2):
	case memory.Equal(after, entries):
		p.misses = 0
		return p
	case memory.Equal(other, entries):
		copy(entries, after)
		p.misses = 0
		return p
	}
	p.misses++
	return nil
}

// offer takes a block that has been scanned.
func (all *scanCache) offer(w *World, nth int, entries []entry, moving uint64) {
	if missing := nth + 1 - len(*all); missing > 0 {
		*all = append(*all, make([]cachedBlock, missing)...)
	}
	p := &(*all)[nth]
	if p.isOf(w) && p.misses < staleMisses {
		return
	}
	first := w.store.bodies[entries[bits.TrailingZeros64(moving)].slot].at
	*p = cachedBlock{
		world: w, round: w.round, moving: moving, slots: p.slots[:0], low: first, high: first,
		sent: append(p.sent[:0], entries...), waiting: append(p.waiting[:0], entries...),
	}
	for ; moving != 0; moving &= moving - 1 {
		i := bits.TrailingZeros64(moving)
		e := entries[i]
		at := w.store.bodies[e.slot].at
		p.slots, p.sent[i].flags, p.waiting[i].flags = append(p.slots, e.slot), e.flags.afterSending(), e.flags.afterWaiting()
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
