package samplecell

import (
	"math"
	"math/rand/v2"

	"github.com/throng-relay/throng/bench/internal/samplewire"
	"github.com/throng-relay/throng/cell"
)

type game struct {
	Config
	link *cell.Link
	rand *rand.Rand
	err  error // the first call that the link refused

	arena samplewire.Arena

	entities []*entity
	idle     []*entity // apart from entities, so that no tick visits them
	doors    []*entity
	players  map[cell.PlayerID]*player
	ready    []*player // those that hear calls to all
	attacks  []*entity // attackers in this tick

	lastID   cell.ObjectID
	lastNews uint32
	buffer   []byte // for one payload: the link copies what it is given
	referee  referee
}

type entity struct {
	id    cell.ObjectID
	kind  uint32
	scope cell.Scope
	owner cell.PlayerID
	index int // in game.entities

	at, velocity vector
	goal         vector
	restless     cell.Tick // when an NPC next starts or stops walking
	jumped       cell.Tick // when it spawned or last teleported

	pose   samplewire.Pose // in an arena
	health int
	calls  uint32 // numbers its hits, or a door's swings

	stateSize int
	dirty     bool      // its state must be sent
	changed   cell.Tick // when its state was last sent
}

type player struct {
	id      cell.PlayerID
	avatar  *entity
	team    cell.GroupID
	ready   bool
	account account
}

type vector struct{ x, y float32 }

func (v vector) position() cell.Position { return cell.Position{X: v.x, Y: v.y} }

func (v vector) squaredDistance(to vector) float32 {
	dx, dy := to.x-v.x, to.y-v.y
	return dx*dx + dy*dy
}

func (v vector) turned(radians float64) vector {
	sin, cos := math.Sincos(radians)
	return vector{v.x*float32(cos) - v.y*float32(sin), v.x*float32(sin) + v.y*float32(cos)}
}

func newGame(link *cell.Link, config Config) *game {
	config.StateSize = max(config.StateSize, samplewire.StateSize)
	config.MaxStateSize = max(config.MaxStateSize, config.StateSize)
	return &game{
		Config:  config,
		link:    link,
		rand:    rand.New(rand.NewPCG(config.Seed, 0)),
		arena:   samplewire.Arena{Seed: config.Seed, Size: config.Size, Speed: config.Speed, TickRate: uint32(config.TickRate)},
		players: map[cell.PlayerID]*player{},
	}
}

// must ends the game on an error. The link refuses only a game's own mistakes, never because of the network.
func (g *game) must(err error) {
	if g.err == nil {
		g.err = err
	}
}

// happens is true about perSecond times a second, when asked once a tick.
func (g *game) happens(perSecond float64) bool {
	return g.rand.Float64()*float64(g.TickRate) < perSecond
}

func (g *game) anywhere() vector {
	return vector{g.rand.Float32() * g.Size, g.rand.Float32() * g.Size}
}

func (g *game) anyVelocity() vector {
	return vector{x: g.Speed}.turned(g.rand.Float64() * 2 * math.Pi)
}

func (g *game) anyEntity() *entity { return g.entities[g.rand.IntN(len(g.entities))] }
func (g *game) anyPlayer() *player { return g.ready[g.rand.IntN(len(g.ready))] }

// numbered returns a payload that is valid until the next use of the buffer.
func (g *game) numbered(number uint32, size int) []byte {
	g.buffer = samplewire.AppendNumbered(g.buffer[:0], number, size)
	return g.buffer
}
