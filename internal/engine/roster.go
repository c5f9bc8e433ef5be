package engine

import (
	"net/netip"
	"slices"
	"sync/atomic"
	"time"

	"github.com/throng-relay/throng/internal/enet"
	"github.com/throng-relay/throng/internal/wire"
)

// A secret names a native player's session.
type secret = [16]byte

// A roster lists the players, and the connections that have none. It is the loop's.
type roster struct {
	players   []*player
	byID      map[wire.PlayerID]*player
	bySecret  map[secret]*player
	bySource  map[netip.Addr]int
	lastID    wire.PlayerID
	seated    int // players that count against players.max
	onOwnPort int
	passing   int          // players that count against nothing
	idsLeft   atomic.Int64 // on an edge

	mailed   []*player
	starting []*player // whose world starts, or starts again, in the next round
	doomed   []*player

	lobby     map[*conn]struct{}
	lobbyLane lane

	// A player who missed the end of its session learns the reason when it tries to resume.
	tombstones map[secret]wire.Reason
	burials    []burial
}

type burial struct {
	secret secret
	at     time.Time
}

const (
	tombstoneLife  = time.Minute
	tombstoneLimit = 65536
)

func newRoster() roster {
	return roster{
		byID: map[wire.PlayerID]*player{}, bySecret: map[secret]*player{}, bySource: map[netip.Addr]int{},
		lobby: map[*conn]struct{}{}, tombstones: map[secret]wire.Reason{},
	}
}

func (r *roster) add(p *player, native bool) {
	p.index = len(r.players)
	r.players = append(r.players, p)
	r.bySource[p.source]++
	if native {
		r.bySecret[p.secret] = p
	}
}

// name gives a player its id, when the cell first hears of it. An edge's ids last for one cell,
// since the origin that lent them may have been restarted.
func (r *roster) name(p *player, edge bool) {
	if edge {
		delete(r.byID, p.id)
		p.id = 0
		r.idsLeft.Add(-1)
	}
	if p.id != 0 {
		return
	}
	for p.id == 0 || r.byID[p.id] != nil {
		r.lastID++
		p.id = r.lastID
	}
	r.byID[p.id] = p
}

func (r *roster) remove(p *player, now time.Time) {
	last := len(r.players) - 1
	r.players[last].index = p.index
	r.players[p.index] = r.players[last]
	r.players = slices.Delete(r.players, last, last+1)
	delete(r.byID, p.id)
	decrement(r.bySource, p.source)
	if r.bySecret[p.secret] == p {
		delete(r.bySecret, p.secret)
		r.tombstones[p.secret] = p.ending.reason
		r.burials = append(r.burials, burial{p.secret, now})
		r.forgetTombstones(now)
	}
}

func (r *roster) forgetTombstones(now time.Time) {
	for len(r.burials) > tombstoneLimit || len(r.burials) > 0 && now.Sub(r.burials[0].at) > tombstoneLife {
		delete(r.tombstones, r.burials[0].secret)
		r.burials = r.burials[1:]
	}
}

// An ending is why, and how, a session ends.
type ending struct {
	reason  wire.Reason
	text    string
	code    uint32 // a plain player's disconnect code
	hasCode bool
	abrupt  bool // what is queued for the player is dropped
}

// doom ends a player after the current round, which may still have messages for it.
func (e *Engine) doom(p *player, why ending) {
	if !p.doomed {
		p.doomed, p.ending = true, why
		e.roster.doomed = append(e.roster.doomed, p)
	}
}

func (e *Engine) endDoomed() {
	for _, p := range e.roster.doomed {
		e.end(p, p.ending)
	}
	clear(e.roster.doomed)
	e.roster.doomed = e.roster.doomed[:0]
}

// end ends a session, between rounds. Its connection goes to the lobby to say goodbye.
func (e *Engine) end(p *player, why ending) {
	if p.phase == ended {
		return
	}
	p.ending = why
	e.abandonTransfer(p)
	e.sayGoodbye(p, why)
	if p.phase == joining || p.phase == playing {
		e.cell.uplink.tell(p.in.queue, &wire.Event{Kind: wire.EventLeave, Player: p.id, Reason: why.reason, Code: why.code})
		e.forget(p.id)
	}
	e.account(p, why)
	if p.seated {
		e.roster.seated--
	} else {
		e.admission.waitingCount--
	}
	if p.passing {
		e.roster.passing--
	}
	if p.conn.port != nil {
		e.roster.onOwnPort--
	}
	e.withdrawOffer(p)
	e.roster.remove(p, e.now)
	p.phase, p.viewer = ended, nil
	close(p.wake)
}

func (e *Engine) sayGoodbye(p *player, why ending) {
	c, code := p.conn, why.reason.Code()
	if e.plain && why.hasCode {
		code = why.code
	}
	if !why.abrupt {
		e.say(p, &wire.Record{Kind: wire.RecordClose, Reason: why.reason, Text: []byte(why.text)})
	}
	c.locked(func() {
		c.in, c.doomed = nil, false
		switch {
		case c.peer.State() != enet.Connected:
		case why.abrupt:
			c.peer.DisconnectNow(code)
		default:
			c.peer.Disconnect(code)
		}
	})
	c.due.Store(0)
	c.expires, c.farewell = e.now.Add(max(e.fixed.Players.Timeout, e.fixed.Drain.Timeout)), true
	e.roster.lobby[c] = struct{}{}
}

func (e *Engine) account(p *player, why ending) {
	if !p.wasAccepted && why.reason != wire.ReasonTransferred {
		e.countRefusal(p.conn, why.reason)
		return
	}
	e.count.Leave(why.reason.String()).Inc()
	event := e.log.Debug()
	if why.reason != wire.ReasonLeft && why.reason != wire.ReasonDraining && why.reason != wire.ReasonTransferred {
		event = e.log.leaves.Info()
	}
	if why.text != "" {
		event.Str("text", why.text)
	}
	event.Uint32("player", uint32(p.id)).Stringer("address", p.conn.remote).Stringer("reason", why.reason).Msg("player left")
}

func (e *Engine) countRefusal(c *conn, reason wire.Reason) {
	e.count.Refusal(reason.String()).Inc()
	e.log.refusals.Info().Stringer("address", c.remote).Stringer("reason", reason).Msg("player refused")
}
