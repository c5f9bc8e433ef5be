package roster

import (
	"time"

	"github.com/throng-relay/throng/internal/wire"
)

// Away returns how many players are away.
func (r *Roster) Away() int { return r.away }

// allowAway tells a player of the time that applies to it: its own, the cell's for all, or the operator's.
func (r *Roster) allowAway(p *Player) {
	allowed, given := p.awayAllowed, p.hasAwayAllowed
	if !given {
		allowed, given = r.cell.AwayAllowed()
	}
	if !given {
		allowed = r.config.Players.Away
	}
	if p.phase == playing && p.Session.AllowAway(allowed) {
		r.requestFlush(p)
	}
}

// tendAway follows changes of what is allowed, and ends a player that is past it.
func (r *Roster) tendAway(p *Player, now time.Time) {
	if !p.Session.Away() {
		r.allowAway(p)
	} else if why, over := p.Session.Overstayed(now); over {
		r.scheduleClose(p, why)
	}
}

// goAway comes between rounds. The player keeps its seat, and gives up its connection and its port.
func (r *Roster) goAway(p *Player) {
	conn, v := p.Session.Conn(), p.Session.Viewer()
	p.worldOwed = p.worldOwed || v != nil && v.Ready()
	p.Session.GoAway(r.clock.Now())
	conn.Release()
	r.Desk.Ports.Withdraw(p.member)
	r.releasePort(p)
	r.away++
	r.monitor.Absences.Inc()
	r.monitor.Log.Debug().Uint32("player", uint32(p.ID())).Msg("player away")
	r.reportAway(p, wire.EventAway)
}

// comeBack follows the resume of a player that was away.
func (r *Roster) comeBack(p *Player) {
	r.away--
	r.reportAway(p, wire.EventBack)
	r.allowAway(p)
	if p.worldOwed {
		p.worldOwed = false
		r.startWorld(p)
	}
}

func (r *Roster) reportAway(p *Player, kind wire.EventKind) {
	if p.Session.Viewer() != nil && r.cell.TakesAway() {
		p.Session.Notify(wire.Event{Kind: kind})
	}
}
