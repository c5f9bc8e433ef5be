package samplecell

import (
	"math"

	"github.com/throng-relay/throng/bench/internal/samplewire"
)

const (
	gatherRadius = 17
	townRadius   = 10
	townCount    = 5
)

// steer ignores a turn that is too sharp, or not a number.
func steer(e *entity, radians float64) {
	if radians != 0 && math.Abs(radians) <= math.Pi {
		e.velocity = e.velocity.turned(radians)
	}
}

func (g *game) move() {
	dt := 1 / float32(g.TickRate)
	headed := g.Movement == Gather || g.Movement == Travel
	for _, e := range g.entities {
		if g.Arena {
			g.followCourse(e)
			e.dirty = true
			continue
		}
		if g.Town && e.velocity == (vector{}) {
			continue
		}
		if headed && e.kind == samplewire.TypeAvatar {
			g.head(e, g.Speed*dt)
		}
		if g.Teleport && e.kind == samplewire.TypeNPC {
			e.at, e.jumped = g.anywhere(), g.link.Tick()
		}
		advance(&e.at.x, &e.velocity.x, dt, g.Size)
		advance(&e.at.y, &e.velocity.y, dt, g.Size)
		e.dirty = true
	}
}

func (g *game) followCourse(e *entity) {
	e.pose = g.arena.PoseAt(uint32(e.id), uint32(g.link.Tick()))
	e.at = vector{e.pose.Position[0], e.pose.Position[1]}
}

func advance(at, velocity *float32, dt, size float32) {
	if next := *at + *velocity*dt; next < 0 || next > size {
		*velocity = -*velocity
	} else {
		*at = next
	}
}

// head points an avatar at its goal, and picks another on arrival.
func (g *game) head(e *entity, stride float32) {
	distance := float32(math.Sqrt(float64(e.at.squaredDistance(e.goal))))
	if distance <= stride {
		e.goal = g.nextGoal()
		return
	}
	e.velocity = vector{(e.goal.x - e.at.x) * g.Speed / distance, (e.goal.y - e.at.y) * g.Speed / distance}
}

func (g *game) nextGoal() vector {
	var town vector
	spread := float32(gatherRadius)
	if g.Movement == Travel {
		town = vector{x: g.Size / 3}.turned(2 * math.Pi * float64(g.rand.IntN(townCount)) / townCount)
		spread = townRadius
	}
	spot := vector{x: min(spread, g.Size/6) * g.rand.Float32()}.turned(2 * math.Pi * g.rand.Float64())
	return vector{g.Size/2 + town.x + spot.x, g.Size/2 + town.y + spot.y}
}
