package world

import (
	"math"

	"github.com/throng-relay/throng/aoi"
	"github.com/throng-relay/throng/internal/wire"
)

// An object's traits are its size, its range, its importance and its place in a family. Each is a flag of its body, which
// the hot scan already tests: what it cannot judge by one plain distance, it leaves to review.

// traitCounts say how many objects have traits, so that a world pays only for those that it uses.
type traitCounts struct{ shaped, weighted, linked int }

func (c *traitCounts) add(flags bodyFlags, sign int) {
	c.shaped += sign * count(flags&(sized|ranged) != 0)
	c.weighted += sign * count(flags&weighted != 0)
	c.linked += sign * count(flags&linked != 0)
}

// flagTraits must follow each change to an object's traits.
func (s *objectStore) flagTraits(o *Object) {
	flag := func(f bodyFlags, on bool) bodyFlags { return f * bodyFlags(count(on)) }
	b := &s.bodies[o.Slot]
	s.traits.add(b.flags, -1)
	b.flags &^= sized | ranged | weighted | linked
	b.flags |= flag(sized, o.traits.Size > 0) | flag(ranged, o.traits.Range > 0) | flag(weighted, o.traits.Weight != 1) |
		flag(linked, o.parent != nil || len(o.riders) > 0)
	s.traits.add(b.flags, 1)
	s.changed = true
}

// Traits returns an object's size and range, each 0 if it has none, and its importance.
func (o *Object) Traits() aoi.Traits { return o.traits }

// gap returns the distance to an object's edge, given the squared one to its position, and from how far it is seen.
func gap(d2 float32, t aoi.Traits, radius float32) (edge, reach float64) {
	edge, reach = max(math.Sqrt(float64(d2))-float64(t.Size), 0), float64(radius)
	if t.Range > 0 {
		reach = float64(t.Range)
	}
	return edge, reach
}

// distance2 is the squared distance at which a plain object would be as far from a viewer's one focus as this one is from
// the nearest of its foci. Every rule of distance goes by it.
func (u *Update) distance2(slot wire.Slot) float32 {
	b := &u.w.store.bodies[slot]
	if u.plain {
		return b.at.DistanceSquared(u.v.focus)
	}
	return u.toEdge(slot, u.v.nearest2(b.at))
}

func (u *Update) toEdge(slot wire.Slot, d2 float32) float32 {
	if u.w.store.bodies[slot].flags&(sized|ranged) == 0 {
		return d2
	}
	radius := u.v.limits.Radius
	edge, reach := gap(d2, u.w.store.objects[slot].traits, radius)
	scaled := edge / reach * float64(radius)
	d2 = float32(scaled * scaled)
	if edge > reach && d2 <= u.enter2 { // a radius of next to nothing has no square
		return math.Nextafter32(u.enter2, math.MaxFloat32)
	}
	return d2
}

// nearCost is added to an object's distance, as a share of the radius, before its importance divides it. So an important
// object far away can go before an ordinary one underfoot.
const nearCost = 0.25

// Rank orders objects once the view is marked, if distance alone cannot. It leaves out what may not be in view by distance.
func (r *ranker) Rank(slot uint32, d2 float32) float32 {
	u, limit := r.u, r.u.enter2
	if u.marks.has(slot) {
		limit = u.leave2
	}
	if u.toEdge(wire.Slot(slot), d2) > limit || r.isOutsideCap(slot) {
		return float32(math.Inf(1))
	}
	return r.weightedRank(wire.Slot(slot))
}

// Bound allows for members with no range beside those that have a short one.
func (r *ranker) Bound(d2 float32, most aoi.Traits) float32 {
	most.Range = max(most.Range, r.u.v.limits.Radius)
	edge, reach := gap(d2, most, 0)
	if edge > reach*leaveFactor*1.001 {
		return float32(math.Inf(1))
	}
	return float32((nearCost + edge/reach) / float64(most.Weight))
}

func (r *ranker) weightedRank(slot wire.Slot) float32 {
	u := r.u
	t := u.w.store.traitsOf(uint32(slot))
	edge, reach := gap(u.v.nearest2(u.w.store.bodies[slot].at), t, u.v.limits.Radius)
	return float32((nearCost + edge/reach) / float64(t.Weight))
}

// traitsOf reads the object only if it has to.
func (s *objectStore) traitsOf(slot uint32) aoi.Traits {
	if s.bodies[slot].flags&(sized|ranged|weighted) == 0 {
		return aoi.Traits{Weight: 1}
	}
	return s.objects[slot].traits
}

// isWeighted says whether a viewer's cap needs more than the distance from one focus.
func (s *objectStore) isWeighted(v *Viewer) bool {
	return s.traits.shaped+s.traits.weighted+len(v.others) > 0
}
