package roster

import (
	"slices"

	"github.com/throng-relay/throng/internal/session"
	"github.com/throng-relay/throng/internal/telemetry"
	"github.com/throng-relay/throng/internal/wire"
)

// scheduleClose ends a player after the current round, which may still have messages for it.
func (r *Roster) scheduleClose(p *Player, why session.Ending) {
	if p.Session.ScheduleClose(why) {
		r.closing = append(r.closing, p)
	}
}

// NoteClosing takes the players whose turns have found that they must end, or have gone away.
func (r *Roster) NoteClosing(players []*Player) { r.closing = append(r.closing, players...) }

// EndClosing ends those that are scheduled to, and lets go of those that have gone away, between rounds.
func (r *Roster) EndClosing() {
	for _, p := range r.closing {
		if why, closing := p.Session.Closing(); closing {
			r.End(p, why)
		} else if p.Session.Going() {
			r.goAway(p)
		}
	}
	r.closing = emptied(r.closing)
}

// End ends a session, between rounds. Its connection goes to the lobby to deliver its last messages.
func (r *Roster) End(p *Player, why session.Ending) {
	if p.phase == ended {
		return
	}
	if r.Left != nil {
		r.Left(p, why.Reason)
	}
	now := r.clock.Now()
	r.Portals.abandon(p)
	p.Session.Close(why, r.Lobby.seeOff(p.Session.Conn(), p.port, now))
	if p.phase == joining || p.phase == playing {
		p.Session.Notify(wire.Event{Kind: wire.EventLeave, Reason: why.Reason, Code: why.Code})
		r.cell.Forget(p.ID())
	}
	r.account(p, why)
	if p.ID() != 0 {
		r.monitor.Departures.Add(telemetry.Departure{Session: p.sessionID, Reason: why.Reason.String(), Next: p.nextID})
	}
	if p.port != nil {
		r.onOwnPort--
	}
	if p.Session.Away() {
		r.away--
	}
	r.Desk.Remove(p.member, why.Reason, now)
	if p.member.Sealed() {
		r.network.AddSessions(p.key, -1)
	}

	last := len(r.players) - 1
	r.players[last].index = p.index
	r.players[p.index] = r.players[last]
	r.players = slices.Delete(r.players, last, last+1)
	p.phase = ended
	close(p.wake)
}

func (r *Roster) account(p *Player, why session.Ending) {
	conn, log := p.Session.Conn(), &r.monitor.Log
	if !p.wasAccepted && why.Reason != wire.ReasonTransferred {
		r.Lobby.countRefusal(conn, why.Reason)
		return
	}
	r.monitor.Leave(why.Reason.String()).Inc()
	event := log.Debug()
	if why.Reason != wire.ReasonLeft && why.Reason != wire.ReasonDraining && why.Reason != wire.ReasonTransferred {
		event = log.Leaves.Info()
	}
	if why.Text != "" {
		event.Str("text", why.Text)
	}
	event.Uint32("player", uint32(p.ID())).Stringer("address", conn.Peer().Remote).Stringer("reason", why.Reason).Msg("player left")
}

// EndKnown ends every player that the cell has been told of.
func (r *Roster) EndKnown(reason wire.Reason) {
	for _, p := range slices.Clone(r.players) {
		if p.Session.Viewer() != nil {
			r.End(p, session.Ending{Reason: reason})
		}
	}
}

// Dismiss ends every player, or on an edge moves it to another relay of the zone if it can.
func (r *Roster) Dismiss() {
	for _, p := range slices.Clone(r.players) {
		end := func(wire.Reason) { r.End(p, session.Ending{Reason: wire.ReasonDraining}) }
		if p.Session.Away() || !r.Portals.evacuate(p, end) {
			end(wire.ReasonDraining)
		}
	}
}

// Remaining counts the players that a drain has yet to wait for.
func (r *Roster) Remaining() int {
	return len(r.players) + r.Lobby.Farewells(r.clock.Now()) + int(r.Portals.underWay.Load())
}

// ShutDown is one attempt to tell everyone that the relay has stopped.
func (r *Roster) ShutDown() {
	for _, p := range slices.Clone(r.players) {
		r.End(p, session.Ending{Reason: wire.ReasonDraining, Abrupt: true})
	}
	r.Lobby.Flush()
}
