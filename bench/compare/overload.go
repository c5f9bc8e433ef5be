//go:build linux

package main

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"time"

	"github.com/throng-relay/throng/bench/internal/loadtest/report"
)

const (
	maxGapMs     = 250
	maxRecoveryS = 5

	// The relay's peak memory may be this much, and so much more for each player and each object.
	baseMB, playerMB, objectMB = 128, 0.064, 0.002

	// In overload/fall, most players leave at this point of the window.
	fallAt = 5 * time.Second
	// Full rate is this share of the updates over three moments, each of which may miss one tick at its edge.
	fullRate, fullRateMoments = 0.97, 3
)

// An overload is one way of giving the relay more work than time. Each is a group of rows, and a run of the same name.
// Whatever the rows say, the run is faulty if a player is not in at the end, is dropped, or sees a violation.
type overload struct {
	name, label   string
	scenario      string
	players, npcs int // at full size
	idle          int
	seconds       float64
	tickRate      float64 // 0 is the usual one
	set           []string
	checks        []check
}

// A check is a row of one overload.
type check struct {
	label, figure string
	target        target
}

func overloads() []overload {
	const probes = 8 // of every built-in scenario
	gap := check{"a bystander's longest gap in ms", "probe_gap_ms", atMost(maxGapMs)}
	anyGap := check{"any player's longest gap in ms", "longest_gap_ms", target{}}
	return []overload{{
		name: "siege", label: "10,000 in a siege at 3 Hz", scenario: "siege", players: 10_000, seconds: 5, tickRate: 3,
		set:    []string{"aoi.max_visible=50", `inputs=[{name="Move", size=8, rate=3}]`},
		checks: []check{{"slowest join in ms", "join_ms_max", target{}}, anyGap},
	}, {
		name: "fall", label: "4,000 in a siege at 20 Hz", scenario: "siege", players: 4000, seconds: 15,
		set: []string{fmt.Sprintf(`spells=[{kind="leave", share=0.75, at="%s", for="10s"}]`, fallAt)},
		checks: []check{
			{"share of the full rate, past capacity", "rate_before_fall", atMost(fullRate)},
			{"seconds to full rate after 3 in 4 leave", "recovery_s", atMost(maxRecoveryS)},
		},
	}, {
		name: "pause", label: "2,100 with slow rounds and a pause of 1.5 s", scenario: "siege", players: 2100, seconds: 18,
		// The window outlasts the players' time-out, counted from the pause.
		set:    []string{`spells=[{kind="throttle", share=0.6, for="18s"}, {kind="pause", at="3s", for="1.5s"}]`},
		checks: []check{{"ms a round", "fanout_ms_mean", atLeast(50)}, {anyGap.label, anyGap.figure, atLeast(1400)}},
	}, {
		name: "teleport", label: "70,000 objects teleport in every tick", scenario: "zone", players: 200, npcs: 70_000, seconds: 20,
		set:    []string{"world.teleport=true"},
		checks: []check{anyGap, {"p99 state age in ms", "state_age_ms_p99", target{}}},
	}, {
		name: "known", label: "200 join a world of 100,000 known objects", scenario: "zone", players: 200 + probes, npcs: 1000, idle: 100_000, seconds: 10,
		set:    []string{"world.idle_known=true", `spells=[{kind="join", share=1, at="1s", for="200ms"}]`},
		checks: []check{gap},
	}, {
		name: "pool", label: "50,000 objects at one point are destroyed", scenario: "zone", players: 200, npcs: 1000, idle: 50_000, seconds: 5,
		set:    []string{"world.idle_at_one_point=true", `spells=[{kind="destroy_idle", at="1s"}]`},
		checks: []check{gap, {"objects left, of 51,200", "relay_objects", atMost(1200)}},
	}, {
		// At this level, each player who churns makes the relay log.
		name: "log", label: "nobody reads standard error", scenario: "zone", players: 200, npcs: 1000, seconds: 5,
		set:    []string{"log.level=debug", "churn=20", `spells=[{kind="block_log", at="1s", for="3s"}]`},
		checks: []check{gap},
	}}
}

func (o overload) group() string { return "overload/" + o.name }

func overloadRows() (rows []row) {
	for _, o := range overloads() {
		memory := math.Round(baseMB + playerMB*float64(o.players) + objectMB*float64(o.players+o.npcs+o.idle))
		checks := append([]check{{"got in and stayed", "players_connected", atLeast(float64(o.players))}}, o.checks...)
		for _, c := range append(checks, check{"peak MB", "relay_peak_mb", atMost(memory)}) {
			rows = append(rows, row{o.group(), o.label + ": " + c.label, figure{o.group(), c.figure}, figure{}, c.target})
		}
	}
	return rows
}

func (l lab) overloadLoad(o overload) load {
	w := l.load(o.scenario, o.players, o.npcs).with(pair("idle_npcs", l.scaled(o.idle))).with(o.set...)
	w.seconds, w.tickRate = o.seconds, cmp.Or(o.tickRate, w.tickRate)
	if l.overloadRelease {
		return l.onRelease(w)
	}
	return w
}

func (l lab) overloadTrials() (trials []trial) {
	for _, o := range overloads() {
		w := l.overloadLoad(o)
		trials = append(trials, trial{o.group(), func(ctx context.Context) (result, error) {
			r, err := l.bench(ctx, w)
			if err != nil {
				return r, err
			}
			r.require("views_compared", atLeast(float64(w.players)))
			if peak, ok := r.Figures["relay_peak_rss_bytes"]; ok {
				r.Figures["relay_peak_mb"] = peak / 1e6
			}
			if o.name == "fall" {
				r.measureRecovery(r.Figures["window_start_s"]+fallAt.Seconds(), w.tickRate)
			}
			return r, nil
		}})
	}
	return trials
}

// measureRecovery reads from the timeline how long after the fall, in seconds of the run, every object in view came
// in every tick again. If that never happened, it gives all the time that was left.
func (r *result) measureRecovery(fall, tickRate float64) {
	var before, after, starts []float64
	start := 0.0
	for _, m := range r.timeline {
		rate := float64(m.UpdatesPerS/m.Visible) / float64(m.Players) / tickRate
		switch {
		case m.Phase != report.PhaseMeasuring:
		case start >= fall:
			after, starts = append(after, rate), append(starts, start)
		case float64(m.AtS) <= fall:
			before = append(before, rate)
		}
		start = float64(m.AtS)
	}
	if rate := mean(before); report.Figure(rate).Known() {
		r.Figures["rate_before_fall"] = rate
	}
	if len(after) < fullRateMoments {
		return
	}
	r.Figures["recovery_s"] = start - fall
	for i := range len(after) - fullRateMoments + 1 {
		if mean(after[i:i+fullRateMoments]) >= fullRate {
			r.Figures["recovery_s"] = starts[i] - fall
			return
		}
	}
}

func mean(values []float64) (sum float64) {
	for _, value := range values {
		sum += value
	}
	return sum / float64(len(values))
}
