package delta

import (
	"cmp"
	"slices"
	"sync"

	"github.com/throng-relay/throng/internal/layout"
	"github.com/throng-relay/throng/internal/memory"
	"github.com/throng-relay/throng/internal/wire"
)

const (
	// maxBytes bounds the baselines. Past it packets are neither decoded nor confirmed, until old ticks are let go.
	maxBytes  = 256 << 20
	entrySize = 12
)

// spareFrames are shared, so that in a process with many players, one whose window grows for a while allocates nothing.
var spareFrames = sync.Pool{New: func() any { return new(frame) }}

// baselines holds rounded states by tick. A packet thus reads and writes memory in order, which matters to a process
// with many players.
type baselines struct {
	frames [wire.MaxAge + 1]*frame // by tick
	newest wire.Tick
	span   uint8 // ticks before newest that are kept
	bytes  int
	// The lengths of the frame that last grew, which the next is likely to reach.
	lastEntries, lastRounded int
}

// A frame is the states of one tick.
type frame struct {
	tick     wire.Tick
	unsorted bool
	next     int            // where the next search is likely to end
	entries  []layout.Entry // by slot
	rounded  []byte
}

func (b *baselines) covers(tick wire.Tick) bool { return b.newest-tick <= wire.Tick(b.span) }

func (b *baselines) keep(newest wire.Tick, span uint8) {
	oldest, kept := b.newest-wire.Tick(b.span), wire.Tick(b.span)+1
	b.newest, b.span = newest, span
	for i := range kept {
		if tick := oldest + i; !b.covers(tick) {
			b.release(b.place(tick))
		}
	}
}

func (b *baselines) place(tick wire.Tick) **frame { return &b.frames[tick%wire.Tick(len(b.frames))] }

func (b *baselines) release(place **frame) {
	if f := *place; f != nil {
		b.bytes -= len(f.rounded) + entrySize*len(f.entries)
		*place = nil
		spareFrames.Put(f)
	}
}

// prefetch starts to load the start of a tick's states.
func (b *baselines) prefetch(tick wire.Tick) {
	if f := b.find(tick); f != nil {
		memory.PrefetchSlice(f.entries)
		memory.PrefetchSlice(f.rounded)
	}
}

func (b *baselines) find(tick wire.Tick) *frame {
	if !b.covers(tick) {
		return nil
	}
	return *b.place(tick)
}

// open returns the frame to add a tick's states to, or nil if they cannot be kept.
func (b *baselines) open(tick wire.Tick) *frame {
	if !b.covers(tick) || b.bytes > maxBytes {
		return nil
	}
	place := b.place(tick)
	if *place == nil {
		f := spareFrames.Get().(*frame)
		*f, *place = frame{tick: tick, entries: f.entries[:0], rounded: f.rounded[:0]}, f
		f.reserve(b.lastEntries, b.lastRounded)
	}
	return *place
}

// grown follows a packet, and takes the lengths that its frame had before.
func (b *baselines) grown(f *frame, entries, rounded int) {
	b.bytes += len(f.rounded) - rounded + entrySize*(len(f.entries)-entries)
	b.lastEntries, b.lastRounded = len(f.entries), len(f.rounded)
	if entries > 0 && entries < len(f.entries) && f.entries[entries].Slot < f.entries[entries-1].Slot {
		f.unsorted = true
	}
}

// reserve makes room for more. It allocates once for a whole tick, where append would leave four times as much garbage.
func (f *frame) reserve(entries, rounded int) {
	f.entries, f.rounded = grow(f.entries, entries), grow(f.rounded, rounded+windowSize)
}

func grow[T any](values []T, more int) []T {
	if more <= cap(values)-len(values) {
		return values
	}
	return append(slices.Grow([]T(nil), max(len(values)+more, 2*len(values))), values...)
}

func (f *frame) find(slot wire.Slot) *layout.Entry {
	if f == nil || (f.next >= len(f.entries) || f.entries[f.next].Slot != slot) && !f.seek(slot) {
		return nil
	}
	f.next++
	return &f.entries[f.next-1]
}

func (f *frame) seek(slot wire.Slot) (found bool) {
	if f.unsorted {
		slices.SortFunc(f.entries, func(a, b layout.Entry) int { return cmp.Compare(a.Slot, b.Slot) })
		f.unsorted = false
	}
	const near = 8
	if f.next >= len(f.entries) || f.entries[f.next].Slot > slot {
		f.next = 0
	}
	for end := min(f.next+near, len(f.entries)); f.next < end; f.next++ {
		if f.entries[f.next].Slot == slot {
			return true
		}
	}
	f.next, found = slices.BinarySearchFunc(f.entries, slot, func(e layout.Entry, slot wire.Slot) int { return cmp.Compare(e.Slot, slot) })
	return found
}
