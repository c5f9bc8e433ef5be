package aoi_test

import (
	"math"
	"slices"
	"testing"

	"github.com/throng-relay/throng/aoi"
)

func TestNearestEqualsBruteForce(t *testing.T) {
	var crowd aoi.Crowd // reused, as it is in a relay
	for seed, f := range fields(60) {
		places, ids := make([]aoi.Point, []int{0, 1, 17, 100, 600}[seed%5]), []uint32(nil)
		for id := range places {
			places[id], ids = f.place(), append(ids, uint32(id))
		}
		crowd.Build(ids, func(id uint32) aoi.Point { return places[id] })
		for range 20 {
			to, radius, k, skipped := f.place(), f.size*f.Float32(), f.IntN(40), uint32(f.IntN(8))
			skip := func(id uint32) bool { return id%4 == skipped }
			var got, want []float32
			for id, place := range places {
				if d := place.DistanceSquared(to); d <= radius*radius && !skip(uint32(id)) {
					want = append(want, d)
				}
			}
			slices.Sort(want)
			for _, key := range slices.Compact(slices.Sorted(slices.Values(crowd.Nearest(nil, to, radius, k, skip)))) {
				d := math.Float32frombits(uint32(key >> 32))
				if got = append(got, d); skip(uint32(key)) || d != places[uint32(key)].DistanceSquared(to) {
					t.Fatalf("seed %d: member %d is skipped or has the wrong distance", seed, uint32(key))
				}
			}
			if want = want[:min(k, len(want))]; !slices.Equal(got, want) {
				t.Fatalf("seed %d: got %v, want %v", seed, got, want)
			}
		}
	}
}

func TestNearestDoesNotVisitTheWholeCrowd(t *testing.T) {
	for _, f := range fields(6) {
		var crowd aoi.Crowd
		crowd.Build(make([]uint32, 5000), func(uint32) aoi.Point { return f.place() })
		asked := 0
		crowd.Nearest(nil, f.place(), 2*f.size, 20, func(uint32) bool { asked++; return false })
		if asked < 20 || asked > 200 {
			t.Errorf("a field of size %g: %d members were considered for 20 places", f.size, asked)
		}
	}
}
