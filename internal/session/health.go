package session

import (
	"net/netip"
	"time"

	"github.com/throng-relay/throng/internal/transport"
	"github.com/throng-relay/throng/internal/wire"
)

const (
	reviewEvery = 500 * time.Millisecond
	statsEvery  = time.Second
	// statsBound keeps Stats from queueing behind much of a player's own input.
	statsBound = 16 << 10
	// stuckTimeouts is for how many times players.timeout a reliable stream may make no progress.
	stuckTimeouts = 2
	// The cell hears of a round trip or a loss that has changed by more than this.
	rttChange, lossChange = 5 * time.Millisecond, 0.02
)

// health is what a player's reviews remember.
type health struct {
	stuck      bool
	progress   uint32
	progressAt time.Duration // less the relay's lost time

	resent uint64
	pacer  pacer

	// When the player has confirmed markSent packets, it has all of the rounds before markRound.
	markSent  uint32
	markRound uint64

	statsAt     time.Time
	toldRTT     time.Duration
	toldLoss    float32
	toldAddress netip.AddrPort
}

// review does what need not be done in every turn. The caller holds the connection's lock.
func (s *Session) review(t *Turn) {
	h, path, status := &s.health, s.conn.Path(), s.conn.Status()
	s.reviewAt = t.Now.Add(reviewEvery)
	t.resends += int(path.Resent - h.resent)
	s.link.Pace = h.pacer.next(s.link.Pace, path, path.Resent > h.resent)
	h.resent, s.silent = path.Resent, t.Now.Sub(path.HeardAt) > silentAfter
	h.watchProgress(status, s.shared.Clock.Running(t.Now), stuckTimeouts*s.shared.Players.Timeout-reviewEvery)

	s.dialect.settle(status)
	if sent, confirmed := s.dialect.stream(); int32(confirmed-h.markSent) >= 0 {
		s.confirmed = max(s.confirmed, h.markRound)
		h.markSent, h.markRound = sent, s.shared.Source.World.Round()
	}
	if path.RTT > 0 && !t.Now.Before(h.statsAt) {
		h.statsAt = t.Now.Add(statsEvery)
		s.shared.Monitor.RoundTrip.Observe(path.RTT.Seconds())
		s.reportStats(t, path)
	}
}

func (h *health) watchProgress(status transport.Status, now, limit time.Duration) {
	if status.Backlog == 0 || status.Progress != h.progress || h.progressAt == 0 {
		h.progress, h.progressAt = status.Progress, now
	}
	h.stuck = now-h.progressAt >= max(limit, reviewEvery)
}

func (s *Session) reportStats(t *Turn, path transport.Path) {
	h, remote := &s.health, s.conn.Peer().Remote
	same := (path.RTT-h.toldRTT).Abs() < max(rttChange, h.toldRTT/8) && max(path.Loss-h.toldLoss, h.toldLoss-path.Loss) < lossChange
	if s.viewer == nil || same && remote == h.toldAddress {
		return
	}
	t.events = wire.AppendEvent(t.events[:0], &wire.Event{Kind: wire.EventStats, Player: s.in.id, From: remote, RTTMS: uint32(path.RTT.Milliseconds()), Loss: path.Loss})
	if s.in.uplink.Offer(s.in.queue, t.events, statsBound, false) { // or else at the next review
		h.toldRTT, h.toldLoss, h.toldAddress = path.RTT, path.Loss, remote
	}
}
