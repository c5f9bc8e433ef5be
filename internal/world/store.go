package world

import (
	"fmt"

	"github.com/throng-relay/throng/internal/memory"
	"github.com/throng-relay/throng/internal/wire"
)

// An objectStore keeps objects by slot, and flags what the round has done to them.
type objectStore struct {
	clock *clock

	bodies  []body        // by slot: all that the scan of a view reads
	states  []storedState // by slot
	objects []*Object     // by slot
	births  []uint64      // by slot: the count of spawns at its object's, above the slot's own bits
	spawns  uint64
	traits  traitCounts
	slots   map[wire.ObjectID]wire.Slot
	free    []wire.Slot
	retired []retiredSlot
	order   setOrder
	bytes   int // what a newcomer could be sent at most

	// Of the current round.
	changed bool
	marked  []wire.Slot // bodies with flags to clear
}

// A retiredSlot cannot be reused until every player has confirmed the round in which it died:
// a new object's state could overtake that news, and land on the old object.
type retiredSlot struct {
	slot  wire.Slot
	round uint64
}

func (s *objectStore) takeSlot() wire.Slot {
	if last := len(s.free) - 1; last >= 0 {
		slot := s.free[last]
		s.free = s.free[:last]
		return slot
	}
	s.objects = append(s.objects, nil)
	s.births = append(s.births, 0)
	s.bodies = append(s.bodies, body{})
	s.states = append(s.states, storedState{})
	return wire.Slot(len(s.objects) - 1)
}

func (s *objectStore) find(id wire.ObjectID) (*Object, error) {
	slot, ok := s.slots[id]
	if !ok {
		return nil, fmt.Errorf("object %d does not exist", id)
	}
	return s.objects[slot], nil
}

// A setOrder is the objects whose states were set last. A game's loop sets them in much the same order in every tick,
// so each object remembers which came next, and one that came later and can be fetched ahead.
type setOrder struct {
	recent [8]wire.Slot
	last   uint8 // counts them, and so is an index of recent
}

// findNext is find for states.
func (s *objectStore) findNext(id wire.ObjectID) (*Object, error) {
	if len(s.objects) == 0 {
		return s.find(id)
	}
	const size = uint8(len(s.order.recent))
	var o *Object
	last := s.objects[s.order.recent[s.order.last%size]]
	if last != nil {
		o = s.objects[last.next]
	}
	if o == nil || o.ID != id || o.deadSeq != 0 {
		var err error
		if o, err = s.find(id); err != nil {
			return nil, err
		}
		if last != nil {
			last.next = o.Slot
		}
	}
	s.order.last++
	oldest := &s.order.recent[s.order.last%size]
	if earlier := s.objects[*oldest]; earlier != nil {
		earlier.later = o.Slot
	}
	*oldest = o.Slot
	memory.PrefetchStart(s.objects[o.later])
	return o, nil
}

func (s *objectStore) mark(slot wire.Slot, flag bodyFlags) {
	b := &s.bodies[slot]
	if b.flags&^lasting == 0 {
		s.marked = append(s.marked, slot)
	}
	b.flags |= flag
	s.changed = true
}

func (s *objectStore) touch(o *Object) {
	s.clock.next()
	s.mark(o.Slot, touched)
	s.touchCarriers(o)
}

// touchCarriers has viewers think again about the objects above a rider, whose rules depend on its own.
func (s *objectStore) touchCarriers(o *Object) {
	for o = o.parent; o != nil; o = o.parent {
		s.mark(o.Slot, touched)
	}
}

// clearMarks forgets what the round has done to objects.
func (s *objectStore) clearMarks() {
	for _, slot := range s.marked {
		b := &s.bodies[slot]
		if b.flags&(touched|called) != 0 {
			o := s.objects[slot]
			o.calledSeq, o.near = 0, nil
		}
		b.flags &= lasting
	}
	s.marked = s.marked[:0]
}

func (s *objectStore) isDead(slot wire.Slot) bool {
	return s.bodies[slot].flags&touched != 0 && s.objects[slot].deadSeq != 0
}
