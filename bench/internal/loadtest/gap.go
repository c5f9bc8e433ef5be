package loadtest

import (
	"time"

	"github.com/throng-relay/throng/bench/internal/loadtest/report"
)

// A gapMeter finds the longest time for which one bot played and got no update.
type gapMeter struct {
	on      bool
	since   time.Time // of the latest update; zero while a session has had none
	longest time.Duration
}

// observe follows each turn, so that a gap which never ends counts too.
func (g *gapMeter) observe(now time.Time, playing, updated bool) {
	if !g.since.IsZero() {
		g.longest = max(g.longest, now.Sub(g.since))
	}
	if !playing {
		g.since = time.Time{}
	} else if updated {
		g.since = now
	}
}

func (s *swarm) startGapMeters() {
	s.eachWorker(func(w *worker) {
		for _, b := range w.bots {
			b.gap = gapMeter{on: true}
			b.gap.observe(time.Now(), b.stage == playing, true)
		}
	})
}

// stopGapMeters returns the longest gap of any bot and of any probe, in milliseconds.
func (s *swarm) stopGapMeters() (ofAll, ofProbes report.Figure) {
	var all, probes durations
	s.eachWorker(func(w *worker) {
		for _, b := range w.bots {
			b.gap.on = false
			if b.gap.longest == 0 {
				continue
			}
			all.add(b.gap.longest, 1)
			if b.probe {
				probes.add(b.gap.longest, 1)
			}
		}
	})
	_, _, ofAll = all.spread(0)
	_, _, ofProbes = probes.spread(0)
	return ofAll, ofProbes
}
