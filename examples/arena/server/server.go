// Package server is the arena's cell: players run, shoot, chat, pick up coins and ride a ship round a tower.
package server

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/throng-relay/throng/cell"
	"github.com/throng-relay/throng/examples/arena/rules"
)

const (
	towerID, shipID, firstCoinID cell.ObjectID = 1, 2, 3

	towerRange           = 1000
	coinRange, coinReach = 10, 1.5
	coins                = 100
	shipSpeed            = 4 // metres a second
	droneDistance        = 60
)

// The bounds of the map, in metres.
const (
	MinRadius = 3 * rules.DeckRadius
	MaxRadius = 10_000
)

// Config describes the arena.
type Config struct {
	Radius float32 // of the map
	Seed   uint64
	// Notify, if set, is given the link's EventAttached, EventDetached and EventWarning.
	Notify func(cell.Event)
}

// A Game is the arena on one link.
type Game struct {
	link   *cell.Link
	config Config
	field  rules.Field
	random *rand.Rand
	err    error // the first call that the link refused

	ship    rules.Thing
	coins   [coins]rules.Point
	players []*player // by id
	nextID  cell.ObjectID
	buffer  []byte
}

type player struct {
	rules.Runner
	id          cell.PlayerID
	body, drone cell.ObjectID
	name        string    // empty for a bot, which sends none
	chatPaidAt  cell.Tick // when its lines so far would have been sent, at one a second
	away        bool
	score       rules.Score
}

// Run plays the game until ctx ends, or until the link refuses a call. It leaves the link open.
func Run(ctx context.Context, link *cell.Link, config Config) error {
	g, err := New(link, config)
	for ticks := time.Tick(time.Second / rules.TickRate); err == nil; err = g.Step() {
		select {
		case <-ticks:
		case <-ctx.Done():
			return nil
		}
	}
	return err
}

// New builds the world.
func New(link *cell.Link, config Config) (*Game, error) {
	if !(config.Radius >= MinRadius && config.Radius <= MaxRadius) {
		return nil, fmt.Errorf("the arena's radius is %v; give %d to %d", config.Radius, MinRadius, MaxRadius)
	}
	g := &Game{link: link, config: config, field: rules.Field{Radius: config.Radius}, random: rand.New(rand.NewPCG(config.Seed, 0)), nextID: firstCoinID + coins}
	g.check(link.SetHistory(rules.TickRate, 400*time.Millisecond))
	g.check(link.AllowAwayAll(time.Minute))
	g.check(link.SetLayout(rules.TypeRunner, rules.RunnerLayout))
	g.check(link.SetLayout(rules.TypeShip, rules.ThingLayout))
	g.check(link.SetLayout(rules.TypeDrone, rules.ThingLayout))

	g.spawn(towerID, rules.TypeTower, 0, rules.Point{})
	g.check(link.SetRange(towerID, towerRange))

	g.ship = g.shipNow()
	g.spawn(shipID, rules.TypeShip, 0, g.ship.At)
	g.check(link.SetSize(shipID, rules.DeckRadius))
	g.check(link.SetImportance(shipID, 10))

	for i := range g.coins {
		g.dropCoin(i)
	}
	return g, g.err
}

// Step plays one tick.
func (g *Game) Step() error {
	for event := range g.link.Poll() {
		g.handle(event)
	}
	g.ship = g.shipNow()
	g.setState(shipID, g.ship.At, g.ship.Append(g.buffer[:0]))
	for command := range g.link.Commands() {
		g.obey(g.find(command.Player), command)
	}
	for _, p := range g.players {
		g.collectCoins(p)
		g.publish(p)
	}
	g.link.EndTick()
	return g.err
}

func (g *Game) check(err error) {
	if g.err == nil {
		g.err = err
	}
}

func (g *Game) handle(e cell.Event) {
	switch e.Kind {
	case cell.EventJoin:
		g.join(e.Player)
	case cell.EventInput:
		g.handleInput(g.find(e.Player), e)
	case cell.EventLeave:
		p := g.find(e.Player)
		g.check(g.link.Destroy(p.body))
		g.check(g.link.Destroy(p.drone))
		g.players = slices.DeleteFunc(g.players, func(other *player) bool { return other == p })
	case cell.EventAway, cell.EventBack:
		g.find(e.Player).away = e.Kind == cell.EventAway
	case cell.EventAttached, cell.EventDetached, cell.EventWarning:
		if g.config.Notify != nil {
			g.config.Notify(e)
		}
	default:
	}
}

