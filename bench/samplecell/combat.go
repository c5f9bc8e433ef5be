package samplecell

import (
	"github.com/throng-relay/throng/bench/internal/samplewire"
	"github.com/throng-relay/throng/cell"
)

const reach = 30

// fight lands this tick's attacks. Calls that start with + reach only those who see the victim.
func (g *game) fight() {
	for _, attacker := range g.attacks {
		victim := g.nearestNPC(attacker.at)
		if victim == nil {
			continue
		}
		victim.health--
		victim.calls++
		victim.dirty = true
		g.must(g.link.Call(samplewire.CallHit, victim.id, g.numbered(victim.calls, 12)))
		g.must(g.link.CallTo(cell.ToAll(0), samplewire.CallSparkle, victim.id, g.numbered(victim.calls, 8), cell.Unreliable))
		if victim.health == 0 {
			g.destroy(victim)
			g.spawnNPC()
		}
	}
	g.attacks = g.attacks[:0]
}

func (g *game) nearestNPC(to vector) *entity {
	var nearest *entity
	least := float32(reach * reach)
	for _, e := range g.entities {
		if d := e.at.squaredDistance(to); d < least && e.kind == samplewire.TypeNPC {
			nearest, least = e, d
		}
	}
	return nearest
}
