package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/throng-relay/throng/bench/internal/loadtest"
	"github.com/throng-relay/throng/bench/internal/loadtest/report"
	"github.com/throng-relay/throng/internal/process"
	"github.com/throng-relay/throng/internal/scrape"
)

// figures are one run's.
type figures struct {
	report.Result
	nsPerUpdate float64
	cores       [3]float64 // the players' relay, the origin, NATS
}

type sample struct {
	at      time.Time
	updates float64
	cpu     [3]time.Duration
	err     error
}

func takeSample(ctx context.Context, front relay, measured []*process.Process) (s sample) {
	s.updates, s.err = scrape.Value(ctx, &http.Client{Timeout: patience}, front.Admin, "throng_states_total")
	for i, p := range measured {
		usage, err := process.Measure(p.PID())
		s.cpu[i], s.err = usage.CPU, errors.Join(s.err, err)
	}
	s.at = time.Now()
	return s
}

func (l *lab) measure(ctx context.Context, withEdge bool) (f figures, err error) {
	defer l.stopAll()
	front, measured, err := l.build(ctx, withEdge)
	if err != nil {
		return f, err
	}
	var from, to sample
	f.Result, err = loadtest.Run(ctx, loadtest.Options{Scenario: l.zone, Target: front.Welcome[0], Progress: func(m report.Moment) {
		if m.Phase == report.PhaseMeasuring {
			to = takeSample(ctx, front, measured)
		} else if to.at.IsZero() {
			from = takeSample(ctx, front, measured)
		}
	}})
	switch err = errors.Join(err, ctx.Err(), from.err, to.err); {
	case err != nil:
		return f, err
	case f.Violations > 0 || f.Disconnects > 0 || f.PlayersConnected != l.zone.Players || from.at.IsZero() || to.updates <= from.updates:
		return f, fmt.Errorf("the run cannot be compared:\n%s", f.Table())
	}
	f.nsPerUpdate = float64(to.cpu[0]-from.cpu[0]) / (to.updates - from.updates)
	for i := range f.cores {
		f.cores[i] = float64(to.cpu[i]-from.cpu[i]) / float64(to.at.Sub(from.at))
	}
	return f, nil
}
