package world

import (
	"math"
	"time"

	"github.com/throng-relay/throng/aoi"
)

// An area is a square of the ground, a power of two wide, that holds the focus of a crowded viewer
// who sees no further than that width.
type area struct {
	x, y, width float32
}

// A crowdIndex decides which crowded viewers are ranked in a round, and indexes what is near them. The ranking is in cap.go.
type crowdIndex struct {
	clock *clock
	store *objectStore

	crowded []*room
	seen    bitset
	ruled   bitset // of the crowds: the slots to which a rule other than distance may apply
	nearby  []uint32
}

func (c *crowdIndex) scheduleRank(v *Viewer) {
	now, phase := c.clock.now, time.Duration(float32(rankCycle)*scatter(uint32(v.ID)))
	inTurn := v.rankStale && (now+c.clock.interval-v.rankedAt >= rankEvery || (now+phase)/rankCycle != (v.rankedAt+phase)/rankCycle)
	v.rankDue = inTurn || v.rulesDirty || v.hasJumped(v.limits.Radius*jumpShare)
	if !v.rankDue {
		return
	}
	if len(v.room.areas) == 0 {
		c.crowded = append(c.crowded, v.room)
	}
	_, exponent := math.Frexp(float64(max(v.limits.Radius*leaveFactor, 1)))
	width := math.Ldexp(1, exponent)
	middle := func(at float32) float32 { return float32((math.Floor(float64(at)/width) + 0.5) * width) }
	v.room.areas[area{middle(v.focus.X), middle(v.focus.Y), float32(width)}] = struct{}{}
	for _, other := range v.others {
		v.room.areas[area{middle(other.focus.X), middle(other.focus.Y), float32(width)}] = struct{}{}
	}
	v.room.weigh = v.room.weigh || c.store.isWeighted(v)
}

// build indexes the exact positions round the viewers that are due to be ranked. It is work that they share.
func (c *crowdIndex) build() {
	const reach = 1 + math.Sqrt2/2 + 0.05 // from the middle to a corner, and on by one width
	clear(c.ruled)
	for _, r := range c.crowded {
		slots := c.nearby[:0]
		for a := range r.areas {
			had := len(slots)
			found := r.index.Near(slots, aoi.Point{X: a.x, Y: a.y}, a.width*reach)
			slots = found[:had]
			for _, slot := range found[had:] {
				if !c.seen.has(slot) {
					c.seen.add(slot)
					slots = append(slots, slot)
				}
			}
		}
		for _, slot := range slots {
			c.seen.remove(slot)
			if c.store.bodies[slot].flags&(touched|hasHides|linked) != 0 {
				c.ruled.add(slot)
			}
		}
		r.crowd.Build(slots, func(slot uint32) aoi.Point { return c.store.bodies[slot].at })
		if r.weigh {
			r.crowd.Weigh(c.store.traitsOf)
		}
		r.weigh = false
		clear(r.areas)
		c.nearby = slots
	}
	clear(c.crowded)
	c.crowded = c.crowded[:0]
}
