package client

import (
	"time"
)

// EventKind says what an Event tells, and which of its fields are set.
type EventKind uint8

const (
	// EventQueued says that the player waits to join, in Place. 1 is next.
	EventQueued EventKind = iota + 1
	// EventJoined says that a cell has accepted the player: Player, Data.
	EventJoined
	// EventSpawn says that an object exists for the player: Object, Index, Type, Scope, Owner, Data.
	EventSpawn
	// EventEnter says that an object is in view, with its first state: Object, Index, Owner, Tick, State.
	EventEnter
	// EventState gives a newer state of an object in view: Object, Index, Tick, State.
	EventState
	// EventOwnerState gives the state that only the owner gets: Object, Index, Tick, State.
	EventOwnerState
	// EventLeave says that an object is out of view, and still spawned: Object, Index.
	EventLeave
	// EventRemove says that an object no longer exists for the player, whether or not it was in
	// view: Object, Index, and Destroyed unless it only went out of reach.
	EventRemove
	// EventOwner says that an object has a new owner: Object, Index, Owner.
	EventOwner
	// EventCall is an RPC: Name, Payload, Tick, and an Object that may be 0 or not spawned.
	EventCall
	// EventReset says that every object is gone, with no EventRemove. It comes for a resync, after
	// time away, and just before each EventCellLost and EventTransferred.
	EventReset
	// EventCellLost says that the cell is gone. EventJoined follows if the next one accepts the player.
	EventCellLost
	// EventSettings says what applies to the player now: Radius, Sendrate, TickInterval.
	EventSettings
	// EventTransferred says that the player has gone through a portal. EventJoined follows.
	EventTransferred
	// EventClosed is the last event: Reason, Text.
	EventClosed
	// EventRedial says that the session is lost, or that an attempt to join again has failed: Reason, Text. It comes only
	// with Options.Redial, and the first follows an EventReset. A game that dialled with a token must answer each with
	// Redial. EventJoined follows, with a new id, or in the end EventClosed. Inputs that were on their way may be lost.
	EventRedial
	// EventControl says that the cell takes commands, and which Object they move, or 0. See Command.
	EventControl
	// EventApplied gives, in each tick, the exact State of that object, and the number of the last Command that it includes:
	// Object, Index, Tick, State, Command. See Predict.
	EventApplied
)

// Event is something that Poll tells. It and its byte slices are lent until the next event or
// the next Poll: copy what must last, and change nothing.
type Event struct {
	Kind      EventKind
	Scope     Scope
	Destroyed bool
	Object    ObjectID
	// Index stands for the object from its EventSpawn to its EventRemove, so that a game can keep
	// its objects in a slice. A new index is a freed one, or else the next one up from 0.
	Index int
	Tick  Tick
	Type  uint32
	State []byte

	Player, Owner PlayerID
	Data          []byte
	Name          string
	Payload       []byte
	Command       uint32 // counts from 1 with each cell

	Place            int
	Radius, Sendrate float32       // a Radius of 0 is no limit
	TickInterval     time.Duration // 0 until the relay has measured it
	Reason           Reason
	Text             string
}
