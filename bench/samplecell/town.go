package samplecell

import (
	"github.com/throng-relay/throng/bench/internal/samplewire"
	"github.com/throng-relay/throng/cell"
)

const (
	// NPCs walk for a fifth of the time.
	walkSeconds = 2
	restSeconds = 8

	// Times a second.
	teleportRate = 5
	adoptionRate = 3
	deathRate    = 2
	doorRate     = 2
)

func (g *game) liveInTown() {
	g.strollOrRest()
	if e := g.anyEntity(); g.happens(teleportRate) && e.kind != samplewire.TypeDoor {
		e.at, e.jumped, e.dirty = g.anywhere(), g.link.Tick(), true
	}
	if e := g.anyEntity(); g.happens(adoptionRate) && e.kind == samplewire.TypeNPC && len(g.ready) > 0 {
		g.give(e, g.anyPlayer().id)
	}
	if e := g.anyEntity(); g.happens(deathRate) && e.kind == samplewire.TypeNPC {
		g.destroy(e)
		g.spawnNPC()
	}
	if g.happens(doorRate) {
		g.swingDoor()
	}
}

func (g *game) strollOrRest() {
	now := g.link.Tick()
	for _, e := range g.entities {
		if e.kind != samplewire.TypeNPC || e.restless.After(now) {
			continue
		}
		newborn := e.restless == 0
		seconds := restSeconds
		if e.velocity == (vector{}) || newborn && g.rand.IntN(walkSeconds+restSeconds) < walkSeconds {
			e.velocity, seconds = g.anyVelocity(), walkSeconds
		} else {
			e.velocity = vector{}
		}
		e.restless = now + cell.Tick(1+g.rand.IntN(2*seconds*g.TickRate))
	}
}

// give makes an NPC a player's pet, which that player then sees at any distance.
func (g *game) give(e *entity, owner cell.PlayerID) {
	e.owner, e.dirty = owner, true
	g.must(g.link.SetOwner(e.id, owner))
}

// swingDoor buffers its call, so that later joiners find the door as it was left.
func (g *game) swingDoor() {
	door := g.doors[g.rand.IntN(len(g.doors))]
	door.calls++
	g.must(g.link.CallTo(cell.ToAll(0), samplewire.CallDoor, door.id, g.numbered(door.calls, 4), cell.Buffered))
}
