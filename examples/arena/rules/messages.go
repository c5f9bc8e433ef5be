package rules

import (
	"encoding/binary"
	"math"
)

// The types of object. A runner's state is a Runner, and any other's a Thing.
const (
	TypeRunner = iota + 1
	TypeShip
	TypeTower
	TypeCoin
	TypeDrone
)

// The layouts of states.
const (
	ThingLayout  = "x:f32/0.01 y:f32/0.01 yaw:deg/256"
	RunnerLayout = ThingLayout + " health:u8 reload:u8 aboard:u8"
)

// CallShot is made on a runner that fires. Its payload is a Thing: from where, and which way.
const CallShot = "+Shot"

// CallHit tells both of a hit, if either is a person. Its payload is from AppendHit.
const CallHit = "Hit"

// AppendHit appends who hit which runner, and the health that this has left.
func AppendHit(b []byte, by, runner uint32, health uint8) []byte {
	return append(binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(b, by), runner), health)
}

// A Thing has a place, and faces a way in degrees.
type Thing struct {
	At  Point
	Yaw float32
}

// A Runner is a player's body. While it is aboard, its place counts from the middle of the ship.
type Runner struct {
	Thing
	Health, Reload uint8
	Aboard         bool
}

// The buttons of a Command.
const (
	Run = 1 << iota
	Fire
	Board // or go ashore
)

// A Command is what a player does in one tick.
type Command struct {
	Heading, Aim float32 // in degrees
	Target       uint32  // the runner under its crosshair, for its Score only
	Buttons      uint8
}

// A Score is a runner's owner state.
type Score struct {
	Coins, Kills uint32
	// Aimed counts commands that fired at a Target, and Hits those that hit it. HitsWithoutRewind would have hit it in
	// the cell's present.
	Aimed, Hits, HitsWithoutRewind uint32
	// Ticks counts those for which the cell expected a command, and Missed those for which none had come.
	Ticks, Missed uint32
}

const thingSize, runnerSize, commandSize = 12, 15, 13

func appendFloats(b []byte, values ...float32) []byte {
	for _, value := range values {
		b = binary.LittleEndian.AppendUint32(b, math.Float32bits(value))
	}
	return b
}

// floatAt takes what is not finite as 0, since a player may send anything.
func floatAt(b []byte) float32 {
	if value := math.Float32frombits(binary.LittleEndian.Uint32(b)); math.Abs(float64(value)) <= math.MaxFloat32 {
		return value
	}
	return 0
}

// Append appends the state.
func (t Thing) Append(b []byte) []byte { return appendFloats(b, t.At.X, t.At.Y, t.Yaw) }

// ParseThing returns the zero Thing for a state that is too short.
func ParseThing(b []byte) Thing {
	if len(b) < thingSize {
		return Thing{}
	}
	return Thing{Point{floatAt(b), floatAt(b[4:])}, floatAt(b[8:])}
}

// Append appends the state.
func (r Runner) Append(b []byte) []byte {
	var aboard uint8
	if r.Aboard {
		aboard = 1
	}
	return append(r.Thing.Append(b), r.Health, r.Reload, aboard)
}

// ParseRunner returns the zero Runner for a state that is too short.
func ParseRunner(b []byte) Runner {
	if len(b) < runnerSize {
		return Runner{}
	}
	return Runner{ParseThing(b), b[12], b[13], b[14] != 0}
}

// Append appends the payload.
func (c Command) Append(b []byte) []byte {
	return append(binary.LittleEndian.AppendUint32(appendFloats(b, c.Heading, c.Aim), c.Target), c.Buttons)
}

// ParseCommand returns a command that presses nothing for a payload that is too short.
func ParseCommand(b []byte) Command {
	if len(b) < commandSize {
		return Command{}
	}
	return Command{floatAt(b), floatAt(b[4:]), binary.LittleEndian.Uint32(b[8:]), b[12]}
}

// Append appends the data with which a player is accepted.
func (f Field) Append(b []byte) []byte { return appendFloats(b, f.Radius) }

// ParseField returns the zero Field for data that is too short.
func ParseField(b []byte) Field {
	if len(b) < 4 {
		return Field{}
	}
	return Field{floatAt(b)}
}

// Append appends the owner state.
func (s Score) Append(b []byte) []byte {
	b, _ = binary.Append(b, binary.LittleEndian, s) // its size is fixed, so it cannot fail
	return b
}

// ParseScore returns the zero Score for a state that is too short.
func ParseScore(b []byte) (s Score) {
	_, _ = binary.Decode(b, binary.LittleEndian, &s)
	return s
}
