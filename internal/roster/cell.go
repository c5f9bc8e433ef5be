package roster

import (
	"slices"
	"time"

	"github.com/throng-relay/throng/internal/session"
	"github.com/throng-relay/throng/internal/wire"
)

// Apply carries out one of the cell's ops about a session, in the middle of a round. It implements replica.Players.
func (r *Roster) Apply(op *wire.Op) {
	p := r.Find(op.Player)
	if p == nil || p.Session.Viewer() == nil {
		return
	}
	switch op.Kind {
	case wire.OpAccept:
		r.accept(p, op.Data)
	case wire.OpRefuse, wire.OpKick:
		reason := wire.ReasonKicked
		if op.Kind == wire.OpRefuse {
			reason = wire.ReasonRefused
		} else if r.Portals.edge && op.Code == wire.ReasonReplaced.Code() {
			reason = wire.ReasonReplaced
		}
		r.cell.World.Dismiss(p.Session.Viewer())
		r.scheduleClose(p, session.Ending{Reason: reason, Text: string(op.Text), Code: op.Code, HasCode: true})
	case wire.OpResync:
		if p.Session.Viewer().Ready() {
			r.startWorld(p)
		}
	case wire.OpControl:
		r.cell.Warn(p.Session.Control(op.Object))
		r.requestFlush(p)
	case wire.OpApplied:
		if p.Session.Applied(op.Number, op.Depth) {
			r.requestFlush(p)
		}
	case wire.OpAllowAway:
		p.awayAllowed, p.hasAwayAllowed = time.Duration(op.AwayMS)*time.Millisecond, op.On
		r.allowAway(p)
	case wire.OpTransfer:
		r.Portals.transferForCell(p, string(op.Text), op.Data)
	}
}

func (r *Roster) accept(p *Player, data []byte) {
	if _, closing := p.Session.Closing(); p.phase != joining || closing {
		return
	}
	if !p.wasAccepted {
		r.monitor.Joins.Inc()
	}
	p.phase, p.wasAccepted = playing, true
	if p.Session.Accept(data) {
		p.Session.StartWorld()
		return
	}
	r.allowAway(p)
	r.requestFlush(p)
	r.offerPort(p)
}

// startWorld has the next round send a player the whole world, for the first time or again.
func (r *Roster) startWorld(p *Player) {
	if p.phase == playing && !p.starting {
		p.starting = true
		r.starting = append(r.starting, p)
	}
}

// Playing says whether the cell has accepted the player.
func (p *Player) Playing() bool { return p.phase == playing }

// WantsRound says whether a player waits for its world to start.
func (r *Roster) WantsRound() bool { return len(r.starting) > 0 }

// StartWorlds comes before a round's first op.
func (r *Roster) StartWorlds() {
	for _, p := range r.starting {
		p.starting = false
		p.worldOwed = p.phase == playing && p.Session.Away()
		if p.phase == playing && !p.worldOwed {
			p.Session.StartWorld()
		}
	}
	r.starting = emptied(r.starting)
}

// LoseCell keeps the native players for the next cell. Plain ones cannot be told to start again.
func (r *Roster) LoseCell() {
	r.cellLostAt = r.clock.Now()
	r.accounts.forgetEdges()
	for _, p := range slices.Clone(r.players) {
		if p.Session.Viewer() == nil {
			continue
		}
		played := p.phase == playing
		p.phase, p.worldOwed, p.hasAwayAllowed = waiting, false, false
		r.Portals.abandon(p)
		p.Session.LoseCell(played)
		if r.plain {
			r.End(p, session.Ending{Reason: wire.ReasonNoCell})
			continue
		}
		r.requestFlush(p)
		r.Desk.Keep(p.member, r.cellLostAt)
	}
}
