package world

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/throng-relay/throng/aoi"
	"github.com/throng-relay/throng/internal/memory"
	"github.com/throng-relay/throng/internal/wire"
)

// An Object is read-only outside this package.
type Object struct {
	// What each new state touches comes first.
	item    aoi.Item
	Changed wire.Tick // when its state last changed
	ID      wire.ObjectID
	Slot    wire.Slot
	room    *room
	deadSeq uint64  // 0 while it lives
	next    *Object // whose state was last set after this one's
	moved   bool    // it is in World.moved
	extent  float32 // from how far beyond their radius watchers must find it

	spilled    []byte // its state, if that is longer than inlineSize
	Type       uint32
	Scope      wire.Scope
	Owner      wire.PlayerID
	Data       []byte
	LeaveData  []byte // a plain player's leave packet
	OwnerState []byte // nil if there has been none

	bornSeq    uint64
	arrivedSeq uint64 // when it came to its room
	ownerSeq   uint64 // when its owner last changed
	roomIndex  int
	traits     aoi.Traits
	shares     []wire.GroupID
	hides      hides
	buffered   []*Call
	family

	// Of the current round; 0 if it did not happen in it.
	calledSeq uint64
	near      []*Call // its + calls
}

// A body is the part of an object that every scan reads. Four fill a cache line.
type body struct {
	at    aoi.Point
	flags bodyFlags
	size  uint16 // of its state
}

type bodyFlags uint16

const (
	changed      bodyFlags = 1 << iota // has a new state
	touched                            // who may see it, or its owner, may have changed
	called                             // has + calls
	ownerChanged                       // has a new owner state
	hasHides                           // is hidden from someone
	oversized                          // its state may not fit a datagram
	sized
	ranged
	weighted // its importance is not 1
	linked   // has a parent or riders

	lasting = hasHides | oversized | sized | ranged | weighted | linked // the others end with the round
)

const (
	// objectSlack is the share of the radius that an object may move before it is indexed anew.
	objectSlack = 0.1
	// recordOverhead is about what the wire adds to an object's or a call's bytes.
	recordOverhead = 32
)

func (w *World) mark(slot wire.Slot, flag bodyFlags) {
	b := &w.bodies[slot]
	if b.flags&^lasting == 0 {
		w.marked = append(w.marked, slot)
	}
	b.flags |= flag
	w.changed = true
}

func (w *World) slack() float32 { return w.settings.Radius * objectSlack }

// slackOf varies by a third either way, or objects that spawn together at one speed would all be indexed anew in the same ticks.
func (w *World) slackOf(slot wire.Slot) float32 { return w.slack() * (2 + 2*scatter(uint32(slot))) / 3 }

// scatter spreads consecutive numbers evenly from 0 up to 1.
func scatter(n uint32) float32 { return float32(uint16(n*40503)) / (1 << 16) }

func (w *World) find(id wire.ObjectID) (*Object, error) {
	slot, ok := w.slots[id]
	if !ok {
		return nil, fmt.Errorf("object %d does not exist", id)
	}
	return w.objects[slot], nil
}

// findNext is find for states. A game's loop sets them in much the same order in every tick, so
// each object remembers which came after it, and the one after that is fetched ahead.
func (w *World) findNext(id wire.ObjectID) (*Object, error) {
	var o *Object
	last := w.lastSet
	if last != nil {
		o = last.next
	}
	if o == nil || o.ID != id || o.deadSeq != 0 {
		var err error
		o, err = w.find(id)
		if err != nil {
			return nil, err
		}
		if last != nil && last.deadSeq == 0 {
			last.next = o
		}
	}
	w.lastSet = o
	memory.PrefetchStart(o.next)
	return o, nil
}

// SetState moves an object and replaces its state.
func (w *World) SetState(id wire.ObjectID, at wire.Position, state []byte) error {
	o, err := w.findNext(id)
	if err != nil {
		return err
	}
	w.preserve(o)
	if b := &w.bodies[o.Slot]; b.at != aoi.Point(at) {
		b.at, w.changed = aoi.Point(at), true
		if !o.moved {
			o.moved = true
			w.moved = append(w.moved, o)
		}
	}
	if !bytes.Equal(w.State(o.Slot), state) {
		w.storeState(o, state)
		w.mark(o.Slot, changed)
		o.Changed = w.tick
	}
	return nil
}

