// Package samplecell is a small authoritative game on package cell. It is the server that `throng bench`
// loads, and an example to read.
//
// data.go holds what the game knows. Each other file is a system that works on it, and [Run] calls them in
// turn on one goroutine. referee.go is no part of a game: it answers the load tester's questions.
package samplecell

import (
	"context"
	"errors"
	"time"

	"github.com/throng-relay/throng/bench/internal/samplewire"
	"github.com/throng-relay/throng/cell"
)

// Config describes the world.
type Config struct {
	TickRate int     // ticks a second
	Size     float32 // side of the square map
	Speed    float32 // of whatever moves, a second
	Movement Movement
	NPCs     int
	IdleNPCs int // never change, and stand far outside the map
	// IdleKnown gives the idle NPCs the scope Known. IdleAtOnePoint stacks them, as an object pool does.
	IdleKnown, IdleAtOnePoint bool
	// Teleport makes every NPC that moves jump to anywhere on the map, in every tick.
	Teleport bool
	// States have from StateSize to MaxStateSize bytes, and at least 20.
	StateSize, MaxStateSize int
	// Town adds idling, teleports, pets, combat, doors and RPCs. Without it everything moves in every tick.
	Town bool
	// Arena gives every object a 36-byte state, and a course of its own on which it dodges, jumps and aims. It does not
	// go with Town, Teleport, Movement or the sizes of states.
	Arena bool
	// Layouts tells the relay what the states hold.
	Layouts bool
	Seed    uint64
	// Notify, if set, is given the link's EventAttached, EventDetached and EventWarning.
	Notify func(cell.Event)
}

// Movement is how avatars move. NPCs always roam.
type Movement string

const (
	// Roam goes straight on, and bounces off the map's edges.
	Roam Movement = "roam"
	// Gather makes for the centre, and mills about there.
	Gather Movement = "gather"
	// Travel goes from one of five towns to another.
	Travel Movement = "travel"
)

// Run plays the game on link until ctx ends, or until the link refuses a call. It leaves the link open.
func Run(ctx context.Context, link *cell.Link, config Config) error {
	if config.TickRate < 1 || config.TickRate > 1000 || !(config.Size > 0) {
		return errors.New("samplecell: TickRate must be 1 to 1000, and Size above 0")
	}
	if config.Arena && (config.Town || config.Teleport) {
		return errors.New("samplecell: Arena does not go with Town or Teleport")
	}
	g := newGame(link, config)
	g.populate()
	ticker := time.NewTicker(time.Second / time.Duration(config.TickRate))
	defer ticker.Stop()
	for g.err == nil {
		g.step()
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return nil
		}
	}
	return g.err
}

func (g *game) step() {
	for event := range g.link.Poll() {
		g.handle(event)
	}
	if !g.referee.stopped {
		g.move()
		if g.Town {
			g.fight()
			g.liveInTown()
			g.spreadNews()
		}
	}
	g.replicate()
	g.tellTime()
	g.link.EndTick()
}

// IsStateOf reports whether state is one that the sample cell wrote for object, undamaged. It cannot tell in an arena.
func IsStateOf(object uint32, state []byte) bool {
	_, whole := samplewire.ParseState(state, object)
	return whole
}
