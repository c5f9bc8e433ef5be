package server

import (
	"github.com/throng-relay/throng/cell"
	"github.com/throng-relay/throng/examples/arena/rules"
)

const (
	fullHealth = 100
	// A runner that is further than this now was out of range at any time that a player may claim.
	rewindRange = rules.GunRange + 2*(rules.Speed+shipSpeed)
)

func (g *Game) obey(p *player, c cell.Command) {
	if c.Missing {
		if !p.away {
			p.score.Ticks++
			p.score.Missed++
		}
		return
	}
	p.score.Ticks++
	command := rules.ParseCommand(c.Payload)
	if command.Buttons&rules.Fire != 0 && command.Target != 0 {
		p.score.Aimed++
	}
	if g.field.Move(&p.Runner, command) {
		g.shoot(p, command, c.Seen)
	}
	if command.Buttons&rules.Board != 0 && (p.Aboard || p.At.Sub(g.ship.At).Length() <= rules.DeckRadius) {
		next := p.Runner
		next.At, next.Aboard = p.Place(g.ship.At), !p.Aboard
		if next.Aboard {
			next.At = next.At.Sub(g.ship.At)
		}
		g.jump(p, next)
	}
}

// shoot judges a shot in the world as its player saw it: itself as predicted, and all else in the past.
func (g *Game) shoot(p *player, command rules.Command, seen cell.Time) {
	rewind := func(id cell.ObjectID) []byte {
		past, err := g.link.Rewind(p.id, seen, id)
		g.check(err)
		return past.State
	}
	ship, here := rules.ParseThing(rewind(shipID)).At, p.Place(g.ship.At)
	from := p.Place(ship)
	g.check(g.link.CallTo(cell.ToAll(0), rules.CallShot, p.body, rules.Thing{At: from, Yaw: command.Aim}.Append(g.buffer[:0]), cell.Unreliable))

	for _, other := range g.players {
		now, aimedAt := other.Place(g.ship.At), other.body == cell.ObjectID(command.Target)
		if other == p || !aimedAt && now.Sub(here).Length() > rewindRange {
			continue
		}
		if aimedAt && rules.Hits(here, command.Aim, now) {
			p.score.HitsWithoutRewind++
		}
		if !rules.Hits(from, command.Aim, rules.ParseRunner(rewind(other.body)).Place(ship)) {
			continue
		}
		if aimedAt {
			p.score.Hits++
		}
		g.wound(other, p)
	}
}

func (g *Game) wound(p, by *player) {
	if p.away { // it cannot dodge
		return
	}
	p.Health -= min(damage(p, by), p.Health)
	if p.name != "" || by.name != "" {
		hit := rules.AppendHit(g.buffer[:0], uint32(by.body), uint32(p.body), p.Health)
		g.check(g.link.CallTo(cell.ToList(p.id, by.id), rules.CallHit, 0, hit, 0))
	}
	if p.Health == 0 {
		by.score.Kills++
		g.jump(p, g.newRunner())
	}
}

// damage gives people an edge, since bots never miss.
func damage(p, by *player) uint8 {
	switch {
	case by.name != "":
		return 25
	case p.name != "":
		return 2
	default:
		return 5
	}
}

// jump gives a runner a state into which nobody may blend: a new life, or a place that counts from somewhere else.
func (g *Game) jump(p *player, next rules.Runner) {
	var parent cell.ObjectID
	if next.Aboard {
		parent = shipID
	}
	p.Runner = next
	g.check(g.link.Attach(p.body, parent))
	g.check(g.link.Teleport(p.body))
}
