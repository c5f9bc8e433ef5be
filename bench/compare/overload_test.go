//go:build linux

package main

import (
	"testing"

	"github.com/throng-relay/throng/bench/internal/loadtest/report"
	"github.com/throng-relay/throng/bench/internal/scenario"
)

func TestEveryOverloadIsAValidScenario(t *testing.T) {
	for _, o := range overloads() {
		w := lab{}.overloadLoad(o)
		if _, err := scenario.Load(w.scenario, w.pairs()); err != nil {
			t.Errorf("%s: %v", o.name, err)
		}
	}
}

func TestRecoveryIsTheStartOfALastingFullRate(t *testing.T) {
	for want, rates := range map[float64][]report.Figure{
		0: {0.5, 0.5, 1, 1, 1, 1},
		3: {0.5, 0.5, 0.6, 1, 0.7, 0.95, 1.05, 1},
		6: {0.5, 0.5, 0.9, 0.9, 0.9, 0.9, 1, 1}, // it never lasts
	} {
		r := result{Figures: map[string]float64{}}
		for i, rate := range rates {
			r.timeline = append(r.timeline, report.Moment{
				AtS: report.Figure(i + 1), Phase: report.PhaseMeasuring, Players: 10, Visible: 5, UpdatesPerS: rate * 10 * 5 * 20,
			})
		}
		r.measureRecovery(2, 20)
		if got, ok := r.Figures["recovery_s"]; !ok || got != want || r.Figures["rate_before_fall"] != 0.5 {
			t.Errorf("%v gave %v, want a recovery of %g s", rates, r.Figures, want)
		}
	}
}
