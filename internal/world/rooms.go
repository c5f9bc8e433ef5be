package world

import (
	"slices"

	"github.com/throng-relay/throng/aoi"
	"github.com/throng-relay/throng/internal/memory"
	"github.com/throng-relay/throng/internal/wire"
)

// A room is a separate world within the cell.
type room struct {
	id        wire.RoomID
	index     aoi.Index
	objects   []*Object     // in no order
	known     list[*Object] // oldest first, so that a late joiner's spawns keep the cell's order
	newest    uint64        // the latest bornSeq that known has had
	shuffled  bool          // an older object has joined known since
	unbounded bag[uint32]   // the slots that are in view at any distance
	viewers   bag[*Viewer]  // the ready ones
	current   bag[*Viewer]  // those of viewers that are not behind

	// Of the current round.
	log    []event  // for the viewers that are behind
	offers []uint32 // the slots that are new in unbounded
	crowd  aoi.Crowd
	areas  map[area]struct{} // where viewers will be ranked
	weigh  bool              // some of them by more than one distance
}

// A roomTable has the rooms that are in use, and keeps their indexes up with their objects.
type roomTable struct {
	store  *objectStore
	tuning *tuning

	byID  map[wire.RoomID]*room
	moved []*Object // to index anew in this round
}

func (t *roomTable) open(id wire.RoomID) *room {
	r := t.byID[id]
	if r == nil {
		r = &room{id: id, areas: map[area]struct{}{}}
		t.byID[id] = r
	}
	return r
}

func (t *roomTable) release(r *room) {
	if len(r.objects)+len(r.viewers.members) == 0 {
		delete(t.byID, r.id)
	}
}

func (t *roomTable) index(o *Object) {
	o.item = o.room.index.Insert(uint32(o.Slot), t.store.bodies[o.Slot].at, t.wideSlack(o)+o.extent)
}

// reshape follows a change of size or range. The extent has room to spare, for an object that grows in every tick.
func (t *roomTable) reshape(o *Object) {
	const spare, wasteful = 1.1, 1.5
	t.store.touch(o)
	t.store.flagTraits(o)
	if needed := (o.traits.Size + o.traits.Range) * leaveFactor * 1.001; needed > o.extent || needed*wasteful < o.extent {
		o.extent = needed * spare
		o.room.index.Remove(o.item)
		t.index(o)
	}
}

// indexMoved gives the index each mover's last place, so that the places in between cost nothing when ticks merge.
func (t *roomTable) indexMoved() {
	const ahead = 8
	for i, o := range t.moved {
		memory.PrefetchStart(t.moved[min(i+ahead, len(t.moved)-1)])
		o.moved = false
		if o.extent == 0 {
			o.room.index.Move(&o.item, t.store.bodies[o.Slot].at, t.slackOf(o.Slot))
		} else {
			o.room.index.MoveWide(&o.item, t.store.bodies[o.Slot].at, t.wideSlack(o), o.extent)
		}
	}
	clear(t.moved)
	t.moved = t.moved[:0]
}

// unindex takes an object out of its room.
func (t *roomTable) unindex(o *Object) {
	r := o.room
	r.index.Remove(o.item)
	r.unbounded.set(uint32(o.Slot), false)
	last := len(r.objects) - 1
	r.objects[last].roomIndex = o.roomIndex
	r.objects[o.roomIndex] = r.objects[last]
	r.objects = slices.Delete(r.objects, last, last+1)
	t.release(r)
}

// slackOf varies by a third either way, or objects that spawn together at one speed would all be indexed anew in the same ticks.
func (t *roomTable) slackOf(slot wire.Slot) float32 {
	return t.tuning.slack() * (2 + 2*scatter(uint32(slot))) / 3
}

// wideSlack grows with the extent, since a wide object's new box is pushed to many.
func (t *roomTable) wideSlack(o *Object) float32 { return t.slackOf(o.Slot) + o.extent*objectSlack }
