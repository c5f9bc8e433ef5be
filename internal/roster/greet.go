package roster

import (
	"time"

	"github.com/throng-relay/throng/internal/admission"
	"github.com/throng-relay/throng/internal/celllink"
	"github.com/throng-relay/throng/internal/telemetry"
	"github.com/throng-relay/throng/internal/transport"
	"github.com/throng-relay/throng/internal/wire"
)

const (
	// greetTime is what one call of Admit may spend on resumes, and again on joins, whose tokens are dear to check.
	greetTime = 4 * time.Millisecond
	// staleHello is under the 3 s after which a player gives a connection up, by a long round trip.
	staleHello = 2 * time.Second
)

// Admit answers Hellos, and tells the cell of those who have a seat. It may be called in a pause of a round.
func (r *Roster) Admit() {
	l := r.Lobby
	l.collect(r.clock.Now())
	r.greetSome(&l.moves)
	r.greetSome(&l.joins)
	for now := r.clock.Now(); r.hasCell(); {
		m, kept := r.Desk.NextToSeat(now)
		if m == nil {
			break
		}
		p := m.Player
		p.phase, p.askedAt = joining, now
		r.accounts.replaceOnEdge(m.Account())
		p.Session.Introduce(r.cell.Link.Uplink, r.cell.World.Add(m.ID), wire.Event{Player: m.ID, Kept: kept, Data: m.Data, Claims: m.Claims, Handover: m.Handover})
		if p.Session.Away() {
			r.reportAway(p, wire.EventAway)
		}
	}
}

func (r *Roster) greetSome(line *[]*guest) {
	start := r.clock.Now()
	for now := start; now.Sub(start) < greetTime; now = r.clock.Now() {
		g := r.Lobby.next(line)
		if g == nil {
			return
		}
		r.greet(g, now)
	}
	r.mailbox.Poke()
}

func (r *Roster) greet(g *guest, now time.Time) {
	if !r.plain && now.Sub(g.greetedAt) > staleHello { // its player tries again on a new connection
		r.monitor.Dropped(telemetry.DropStaleHello, 1)
		r.Lobby.discard(g)
		return
	}
	if g.helloErr != nil {
		g.refuse(wire.ReasonFromError(g.helloErr))
		return
	}
	decision := r.Desk.Greet(&g.hello, g.conn.Peer(), now, r.Portals.canPassOn)
	switch decision.Action {
	case admission.Refuse:
		g.refuse(decision.Reason)
	case admission.Start:
		r.accounts.replace(decision.Replaced)
		r.start(g, decision.Member)
	case admission.Resume:
		r.monitor.Resumes.Inc()
		r.move(decision.Member.Player, g, nil)
		r.offerPort(decision.Member.Player)
	case admission.Redirect:
		r.monitor.Redirects.Inc()
		r.move(decision.Member.Player, g, decision.Port)
	}
}

// newPlayer may run on any goroutine.
func (r *Roster) newPlayer() *Player {
	p := &Player{wake: make(chan Lane, 1)}
	p.Session.Init(r.shared, func(asked *celllink.Uplink) {
		r.mailbox.Post(func() {
			if r.hasCell() && r.cell.Link.Uplink == asked {
				r.startWorld(p)
			}
		})
	})
	return p
}

func (r *Roster) start(g *guest, m *admission.Member[*Player]) {
	p := g.player
	if p == nil {
		p = r.newPlayer()
	}
	p.member, m.Player, p.index = m, p, len(r.players)
	r.players = append(r.players, p)
	p.sessionID = telemetry.NewSessionID()
	if g.hello.Purpose == wire.PurposePortal {
		p.sessionID = telemetry.SessionIDOf(g.hello.Ticket)
	}
	if m.Sealed() {
		p.key = g.conn.Peer().Key
		r.network.AddSessions(p.key, 1)
	}
	r.running.Go(p.run)
	p.Session.Negotiate(g.hello.Capabilities)
	p.noRedirect = g.hello.Capabilities&wire.PlayerNoRedirect != 0
	r.move(p, g, nil)
	switch m.Status() {
	case admission.Passing:
		r.Portals.passOn(p)
	case admission.Queued:
		r.sendPlace(p)
	}
}

func (r *Roster) sendPlace(p *Player) {
	if place := r.Desk.LastPlace(p.member, r.hasCell()); place > 0 {
		r.sendRecord(p, &wire.Record{Kind: wire.RecordQueued, Place: uint32(place)})
	}
}

// move puts a session on a guest's connection, which is on the given port, or with nil on the welcome port.
func (r *Roster) move(p *Player, g *guest, port *admission.Port[*Player]) {
	from, wasAway := p.Session.Conn(), p.Session.Away()
	r.Lobby.remove(g)
	p.Session.Attach(g.conn)
	r.requestFlush(p)
	if from != nil {
		from.Release()
	}
	if wasAway {
		r.comeBack(p)
	}
	r.releasePort(p)
	p.port = port
	if port != nil {
		port.Dedicate(g.conn)
		r.onOwnPort++
	}
}

func (r *Roster) releasePort(p *Player) {
	if p.port != nil {
		r.Desk.Ports.Release(p.port)
		p.port = nil
		r.onOwnPort--
	}
}

// offerPort invites a native player on the welcome port to one of its own. If anything fails, it stays.
func (r *Roster) offerPort(p *Player) {
	ports, cfg := r.Desk.Ports, r.config.Redirect
	ports.Withdraw(p.member)
	if !cfg.Enabled || p.noRedirect || !p.wasAccepted || p.port != nil || p.Session.Away() || p.Session.Conn().Peer().Transport != transport.UDP {
		return
	}
	port, err := ports.Offer(p.member, p.Session.Conn().Peer().Local.Addr(), r.network.OpenPort, r.clock.Now())
	if err != nil {
		r.monitor.RedirectFallbacks.Inc()
		r.monitor.Log.Ports.Warn().Err(err).Uint32("player", uint32(p.ID())).Msg("no port for a player, who stays on the welcome port")
		return
	}
	public := port.Local.Port()
	host, first := cfg.Advertised()
	if first != 0 {
		public += first - cfg.Range().First
	}
	r.sendRecord(p, &wire.Record{Kind: wire.RecordRedirect, Text: []byte(host), Port: public, Ticket: port.Ticket})
}
