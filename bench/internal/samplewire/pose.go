package samplewire

import (
	"encoding/binary"
	"math"
)

// PoseSize is the size of a state in an arena, and PoseLayout its layout.
const (
	PoseSize   = 36
	PoseLayout = "x:f32/0.01 y:f32/0.01 z:f32/0.01 vx:f32/0.1 vy:f32/0.1 vz:f32/0.1 yaw:deg/256 pitch:deg/256 " +
		"legs:u8 torso:u8 weapon:u8 flags:u8"
)

// FlagSpawned marks a pose of an object that has spawned lately, and so may appear anywhere.
const FlagSpawned = 0x80

// A Pose is the state of an object in an arena. Like a real game's, it holds no tick and no checksum.
type Pose struct {
	Position, Velocity         [3]float32
	Yaw, Pitch                 float32 // degrees
	Legs, Torso, Weapon, Flags uint8
}

// AppendPose is Append for a pose, without its reflection.
func AppendPose(b []byte, p *Pose) []byte {
	for _, f := range [...]float32{p.Position[0], p.Position[1], p.Position[2], p.Velocity[0], p.Velocity[1], p.Velocity[2], p.Yaw, p.Pitch} {
		b = binary.LittleEndian.AppendUint32(b, math.Float32bits(f))
	}
	return append(b, p.Legs, p.Torso, p.Weapon, p.Flags)
}

// A Precision is how far a state may be from a pose, in steps of the layout.
type Precision float32

// Each allows a little for floats that two processors work out differently.
const (
	Exact   Precision = 0.01
	Rounded Precision = 0.51
)

// Matches reports whether state is this pose, whatever its FlagSpawned.
func (p *Pose) Matches(state []byte, within Precision) bool {
	if len(state) != PoseSize {
		return false
	}
	b := (*[PoseSize]byte)(state)
	at := func(i int) float32 { return math.Float32frombits(binary.LittleEndian.Uint32(b[4*i:])) }
	metres, speed, degrees := float32(within)*0.01, float32(within)*0.1, float32(within)*360/256
	for i := range 3 {
		// Far from the origin, a float is coarser than the step.
		if !(abs(at(i)-p.Position[i]) <= metres+abs(p.Position[i])/(1<<23) && abs(at(3+i)-p.Velocity[i]) <= speed) {
			return false
		}
	}
	return isSameAngle(at(6), p.Yaw, degrees) && isSameAngle(at(7), p.Pitch, degrees) &&
		b[32] == p.Legs && b[33] == p.Torso && b[34] == p.Weapon && b[35]&^FlagSpawned == p.Flags
}

func abs(f float32) float32 { return math.Float32frombits(math.Float32bits(f) &^ (1 << 31)) }

func isSameAngle(a, b, within float32) bool {
	apart := abs(a - b)
	return apart <= within || abs(apart-360) <= within
}