// indexMoved gives the index each mover's last place, so that the places in between cost nothing when ticks merge.
func (w *World) indexMoved() {
	for _, o := range w.moved {
		o.moved = false
		if o.extent == 0 {
			o.room.index.Move(&o.item, w.bodies[o.Slot].at, w.slackOf(o.Slot))
		} else {
			o.room.index.MoveWide(&o.item, w.bodies[o.Slot].at, w.wideSlack(o), o.extent)
		}
	}
	clear(w.moved)
	w.moved = w.moved[:0]
}

func (w *World) spawn(o *Object, in wire.RoomID, at wire.Position, state []byte) error {
	if _, taken := w.slots[o.ID]; taken || o.ID == 0 {
		return fmt.Errorf("object id %d is not free", o.ID)
	}
	if len(w.slots) >= wire.MaxObjects || len(w.free) == 0 && len(w.objects) >= wire.MaxSlots {
		return fmt.Errorf("object %d is past the limit of %d objects", o.ID, wire.MaxObjects)
	}
	o.Slot = w.takeSlot()
	o.traits.Weight, o.Changed, o.bornSeq = 1, w.tick, w.next()
	w.spawns++
	w.births[o.Slot] = w.spawns*wire.MaxSlots + uint64(o.Slot)
	w.objects[o.Slot], w.slots[o.ID], w.bodies[o.Slot] = o, o.Slot, body{at: aoi.Point(at)}
	w.bytes += recordOverhead + len(o.Data)
	w.storeState(o, state)
	setFor(w.owned, o.Owner, o, true)
	w.arrive(o, w.room(in))
	return nil
}

func (w *World) takeSlot() wire.Slot {
	if last := len(w.free) - 1; last >= 0 {
		slot := w.free[last]
		w.free = w.free[:last]
		return slot
	}
	w.objects = append(w.objects, nil)
	w.births = append(w.births, 0)
	w.bodies = append(w.bodies, body{})
	w.states = append(w.states, storedState{})
	return wire.Slot(len(w.objects) - 1)
}

func (w *World) arrive(o *Object, r *room) {
	o.room, o.arrivedSeq, o.roomIndex = r, w.seq, len(r.objects)
	r.objects = append(r.objects, o)
	w.index(o)
	if o.Scope == wire.Known {
		r.known.add(o)
		r.shuffled, r.newest = r.shuffled || o.bornSeq < r.newest, max(r.newest, o.bornSeq)
	}
	if w.unbounded(o) {
		r.unbounded.set(uint32(o.Slot), true)
	}
	w.mark(o.Slot, touched)
	w.offerWidely(o)
}

func (w *World) unbounded(o *Object) bool { return o.Scope == wire.Global || !w.spatial }

// unindex takes an object out of its room.
func (w *World) unindex(o *Object) {
	r := o.room
	r.index.Remove(o.item)
	r.unbounded.set(uint32(o.Slot), false)
	last := len(r.objects) - 1
	r.objects[last].roomIndex = o.roomIndex
	r.objects[o.roomIndex] = r.objects[last]
	r.objects = slices.Delete(r.objects, last, last+1)
	w.releaseRoom(r)
}

// destroy leaves the object in the index until the round ends, so that its last calls find their audience.
func (w *World) destroy(o *Object) {
	w.dissolve(o)
	o.deadSeq = w.next()
	w.mark(o.Slot, touched)
	if o.Scope == wire.Known {
		o.room.known.remove(o, w.seq)
		w.broadcast(o.room, event{kind: destroyed, object: o})
	}
	w.dropRules(o)
	delete(w.slots, o.ID)
	w.dead = append(w.dead, o)
}

func (w *World) retire(o *Object) {
	w.bytes -= recordOverhead + len(o.Data) + w.stateSize(o.Slot)
	for _, c := range o.buffered {
		w.bytes -= c.size()
	}
	setFor(w.owned, o.Owner, o, false)
	if o.parent != nil {
		w.unlink(o)
	}
	w.traits.add(w.bodies[o.Slot].flags, -1)
	w.unindex(o)
	w.objects[o.Slot] = nil
	o.next = nil // or the dead would keep each other in memory
	w.retired = append(w.retired, retiredSlot{o.Slot, w.round})
}

func (w *World) setOwnerState(o *Object, state []byte) {
	if o.OwnerState == nil || !bytes.Equal(o.OwnerState, state) {
		o.OwnerState = append(make([]byte, 0, len(state)), state...)
		w.mark(o.Slot, ownerChanged)
	}
}
