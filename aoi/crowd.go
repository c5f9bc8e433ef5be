package aoi

import (
	"math"
	"math/bits"

	"github.com/throng-relay/throng/internal/pick"
)

// A Crowd is a snapshot of exact positions, as a k-d tree. Finding the nearest k costs about the
// same however many stand round them, which loose boxes cannot offer. The zero Crowd is empty.
type Crowd struct {
	members, spare []member
	bounds         []bounds // node n has children 2n+1 and 2n+2, each with half of its members
	most           []Traits // by node, once it is weighed
	keys           []uint64
}

type member struct {
	at Point
	id uint32
}

type bounds struct{ low, high Point }

const leafSize = 32

// Build replaces the crowd with the given ids, each where position says that it is.
func (c *Crowd) Build(ids []uint32, position func(id uint32) Point) {
	c.members = c.members[:0]
	for _, id := range ids {
		c.members = append(c.members, member{position(id), id})
	}
	c.bounds = c.bounds[:0]
	if len(ids) > 0 {
		c.split(0, c.members)
	}
}

func (c *Crowd) split(node int, members []member) {
	for len(c.bounds) <= node {
		c.bounds = append(c.bounds, bounds{})
	}
	box := boundsOf(members)
	c.bounds[node] = box
	if len(members) <= leafSize {
		return
	}
	along := box.longestSide()
	c.keys = c.keys[:0]
	for i, m := range members {
		offset := (m.at.X-box.low.X)*along.X + (m.at.Y-box.low.Y)*along.Y + (m.at.Height-box.low.Height)*along.Height
		c.keys = append(c.keys, pick.Key(offset, uint32(i)))
	}
	half := len(members) / 2
	pick.Smallest(c.keys, half)
	c.spare = append(c.spare[:0], members...)
	for i, key := range c.keys {
		members[i] = c.spare[uint32(key)]
	}
	c.split(2*node+1, members[:half])
	c.split(2*node+2, members[half:])
}

func boundsOf(members []member) bounds {
	b := bounds{members[0].at, members[0].at}
	for _, m := range members[1:] {
		stretch(&b.low.X, &b.high.X, m.at.X)
		stretch(&b.low.Y, &b.high.Y, m.at.Y)
		stretch(&b.low.Height, &b.high.Height, m.at.Height)
	}
	return b
}

func stretch(low, high *float32, v float32) {
	if v < *low {
		*low = v
	} else if v > *high {
		*high = v
	}
}

// longestSide returns the unit vector of that side's axis.
func (b bounds) longestSide() Point {
	x, y, height := b.high.X-b.low.X, b.high.Y-b.low.Y, b.high.Height-b.low.Height
	switch {
	case x >= y && x >= height:
		return Point{X: 1}
	case y >= height:
		return Point{Y: 1}
	}
	return Point{Height: 1}
}

func (b *bounds) distanceSquared(p Point) float32 {
	return p.DistanceSquared(Point{clamp(p.X, b.low.X, b.high.X), clamp(p.Y, b.low.Y, b.high.Y), clamp(p.Height, b.low.Height, b.high.Height)})
}

func clamp(v, low, high float32) float32 {
	if v < low {
		return low
	}
	if v > high {
		return high
	}
	return v
}

// Nearest returns, in buffer and in no order, the k nearest members within radius that skip does
// not refuse. Each has its id in the low 32 bits and its squared distance, as float32 bits, in the
// high ones, so that they sort by distance. Among equally near ones, which are returned is not defined.
func (c *Crowd) Nearest(buffer []uint64, to Point, radius float32, k int, skip func(id uint32) bool) []uint64 {
	s := search{crowd: c, to: to, k: k, found: buffer[:0], limit: math.Nextafter32(radius*radius, math.MaxFloat32)}
	if len(c.members) > 0 && k > 0 {
		s.visit(0, c.members, skip)
		s.trim()
	}
	return s.found
}

type search struct {
	crowd *Crowd
	to    Point
	k     int
	found []uint64
	limit float32 // only a smaller squared distance can be among the nearest
}

// visit takes skip as an argument because, as a field, it would escape to the heap.
func (s *search) visit(node int, members []member, skip func(id uint32) bool) {
	if len(members) <= leafSize {
		s.collect(members, skip)
		return
	}
	half := len(members) / 2
	near, far := 2*node+1, 2*node+2
	nearMembers, farMembers := members[:half], members[half:]
	toNear, toFar := s.crowd.bounds[near].distanceSquared(s.to), s.crowd.bounds[far].distanceSquared(s.to)
	if toFar < toNear {
		near, far, nearMembers, farMembers, toNear, toFar = far, near, farMembers, nearMembers, toFar, toNear
	}
	if toNear < s.limit {
		s.visit(near, nearMembers, skip)
	}
	if toFar < s.limit {
		s.visit(far, farMembers, skip)
	}
}

// collect has no branch on a distance, which the processor would guess wrongly.
func (s *search) collect(members []member, skip func(id uint32) bool) {
	var near [leafSize + 1]uint64
	count, to, limit := 0, s.to, pick.Key(s.limit, 0)
	for i := range members {
		key := pick.Key(members[i].at.DistanceSquared(to), members[i].id)
		_, below := bits.Sub64(key, limit, 0)
		near[count], count = key, count+int(below)
	}
	for _, key := range near[:count] {
		if !skip(uint32(key)) {
			s.found = append(s.found, key)
		}
	}
	if len(s.found) >= 2*s.k {
		s.trim()
	}
}

func (s *search) trim() {
	if len(s.found) > s.k {
		pick.Smallest(s.found, s.k-1)
		s.found = s.found[:s.k]
		s.limit = pick.Rank(s.found[s.k-1])
	}
}
