package world

import (
	"bytes"
	"fmt"

	"github.com/throng-relay/throng/aoi"
	"github.com/throng-relay/throng/internal/wire"
)

// An Object is read-only outside this package.
type Object struct {
	// What each new state touches comes first.
	item        aoi.Item
	Changed     wire.Tick // when its state last changed
	ID          wire.ObjectID
	Slot        wire.Slot
	room        *room
	deadSeq     uint64    // 0 while it lives
	next, later wire.Slot // see setOrder
	moved       bool      // it is in roomTable.moved
	extent      float32   // from how far beyond their radius watchers must find it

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

	_ [48]byte // to a size of whole cache lines, so that the first part is in one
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

// scatter spreads consecutive numbers evenly from 0 up to 1.
func scatter(n uint32) float32 { return float32(uint16(n*40503)) / (1 << 16) }

// SetState moves an object and replaces its state.
func (w *World) SetState(id wire.ObjectID, at wire.Position, state []byte) error {
	o, err := w.store.findNext(id)
	if err != nil {
		return err
	}
	w.snapshots.preserve(o)
	if b := &w.store.bodies[o.Slot]; b.at != aoi.Point(at) {
		b.at, w.store.changed = aoi.Point(at), true
		if !o.moved {
			o.moved = true
			w.rooms.moved = append(w.rooms.moved, o)
		}
	}
	if !bytes.Equal(w.State(o.Slot), state) {
		w.store.setState(o, state, w.now)
		w.store.mark(o.Slot, changed)
		o.Changed = w.tick
	}
	return nil
}

func (w *World) spawn(o *Object, in wire.RoomID, at wire.Position, state []byte) error {
	if _, taken := w.store.slots[o.ID]; taken || o.ID == 0 {
		return fmt.Errorf("object id %d is not free", o.ID)
	}
	if len(w.store.slots) >= wire.MaxObjects || len(w.store.free) == 0 && len(w.store.objects) >= wire.MaxSlots {
		return fmt.Errorf("object %d is past the limit of %d objects", o.ID, wire.MaxObjects)
	}
	o.Slot = w.store.takeSlot()
	o.traits.Weight, o.Changed, o.bornSeq = 1, w.tick, w.next()
	w.store.spawns++
	w.store.births[o.Slot] = w.store.spawns*wire.MaxSlots + uint64(o.Slot)
	w.store.objects[o.Slot], w.store.slots[o.ID], w.store.bodies[o.Slot] = o, o.Slot, body{at: aoi.Point(at)}
	w.store.bytes += recordOverhead + len(o.Data)
	w.store.setState(o, state, w.now)
	setFor(w.rules.owned, o.Owner, o, true)
	w.arrive(o, w.rooms.open(in))
	return nil
}

func (w *World) arrive(o *Object, r *room) {
	o.room, o.arrivedSeq, o.roomIndex = r, w.seq, len(r.objects)
	r.objects = append(r.objects, o)
	w.rooms.index(o)
	if o.Scope == wire.Known {
		r.known.add(o)
		r.shuffled, r.newest = r.shuffled || o.bornSeq < r.newest, max(r.newest, o.bornSeq)
	}
	if w.unbounded(o) {
		r.unbounded.set(uint32(o.Slot), true)
	}
	w.store.mark(o.Slot, touched)
	w.rules.offerWidely(o)
}

// destroy leaves the object in the index until the round ends, so that its last calls find their audience.
func (w *World) destroy(o *Object) {
	w.dissolve(o)
	o.deadSeq = w.next()
	w.store.mark(o.Slot, touched)
	if o.Scope == wire.Known {
		o.room.known.remove(o, w.seq)
		w.poster.broadcast(o.room, event{kind: destroyed, object: o})
	}
	w.rules.drop(o)
	delete(w.store.slots, o.ID)
	w.dead = append(w.dead, o)
}

func (w *World) retire(o *Object) {
	w.store.bytes -= recordOverhead + len(o.Data) + w.store.stateSize(o.Slot)
	for _, c := range o.buffered {
		w.store.bytes -= c.size()
	}
	setFor(w.rules.owned, o.Owner, o, false)
	if o.parent != nil {
		w.store.unlink(o)
	}
	w.store.traits.add(w.store.bodies[o.Slot].flags, -1)
	w.rooms.unindex(o)
	w.store.objects[o.Slot] = nil
	w.store.retired = append(w.store.retired, retiredSlot{o.Slot, w.round})
}

func (w *World) moveObject(o *Object, to wire.RoomID) {
	from := o.room
	w.next()
	from.known.remove(o, w.seq)
	w.rooms.unindex(o)
	w.arrive(o, w.rooms.open(to))
	if o.Scope == wire.Known {
		w.poster.broadcast(from, event{kind: roomLeft, object: o})
	}
}
