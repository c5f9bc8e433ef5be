package frames

import (
	"encoding/binary"
	"sync"
	"sync/atomic"
	"time"

	"github.com/throng-relay/throng/internal/layout"
	"github.com/throng-relay/throng/internal/memory"
	"github.com/throng-relay/throng/internal/wire"
	"github.com/throng-relay/throng/internal/world"
)

const (
	// A history reaches back shortDepth ticks, or longDepth if they are less than fastTick apart. So it covers at least
	// 775 ms up to 80 Hz, and 490 ms at 128 Hz.
	shortDepth, longDepth = 32, wire.MaxAge + 1
	fastTick              = 25 * time.Millisecond

	// maxHistoryBytes is enough for 200,000 objects of 36 bytes that move in someone's view. Others go whole.
	maxHistoryBytes = 256 << 20
	// sweepRounds is how long it takes to look at every track for rows that are no longer of use.
	sweepRounds = 256
	rowHead     = 2
	// Leases are from minLease to twice that, so that they do not all end in one round.
	minLease = 64
)

// A history holds the rounded states of the last ticks, from which deltas are coded. A lane captures a state when it must
// send it, and the precoder then captures the object's next ones. So an object that nobody sees has no history.
type history struct {
	tracks []track // by slot
	leases []uint8 // by slot: how many more of its states the precoder captures
	depth  int
	round  uint64
	swept  int // the track that is next
	bytes  atomic.Int64
	limit  int64
}

// A track is one object's history, in one cache line. Its rows are a ring by tick, each of them
//
//	size + 1, or 0 if it is empty:2 | rounded state
type track struct {
	captured atomic.Uint64 // the round. Only the lane that is the first to need the track in it changes the rest
	mu       sync.Mutex
	rows     []byte
	layout   *typeLayout
	tick     wire.Tick // of the last capture
	stride   uint16
	depth    uint8
	whole    Reason // why the current state has no row, or else notWhole
	counter  uint8
}

// assign starts a slot's new object with no rows, so that its predecessor is never its baseline.
func (h *history) assign(slot wire.Slot, l *typeLayout, counter uint8) {
	if missing := int(slot) + 1 - len(h.tracks); missing > 0 {
		h.tracks = append(h.tracks, make([]track, missing)...)
		h.leases = append(h.leases, make([]uint8, missing)...)
	}
	t := &h.tracks[slot]
	h.release(t)
	t.layout, t.counter, h.leases[slot] = l, counter, 0
}

func (h *history) release(t *track) {
	h.bytes.Add(-int64(len(t.rows)))
	t.rows, t.stride, t.depth = nil, 0, 0
}

// begin opens a round, in which the cell's ticks are this far apart.
func (h *history) begin(tick wire.Tick, interval time.Duration) {
	h.round++
	if h.depth < longDepth {
		h.depth = shortDepth
		if interval > 0 && interval < fastTick {
			h.depth = longDepth
		}
	}
	for range (len(h.tracks) + sweepRounds - 1) / sweepRounds {
		h.swept = (h.swept + 1) % len(h.tracks)
		if t := &h.tracks[h.swept]; t.rows != nil && tick-t.tick > wire.MaxAge {
			h.release(t)
		}
	}
}

// capture returns a slot's track with the current state in it. Any lane may call it.
func (h *history) capture(w *world.World, slot wire.Slot) *track {
	t := &h.tracks[slot]
	if t.captured.Load() == h.round {
		return t
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.captured.Load() != h.round {
		h.leases[slot] = minLease + uint8(slot%minLease)
		h.captureEarly(w, slot)
	}
	return t
}

// captureEarly is capture for a caller that has the slot to itself.
func (h *history) captureEarly(w *world.World, slot wire.Slot) *track {
	t := &h.tracks[slot]
	t.tick = w.Tick()
	t.whole = h.store(t, w.State(slot))
	t.captured.Store(h.round)
	return t
}

// prefetch starts to load what a lane needs to code a slot against one age.
func (h *history) prefetch(w *world.World, slot wire.Slot, age uint8) {
	if t := &h.tracks[slot]; t.captured.Load() == h.round {
		t.prefetch(w.Tick(), []uint8{age})
	} else { // its rows are another lane's to change
		memory.PrefetchSlice(w.State(slot))
	}
}

func (t *track) prefetch(tick wire.Tick, ages []uint8) {
	if t.rows != nil {
		memory.PrefetchSlice(t.row(tick)[:t.stride])
		for _, age := range ages {
			memory.PrefetchSlice(t.row(tick - wire.Tick(age))[:t.stride])
		}
	}
}

func (h *history) store(t *track, state []byte) Reason {
	if t.rows != nil {
		binary.LittleEndian.PutUint16(t.row(t.tick), 0)
	}
	switch {
	case len(state) > layout.MaxSize:
		return TooLong
	case len(state) < t.layout.Size():
		return Unfit
	case (rowHead+len(state) > int(t.stride) || int(t.depth) < h.depth) && !h.grow(t, len(state)):
		return NoMemory
	}
	row := t.row(t.tick)
	if !t.layout.Round(append(row[rowHead:rowHead], state...)) {
		return Unfit
	}
	binary.LittleEndian.PutUint16(row, uint16(len(state)+1))
	return notWhole
}

// grow leaves every row empty. It leaves room to spare for a state that has grown before.
func (h *history) grow(t *track, size int) bool {
	stride := int(t.stride)
	if rowHead+size > stride {
		stride = rowHead + max(size, min(stride*3/2, layout.MaxSize))
	}
	h.release(t)
	bytes := stride*h.depth + layout.Slack
	if h.bytes.Add(int64(bytes)) > h.limit {
		h.bytes.Add(-int64(bytes))
		return false
	}
	t.rows, t.stride, t.depth = make([]byte, bytes), uint16(stride), uint8(h.depth)
	return true
}

func (t *track) row(tick wire.Tick) []byte {
	return t.rows[int(uint8(tick)&(t.depth-1))*int(t.stride):]
}

// rounded returns the state that was captured in a tick, or nil. The tick must be one in which it was captured, and within
// the depth.
func (t *track) rounded(tick wire.Tick) []byte {
	row := t.row(tick)
	if tag := int(binary.LittleEndian.Uint16(row)); tag > 0 {
		return row[rowHead:][:tag-1]
	}
	return nil
}
