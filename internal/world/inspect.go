package world

import (
	"cmp"
	"iter"
	"maps"
	"math"
	"slices"

	"github.com/throng-relay/throng/aoi"
	"github.com/throng-relay/throng/internal/wire"
)

// What follows is for operators and reports, between rounds.

// Rooms returns the rooms that have an object or a ready viewer, in order.
func (w *World) Rooms() []wire.RoomID { return slices.Sorted(maps.Keys(w.rooms.byID)) }

// Sample returns how many objects a room has, and yields an even sample of at most limit of them, with their positions.
func (w *World) Sample(id wire.RoomID, limit int) (int, iter.Seq2[*Object, aoi.Point]) {
	var objects []*Object
	if r := w.rooms.byID[id]; r != nil {
		objects = r.objects
	}
	return len(objects), func(yield func(*Object, aoi.Point) bool) {
		size := min(len(objects), limit)
		for i := range size {
			if o := objects[int64(i)*int64(len(objects))/int64(size)]; !yield(o, w.store.bodies[o.Slot].at) {
				return
			}
		}
	}
}

// Object returns a living object.
func (w *World) Object(id wire.ObjectID) (*Object, error) { return w.store.find(id) }

// View returns the objects that a viewer has in view.
func (w *World) View(v *Viewer) []wire.ObjectID {
	ids := make([]wire.ObjectID, 0, v.visible)
	for _, e := range v.entries {
		if e.flags&inView != 0 {
			ids = append(ids, w.store.objects[e.slot].ID)
		}
	}
	return ids
}

// DenseSpots returns the squares, one radius wide, that hold the most players' foci, fullest first.
func (w *World) DenseSpots() []wire.Spot {
	type square struct {
		room wire.RoomID
		x, y float64
	}
	type sum struct {
		square
		players    uint32
		sumX, sumY float64
	}
	width := float64(w.settings.Radius)
	squareOf := func(in wire.RoomID, at aoi.Point) square {
		return square{in, math.Floor(float64(at.X) / width), math.Floor(float64(at.Y) / width)}
	}
	sums := map[square]sum{}
	for _, v := range w.viewers {
		if v.room != nil && v.hasFocus {
			key := squareOf(v.roomID, v.focus)
			s := sums[key]
			sums[key] = sum{key, s.players + 1, s.sumX + float64(v.focus.X), s.sumY + float64(v.focus.Y)}
		}
	}
	fullest := slices.SortedFunc(maps.Values(sums), func(a, b sum) int {
		return cmp.Or(cmp.Compare(b.players, a.players), cmp.Compare(a.room, b.room), cmp.Compare(a.x, b.x), cmp.Compare(a.y, b.y))
	})
	var spots []wire.Spot
	var nearby []uint32
	for _, s := range fullest[:min(len(fullest), wire.MaxSpots)] {
		spot := wire.Spot{Room: s.room, X: float32(s.sumX / float64(s.players)), Y: float32(s.sumY / float64(s.players)), Players: s.players}
		middle := aoi.Point{X: float32((s.x + 0.5) * width), Y: float32((s.y + 0.5) * width)}
		nearby = w.rooms.byID[s.room].index.Near(nearby[:0], middle, float32(width))
		for _, slot := range nearby {
			spot.Objects += uint32(count(squareOf(s.room, w.store.bodies[slot].at) == s.square))
		}
		spots = append(spots, spot)
	}
	return spots
}
