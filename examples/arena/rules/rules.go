// Package rules is what the arena's cell and its players must agree on: states, commands and the movement rule.
package rules

import "math"

const (
	// TickRate is ticks a second, and a player makes one command for each.
	TickRate = 30
	// Speed is a runner's, in metres a second.
	Speed = 7
	// BodyRadius is how near to a runner a shot must pass.
	BodyRadius = 0.5
	// GunRange is how far a shot goes, through all in its way.
	GunRange = 40
	// Reload is the ticks between shots.
	Reload = 10
	// DeckRadius is the ship's size.
	DeckRadius = 15
)

// A Point is in metres.
type Point struct{ X, Y float32 }

// Add returns the sum.
func (p Point) Add(q Point) Point { return Point{p.X + q.X, p.Y + q.Y} }

// Sub returns the way from q to p.
func (p Point) Sub(q Point) Point { return Point{p.X - q.X, p.Y - q.Y} }

// Length returns the distance from the origin.
func (p Point) Length() float64 { return math.Hypot(float64(p.X), float64(p.Y)) }

// Angle returns the direction from the origin, in degrees.
func (p Point) Angle() float32 {
	return float32(math.Atan2(float64(p.Y), float64(p.X)) * 180 / math.Pi)
}

// Polar returns the point at an angle in degrees and a distance.
func Polar(angle float32, distance float64) Point {
	sin, cos := math.Sincos(float64(angle) * math.Pi / 180)
	return Point{float32(cos * distance), float32(sin * distance)}
}

// A Field is the round map, whose centre is the origin.
type Field struct{ Radius float32 }

// Move is the movement rule. The cell runs it for each command, and a player runs it again to predict. It says whether
// the runner fires, from where it now stands.
func (f Field) Move(r *Runner, c Command) (fires bool) {
	if c.Buttons&Run != 0 {
		r.At = r.At.Add(Polar(c.Heading, float64(Speed)/TickRate))
	}
	if edge := f.Edge(*r); r.At.Length() > edge {
		r.At = Polar(r.At.Angle(), edge)
	}
	r.Yaw = c.Aim
	if r.Reload > 0 {
		r.Reload--
	}
	if fires = c.Buttons&Fire != 0 && r.Reload == 0; fires {
		r.Reload = Reload
	}
	return fires
}

// Edge returns how far from the centre of the map, or of the deck, a runner can go.
func (f Field) Edge(r Runner) float64 {
	if r.Aboard {
		return DeckRadius
	}
	return float64(f.Radius)
}

// Place returns where a runner is on the map, given where the ship is.
func (r Runner) Place(ship Point) Point {
	if r.Aboard {
		return ship.Add(r.At)
	}
	return r.At
}

// Hits says whether a shot hits a runner.
func Hits(from Point, aim float32, runner Point) bool {
	way, to := Polar(aim, 1), runner.Sub(from)
	along, across := way.X*to.X+way.Y*to.Y, way.X*to.Y-way.Y*to.X
	return along >= -BodyRadius && along <= GunRange && max(across, -across) <= BodyRadius
}
