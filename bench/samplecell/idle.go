package samplecell

import (
	"math"

	"github.com/throng-relay/throng/bench/internal/samplewire"
	"github.com/throng-relay/throng/cell"
)

// Idle NPCs stand on a grid, farther from the map than the largest radius.
const (
	idleOffset  = -2e6
	idleSpacing = 9
)

func (g *game) spawnIdle() {
	side := int(math.Sqrt(float64(g.IdleNPCs))) + 1
	for i := range g.IdleNPCs {
		e := &entity{id: g.nextID(), kind: samplewire.TypeNPC, scope: cell.Local, at: vector{x: idleOffset}}
		if !g.IdleAtOnePoint {
			e.at = vector{idleOffset - float32(i%side)*idleSpacing, float32(i/side) * idleSpacing}
		}
		if g.IdleKnown {
			e.scope = cell.Known
		}
		g.announce(e)
		g.idle = append(g.idle, e)
	}
}

func (g *game) destroyIdle() {
	for _, e := range g.idle {
		g.must(g.link.Destroy(e.id))
	}
	g.idle = nil
}
