// Package frames turns what players are owed into packets. deltas.go has the way of deltas. A whole state is framed
// once, for all who get it:
//
//	slot:var | length:var | state
package frames

import (
	"encoding/binary"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/throng-relay/throng/internal/layout"
	"github.com/throng-relay/throng/internal/wire"
	"github.com/throng-relay/throng/internal/world"
)

// MaxOverhead is the most that framing adds to a state.
const MaxOverhead = 6

const (
	inlineSize  = 62
	spilledSize = 255
	// shortSize covers most records, and is half of the work to copy.
	shortSize = 32
)

// A record is one framed state, in one cache line.
type record struct {
	inline  [inlineSize]byte
	size    uint8 // or spilledSize
	counter uint8
}

// States holds the framed state of each object of one world. Between calls to Refresh, any goroutine may read it.
type States struct {
	Layouts Layouts

	history  history
	precoder precoder
	records  []record // by slot
	spilled  [][]byte // by slot: records longer than inlineSize
	version  uint64   // counts the calls to Refresh

	refreshed atomic.Int64 // how many of the round's changes have been taken by a worker
}

// NewStates returns the States of an empty world.
func NewStates() *States { return &States{history: history{limit: maxHistoryBytes}} }

// Spawn gives a slot to a new object, whose states are counted by one of the TypeCounters.
func (s *States) Spawn(slot wire.Slot, objectType uint32, counter uint8) {
	if missing := int(slot) + 1 - len(s.records); missing > 0 {
		s.records = append(s.records, make([]record, missing)...)
		s.spilled = append(s.spilled, make([][]byte, missing)...)
	}
	s.records[slot].counter = counter
	s.history.assign(slot, s.Layouts.find(objectType), counter)
}

// Layout returns the layout that a slot's object has, which is layout.None if it has none.
func (s *States) Layout(slot wire.Slot) *layout.Layout { return s.history.tracks[slot].layout.Layout }

// refreshShare is how many objects a worker takes at a time, and enough to be worth waking one.
const refreshShare = 512

// Refresh frames and codes the states that are new in this round, on every core. Call it in every round, after the ops
// and before the fan-out. The cell's ticks are this far apart.
func (s *States) Refresh(w *world.World, interval time.Duration) {
	workers := min(runtime.GOMAXPROCS(0), max(len(w.Changed())/refreshShare, 1))
	s.version++
	s.history.begin(w.Tick(), interval)
	s.precoder.begin(len(s.records), workers)
	s.refreshed.Store(0)
	if workers == 1 {
		s.refresh(w, 0)
		return
	}
	var done sync.WaitGroup
	for worker := range workers {
		done.Go(func() { s.refresh(w, worker) })
	}
	done.Wait()
}

func (s *States) refresh(w *world.World, worker int) {
	for changed := w.Changed(); ; {
		end := int(s.refreshed.Add(refreshShare))
		if end-refreshShare >= len(changed) {
			return
		}
		share := changed[end-refreshShare : min(end, len(changed))]
		for _, slot := range share {
			s.frame(slot, w.State(slot))
		}
		s.precoder.code(worker, &s.history, w, share)
	}
}

func (s *States) frame(slot wire.Slot, state []byte) {
	r := &s.records[slot]
	head := binary.AppendUvarint(binary.AppendUvarint(r.inline[:0], uint64(slot)), uint64(len(state)))
	if len(head)+len(state) > inlineSize {
		s.spilled[slot] = append(append(s.spilled[slot][:0], head...), state...)
		r.size = spilledSize
		return
	}
	if r.size == spilledSize {
		s.spilled[slot] = nil
	}
	r.size = uint8(len(head) + copy(r.inline[len(head):], state))
}

// Size returns the room that one framed state needs.
func (s *States) Size(slot wire.Slot) int {
	if size := s.records[slot].size; size != spilledSize {
		return int(size)
	}
	return len(s.spilled[slot])
}

func (s *States) bytes(slot wire.Slot) []byte {
	if r := &s.records[slot]; r.size != spilledSize {
		return r.inline[:r.size]
	}
	return s.spilled[slot]
}

// pack copies records into room until one does not fit. A copy of fixed size needs no call.
func (s *States) pack(room []byte, slots []wire.Slot) (used, packed int) {
	records := s.records
	for i, slot := range slots {
		r := &records[slot]
		switch size := int(r.size); {
		case size <= shortSize && used+shortSize <= len(room):
			short := *(*[shortSize]byte)(r.inline[:])
			*(*[shortSize]byte)(room[used:]) = short
			used += size
		case size <= inlineSize && used+inlineSize <= len(room):
			*(*[inlineSize]byte)(room[used:]) = r.inline
			used += size
		case used+s.Size(slot) <= len(room):
			used += copy(room[used:], s.bytes(slot))
		default:
			return used, i
		}
	}
	return used, len(slots)
}

// count adds whole states to the counts of their types. Neighbours are most often of one type.
func (s *States) count(to *typeCounts, slots []wire.Slot) {
	for i := 0; i < len(slots); {
		first, bytes, counter := i, 0, s.records[slots[i]].counter
		for ; i < len(slots) && s.records[slots[i]].counter == counter; i++ {
			bytes += s.Size(slots[i])
		}
		to.add(counter, i-first, bytes)
	}
}
