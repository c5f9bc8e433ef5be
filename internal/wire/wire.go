// Package wire codes the messages of docs/protocol.md, in both directions.
//
// Each family of messages is one flat struct with a Kind, and one method that lists the
// fields of every kind in wire order, for parsing and appending alike. Parsing clears the
// struct, checks every limit, and leaves byte fields aliasing the input. Appending trusts
// its caller. Neither allocates once lists have grown, except to describe an error.
package wire

import "errors"

// Version is the protocol version.
const Version = 1

const magic = "THRG"

// Limits on sizes, in bytes.
const (
	MaxPayload = 1 << 20  // of a call, an input or a plain packet
	MaxState   = 16 << 10 // state and owner state
	MaxData    = 16 << 10 // spawn, leave, join, welcome and hand-over data
	MaxToken   = 4 << 10
	MaxName    = 128
	MaxText    = 1 << 10 // reason text, host, destination and zone
	MaxPrefix  = 64
	MaxMessage = 2 << 20 // on the cell link, without its length
)

// Limits on counts and values.
const (
	MaxNames             = 1 << 14 // of one cell
	MaxInputNames        = 1 << 10 // of one player
	MaxObjects           = 1 << 20
	MaxSlots             = 1 << 21
	MaxList              = 1 << 16
	MaxGroups            = 64
	MaxBufferedPerObject = 256
	MaxBuffered          = 1 << 14 // on no object
	MaxSpots             = 16
	Epochs               = 128
	MaxCoordinate        = 1e7
	MinImportance        = 0.01
	MaxImportance        = 100
	MinDensityMS         = 100
)

// Every error of this package wraps one of these.
var (
	ErrMalformed   = errors.New("malformed message")
	ErrInvalid     = errors.New("invalid value")
	ErrTooLarge    = errors.New("too large")
	ErrUnknownKind = errors.New("unknown kind of message")
	ErrVersion     = errors.New("another protocol or version")
)

type (
	// PlayerID names a player. The relay chooses it, and 0 means none.
	PlayerID uint32
	// ObjectID names an object. The cell chooses it, and 0 means none.
	ObjectID uint32
	// RoomID names a room. Everything starts in room 0.
	RoomID uint32
	// GroupID names a group. Groups start at 1.
	GroupID uint32
	// Slot is the relay's short name for an object.
	Slot uint32
	// Tick numbers a step of the cell. It wraps, so compare ticks with After.
	Tick uint32
)

// After says whether t is newer than other.
func (t Tick) After(other Tick) bool { return int32(t-other) > 0 }

// Position is a point on the ground plane and a height, each within ±10⁷.
type Position struct{ X, Y, Height float32 }

// Scope says which players have an object.
type Scope uint8

// The scopes.
const (
	Known  Scope = iota // spawned for everyone, and updated while in view
	Local               // spawned only while in view
	Global              // always in view
)

// Flags say how a call or a plain packet travels.
type Flags uint8

// The flags.
const (
	FlagUnreliable  Flags = 1
	FlagBuffered    Flags = 2 // Call only
	FlagUnsequenced Flags = 4 // Send and Packet only
	FlagInView      Flags = 8 // Send only
)
