// Package samplewire holds the payloads that the sample cell and the load tester's bots exchange.
// To the relay they are ordinary states, inputs and calls.
//
// Every input starts with a number, 4 bytes, that counts the sender's reliable or unreliable inputs from 1.
// Structs are written field by field, little-endian.
package samplewire

import "encoding/binary"

// Inputs of the game. The cell counts any other name and does nothing more with it.
const (
	InputMove   = "Move"   // may go on with a turn in radians, f32
	InputAttack = "Attack" // hits something near
	InputUse    = "Use"    // opens or shuts a door
)

// Inputs that run a measurement. All are reliable.
const (
	InputPing    = "bench.Ping"    // Ping, answered with CallPong
	InputCensus  = "bench.Census"  // Census, answered with CallCensus
	InputMeasure = "bench.Measure" // starts the log of changes
	InputStop    = "bench.Stop"    // the world stops once everyone who measures has sent this
	InputTruth   = "bench.Truth"   // Page, answered with CallTruth
	InputAudit   = "bench.Audit"   // answered with CallAudit

	InputDestroyIdle = "bench.DestroyIdle" // destroys every idle NPC in one tick
)

// Calls of the game.
const (
	CallBegin   = "Begin"    // empty: the player is ready, and its tally of News starts
	CallNews    = "News"     // Numbered, reliable, to any audience
	CallRumour  = "Rumour"   // Numbered, unreliable
	CallDoor    = "Door"     // Numbered for each door, buffered
	CallHit     = "+Hit"     // Numbered for each object, reliable
	CallSparkle = "+Sparkle" // Numbered, unreliable
	CallDie     = "+Die"     // Numbered as its next hit, in the tick that destroys the object
)

// Calls that run a measurement. All are reliable.
const (
	CallClock  = "bench.Clock"  // Clock, to probes in every tick
	CallPong   = "bench.Pong"   // Ping
	CallCensus = "bench.Census" // Census
	CallTruth  = "bench.Truth"  // Page, then that page of the Truth
	CallAudit  = "bench.Audit"  // Audit
)

// Types of object.
const (
	TypeAvatar = iota + 1
	TypeNPC
	TypeDoor
	TypeBeacon // global
)

// Magic opens Join and Welcome. Its last byte is the version of this package's layouts.
const Magic uint32 = 't' | 's'<<8 | 'c'<<16 | 1<<24

// Join is a probe's join data. Any other join data is accepted too.
type Join struct {
	Magic uint32
	X, Y  float32 // where to start, as shares of the map
}

// ProbeName starts join data that asks to be a probe anywhere, and that an operator can read.
const ProbeName = "probe "

// Welcome is the welcome data.
type Welcome struct {
	Magic    uint32
	Avatar   uint32
	TickRate uint32
	Town     bool // otherwise every object changes in every tick
}

// Numbered is followed by filler seeded with Number.
type Numbered struct{ Number uint32 }

// Clock tells when a tick ended.
type Clock struct {
	Tick     uint32
	UnixNano int64
	Stopped  bool
}

// Ping carries the bot's clock there and back, and the cell's back.
type Ping struct{ Sent, CellUnixNano int64 }

// Census asks how many objects are within Radius of the player, 0 being no limit, and tells.
type Census struct {
	Radius float32
	Count  uint32
}

// Tally sums up a run of numbered messages.
type Tally struct {
	Count uint32
	Hash  uint64
}

// Add counts one more message.
func (t *Tally) Add(number uint32) { *t = Tally{t.Count + 1, Mix(t.Hash, uint64(number))} }

// Audit is the cell's side of one player's account.
type Audit struct {
	Inputs uint32 // reliable ones, with the request itself
	News   Tally
}

// Append appends a struct of this package, or a slice of them.
func Append(b []byte, message any) []byte {
	b, err := binary.Append(b, binary.LittleEndian, message)
	if err != nil {
		panic(err) // only for a type without a fixed size
	}
	return b
}

// Parse reads a struct of this package from the start of b.
func Parse[T any](b []byte) (message T, rest []byte, ok bool) {
	n, err := binary.Decode(b, binary.LittleEndian, &message)
	return message, b[n:], err == nil
}

// AppendNumbered appends a Numbered with filler up to size bytes.
func AppendNumbered(b []byte, number uint32, size int) []byte {
	return AppendFiller(binary.LittleEndian.AppendUint32(b, number), number, size-4)
}

// ParseNumbered reads what AppendNumbered wrote, and reports whether it is whole.
func ParseNumbered(b []byte) (number uint32, ok bool) {
	if len(b) < 4 {
		return 0, false
	}
	number = binary.LittleEndian.Uint32(b)
	return number, IsFiller(b[4:], number)
}
