package aoi

import (
	"math"
	"slices"

	"github.com/tidwall/rtree"

	"github.com/throng-relay/throng/internal/memory"
)

// buckets holds items by the square of the ground that their centre is in, and the squares in an R-tree. An item
// seldom changes the tree, and its removal costs the same however many others share its place.
type buckets struct {
	tree     rtree.RTreeGN[float32, *bucket]
	bySquare map[square]*bucket
	places   []place // by an item's handle
	free     []uint32
	// Those that have been empty, oldest first. Each stays for a while, since movers tend to come back.
	emptied []*bucket
}

// A square is the bits of three float32s: a corner, and a width that is a power of two.
type square struct{ x, y, width uint32 }

type bucket struct {
	items   []Item
	square  square
	emptied bool // it is listed as such
}

type place struct {
	bucket *bucket
	index  int
}

// spareBuckets is how many empty buckets may stay, beyond one for each item.
const spareBuckets = 256

// squareOf returns a square that is 4 to 8 times as wide as the disc's radius.
func squareOf(d disc) square {
	const exponentBits, smallest = 0xff << 23, 0x1p-20
	width := 8 * math.Float32frombits(math.Float32bits(max(d.radius, smallest))&exponentBits)
	corner := func(at float32) uint32 {
		return math.Float32bits(float32(math.Floor(float64(at)/float64(width)) * float64(width)))
	}
	return square{corner(d.x), corner(d.y), math.Float32bits(width)}
}

// box holds the disc of every item that the square can have. It rounds outwards.
func (b *bucket) box() (low, high [2]float32) {
	width := float64(math.Float32frombits(b.square.width))
	margin := width / 4
	for axis, bits := range [2]uint32{b.square.x, b.square.y} {
		corner := float64(math.Float32frombits(bits))
		low[axis] = math.Nextafter32(float32(corner-margin), -math.MaxFloat32)
		high[axis] = math.Nextafter32(float32(corner+width+margin), math.MaxFloat32)
	}
	return low, high
}

// add returns the item with its handle.
func (bs *buckets) add(item Item) Item {
	if last := len(bs.free) - 1; last >= 0 {
		item.handle = bs.free[last]
		bs.free = bs.free[:last]
	} else {
		item.handle = uint32(len(bs.places))
		bs.places = append(bs.places, place{})
	}
	b := bs.bucketFor(item.loose)
	bs.places[item.handle] = place{b, len(b.items)}
	b.items = append(b.items, item)
	return item
}

func (bs *buckets) bucketFor(d disc) *bucket {
	key := squareOf(d)
	b := bs.bySquare[key]
	if b != nil {
		return b
	}
	if bs.bySquare == nil {
		bs.bySquare = map[square]*bucket{}
	}
	b = &bucket{square: key, items: make([]Item, 0, 4)}
	bs.bySquare[key] = b
	low, high := b.box()
	bs.tree.Insert(low, high, b)
	return b
}

// remove ignores an item that is not there.
func (bs *buckets) remove(item Item) {
	if int(item.handle) >= len(bs.places) {
		return
	}
	at := bs.places[item.handle]
	b := at.bucket
	if b == nil || b.items[at.index] != item {
		return
	}
	last := len(b.items) - 1
	b.items[at.index] = b.items[last]
	bs.places[b.items[last].handle].index = at.index
	b.items = b.items[:last]
	bs.places[item.handle] = place{}
	bs.free = append(bs.free, item.handle)
	if cap(b.items) > 4*last+64 {
		b.items = append([]Item(nil), b.items...)
	}
	if last == 0 && !b.emptied {
		b.emptied = true
		bs.emptied = append(bs.emptied, b)
	}
	bs.dropEmpty()
}

func (bs *buckets) dropEmpty() {
	for len(bs.emptied) > spareBuckets+len(bs.places)-len(bs.free) {
		b := bs.emptied[0]
		bs.emptied[0] = nil
		bs.emptied = bs.emptied[1:]
		b.emptied = false
		if len(b.items) == 0 {
			low, high := b.box()
			bs.tree.Delete(low, high, b)
			delete(bs.bySquare, b.square)
		}
	}
}

// touching appends the ids of the items whose discs touch an area.
func (bs *buckets) touching(ids []uint32, area disc) []uint32 {
	low, high := area.box()
	found := make([]*bucket, 0, 32)
	bs.tree.Search(low, high, func(_, _ [2]float32, b *bucket) bool {
		if len(found) == cap(found) {
			ids, found = touchingAny(ids, found, area), found[:0]
		}
		memory.PrefetchStart(b)
		found = append(found, b)
		return true
	})
	return touchingAny(ids, found, area)
}

// touchingAny takes several buckets, so that their waits for memory overlap.
func touchingAny(ids []uint32, buckets []*bucket, area disc) []uint32 {
	for _, b := range buckets {
		memory.PrefetchSlice(b.items)
	}
	for _, b := range buckets {
		ids = b.touching(ids, area)
	}
	return ids
}

// touching has no branch on a distance, which the processor would guess wrongly.
func (b *bucket) touching(ids []uint32, area disc) []uint32 {
	kept := len(ids)
	ids = slices.Grow(ids, len(b.items))[:kept+len(b.items)]
	for i := range b.items {
		item := &b.items[i]
		ids[kept] = item.id
		step := 0
		if area.touches(item.loose) {
			step = 1
		}
		kept += step
	}
	return ids[:kept]
}
