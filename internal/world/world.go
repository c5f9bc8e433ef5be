// Package world holds what the cell has said, and works out what each player must be told.
//
// It has no I/O, clock or lock, and knows no player's wire format. Time passes in rounds, each of which covers zero or
// more whole ticks:
//
//	Begin, Apply   one goroutine changes objects and rules, and posts notices to viewers
//	Prepare, Seal  the same goroutine moves each viewer's focus, and indexes what has moved
//	Update         many goroutines, each for its own viewer, read the world and return what to send
//	Finish         one goroutine again forgets the round
//
// Work that would grow with the world is spread over rounds: see backlog.go, candidates.go, snapshot.go and forget.go.
package world

import (
	"time"

	"github.com/throng-relay/throng/aoi"
	"github.com/throng-relay/throng/internal/wire"
)

// A World is one cell's objects, and the players who view them.
type World struct {
	spatial bool // interest is on

	bodies  []body        // by slot: all that the scan of a view reads
	states  []storedState // by slot
	objects []*Object     // by slot
	births  []uint64      // by slot: the count of spawns at its object's, above the slot's own bits
	spawns  uint64
	traits  traitCounts
	slots   map[wire.ObjectID]wire.Slot
	free    []wire.Slot
	retired []retiredSlot
	lastSet *Object
	bytes   int // what a newcomer could be sent at most

	rooms   map[wire.RoomID]*room
	groups  map[wire.GroupID]*group
	viewers map[wire.PlayerID]*Viewer
	owned   map[wire.PlayerID]objectSet
	hidden  map[wire.PlayerID]objectSet
	names   []string

	buffered       list[*Call] // on no object
	bufferedByName map[bufferKey]*Call

	budgets   budgets
	behind    bag[*Viewer] // those with a backlog
	holding   bag[*Viewer] // those that are not ready, and have calls held for them
	snapshots []*Snapshot  // that are being captured
	forgotten []wire.PlayerID
	unhides   []byte

	settings  Settings
	restraint Restraint
	rings     rings  // merged from settings and restraint
	version   uint32 // counts the changes to settings and restraint

	seq     uint64 // counts the ops that have an order
	era     uint32 // counts the times that eraTicks have passed
	eraTick wire.Tick

	// Of the current round.
	round       uint64
	roundSeq    uint64 // seq at the end of the round before
	tick        wire.Tick
	tickSeq     uint64 // seq at the end of the tick before
	now         time.Duration
	interval    time.Duration // between the cell's ticks; 0 until known
	settle      time.Duration // the stillness after which a state is final
	changed     bool
	marked      []wire.Slot // bodies with flags to clear
	called      []wire.Slot // objects with + calls
	moved       []*Object   // to index anew
	dead        []*Object
	notedRooms  []*room // with a log or offers
	groupOffers map[wire.GroupID][]uint32
	loopWork    int // spent of budgets.round
	crowded     []*room
	seen        bitset
	ruled       bitset // of the crowds: the slots to which a rule other than distance may apply
	nearby      []uint32

	_          [64]byte // lanes write fanOutPool, and only read the rest
	fanOutPool pool
}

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

type group struct {
	members bag[*Viewer]
	shared  bag[uint32]   // slots
	hidden  list[*Object] // from it, or from all but it
}

// A retiredSlot cannot be reused until every player has confirmed the round in which it died:
// a new object's state could overtake that news, and land on the old object.
type retiredSlot struct {
	slot  wire.Slot
	round uint64
}

// New returns an empty world. With spatial off, distance hides nothing.
func New(settings Settings, spatial bool) *World {
	return &World{
		spatial: spatial, settings: settings, rings: mergeRings(settings.Rings, 0), version: 1, round: 1,
		seq: 1, budgets: defaultBudgets,
		bufferedByName: map[bufferKey]*Call{},
		groupOffers:    map[wire.GroupID][]uint32{},
		slots:          map[wire.ObjectID]wire.Slot{},
		rooms:          map[wire.RoomID]*room{},
		groups:         map[wire.GroupID]*group{},
		viewers:        map[wire.PlayerID]*Viewer{},
		owned:          map[wire.PlayerID]objectSet{},
		hidden:         map[wire.PlayerID]objectSet{},
	}
}

// Objects returns how many are alive.
func (w *World) Objects() int { return len(w.slots) }

// Bytes returns about the size of the whole world on a player's wire.
func (w *World) Bytes() int { return w.bytes }

// Tick returns the cell's number for the latest tick.
func (w *World) Tick() wire.Tick { return w.tick }

// Round returns the number of the current round.
func (w *World) Round() uint64 { return w.round }

// Name returns the name of a call.
func (w *World) Name(id uint32) string { return w.names[id] }

// Busy says whether the world has work of its own, for which it needs rounds even if the cell falls silent.
func (w *World) Busy() bool { return len(w.snapshots)+len(w.forgotten) > 0 }

// Retired returns the number of slots that wait for Reclaim.
func (w *World) Retired() int { return len(w.retired) }

// Reclaim frees the slots of objects that died before a round which all players have confirmed.
func (w *World) Reclaim(before uint64) {
	for len(w.retired) > 0 && w.retired[0].round < before {
		w.free = append(w.free, w.retired[0].slot)
		w.retired = w.retired[1:]
	}
}

func (w *World) next() uint64 {
	w.seq++
	return w.seq
}

func (w *World) room(id wire.RoomID) *room {
	r := w.rooms[id]
	if r == nil {
		r = &room{id: id, areas: map[area]struct{}{}}
		w.rooms[id] = r
	}
	return r
}

// noteRoom must come before each addition to a room's log or offers.
func (w *World) noteRoom(r *room) {
	if len(r.log)+len(r.offers) == 0 {
		w.notedRooms = append(w.notedRooms, r)
	}
}

func (w *World) releaseRoom(r *room) {
	if len(r.objects)+len(r.viewers.members) == 0 {
		delete(w.rooms, r.id)
	}
}

func (w *World) group(id wire.GroupID) *group {
	g := w.groups[id]
	if g == nil {
		g = &group{}
		w.groups[id] = g
	}
	return g
}

func (w *World) releaseGroup(id wire.GroupID) {
	if g := w.groups[id]; g != nil && len(g.members.members)+len(g.shared.members)+g.hidden.len() == 0 {
		delete(w.groups, id)
	}
}
