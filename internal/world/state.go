package world

import (
	"bytes"
	"time"

	"github.com/throng-relay/throng/internal/wire"
)

const (
	inlineSize = 56
	// alwaysFits is a length of state that fits the smallest datagram of any transport.
	alwaysFits = 500
	// stateOverhead is about what framing adds to a state.
	stateOverhead = 2
)

// A storedState is one cache line.
type storedState struct {
	changedAt time.Duration
	inline    [inlineSize]byte
}

// State returns an object's latest state. It lasts until the next op.
func (w *World) State(slot wire.Slot) []byte { return w.store.state(slot) }

func (s *objectStore) state(slot wire.Slot) []byte {
	if size := s.bodies[slot].size; size <= inlineSize {
		return s.states[slot].inline[:size]
	}
	return s.objects[slot].spilled
}

// Age returns for how many ticks an object's state has lasted, but counts from the start of the era at most.
func (w *World) Age(o *Object) uint32 { return uint32(min(w.tick-o.Changed, w.tick-w.eraTick)) }

// Changed returns the slots whose objects are new in this round or have a new state, and perhaps some others.
func (w *World) Changed() []wire.Slot { return w.store.marked }

func (s *objectStore) stateSize(slot wire.Slot) int { return int(s.bodies[slot].size) }

// stateCost is about what a state takes of a viewer's budget.
func (s *objectStore) stateCost(slot wire.Slot) int { return s.stateSize(slot) + stateOverhead }

func (s *objectStore) setState(o *Object, state []byte, now time.Duration) {
	b, stored := &s.bodies[o.Slot], &s.states[o.Slot]
	s.bytes += len(state) - int(b.size)
	b.size = uint16(len(state))
	if len(state) <= inlineSize {
		copy(stored.inline[:], state)
	} else {
		o.spilled = append(o.spilled[:0], state...)
	}
	b.flags &^= oversized
	if len(state) > alwaysFits {
		b.flags |= oversized
	}
	stored.changedAt = now
}

// Slot returns where an object that exists is kept.
func (w *World) Slot(id wire.ObjectID) wire.Slot { return w.store.slots[id] }

func (s *objectStore) setOwnerState(o *Object, state []byte) {
	if o.OwnerState == nil || !bytes.Equal(o.OwnerState, state) {
		o.OwnerState = append(make([]byte, 0, len(state)), state...)
		s.mark(o.Slot, ownerChanged)
	}
}
