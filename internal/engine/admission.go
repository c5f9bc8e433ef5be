package engine

import (
	"slices"
	"time"

	"golang.org/x/time/rate"

	"github.com/throng-relay/throng/internal/wire"
)

const (
	// joinBatches is into how many parts a second's joins are split, at least.
	joinBatches = 50
	joinTimeout = 30 * time.Second
)

// admission takes players from their Hello, through the queue and the cell's answer, into the world.
type admission struct {
	greetings    []greeting
	kept         []*player // from a lost cell or a portal; they have seats, and go first
	waiting      []*player // may hold players who have ended
	waitingCount int       // of players without a seat
	pace         *rate.Limiter
}

func newAdmission() admission { return admission{pace: rate.NewLimiter(1, 1)} }

func (e *Engine) enqueue(p *player) {
	a := &e.admission
	a.waiting = append(a.waiting, p)
	e.tellPlace(p, a.waitingCount-e.roster.passing)
}

// tellPlace is silent to those who wait only for the pacing of joins.
func (e *Engine) tellPlace(p *player, place int) {
	if e.cell != nil {
		place -= max(e.config.Players.Max-e.roster.seated, 0)
	}
	if place > 0 && place != p.queuePlace {
		p.queuePlace = place
		e.say(p, &wire.Record{Kind: wire.RecordQueued, Place: uint32(place)})
	}
}

// tendWaiting tells the queue its places, and ends those who have waited too long for a cell.
func (e *Engine) tendWaiting() {
	a, hasEnded := &e.admission, func(p *player) bool { return p.phase == ended }
	a.kept, a.waiting = slices.DeleteFunc(a.kept, hasEnded), slices.DeleteFunc(a.waiting, hasEnded)
	for i, p := range a.waiting {
		e.tellPlace(p, i+1)
	}
	if grace := e.config.Cell.Grace; e.cell == nil && e.now.Sub(e.cellState.lostAt) >= grace {
		for _, p := range slices.Concat(a.kept, a.waiting) {
			if e.now.Sub(p.since) >= grace {
				e.end(p, ending{reason: wire.ReasonNoCell})
			}
		}
	}
}

func (e *Engine) seatWaiting() {
	a := &e.admission
	for e.cell != nil && !e.draining.Load() && (!e.edge || e.IDsLeft() > 0) {
		line := &a.kept
		if len(a.kept) == 0 {
			if line = &a.waiting; len(a.waiting) == 0 || e.roster.seated+e.arrivals.held >= e.config.Players.Max {
				return
			}
		}
		if p := (*line)[0]; p.phase != ended {
			if !a.pace.AllowN(e.now, 1) {
				return
			}
			e.introduce(p)
		}
		(*line)[0], *line = nil, (*line)[1:]
	}
}

// introduce tells the cell of a player.
func (e *Engine) introduce(p *player) {
	kept, c, uplink := p.seated, p.conn, e.cell.uplink
	if !kept {
		p.seated = true
		e.roster.seated++
		e.admission.waitingCount--
	}
	e.roster.name(p, e.edge)
	p.phase, p.since, p.viewer = joining, e.now, e.world.Add(p.id)
	c.locked(func() {
		p.in.id, p.in.queue = p.id, &queue{}
		uplink.tell(p.in.queue, &wire.Event{
			Kind: wire.EventJoin, Player: p.id, Kept: kept, From: c.remote, RTTMS: uint32(c.peer.Stats().RTT.Milliseconds()),
			Code: c.peer.ConnectData(), Channels: uint32(c.peer.Channels()), Data: p.data, Claims: p.claims, Handover: p.handover,
		})
		if e.plain {
			p.in.open(c, uplink)
		}
	})
}

// accept carries out the cell's Accept, in the middle of a round.
func (e *Engine) accept(p *player, data []byte) {
	if p.phase != joining || p.doomed {
		return
	}
	if !p.wasAccepted {
		e.count.Joins.Inc()
	}
	p.phase, p.since, p.wasAccepted = playing, e.now, true
	p.viewer.Accept()
	if e.plain { // ready at once, so that the very next packet to all includes it
		e.admit(p)
		e.cell.uplink.tell(p.in.queue, &wire.Event{Kind: wire.EventReady, Player: p.id})
		return
	}
	p.conn.locked(func() { p.in.open(p.conn, e.cell.uplink) })
	players := e.fixed.Players
	e.say(p, &wire.Record{Kind: wire.RecordWelcome, Player: p.id, TimeoutMS: uint32(players.Timeout.Milliseconds()), MaxInput: uint32(players.MaxMessage), Data: data})
	e.offerPort(p)
}

// startWorld has the next round send a player the whole world, for the first time or again.
func (e *Engine) startWorld(p *player) {
	if p.phase == playing && !p.starting {
		p.starting = true
		e.roster.starting = append(e.roster.starting, p)
		e.schedule.roundWanted = true
	}
}

func (e *Engine) startWorlds() {
	for _, p := range e.roster.starting {
		if p.starting = false; p.phase != playing {
			continue
		}
		if p.viewer.Ready() {
			e.reset(p, wire.ResetResync)
			e.reportViewLost(p)
		}
		e.admit(p)
	}
	clear(e.roster.starting)
	e.roster.starting = e.roster.starting[:0]
}

func (e *Engine) admit(p *player) {
	e.world.Admit(p.viewer)
	p.confirmedRound, p.health.markRound = e.world.Round(), 0
}

// reportViewLost keeps the cell's Enter and Exit events in pairs across a resync.
func (e *Engine) reportViewLost(p *player) {
	if e.cellState.views {
		for _, id := range e.world.View(p.viewer) {
			e.cell.uplink.tell(p.in.queue, &wire.Event{Kind: wire.EventExit, Player: p.id, Object: id})
		}
	}
}

// orphan keeps a native player for the next cell. A plain one cannot be told to start again.
func (e *Engine) orphan(p *player) {
	played := p.phase == playing
	p.phase, p.since, p.viewer = waiting, e.now, nil
	if e.plain {
		e.end(p, ending{reason: wire.ReasonNoCell})
		return
	}
	e.abandonTransfer(p)
	if played {
		e.reset(p, wire.ResetCellLost)
	}
	p.conn.locked(func() { p.in.uplink, p.in.stale, p.in.epoch = nil, p.in.stale || played, p.epoch })
	e.admission.kept = append(e.admission.kept, p)
}
