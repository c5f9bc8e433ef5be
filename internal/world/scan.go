package world

import (
	"math/bits"
	"slices"

	"github.com/throng-relay/throng/aoi"
	"github.com/throng-relay/throng/internal/wire"
)

// A scan sorts entries a block at a time, into masks of one bit each.
const block = 64

// scan is the hot loop. It settles the entries to which nothing happens but a new state, and lists
// the others for review.
func (u *Update) scan() {
	entries, direct := u.v.entries, !u.sending || u.unpaced() && u.link.MaxRecord >= alwaysFits
	u.States, u.moving, u.reviews = u.States[:0], u.moving[:0], u.reviews[:0]
	u.cached = 0
	s := viewRange{u.v.focus, u.enter2, u.leave2, u.prune2}
	if u.v.crowded || len(u.v.others) > 0 {
		s.prune2 = -1
	}
	for start := 0; start < len(entries); start += block {
		some := entries[start:min(start+block, len(entries))]
		var moving, distant uint64
		if direct {
			moving, distant = u.settleMoving(&s, some, start/block)
		} else {
			moving, distant = s.classify(some, u.w.store.bodies)
			for left := moving; left != 0; left &= left - 1 {
				i := bits.TrailingZeros64(left)
				some[i].flags, u.moving = some[i].flags.afterWaiting(), append(u.moving, uint32(start+i))
			}
		}
		for rest := ^(moving | distant) & (1<<len(some) - 1); rest != 0; rest &= rest - 1 {
			if i := bits.TrailingZeros64(rest); !u.isAtRest(&some[i]) {
				u.reviews = append(u.reviews, uint32(start+i))
			}
		}
	}
	u.v.sharesScan = 2*u.cached > len(entries)
}

// settleMoving classifies the nth block. The states of its moving entries all go, or all wait for a later turn.
func (u *Update) settleMoving(s *viewRange, entries []entry, nth int) (moving, distant uint64) {
	if p := u.scanCache.apply(u.w, nth, entries, s, u.sending); p != nil {
		moving, u.cached = p.moving, u.cached+len(entries)
		if u.sending {
			u.States = append(u.States, p.slots...)
		}
	} else {
		moving, distant = s.classify(entries, u.w.store.bodies)
		if u.sending {
			u.States = takeMoving(u.States, entries, moving)
		} else {
			holdMoving(entries, moving)
		}
		if distant == 0 && bits.OnesCount64(moving) >= minCachedMoving {
			u.scanCache.offer(u.w, nth, entries, moving)
		}
	}
	u.v.pending = u.v.pending || moving != 0
	return moving, distant
}

// A viewRange is one viewer's focus and squared distances.
type viewRange struct {
	focus                  aoi.Point
	enter2, leave2, prune2 float32
}

// classify finds the entries that stay in view with a new state, and those that stay out of it. It has
// no branch on an entry, which the processor could not predict.
func (s *viewRange) classify(entries []entry, bodies []body) (moving, distant uint64) {
	focus, enter2, leave2, prune2 := s.focus, s.enter2, s.leave2, s.prune2
	for i := len(entries) - 1; i >= 0; i-- {
		e := entries[i]
		b := &bodies[e.slot]
		d2 := b.at.DistanceSquared(focus)
		both := uint32(e.flags) | uint32(b.flags)<<bodyShift
		moving = moving<<1 | uint64(count(both&movingMask == movingValue)&count(d2 <= leave2))
		distant = distant<<1 | uint64(count(both&distantMask == 0)&count(d2 > enter2)&count(d2 < prune2))
	}
	return moving, distant
}

// classify tests an entry's flags and its body's as one word.
const (
	bodyShift = 16
	// harmless flags cannot take an object out of a view whose first focus it is near.
	harmless    = hasHides | weighted | sized
	movingMask  = uint32(^(dirty | unsettled | pinned)) | uint32(^harmless)<<bodyShift
	movingValue = uint32(inView) | uint32(changed)<<bodyShift
	distantMask = uint32(^entryFlags(0)) | uint32(^(hasHides|weighted|changed))<<bodyShift
)

// takeMoving appends the slots of the entries in the mask, whose states go now.
func takeMoving(states []wire.Slot, entries []entry, mask uint64) []wire.Slot {
	from := len(states)
	states = slices.Grow(states, block)[:from+bits.OnesCount64(mask)]
	taken := states[from:]
	for i := range taken {
		e := &entries[bits.TrailingZeros64(mask)]
		taken[i], e.flags, mask = e.slot, e.flags.afterSending(), mask&(mask-1)
	}
	return states
}

func holdMoving(entries []entry, mask uint64) {
	for ; mask != 0; mask &= mask - 1 {
		e := &entries[bits.TrailingZeros64(mask)]
		e.flags = e.flags.afterWaiting()
	}
}

func (f entryFlags) afterSending() entryFlags { return f&^dirty | unsettled }
func (f entryFlags) afterWaiting() entryFlags { return f&^unsettled | dirty }

func (u *Update) isAtRest(e *entry) bool {
	b := &u.w.store.bodies[e.slot]
	return e.flags&^pinned == inView && b.flags&^harmless == 0 && b.at.DistanceSquared(u.v.focus) <= u.leave2
}

func count(b bool) int {
	if b {
		return 1
	}
	return 0
}
