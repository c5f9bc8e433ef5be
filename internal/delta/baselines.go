package delta

import (
	"cmp"
	"slices"

	"github.com/throng-relay/throng/internal/layout"
	"github.com/throng-relay/throng/internal/wire"
)

const (
	// maxBytes bounds the baselines. Past it packets are neither decoded nor confirmed, until old ticks are let go.
	maxBytes  = 256 << 20
	entrySize = 12
	// spareFrames covers the ticks that one confirmation usually frees.
	spareFrames = 4
)

// baselines holds rounded states by tick. A packet thus reads and writes memory in order, which matters to a process
// with many players.
type baselines struct {
	frames []frame // those past its length lend their memory to the next
	newest wire.Tick
	span   uint8 // ticks before newest that are kept
	bytes  int
}

// A frame is the states of one tick.
type frame struct {
	tick     wire.Tick
	unsorted bool
	next     int     // where the next search is likely to end
	entries  []Entry // by slot
	rounded  []byte
}

func (b *baselines) covers(tick wire.Tick) bool { return b.newest-tick <= wire.Tick(b.span) }

func (b *baselines) keep(newest wire.Tick, span uint8) {
	b.newest, b.span = newest, span
	for i := len(b.frames) - 1; i >= 0; i-- {
		if f := &b.frames[i]; !b.covers(f.tick) {
			b.bytes -= len(f.rounded) + entrySize*len(f.entries)
			last := len(b.frames) - 1
			*f, b.frames[last] = b.frames[last], *f
			b.frames = b.frames[:last]
		}
	}
	if spare := b.frames[len(b.frames):cap(b.frames)]; len(spare) > spareFrames && spare[spareFrames].entries != nil {
		clear(spare[spareFrames:])
	}
}

func (b *baselines) find(tick wire.Tick) *frame {
	for i := range b.frames {
		if b.frames[i].tick == tick {
			return &b.frames[i]
		}
	}
	return nil
}

// open returns the frame to add a tick's states to, or nil if they cannot be kept.
func (b *baselines) open(tick wire.Tick) *frame {
	if !b.covers(tick) || b.bytes > maxBytes {
		return nil
	}
	if f := b.find(tick); f != nil {
		return f
	}
	b.frames = slices.Grow(b.frames, 1)[:len(b.frames)+1]
	f := &b.frames[len(b.frames)-1]
	*f = frame{tick: tick, entries: f.entries[:0], rounded: f.rounded[:0]}
	return f
}

// grown follows a packet, and takes the lengths that its frame had before.
func (b *baselines) grown(f *frame, entries, rounded int) {
	b.bytes += len(f.rounded) - rounded + entrySize*(len(f.entries)-entries)
	if entries > 0 && entries < len(f.entries) && f.entries[entries].Slot < f.entries[entries-1].Slot {
		f.unsorted = true
	}
}

// room returns the place for the state that add will take.
func (f *frame) room(size int) []byte {
	f.rounded = slices.Grow(f.rounded, size+layout.Slack)
	return f.rounded[len(f.rounded):][:size]
}

func (f *frame) add(e Entry) {
	e.start = uint32(len(f.rounded))
	f.entries, f.rounded = append(f.entries, e), f.rounded[:len(f.rounded)+int(e.size)]
}

func (f *frame) find(slot wire.Slot) *Entry {
	if f == nil {
		return nil
	}
	if f.next >= len(f.entries) || f.entries[f.next].Slot != slot {
		if !f.seek(slot) {
			return nil
		}
	}
	f.next++
	return &f.entries[f.next-1]
}

func (f *frame) seek(slot wire.Slot) (found bool) {
	if f.unsorted {
		slices.SortFunc(f.entries, func(a, b Entry) int { return cmp.Compare(a.Slot, b.Slot) })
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
	f.next, found = slices.BinarySearchFunc(f.entries, slot, func(e Entry, slot wire.Slot) int { return cmp.Compare(e.Slot, slot) })
	return found
}
