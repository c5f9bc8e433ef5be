package aoi

import (
	"math/rand/v2"
	"testing"
)

func TestAPileIsOneEntryOfTheTree(t *testing.T) {
	var ix Index
	var pile []Item
	for id := range uint32(50_000) {
		pile = append(pile, ix.Insert(id, Point{X: 5, Y: -5}, 10))
	}
	if entries, near := ix.items.tree.Len(), len(ix.Near(nil, Point{}, 1)); entries != 1 || near != len(pile) {
		t.Fatalf("the tree has %d entries, and %d items are near", entries, near)
	}
	for _, item := range pile[1:] {
		ix.Remove(item)
		ix.Remove(item)
	}
	if near := ix.Near(nil, Point{}, 1); len(near) != 1 || near[0] != 0 {
		t.Fatalf("%d items are left, want the first alone", len(near))
	}
}

func TestWatchersOnOnePointHaveBoxesOfTheirOwn(t *testing.T) {
	var ix Index
	watchers, boxes := make([]Watcher, 5000), map[[2]float32]bool{}
	for i := range watchers {
		ix.Watch(&watchers[i], Point{X: 300}, 100)
		low, _ := watchers[i].box()
		boxes[low] = true
	}
	for i := range watchers {
		watchers[i].Stop()
	}
	if len(boxes) != len(watchers) || ix.watchers.Len() != 0 {
		t.Fatalf("%d boxes for %d watchers, and %d left in the tree", len(boxes), len(watchers), ix.watchers.Len())
	}
}

func TestMassTeleportsLeaveFewBucketsAndPushLittle(t *testing.T) {
	var ix Index
	var watcher Watcher
	random, items := rand.New(rand.NewPCG(1, 1)), make([]Item, 4*minPushes)
	anywhere := func() Point { return Point{X: 1e6 * random.Float32(), Y: 1e6 * random.Float32()} }
	for id := range items {
		items[id] = ix.Insert(uint32(id), anywhere(), 10)
	}
	for range 4 {
		ix.Watch(&watcher, Point{}, 1e7)
		watcher.Arrivals(nil)
		for id := range items {
			ix.Move(&items[id], anywhere(), 10)
		}
		if ix.pushes > minPushes+pushesPerSearch || len(watcher.Arrivals(nil)) != len(items) {
			t.Fatalf("%d pushes for one watcher, or it did not search instead", ix.pushes)
		}
	}
	if got, most := ix.items.tree.Len(), 2*len(items)+spareBuckets; got > most {
		t.Fatalf("%d buckets, want at most %d", got, most)
	}
}
