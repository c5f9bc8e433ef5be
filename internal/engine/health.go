package engine

import (
	"net/netip"
	"time"

	"github.com/throng-relay/throng/internal/enet"
	"github.com/throng-relay/throng/internal/wire"
)

const (
	reviewEvery = 500 * time.Millisecond
	statsEvery  = time.Second
	// A path is overloaded when its queue delays datagrams by this much, or it needs this share of
	// resends. Both lie above what polling once a tick, or ordinary loss, brings about.
	overloadDelay = 250 * time.Millisecond
	overloadLoss  = 0.5
	minPace       = 0.02
	// The cell hears of a round trip or a loss that has changed by more than this.
	rttChange, lossChange = 5 * time.Millisecond, 0.02
)

// health is what a player's reviews remember.
type health struct {
	confirmed uint32  // Stream packets from the player that it has been told we have
	calm      float32 // reviews in a row without such a delay
	resent    uint64
	delay     time.Duration // in the path's queue, at the last review

	// When the player has confirmed markSent packets, it has all of the rounds before markRound.
	markSent  uint32
	markRound uint64

	statsAt     time.Time
	toldRTT     time.Duration
	toldLoss    float32
	toldAddress netip.AddrPort
}

// review does what need not be done in every turn. The caller holds the connection's lock.
func (p *player) review(l *lane) {
	c, h := p.conn, &p.health
	p.reviewAt = l.now.Add(reviewEvery)
	stats := c.peer.Stats()
	l.tally.resends += int(stats.Resent - h.resent)
	p.link.Pace = h.nextPace(p.link.Pace, stats)
	h.resent = stats.Resent

	if confirmed := p.sent - uint32(c.peer.UnconfirmedCount(0)); p.e.plain || int32(confirmed-h.markSent) >= 0 {
		p.confirmedRound = max(p.confirmedRound, h.markRound)
		h.markSent, h.markRound = p.sent, p.e.world.Round()
	}
	if p.in.received != h.confirmed {
		h.confirmed = p.in.received
		p.tell(l, wire.Record{Kind: wire.RecordConfirm, Received: h.confirmed})
	}
	if stats.RTT > 0 && !l.now.Before(h.statsAt) {
		h.statsAt = l.now.Add(statsEvery)
		p.e.count.RoundTrip.Observe(stats.RTT.Seconds())
		p.reportStats(l, stats)
	}
}

// nextPace gives an overloaded path fewer states, which are then newer. It tries for more again,
// slowly at first, and ever faster while the path's queue stays empty.
func (h *health) nextPace(pace float32, stats enet.Stats) float32 {
	before := h.delay
	h.delay, h.calm = stats.LatestRTT-stats.MinRTT, min(h.calm+1, 10)
	if h.delay > overloadDelay/2 {
		h.calm = 0
	}
	switch {
	case stats.Loss > overloadLoss && stats.Resent > h.resent, min(before, h.delay) > overloadDelay && h.delay >= before:
		h.calm = 0
		return max(pace*0.6, minPace)
	case h.delay > overloadDelay: // one late answer, or a queue that is emptying
		return pace
	}
	return min(pace*(1.03+0.005*h.calm*h.calm), 1)
}

func (p *player) reportStats(l *lane, stats enet.Stats) {
	h, remote := &p.health, p.conn.remote
	same := (stats.RTT-h.toldRTT).Abs() < max(rttChange, h.toldRTT/8) && max(stats.Loss-h.toldLoss, h.toldLoss-stats.Loss) < lossChange
	if p.viewer == nil || same && remote == h.toldAddress {
		return
	}
	l.events = wire.AppendEvent(l.events[:0], &wire.Event{Kind: wire.EventStats, Player: p.id, From: remote, RTTMS: uint32(stats.RTT.Milliseconds()), Loss: stats.Loss})
	if p.e.cell.uplink.offer(p.in.queue, l.events, turnSize, false) { // or else at the next review
		h.toldRTT, h.toldLoss, h.toldAddress = stats.RTT, stats.Loss, remote
	}
}
