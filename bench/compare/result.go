//go:build linux

package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/throng-relay/throng/bench/internal/loadtest/report"
)

const (
	minDelivered = 0.99
	minTickShare = 0.975
	minTickHz    = 20 * minTickShare
)

// A result is what one run measured. A figure that could not be measured is absent.
type result struct {
	Figures  map[string]float64 `json:"figures"`
	Faults   []string           `json:"faults,omitempty"` // why the figures must not be trusted
	Behind   []string           `json:"behind,omitempty"` // the relay or the bots could not keep up
	Warnings []string           `json:"warnings,omitempty"`

	timeline []report.Moment
}

// A round holds one result of each run, by name.
type round map[string]result

func parseResult(text []byte) (result, error) {
	var fields map[string]any
	var bench struct{ Timeline []report.Moment }
	if err := errors.Join(json.Unmarshal(text, &fields), json.Unmarshal(text, &bench)); err != nil {
		return result{}, fmt.Errorf("no figures in %.200q: %w", text, err)
	}
	r := result{Figures: map[string]float64{}, timeline: bench.Timeline}
	for name, value := range fields {
		if number, ok := value.(float64); ok {
			r.Figures[name] = number
		}
	}
	for _, name := range []string{"warnings", "violation_samples"} {
		list, _ := fields[name].([]any)
		for _, item := range list {
			r.Warnings = append(r.Warnings, fmt.Sprint(item))
		}
	}
	return r, nil
}

// require notes a fault unless the figure was measured and lies within the target.
func (r *result) require(name string, t target) {
	if value, ok := r.Figures[name]; !ok {
		r.Faults = append(r.Faults, name+" was not measured")
	} else if !t.holds(value) {
		r.Faults = append(r.Faults, fmt.Sprintf("%s is %.5g, not %s", name, value, t))
	}
}

// requireUnbroken is what every run of bots must meet, even on a relay that is starved or retuned.
func (r *result) requireUnbroken(players int) {
	r.require("players_connected", atLeast(float64(players)))
	r.require("disconnects", atMost(0))
	r.require("violations", atMost(0))
}

// requireKeepingUp makes no fault of a shortfall, since a relay's figures still count what was delivered.
func (r *result) requireKeepingUp(tickRate float64) {
	r.require("tick_hz", atLeast(minTickShare*tickRate))
	r.require("delivered_ratio", atLeast(0))
	if delivered, ok := r.Figures["delivered_ratio"]; ok && delivered < minDelivered {
		r.Behind = append(r.Behind, fmt.Sprintf("delivered_ratio is %.3f", delivered))
	}
}

func (r result) String() string {
	var b strings.Builder
	for _, name := range []string{
		"players", "tick_hz", "delivered_ratio", "visible", "relay_ns_per_update", "ns_per_update", "cpu_ms_per_tick",
		"inputs_per_tick", "relay_cpu_cores", "bot_cpu_cores", "other_cores", "fanout_ms_mean", "state_age_ms_p50",
		"state_age_ms_p99", "bytes_per_update", "datagrams_per_tick", "rss_kb_per_player", "player_ns_per_update", "serial_share", "whole_share",
		"traffic_before",
		"traffic_half_radius", "traffic_restored", "traffic_half_sendrate", "needed_cores", "allowed_cores", "used_cores",
		"governor_level", "release_s", "players_joined", "join_ms_max", "probe_gap_ms", "recovery_s", "relay_peak_mb",
	} {
		if value, ok := r.Figures[name]; ok {
			fmt.Fprintf(&b, "%s=%s ", name, number(value))
		}
	}
	for _, warning := range r.Warnings {
		b.WriteString("\n    warning: " + warning)
	}
	for _, fault := range r.Faults {
		b.WriteString("\n    FAULT: " + fault)
	}
	return b.String()
}
