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

import "github.com/throng-relay/throng/internal/wire"

// A World is one cell's objects, and the players who view them. Each part points only to parts above it.
type World struct {
	clock
	tuning
	budgets budgets
	viewers map[wire.PlayerID]*Viewer

	store     objectStore
	snapshots snapshotQueue
	rooms     roomTable
	crowds    crowdIndex
	poster    poster
	rules     ruleTable
	calls     callRouter

	// Of the current round.
	dead   []*Object
	census Census

	_          [64]byte // lanes write fanOutPool, and only read the rest
	fanOutPool pool
}

// New returns an empty world. With spatial off, distance hides nothing.
func New(settings Settings, spatial bool) *World {
	w := &World{
		clock:   clock{round: 1, seq: 1},
		tuning:  tuning{spatial: spatial, settings: settings, rings: mergeRings(settings.Rings, 0), version: 1},
		budgets: defaultBudgets,
		viewers: map[wire.PlayerID]*Viewer{},
	}
	w.store = objectStore{clock: &w.clock, slots: map[wire.ObjectID]wire.Slot{}}
	w.snapshots = snapshotQueue{store: &w.store}
	w.rooms = roomTable{store: &w.store, tuning: &w.tuning, byID: map[wire.RoomID]*room{}}
	w.crowds = crowdIndex{clock: &w.clock, store: &w.store}
	w.poster = poster{clock: &w.clock, budgets: &w.budgets, groupOffers: map[wire.GroupID][]uint32{}}
	w.rules = ruleTable{
		clock: &w.clock, tuning: &w.tuning, store: &w.store, poster: &w.poster, snapshots: &w.snapshots, viewers: w.viewers,
		groups: map[wire.GroupID]*group{}, owned: map[wire.PlayerID]objectSet{}, hidden: map[wire.PlayerID]objectSet{},
	}
	w.calls = callRouter{
		clock: &w.clock, store: &w.store, rooms: &w.rooms, rules: &w.rules, poster: &w.poster, snapshots: &w.snapshots,
		viewers: w.viewers, bufferedByName: map[bufferKey]*Call{},
	}
	return w
}

// Objects returns how many are alive.
func (w *World) Objects() int { return len(w.store.slots) }

// Bytes returns about the size of the whole world on a player's wire.
func (w *World) Bytes() int { return w.store.bytes }

// Tick returns the cell's number for the latest tick.
func (w *World) Tick() wire.Tick { return w.tick }

// Round returns the number of the current round.
func (w *World) Round() uint64 { return w.round }

// Name returns the name of a call.
func (w *World) Name(id uint32) string { return w.calls.names[id] }

// Busy says whether the world has work of its own, for which it needs rounds even if the cell falls silent.
func (w *World) Busy() bool { return len(w.snapshots.open)+len(w.rules.forgotten) > 0 }

// Retired returns the number of slots that wait for Reclaim.
func (w *World) Retired() int { return len(w.store.retired) }

// Reclaim frees the slots of objects that died before a round which all players have confirmed.
func (w *World) Reclaim(before uint64) {
	for len(w.store.retired) > 0 && w.store.retired[0].round < before {
		w.store.free = append(w.store.free, w.store.retired[0].slot)
		w.store.retired = w.store.retired[1:]
	}
}
