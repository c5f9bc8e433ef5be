package aoi

import "math"

// A Point is a place on the ground plane, and a height that counts only in distances.
type Point struct{ X, Y, Height float32 }

// DistanceSquared is the one measure of distance, so that all who compare agree to the last bit.
func (p Point) DistanceSquared(q Point) float32 {
	dx, dy, dh := p.X-q.X, p.Y-q.Y, p.Height-q.Height
	return float32(dx*dx) + float32(dy*dy) + float32(dh*dh) // the conversions forbid fused rounding
}

const (
	// roundingRoom widens a reach by more than float32 can err in a distance.
	roundingRoom = 1e-4
	// lead is the share of its slack by which a new box lies ahead of a mover, which nearly doubles
	// the time until the next escape.
	lead = 0.85
)

// A disc is a circle on the ground. Its arithmetic is in float64, where float32 operands are exact.
type disc struct{ x, y, radius float32 }

func (d disc) holds(p Point) bool { return d.touches(disc{p.X, p.Y, 0}) }

func (d disc) touches(other disc) bool {
	dx, dy := float64(d.x)-float64(other.x), float64(d.y)-float64(other.y)
	span := float64(d.radius) + float64(other.radius)
	return float64(dx*dx)+float64(dy*dy) <= span*span
}

// box rounds outwards, so that discs that touch have boxes that meet.
func (d disc) box() (low, high [2]float32) {
	down := func(v float32) float32 { return math.Nextafter32(v-d.radius, -math.MaxFloat32) }
	up := func(v float32) float32 { return math.Nextafter32(v+d.radius, math.MaxFloat32) }
	return [2]float32{down(d.x), down(d.y)}, [2]float32{up(d.x), up(d.y)}
}

// following returns a disc that holds a point which has escaped this one.
func (d disc) following(to Point, radius float32) disc {
	dx, dy := float64(to.X-d.x), float64(to.Y-d.y)
	if gone := math.Sqrt(dx*dx + dy*dy); gone > 0 && gone < 3*float64(d.radius) {
		step := lead * float64(radius) / gone
		if ahead := (disc{to.X + float32(dx*step), to.Y + float32(dy*step), radius}); ahead.holds(to) {
			return ahead
		}
	}
	return disc{to.X, to.Y, radius}
}
