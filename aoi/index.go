// Package aoi finds what is near each of many moving watchers, cheaply enough to ask in every tick.
//
// An Index keeps each Item in a loose box that is replaced only when the item escapes it, and neighbours
// share one entry of an R-tree. A Watcher has a loose box too, in a second R-tree. An item that is
// given a new box is pushed to the watchers that it has come near, so a watcher can keep its own list of
// candidates and need not search in every tick. No speed is assumed: a teleport is just another escape.
//
// A Crowd answers the other question, which few are nearest, where the candidates are too many.
//
// The package does no I/O and takes no lock. While nothing changes an Index or a Crowd, any number
// of goroutines may read it, each for watchers of its own.
package aoi

import (
	"math"

	"github.com/tidwall/rtree"
)

// An Index holds the items and watchers of one world. The zero Index is empty and ready for use.
type Index struct {
	items    buckets
	watchers rtree.RTreeGN[float32, watch]
	watches  uint32 // counts the boxes given to watchers
	pushes   int    // since the last Watch
	unpushed uint64 // counts the placements that watchers must find by a search
}

// An Item is one thing's place in an Index.
type Item struct {
	loose  disc
	id     uint32
	handle uint32
}

// A Watcher learns of every item that may be within its radius. The zero Watcher watches nothing.
type Watcher struct {
	index    *Index
	loose    disc // where it may move without a new search
	reach    disc // loose, widened by the radius
	radius   float32
	search   bool
	serial   uint32 // of its box
	unpushed uint64 // the index's, at its last search
	arrivals []uint32
}

// watch repeats the reach so that a push does not have to visit each watcher.
type watch struct {
	reach   disc
	watcher *Watcher
}

// watcherSlack is the share of its radius that a watcher may move between searches.
const watcherSlack = 0.1

// Past minPushes in one tick, and pushesPerSearch more for each watcher, it is cheaper that every watcher searches.
const minPushes, pushesPerSearch = 1024, 8

// Insert adds an item. A larger slack makes moves cheaper and candidates more: try a tenth of the
// watchers' radius.
func (ix *Index) Insert(id uint32, at Point, slack float32) Item {
	return ix.place(Item{loose: disc{at.X, at.Y, slack}, id: id}, nil)
}

// Move tells the index where an item is now.
func (ix *Index) Move(item *Item, to Point, slack float32) {
	if !item.loose.holds(to) {
		ix.replace(item, to, slack)
	}
}

// MoveWide is Move for an item that watchers must find from extent beyond their radius. It was inserted with the sum of
// its slack and that extent. No search grows for it, since items of each width have squares of their own.
func (ix *Index) MoveWide(item *Item, to Point, slack, extent float32) {
	if core := (disc{item.loose.x, item.loose.y, item.loose.radius - extent}); !core.holds(to) {
		ix.rebox(item, disc{to.X, to.Y, slack + extent})
	}
}

func (ix *Index) replace(item *Item, to Point, slack float32) {
	ix.rebox(item, item.loose.following(to, slack))
}

func (ix *Index) rebox(item *Item, loose disc) {
	before := item.loose
	ix.Remove(*item)
	item.loose = loose
	*item = ix.place(*item, &before)
}

// place adds an item, and pushes it to the watchers that did not reach it before.
func (ix *Index) place(item Item, before *disc) Item {
	item = ix.items.add(item)
	if ix.pushes >= minPushes+pushesPerSearch*ix.watchers.Len() {
		ix.unpushed++
		return item
	}
	ix.pushes++
	low, high := item.loose.box()
	ix.watchers.Search(low, high, func(_, _ [2]float32, w watch) bool {
		if (before == nil || !w.reach.touches(*before)) && w.reach.touches(item.loose) {
			w.watcher.arrivals = append(w.watcher.arrivals, item.id)
		}
		return true
	})
	return item
}

// Remove takes an item out. Watchers are not told.
func (ix *Index) Remove(item Item) { ix.items.remove(item) }

// Near appends the ids of all items within radius of a point, and of some that are a little further.
func (ix *Index) Near(ids []uint32, at Point, radius float32) []uint32 {
	return ix.items.touching(ids, disc{at.X, at.Y, radius})
}

// Watch tells the index where a watcher is now, and how far it looks.
func (ix *Index) Watch(w *Watcher, at Point, radius float32) {
	ix.pushes = 0
	if w.index == ix && w.radius == radius && w.loose.holds(at) {
		return
	}
	w.Stop()
	w.loose = w.loose.following(at, radius*watcherSlack*jitter(at))
	w.reach = disc{w.loose.x, w.loose.y, (w.loose.radius + radius) * (1 + roundingRoom)}
	ix.watches++
	w.index, w.radius, w.search, w.serial = ix, radius, true, ix.watches
	low, high := w.box()
	ix.watchers.Insert(low, high, watch{w.reach, w})
}

// box holds the reach, and is shifted a little by the serial. The R-tree could find one of many equal boxes only by
// looking at them all.
func (w *Watcher) box() (low, high [2]float32) {
	const room, golden, silver = 0.02, 0x9e3779b9, 0x6a09e667
	low, high = w.reach.box()
	pad := room * w.reach.radius
	for axis, step := range [2]uint32{golden, silver} {
		share := float32(w.serial*step) / (1 << 32)
		low[axis] -= float32(pad * share)
		high[axis] += float32(pad * (1 - share))
	}
	return low, high
}

// jitter is from 0.75 to 1.25, so that watchers who set out together do not all search in the same ticks.
func jitter(at Point) float32 {
	return 0.75 + float32(uint8(math.Float32bits(at.X)^math.Float32bits(at.Y)))/512
}

// Stop takes the watcher out of its index.
func (w *Watcher) Stop() {
	if w.index == nil {
		return
	}
	low, high := w.box()
	w.index.watchers.Delete(low, high, watch{w.reach, w})
	w.index, w.search, w.arrivals = nil, false, w.arrivals[:0]
}

// Arrivals appends the ids of the items that the watcher has come to reach since the last call,
// among which may be some that it had. A list of all arrivals, less those that the watcher no
// longer Reaches, holds every item within its radius.
func (w *Watcher) Arrivals(ids []uint32) []uint32 {
	if w.index != nil && (w.search || w.unpushed != w.index.unpushed) {
		ids = w.Candidates(ids)
		w.unpushed = w.index.unpushed
	} else {
		ids = append(ids, w.arrivals...)
	}
	w.search, w.arrivals = false, w.arrivals[:0]
	return ids
}

// Candidates appends the ids of all items that the watcher Reaches, for a caller that has not kept its arrivals.
func (w *Watcher) Candidates(ids []uint32) []uint32 {
	if w.index == nil {
		return ids
	}
	return w.index.items.touching(ids, w.reach)
}

// Reaches says whether the item must stay a candidate. If not, it will arrive again in time.
func (w *Watcher) Reaches(item Item) bool {
	return w.index != nil && w.reach.touches(item.loose)
}
