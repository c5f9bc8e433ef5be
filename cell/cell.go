// Package cell attaches a game server to a Throng relay.
//
// The game sends each object's state once a tick, and the relay works out who should see it:
//
//	for range ticker.C {
//		for event := range link.Poll() { game.Handle(event) }
//		game.Step()
//		for _, npc := range game.Moved() { link.SetState(npc.ID, npc.Position, npc.State()) }
//		link.Call("+Explode", barrel.ID, nil)
//		link.EndTick()
//	}
//
// A [Link] belongs to one goroutine, and only Wait and Close ever block it. Nothing reaches
// the relay before EndTick. Methods copy the bytes that they are given, and one that returns
// an error has changed nothing.
//
// The link keeps a copy of the world and sends it whenever it attaches. So a game may build its
// world before the relay is up, and when the relay restarts it only sees its players leave and
// join. A large world goes as several ticks, before any player is accepted. What names a player
// (an owner, a hide, an audience) is not sent again.
package cell

import (
	"errors"

	"github.com/throng-relay/throng/internal/wire"
)

type (
	// PlayerID names a player from its EventJoin to its EventLeave. 0 means none.
	PlayerID = wire.PlayerID
	// ObjectID names an object. The game chooses it, from 1, and may reuse it after Destroy.
	ObjectID = wire.ObjectID
	// RoomID names a room: a separate world within the cell. Everything starts in room 0.
	RoomID = wire.RoomID
	// GroupID names a group of players, such as a team. The game chooses it, from 1.
	GroupID = wire.GroupID
	// Tick numbers a step of the game. It wraps, so compare ticks with its After method.
	Tick = wire.Tick
	// Position has the fields X and Y, on the ground plane, and Height, each a float32 within
	// ±10⁷. It is for the relay alone: what players need belongs in the state.
	Position = wire.Position
	// Scope says which players have an object.
	Scope = wire.Scope
)

const (
	// Known objects are spawned for every player, and updated while in view.
	Known = wire.Known
	// Local objects exist for a player only while in view.
	Local = wire.Local
	// Global objects are always in view.
	Global = wire.Global
)

// Errors of a Link's methods wrap these.
var (
	// ErrUnknownObject means that the object was never spawned, or has been destroyed.
	ErrUnknownObject = errors.New("unknown object")
	// ErrUnknownPlayer means that Poll has not given the player's EventJoin, or has given its EventLeave.
	ErrUnknownPlayer = errors.New("unknown player")
	// ErrDuplicateObject means that an object with that id is alive.
	ErrDuplicateObject = errors.New("duplicate object")
	// ErrInvalid means a value that makes no sense, such as NaN or a buffered "+" call.
	ErrInvalid = wire.ErrInvalid
	// ErrTooLarge means a size or a count past its limit in docs/protocol.md.
	ErrTooLarge = wire.ErrTooLarge
	// ErrClosed means that Close has been called.
	ErrClosed = errors.New("the link is closed")
)