func (g *Game) place(id cell.PlayerID) int {
	at, _ := slices.BinarySearchFunc(g.players, id, func(p *player, id cell.PlayerID) int { return cmp.Compare(p.id, id) })
	return at
}

func (g *Game) find(id cell.PlayerID) *player { return g.players[g.place(id)] }

func (g *Game) join(id cell.PlayerID) {
	p := &player{Runner: g.newRunner(), id: id, body: g.nextID, drone: g.nextID + 1}
	g.players, g.nextID = slices.Insert(g.players, g.place(id), p), g.nextID+2
	g.check(g.link.Accept(id, g.field.Append(nil)))

	g.spawn(p.body, rules.TypeRunner, id, p.At)
	g.check(g.link.Focus(id, p.body))
	g.check(g.link.Control(id, p.body))

	g.spawn(p.drone, rules.TypeDrone, id, p.At)
	g.check(g.link.SetPrivate(p.drone, 0, true))
	g.check(g.link.SetFocus(id, 1, p.drone))
}

func (g *Game) newRunner() rules.Runner {
	return rules.Runner{Thing: rules.Thing{At: g.anywhere()}, Health: fullHealth}
}

func (g *Game) anywhere() rules.Point {
	return rules.Polar(360*g.random.Float32(), float64(g.field.Radius)*math.Sqrt(g.random.Float64()))
}

// lap returns the angle by now of what goes round a circle at a speed.
func (g *Game) lap(radius, speed float64) float32 {
	return float32(math.Mod(float64(g.link.Tick())/rules.TickRate*speed/radius*180/math.Pi, 360))
}

func (g *Game) shipNow() rules.Thing {
	radius := float64(g.field.Radius) / 2
	angle := g.lap(radius, shipSpeed)
	return rules.Thing{At: rules.Polar(angle, radius), Yaw: angle + 90}
}

func (g *Game) dropCoin(i int) {
	id := firstCoinID + cell.ObjectID(i)
	g.coins[i] = g.anywhere()
	g.spawn(id, rules.TypeCoin, 0, g.coins[i])
	g.check(g.link.SetRange(id, coinRange))
	g.check(g.link.SetImportance(id, 0.2))
}

func (g *Game) collectCoins(p *player) {
	for i, coin := range g.coins {
		if way := coin.Sub(p.At); !p.Aboard && way.X*way.X+way.Y*way.Y <= coinReach*coinReach {
			p.score.Coins++
			g.check(g.link.Destroy(firstCoinID + cell.ObjectID(i)))
			g.dropCoin(i)
		}
	}
}

func (g *Game) publish(p *player) {
	at := p.Place(g.ship.At)
	g.setState(p.body, at, p.Append(g.buffer[:0]))

	angle := g.lap(droneDistance, rules.Speed) + float32(p.id%8)*45
	drone := rules.Thing{At: at.Add(rules.Polar(angle, droneDistance)), Yaw: angle + 90}
	g.setState(p.drone, drone.At, drone.Append(g.buffer[:0]))

	if (uint32(g.link.Tick())+uint32(p.id))%(rules.TickRate/2) == 0 {
		g.check(g.link.SetOwnerState(p.body, p.score.Append(g.buffer[:0])))
	}
}

func (g *Game) spawn(id cell.ObjectID, objectType uint32, owner cell.PlayerID, at rules.Point) {
	g.check(g.link.Spawn(cell.Object{
		ID: id, Type: objectType, Scope: cell.Local, Owner: owner, Position: cell.Position{X: at.X, Y: at.Y}, State: rules.Thing{At: at}.Append(nil),
	}))
}

func (g *Game) setState(id cell.ObjectID, at rules.Point, state []byte) {
	g.buffer = state
	g.check(g.link.SetState(id, cell.Position{X: at.X, Y: at.Y}, state))
}
