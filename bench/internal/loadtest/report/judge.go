package report

import (
	"fmt"
	"time"

	"github.com/throng-relay/throng/bench/internal/scenario"
)

// Judge sets Passed and Failures. A threshold on a figure that could not be measured is missed.
func (r *Result) Judge(t scenario.Thresholds) {
	r.Failures = []string{}
	if r.Interrupted {
		r.Failures = append(r.Failures, "the run was cut short")
	}
	if r.PlayersConnected < r.Players && t.MaxDisconnects == 0 {
		r.Failures = append(r.Failures, fmt.Sprintf("only %d of %d players were connected", r.PlayersConnected, r.Players))
	}
	ms := func(d time.Duration) float64 { return d.Seconds() * 1000 }
	for _, c := range []struct {
		field, key string
		got        Figure
		limit      float64
		on, least  bool
	}{
		{"violations", "max_violations", Figure(r.Violations), float64(t.MaxViolations), t.MaxViolations >= 0, false},
		{"disconnects", "max_disconnects", Figure(r.Disconnects), float64(t.MaxDisconnects), t.MaxDisconnects >= 0, false},
		{"pop_ins", "max_pop_ins", r.PopIns, float64(t.MaxPopIns), t.MaxPopIns >= 0, false},
		{"tick_hz", "min_tick_hz", r.TickHz, t.MinTickHz, t.MinTickHz > 0, true},
		{"delivered_ratio", "min_delivered_ratio", r.DeliveredRatio, t.MinDeliveredRatio, t.MinDeliveredRatio > 0, true},
		{"state_age_ms_p99", "max_state_age", r.StateAgeMsP99, ms(t.MaxStateAge), t.MaxStateAge > 0, false},
		{"round_trip_ms_p99", "max_round_trip", r.RoundTripMsP99, ms(t.MaxRoundTrip), t.MaxRoundTrip > 0, false},
		{"join_ms_p99", "max_join_time", r.JoinMsP99, ms(t.MaxJoinTime), t.MaxJoinTime > 0, false},
		{"probe_gap_ms", "max_gap", r.ProbeGapMs, ms(t.MaxGap), t.MaxGap > 0, false},
		{"hit_share", "min_hit_share", r.HitShare, t.MinHitShare, t.MinHitShare > 0, true},
		{"missed_share", "max_missed_share", r.MissedShare, t.MaxMissedShare, t.MaxMissedShare > 0, false},
		{"starved_share", "max_starved_share", r.StarvedShare, t.MaxStarvedShare, t.MaxStarvedShare > 0, false},
		{"bytes_per_player_per_s", "max_bandwidth", r.BytesPerPlayerPerS, float64(t.MaxBandwidth), t.MaxBandwidth > 0, false},
		{"relay_cpu_cores", "max_relay_cores", r.RelayCPUCores, t.MaxRelayCores, t.MaxRelayCores > 0, false},
	} {
		switch got := float64(c.got); {
		case !c.on:
		case !c.got.Known():
			r.Failures = append(r.Failures, fmt.Sprintf("%s was not measured, and thresholds.%s needs it", c.field, c.key))
		case c.least && got < c.limit, !c.least && got > c.limit:
			r.Failures = append(r.Failures, fmt.Sprintf("%s is %.6g, and thresholds.%s is %.6g", c.field, got, c.key, c.limit))
		}
	}
	r.Passed = len(r.Failures) == 0
}
