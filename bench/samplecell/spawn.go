package samplecell

import (
	"github.com/throng-relay/throng/bench/internal/samplewire"
	"github.com/throng-relay/throng/cell"
)

const (
	fullHealth  = 3
	doorCount   = 16
	beaconCount = 2
	knownShare  = 0.1 // of a town's NPCs
)

// setLayouts comes before the first spawn.
func (g *game) setLayouts() {
	layout := samplewire.StateLayout
	if g.Arena {
		layout = samplewire.PoseLayout
	}
	for _, kind := range []uint32{samplewire.TypeAvatar, samplewire.TypeNPC, samplewire.TypeDoor, samplewire.TypeBeacon} {
		g.must(g.link.SetLayout(kind, layout))
	}
}

func (g *game) populate() {
	if g.Layouts {
		g.setLayouts()
	}
	for range g.NPCs {
		g.spawnNPC()
	}
	if g.Town {
		for range doorCount {
			g.doors = append(g.doors, g.spawn(&entity{kind: samplewire.TypeDoor, scope: cell.Known, at: g.anywhere()}))
		}
		for range beaconCount {
			g.spawn(&entity{kind: samplewire.TypeBeacon, scope: cell.Global, at: g.anywhere(), velocity: g.anyVelocity()})
		}
	}
	g.spawnIdle()
}

func (g *game) spawnNPC() {
	e := &entity{kind: samplewire.TypeNPC, scope: cell.Local, at: g.anywhere(), velocity: g.anyVelocity(), health: fullHealth}
	if g.Town && g.rand.Float64() < knownShare {
		e.scope = cell.Known
	}
	g.spawn(e)
}

func (g *game) spawn(e *entity) *entity {
	e.id = g.nextID()
	if g.Arena {
		g.followCourse(e)
	}
	g.announce(e)
	e.index = len(g.entities)
	g.entities = append(g.entities, e)
	return e
}

func (g *game) nextID() cell.ObjectID {
	g.lastID++
	return g.lastID
}

// announce tells the relay of an entity.
func (g *game) announce(e *entity) {
	e.jumped = g.link.Tick()
	e.stateSize = g.StateSize + g.rand.IntN(g.MaxStateSize-g.StateSize+1)
	g.must(g.link.Spawn(cell.Object{
		ID: e.id, Type: e.kind, Scope: e.scope, Owner: e.owner, Position: e.at.position(), State: g.stateOf(e),
	}))
}

func (g *game) destroy(e *entity) {
	if g.Town { // a + call in the tick of the death still reaches those who saw the object
		g.must(g.link.Call(samplewire.CallDie, e.id, g.numbered(e.calls+1, 4)))
	}
	// It can still enter a view in this tick. Its state must then name its owner, and outside a town be of this tick.
	if !g.Town && !g.referee.stopped {
		if g.Arena {
			g.followCourse(e)
		}
		e.dirty = true
	}
	g.sendIfChanged(e)
	g.must(g.link.Destroy(e.id))
	if !g.Town {
		g.referee.logDeath(e)
	}
	last := g.entities[len(g.entities)-1]
	g.entities[e.index], last.index = last, e.index
	g.entities = g.entities[:len(g.entities)-1]
}

// replicate sends the state of whatever changed, once, however many players see it.
func (g *game) replicate() {
	for _, e := range g.entities {
		g.sendIfChanged(e)
	}
}

func (g *game) sendIfChanged(e *entity) {
	if e.dirty {
		e.dirty = false
		g.must(g.link.SetState(e.id, e.at.position(), g.stateOf(e)))
	}
}

// stateOf returns the entity's state as of this tick, valid until the next use of the buffer.
func (g *game) stateOf(e *entity) []byte {
	e.changed = g.link.Tick()
	g.referee.logChange(e)
	jumped := e.changed-e.jumped < cell.Tick(g.TickRate)
	if g.Arena {
		if jumped {
			e.pose.Flags |= samplewire.FlagSpawned
		}
		g.buffer = samplewire.AppendPose(g.buffer[:0], &e.pose)
		return g.buffer
	}
	state := samplewire.State{Tick: uint32(e.changed), X: e.at.x, Y: e.at.y, Owner: uint32(e.owner), Jumped: jumped}
	if g.Layouts {
		state.X, state.Y = samplewire.Snap(state.X), samplewire.Snap(state.Y)
	}
	g.buffer = samplewire.AppendState(g.buffer[:0], uint32(e.id), state, e.stateSize)
	return g.buffer
}
