package aoi

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/throng-relay/throng/internal/pick"
)

type byWeight struct {
	traits []Traits
	ranked int
}

func (r *byWeight) Rank(id uint32, d2 float32) float32 {
	r.ranked++
	return r.Bound(d2, r.traits[id])
}

func (*byWeight) Bound(d2 float32, most Traits) float32 {
	return (1 + max(float32(math.Sqrt(float64(d2)))-most.Size, 0)) / most.Weight
}

func TestBestEqualsBruteForceAndReadsFewMembers(t *testing.T) {
	const members, k = 20000, 20
	random := rand.New(rand.NewPCG(1, 2))
	place := func() Point { return Point{X: 1000 * random.Float32(), Y: 1000 * random.Float32()} }
	ids, places, by := make([]uint32, members), make([]Point, members), &byWeight{traits: make([]Traits, members)}
	for i := range ids {
		ids[i], places[i], by.traits[i] = uint32(i), place(), Traits{Weight: 1}
		if i%1000 == 0 {
			by.traits[i] = Traits{Size: 100 * random.Float32(), Weight: 100 * random.Float32()}
		}
	}
	var crowd Crowd
	crowd.Build(ids, func(id uint32) Point { return places[id] })
	crowd.Weigh(func(id uint32) Traits { return by.traits[id] })
	for range 5 {
		foci, want := []Point{place(), place()}, []uint64(nil)
		for id, at := range places {
			want = append(want, pick.Key(by.Rank(uint32(id), min(at.DistanceSquared(foci[0]), at.DistanceSquared(foci[1]))), uint32(id)))
		}
		slices.Sort(want)
		by.ranked = 0
		got := crowd.Best(nil, foci, k, by)
		slices.Sort(got)
		if !slices.Equal(got, want[:k]) || by.ranked > members/10 {
			t.Fatalf("after ranking %d, got %x, want %x", by.ranked, got, want[:k])
		}
	}
}
