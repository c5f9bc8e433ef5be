package layout

import "math"

// Blend turns state, as the game reads it, into what lies a fraction of the way to another. Floats move in a line,
// angles and rotations the short way, and all else stays. A fraction below 0 leads away from the other. A field that
// is not finite in both, like a state that is too short, is not blended.
func (l *Layout) Blend(state, to []byte, fraction float64) {
	if len(state) < l.size || len(to) < l.size {
		return
	}
	for i := range l.fields {
		f := &l.fields[i]
		switch f.Kind {
		case F32, Stepped:
			blendFloat(state[f.Offset:], to[f.Offset:], fraction, 0)
		case Degrees:
			blendFloat(state[f.Offset:], to[f.Offset:], fraction, 360)
		case Radians:
			blendFloat(state[f.Offset:], to[f.Offset:], fraction, 2*math.Pi)
		case Quat:
			blendQuat(state[f.Offset:], to[f.Offset:], fraction)
		default:
		}
	}
}

// blendFloat leaves an angle, which has a turn, from 0 to that.
func blendFloat(from, to []byte, fraction, turn float64) {
	a := floatAt(from, 0)
	way := floatAt(to, 0) - a
	if turn > 0 {
		way -= turn * math.Floor(way/turn+0.5)
	}
	value := a + way*fraction
	if turn > 0 {
		value -= turn * math.Floor(value/turn)
	}
	if math.Abs(value) <= math.MaxFloat32 {
		putFloat(from, 0, value)
	}
}

func blendQuat(from, to []byte, fraction float64) {
	var q [4]float64
	dot, length2 := 0.0, 0.0
	for i := range q {
		dot += floatAt(from, 4*i) * floatAt(to, 4*i)
	}
	weight := fraction
	if dot < 0 { // q and -q are one rotation
		weight = -fraction
	}
	for i := range q {
		q[i] = floatAt(from, 4*i)*(1-fraction) + floatAt(to, 4*i)*weight
		length2 += q[i] * q[i]
	}
	if length2 > 0 && length2 <= math.MaxFloat64 {
		for i := range q {
			putFloat(from, 4*i, q[i]/math.Sqrt(length2))
		}
	}
}
