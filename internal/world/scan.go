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
	entries, direct := u.v.entries, u.unpaced() && u.link.MaxRecord >= alwaysFits
	u.States, u.moving, u.reviews = u.States[:0], u.moving[:0], u.reviews[:0]
	s := sieve{u.v.focus, u.enter2, u.leave2, u.prune2}
	if u.v.crowded {
		s.prune2 = -1
	}
	for start := 0; start < len(entries); start += block {
		some := entries[start:min(start+block, len(entries))]
		var moving, distant uint64
		if direct {
			moving, distant = u.sendMoving(&s, some, start/block)
		} else {
			moving, distant = s.sift(some, u.w.bodies)
			for left := moving; left != 0; left &= left - 1 {
				i := bits.TrailingZeros64(left)
				some[i].flags, u.moving = some[i].flags&^unsettled|dirty, append(u.moving, uint32(start+i))
			}
		}
		for rest := ^(moving | distant) & (1<<len(some) - 1); rest != 0; rest &= rest - 1 {
			if i := bits.TrailingZeros64(rest); !u.isAtRest(&some[i]) {
				u.reviews = append(u.reviews, uint32(start+i))
			}
		}
	}
}

// sendMoving sifts the nth block, and adds its moving entries to the States.
func (u *Update) sendMoving(s *sieve, entries []entry, nth int) (moving, distant uint64) {
	if p := u.precedents.find(u.w, nth, entries, s); p != nil {
		u.States = append(u.States, p.slots...)
		return p.moving, 0
	}
	moving, distant = s.sift(entries, u.w.bodies)
	u.States = takeMoving(u.States, entries, moving)
	if distant == 0 && bits.OnesCount64(moving) >= worthRemembering {
		u.precedents.offer(u.w, nth, entries, moving)
	}
	return moving, distant
}

// A sieve is one viewer's focus and squared distances.
type sieve struct {
	focus                  aoi.Point
	enter2, leave2, prune2 float32
}

// siftEach finds the entries that stay in view with a new state, and those that stay out of it.
func (s *sieve) siftEach(entries []entry, bodies []body) (moving, distant uint64) {
	for i, e := range entries {
		b := &bodies[e.slot]
		switch d2, news := b.at.DistanceSquared(s.focus), b.flags&^concealed; {
		case e.flags&^(dirty|unsettled|pinned) == inView && news == changed && d2 <= s.leave2:
			moving |= 1 << (i % block)
		case e.flags == 0 && news <= changed && d2 > s.enter2 && d2 < s.prune2:
			distant |= 1 << (i % block)
		}
	}
	return moving, distant
}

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

func (f entryFlags) afterSending() entryFlags { return f&^dirty | unsettled }

func (u *Update) isAtRest(e *entry) bool {
	b := &u.w.bodies[e.slot]
	return e.flags&^pinned == inView && b.flags&^concealed == 0 && b.at.DistanceSquared(u.v.focus) <= u.leave2
}

func count(b bool) int {
	if b {
		return 1
	}
	return 0
}
