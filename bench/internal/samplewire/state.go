package samplewire

import (
	"encoding/binary"
	"math"
)

// StateSize is the size of the smallest state. A larger one goes on with bytes that follow from the check.
//
//	tick:4 | x:4 | y:4 | owner and jumped:4 | check:4 | filler
const StateSize = 20

// StateLayout is the layout of a state whose position has had Snap.
const StateLayout = "tick:u32 x:f32/0.01 y:f32/0.01 owner:u32 check:u32"

// Snap rounds a coordinate as StateLayout does. The check is of exact bytes, so that it holds alike for players that
// are sent rounded states and for those that are not.
func Snap(metres float32) float32 { return float32(math.Floor(float64(metres)/0.01+0.5) * 0.01) }

const jumpedBit = 1 << 31

// State is what players are told about an object.
type State struct {
	Tick   uint32 // in which it last changed
	X, Y   float32
	Owner  uint32
	Jumped bool // it spawned or teleported lately, so it may appear anywhere
}

// AppendState appends the state of an object, filled up to size bytes.
func AppendState(b []byte, object uint32, s State, size int) []byte {
	owner := s.Owner
	if s.Jumped {
		owner |= jumpedBit
	}
	start := len(b)
	b = binary.LittleEndian.AppendUint32(b, s.Tick)
	b = binary.LittleEndian.AppendUint32(b, math.Float32bits(s.X))
	b = binary.LittleEndian.AppendUint32(b, math.Float32bits(s.Y))
	b = binary.LittleEndian.AppendUint32(b, owner)
	check := checkOf(b[start:], object, size)
	b = binary.LittleEndian.AppendUint32(b, check)
	return AppendFiller(b, check, size-StateSize)
}

// StateTick returns the tick of a state without checking it, or 0 if it is too short.
func StateTick(b []byte) uint32 {
	if len(b) < StateSize {
		return 0
	}
	return binary.LittleEndian.Uint32(b)
}

// ParseState reads a state, and reports whether it is whole and belongs to object.
func ParseState(b []byte, object uint32) (State, bool) {
	if len(b) < StateSize {
		return State{}, false
	}
	owner, check := binary.LittleEndian.Uint32(b[12:]), binary.LittleEndian.Uint32(b[16:])
	return State{
		Tick:   binary.LittleEndian.Uint32(b),
		X:      math.Float32frombits(binary.LittleEndian.Uint32(b[4:])),
		Y:      math.Float32frombits(binary.LittleEndian.Uint32(b[8:])),
		Owner:  owner &^ jumpedBit,
		Jumped: owner&jumpedBit != 0,
	}, check == checkOf(b, object, len(b)) && IsFiller(b[StateSize:], check)
}

func checkOf(head []byte, object uint32, size int) uint32 {
	h := Mix(uint64(object)<<32|uint64(size), binary.LittleEndian.Uint64(head))
	return uint32(Mix(h, binary.LittleEndian.Uint64(head[8:])))
}

// Mix folds value into a hash that depends on the order of the values.
func Mix(hash, value uint64) uint64 {
	hash = (hash*31 ^ value) * 0x9e3779b97f4a7c15
	return hash ^ hash>>32
}

// AppendFiller appends n bytes that follow from seed.
func AppendFiller(b []byte, seed uint32, n int) []byte {
	for i := range n {
		b = append(b, fillerByte(seed, i))
	}
	return b
}

// IsFiller reports whether AppendFiller made b from seed.
func IsFiller(b []byte, seed uint32) bool {
	for i, c := range b {
		if c != fillerByte(seed, i) {
			return false
		}
	}
	return true
}

func fillerByte(seed uint32, i int) byte { return byte((seed + uint32(i)) * 0x9e3779b1 >> 24) }
