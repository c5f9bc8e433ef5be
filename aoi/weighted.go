package aoi

import (
	"math"
	"slices"

	"github.com/throng-relay/throng/internal/pick"
)

// Traits let a member of a crowd rank before a nearer one. A Ranking says how.
type Traits struct{ Size, Range, Weight float32 }

// A Ranking orders a crowd, lowest first. Ranks are not negative, and an infinite one leaves a member out.
type Ranking interface {
	// Rank takes a member's squared distance from the nearest focus.
	Rank(id uint32, d2 float32) float32
	// Bound is at most the rank of any member that is no nearer, and has no trait greater.
	Bound(d2 float32, most Traits) float32
}

// Weigh follows Build, and lets Best be called.
func (c *Crowd) Weigh(traits func(id uint32) Traits) {
	c.most = slices.Grow(c.most[:0], len(c.bounds))[:len(c.bounds)]
	if len(c.members) > 0 {
		c.weigh(0, c.members, traits)
	}
}

func (c *Crowd) weigh(node int, members []member, traits func(id uint32) Traits) (most Traits) {
	if half := len(members) / 2; len(members) > leafSize {
		most = c.weigh(2*node+1, members[:half], traits).greatest(c.weigh(2*node+2, members[half:], traits))
	} else {
		for _, m := range members {
			most = most.greatest(traits(m.id))
		}
	}
	c.most[node] = most
	return most
}

func (t Traits) greatest(other Traits) Traits {
	return Traits{max(t.Size, other.Size), max(t.Range, other.Range), max(t.Weight, other.Weight)}
}

// Best is Nearest for several foci and any ranking. Its keys hold ranks in place of squared distances.
func (c *Crowd) Best(buffer []uint64, foci []Point, k int, by Ranking) []uint64 {
	s := rankedSearch{search{crowd: c, k: k, found: buffer[:0], limit: float32(math.Inf(1))}, foci, by}
	if len(c.members) > 0 && k > 0 {
		s.visit(0, c.members)
		s.trim()
	}
	return s.found
}

type rankedSearch struct {
	search
	foci []Point
	by   Ranking
}

func (s *rankedSearch) visit(node int, members []member) {
	if len(members) <= leafSize {
		s.collect(members)
		return
	}
	half := len(members) / 2
	nodes, halves := [2]int{2*node + 1, 2*node + 2}, [2][]member{members[:half], members[half:]}
	bounds, first := [2]float32{s.bound(nodes[0]), s.bound(nodes[1])}, 0
	if bounds[1] < bounds[0] {
		first = 1
	}
	for _, side := range [2]int{first, 1 - first} {
		if bounds[side] < s.limit {
			s.visit(nodes[side], halves[side])
		}
	}
}

func (s *rankedSearch) bound(node int) float32 {
	d2 := float32(math.MaxFloat32)
	for _, focus := range s.foci {
		d2 = min(d2, s.crowd.bounds[node].distanceSquared(focus))
	}
	return s.by.Bound(d2, s.crowd.most[node])
}

func (s *rankedSearch) collect(members []member) {
	for _, m := range members {
		d2 := float32(math.MaxFloat32)
		for _, focus := range s.foci {
			d2 = min(d2, m.at.DistanceSquared(focus))
		}
		if rank := s.by.Rank(m.id, d2); rank < s.limit {
			s.found = append(s.found, pick.Key(rank, m.id))
		}
	}
	if len(s.found) >= 2*s.k {
		s.trim()
	}
}
