package aoi_test

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/throng-relay/throng/aoi"
)

type field struct {
	*rand.Rand
	origin, size float32
}

func (f field) place() aoi.Point {
	return aoi.Point{X: f.origin + f.size*f.Float32(), Y: f.size*f.Float32() - f.origin, Height: float32(f.IntN(2)) * f.size / 20}
}

// step walks, runs or teleports.
func (f field) step(from aoi.Point) aoi.Point {
	if f.IntN(20) == 0 {
		return f.place()
	}
	speed := f.size * []float32{0, 0.005, 0.02, 0.1}[f.IntN(4)]
	return aoi.Point{X: from.X + speed*(f.Float32()-0.4), Y: from.Y + speed*(f.Float32()-0.5), Height: from.Height}
}

func fields(seeds int) (all []field) {
	for seed := range seeds {
		shape := [][2]float32{{0, 500}, {9_999_000, 500}, {-1e7, 2e7}, {5e6, 8}, {0, 0.01}, {7, 0}}[seed%6]
		all = append(all, field{rand.New(rand.NewPCG(uint64(seed), 1)), shape[0], shape[1]})
	}
	return all
}

type thing struct {
	item aoi.Item
	at   aoi.Point
}

type eye struct {
	watcher    aoi.Watcher
	at         aoi.Point
	radius     float32
	candidates map[uint32]bool
}

func TestWatchersMissNothing(t *testing.T) {
	for seed, f := range fields(18) {
		var index aoi.Index
		things, eyes := make([]*thing, 80), make([]eye, 5)
		for i := range eyes {
			eyes[i] = eye{at: f.place(), radius: f.size / 5, candidates: map[uint32]bool{}}
		}
		for tick := range 100 {
			f.stir(&index, things)
			for i := range eyes {
				e := &eyes[i]
				f.follow(&index, e, things)
				near := index.Near(nil, e.at, e.radius)
				for id, o := range things {
					listed := slices.Contains(near, uint32(id))
					if within := o != nil && o.at.DistanceSquared(e.at) <= e.radius*e.radius; within && (!listed || !e.candidates[uint32(id)]) {
						t.Fatalf("seed %d, tick %d: item %d was missed (Near has it: %t)", seed, tick, id, listed)
					}
					if far := e.radius*1.3 + f.size/10 + 4; (listed || e.candidates[uint32(id)]) && (o == nil || o.at.DistanceSquared(e.at) > far*far) {
						t.Fatalf("seed %d, tick %d: item %d is gone or far, and still listed", seed, tick, id)
					}
				}
			}
		}
	}
}

func (f field) stir(index *aoi.Index, things []*thing) {
	for id, o := range things {
		switch slack := f.size / 50 * float32(f.IntN(2)); {
		case o == nil:
			at := f.place()
			things[id] = &thing{index.Insert(uint32(id), at, slack), at}
		case f.IntN(40) == 0:
			index.Remove(o.item)
			things[id] = nil
		default:
			o.at = f.step(o.at)
			index.Move(&o.item, o.at, slack)
		}
	}
}

// follow keeps a watcher's candidates as Arrivals says to.
func (f field) follow(index *aoi.Index, e *eye, things []*thing) {
	switch f.IntN(30) {
	case 0:
		e.radius = f.size * f.Float32() / 2
	case 1:
		e.watcher.Stop()
		clear(e.candidates)
	case 2, 3, 4, 5, 6, 7, 8, 9:
		e.at = f.step(e.at)
	}
	index.Watch(&e.watcher, e.at, e.radius)
	for _, id := range e.watcher.Arrivals(nil) {
		e.candidates[id] = true
	}
	maps.DeleteFunc(e.candidates, func(id uint32, _ bool) bool { return things[id] == nil || !e.watcher.Reaches(things[id].item) })
}

func TestStoppedWatcherHearsNothing(t *testing.T) {
	var index aoi.Index
	var watcher aoi.Watcher
	index.Watch(&watcher, aoi.Point{}, 100)
	watcher.Stop()
	if item := index.Insert(1, aoi.Point{}, 10); watcher.Reaches(item) || len(watcher.Arrivals(nil)) > 0 {
		t.Fatal("a stopped watcher still watches")
	}
}
