package layout

import (
	"encoding/binary"
	"math"
)

// quatTolerance is how far the squared length of a quaternion may be from 1.
const quatTolerance = 0.01

var le = binary.LittleEndian

func floatAt(b []byte, offset int) float64 {
	return float64(math.Float32frombits(le.Uint32(b[offset:])))
}

func intAt(b []byte, offset int) int32 { return int32(le.Uint32(b[offset:])) }

func putFloat(b []byte, offset int, f float64) {
	le.PutUint32(b[offset:], math.Float32bits(float32(f)))
}

// Round turns a state of a size that Holds into a rounded state. If a field is not finite or is out of range, it
// returns false and leaves garbage.
func (l *Layout) Round(state []byte) bool {
	for _, s := range l.scaled {
		steps := math.Floor(floatAt(state, int(s.offset))/s.step + 0.5)
		if !(math.Abs(steps) <= math.MaxInt32) {
			return false
		}
		n := int32(steps)
		if s.parts != 0 && uint32(n) >= uint32(s.parts) {
			n %= s.parts
			n += s.parts & (n >> 31)
		}
		le.PutUint32(state[s.offset:], uint32(n))
	}
	for i := range l.quats {
		if f := &l.quats[i]; !roundQuat(state[f.Offset:], f) {
			return false
		}
	}
	return true
}

// roundQuat leaves the place of the largest component, and then the three others. The largest follows from them.
func roundQuat(b []byte, f *Field) bool {
	var q [4]float64
	largest, length2 := 0, 0.0
	for i := range q {
		q[i] = floatAt(b, 4*i)
		length2 += q[i] * q[i]
		if math.Abs(q[i]) > math.Abs(q[largest]) {
			largest = i
		}
	}
	if !(math.Abs(length2-1) <= quatTolerance) {
		return false
	}
	step := math.Copysign(math.Sqrt(length2)*f.Step, q[largest]) // q and -q are one rotation
	le.PutUint32(b, uint32(largest))
	for i, component := range q {
		if i != largest {
			b = b[4:]
			le.PutUint32(b, uint32(int32(math.Floor(component/step+0.5))))
		}
	}
	return true
}

func restoreQuat(b []byte, f *Field) {
	most, largest := quatRange(f.N), int(b[0]&3)
	left, at := 2*most*most, 0
	for _, n := range [...]int32{intAt(b, 4), intAt(b, 8), intAt(b, 12)} {
		if at == largest {
			at++
		}
		component := min(max(int64(n), -most), most)
		putFloat(b, 4*at, float64(component)*f.Step)
		left -= component * component
		at++
	}
	putFloat(b, 4*largest, math.Sqrt(float64(max(left, 0)))*f.Step)
}
