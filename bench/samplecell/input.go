package samplecell

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"

	"github.com/throng-relay/throng/bench/internal/samplewire"
	"github.com/throng-relay/throng/cell"
)

const teams = 4

// handle needs no case for a restart. A relay that goes makes every player leave, and players
// that a relay kept from an earlier cell join like any other.
func (g *game) handle(event cell.Event) {
	p := g.players[event.Player]
	switch {
	case event.Kind == cell.EventAttached, event.Kind == cell.EventDetached, event.Kind == cell.EventWarning:
		g.referee.note(event)
		if g.Notify != nil {
			g.Notify(event)
		}
	case event.Kind == cell.EventJoin:
		g.join(event)
	case p == nil:
	case event.Kind == cell.EventReady && !p.ready:
		p.ready = true
		g.ready = append(g.ready, p)
		g.tell(p, samplewire.CallBegin, nil)
	case event.Kind == cell.EventInput:
		g.obey(p, event)
	case event.Kind == cell.EventLeave:
		g.leave(p)
	}
}

func (g *game) join(event cell.Event) {
	p := &player{id: event.Player, team: cell.GroupID(event.Player%teams + 1)}
	at := g.anywhere()
	if probe, _, ok := samplewire.Parse[samplewire.Join](event.Data); ok && probe.Magic == samplewire.Magic {
		g.referee.probes = append(g.referee.probes, p)
		if probe.X >= 0 && probe.X <= 1 && probe.Y >= 0 && probe.Y <= 1 {
			at = vector{probe.X * g.Size, probe.Y * g.Size}
		}
	} else if bytes.HasPrefix(event.Data, []byte(samplewire.ProbeName)) {
		g.referee.probes = append(g.referee.probes, p)
	}
	p.avatar = g.spawn(&entity{
		kind: samplewire.TypeAvatar, scope: cell.Local, owner: p.id, at: at, goal: at, velocity: g.anyVelocity(),
	})
	g.players[p.id] = p
	g.must(g.link.Accept(p.id, g.welcome(p)))
	g.must(g.link.Focus(p.id, p.avatar.id))
	if g.Town {
		g.must(g.link.SetMember(p.id, p.team, true))
	}
}

func (g *game) welcome(p *player) []byte {
	welcome := samplewire.Welcome{Magic: samplewire.Magic, Avatar: uint32(p.avatar.id), TickRate: uint32(g.TickRate), Town: g.Town}
	if !g.Arena {
		return samplewire.Append(nil, welcome)
	}
	welcome.Magic = samplewire.ArenaMagic
	return samplewire.Append(samplewire.Append(nil, welcome), g.arena)
}

func (g *game) leave(p *player) {
	delete(g.players, p.id)
	g.ready = without(g.ready, p)
	g.referee.forget(p)
	g.destroy(p.avatar)
	if !g.Town {
		return
	}
	for _, e := range g.entities {
		if e.owner == p.id {
			g.give(e, 0)
		}
	}
}

func without(players []*player, p *player) []*player {
	return slices.DeleteFunc(players, func(other *player) bool { return other == p })
}

// obey treats an input as a wish: the cell decides what comes of it.
func (g *game) obey(p *player, input cell.Event) {
	body := g.referee.count(p, input)
	switch {
	case input.Name == samplewire.InputMove:
		if len(body) >= 4 {
			steer(p.avatar, float64(math.Float32frombits(binary.LittleEndian.Uint32(body))))
		}
	case input.Name == samplewire.InputAttack && g.Town && !g.referee.stopped:
		g.attacks = append(g.attacks, p.avatar)
	case input.Name == samplewire.InputUse && g.Town && !g.referee.stopped:
		g.swingDoor()
	default:
		g.answer(p, input.Name, body)
	}
}

func (g *game) tell(p *player, name string, payload []byte) {
	g.must(g.link.CallTo(cell.ToPlayer(p.id), name, 0, payload, 0))
}
