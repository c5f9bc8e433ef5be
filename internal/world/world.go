// Package world holds what the cell has said, and works out what each player must be told.
//
// It has no I/O, clock or lock, and knows no player's wire format.
// Time passes in rounds, each of which covers zero or more whole ticks:
//
//	Apply    one goroutine changes objects and rules, and posts notices to viewers
//	Begin, Prepare, Seal
//	         the same goroutine moves each viewer's focus, and indexes the crowds
//	Update   many goroutines, each for its own viewer, read the world and return what to send
//	Finish   one goroutine again forgets the round
package world

import (
	"container/list"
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
	slots   map[wire.ObjectID]wire.Slot
	free    []wire.Slot
	retired []retiredSlot
	lastSet *Object
	bytes   int // what a newcomer could be sent at most

	rooms    map[wire.RoomID]*room
	groups   map[wire.GroupID]*group
	viewers  map[wire.PlayerID]*Viewer
	owned    map[wire.PlayerID]objectSet
	hidden   map[wire.PlayerID]objectSet
	names    []string
	buffered []*Call // on no object, oldest first

	settings  Settings
	restraint Restraint
	rings     rings  // merged from settings and restraint
	version   uint32 // counts the changes to settings and restraint

	// Of the current round.
	round    uint64
	seq      uint32 // counts the ops that have an order
	tick     wire.Tick
	tickSeq  uint32 // seq at the end of the tick before
	now      time.Duration
	interval time.Duration // between the cell's ticks; 0 until known
	settle   time.Duration // the stillness after which a state is final
	changed  bool
	marked   []wire.Slot // bodies with flags to clear
	dead     []*Object
	crowded  []*room
	seen     bitset
	ruled    bitset // of the crowds: the slots to which a rule other than distance may apply
	nearby   []uint32
}

// A room is a separate world within the cell.
type room struct {
	id        wire.RoomID
	index     aoi.Index
	objects   int
	known     list.List // of *Object, oldest first, so that a late joiner's spawns keep the cell's order
	unbounded objectSet // in view at any distance
	viewers   []*Viewer // the ready ones

	crowd aoi.Crowd
	areas map[area]struct{} // where viewers will be ranked in this round
}

type group struct {
	members []*Viewer
	shared  objectSet
	hidden  objectSet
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
		slots:   map[wire.ObjectID]wire.Slot{},
		rooms:   map[wire.RoomID]*room{},
		groups:  map[wire.GroupID]*group{},
		viewers: map[wire.PlayerID]*Viewer{},
		owned:   map[wire.PlayerID]objectSet{},
		hidden:  map[wire.PlayerID]objectSet{},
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

// Retired returns the number of slots that wait for Reclaim.
func (w *World) Retired() int { return len(w.retired) }

// Reclaim frees the slots of objects that died before a round which all players have confirmed.
func (w *World) Reclaim(before uint64) {
	for len(w.retired) > 0 && w.retired[0].round < before {
		w.free = append(w.free, w.retired[0].slot)
		w.retired = w.retired[1:]
	}
}

func (w *World) next() uint32 {
	w.seq++
	return w.seq
}

func (w *World) room(id wire.RoomID) *room {
	r := w.rooms[id]
	if r == nil {
		r = &room{id: id, unbounded: objectSet{}, areas: map[area]struct{}{}}
		w.rooms[id] = r
	}
	return r
}

func (w *World) releaseRoom(r *room) {
	if r.objects == 0 && len(r.viewers) == 0 {
		delete(w.rooms, r.id)
	}
}

func (w *World) group(id wire.GroupID) *group {
	g := w.groups[id]
	if g == nil {
		g = &group{shared: objectSet{}, hidden: objectSet{}}
		w.groups[id] = g
	}
	return g
}

func (w *World) releaseGroup(id wire.GroupID) {
	if g := w.groups[id]; g != nil && len(g.members)+len(g.shared)+len(g.hidden) == 0 {
		delete(w.groups, id)
	}
}
