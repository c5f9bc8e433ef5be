//go:build linux

package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
)

const (
	// serialWork matches the goroutines that no second core can help: the loop, and the reader of the cell's ticks.
	serialWork = `engine\.\(\*loop\)\.run$|celllink\.\(\*Link\)\.read$`
	// profileWindows makes a profiled run longer, since a profile has only 100 samples for each second of CPU.
	profileWindows = 3
	// The kernel takes samples at its own ticks. At 20 Hz they would fall on the same points of every round.
	profileTickRate = 21
)

func deltaRows() []row {
	cpu := func(run string) figure { return figure{run, "relay_ns_per_update"} }
	bytes := func(run string) figure { return figure{run, "bytes_per_update"} }
	var none figure
	return []row{
		{"deltas/arena/release", "arena: delivered, at 20 Hz, all on own ports", figure{"arena", "delivered_ratio"}, none, atLeast(minDelivered)},
		{"deltas/arena/release", "arena: ns per update, against the released relay", cpu("arena"), cpu("arena-release"), atMost(0.9)},
		{"deltas/arena/release", "arena: a player's ns per update, against whole states",
			figure{"arena", "player_ns_per_update"}, figure{"arena-release", "player_ns_per_update"}, target{}},
		{"deltas/arena/c", "arena: ns per update, against C direct", cpu("arena"), figure{"arena-c", "ns_per_update"}, atMost(0.6)},
		{"deltas/arena/c", "arena: bytes per state, against C direct", bytes("arena"), bytes("arena-c"), atMost(0.3)},
		{"deltas/crowd", "crowd: ns per update with deltas, against the released relay", cpu("crowd"), cpu("crowd-release"), atMost(0.6)},
		{"deltas/zone/c", "zone: ns per update, against C direct", cpu("zone"), figure{"zone-c", "ns_per_update"}, atMost(1.1)},
		{"deltas/zone/c", "zone: bytes per state, against C direct", bytes("zone"), bytes("zone-c"), atMost(0.7)},
		{"deltas/zone/memory", "zone: KB of RSS a player, above an empty relay", figure{"zone", "rss_kb_per_player"}, none, atMost(48)},
		{"deltas/serial/zone", "zone: share of the CPU on one core alone", figure{"zone-profile", "serial_share"}, none, atMost(0.08)},
		{"deltas/serial/arena", "arena: share of the CPU on one core alone", figure{"arena-profile", "serial_share"}, none, atMost(0.08)},
	}
}

// profiled is a run of its own, since profiling costs the relay CPU.
func (l lab) profiled(w load) runner {
	w.seconds, w.tickRate = w.seconds*profileWindows, profileTickRate
	return func(ctx context.Context) (result, error) {
		dir := cmp.Or(l.profiles, l.dir)
		if err := os.MkdirAll(dir, 0o777); err != nil {
			return result{}, err
		}
		file := filepath.Join(dir, w.scenario+".pprof")
		r, err := l.relay(w, "--cpu-profile", file)(ctx)
		if err != nil {
			return r, err
		}
		top, err := output(ctx, "go", "tool", "pprof", "-top", "-unit=ms", "-nodefraction=0", "-focus="+serialWork, file)
		if err == nil {
			r.Figures["serial_share"], err = focusedShare(top)
		}
		return r, err
	}
}

var pprofSummary = regexp.MustCompile(`accounting for [\d.]+ms, ([\d.]+)% of`)

// focusedShare reads pprof's -top. A share of 0 means that serialWork is out of date, so it is an error.
func focusedShare(top []byte) (float64, error) {
	match := pprofSummary.FindSubmatch(top)
	if match == nil {
		return 0, fmt.Errorf("the profile has no sample in %s: %.300q", serialWork, top)
	}
	percent, err := strconv.ParseFloat(string(match[1]), 64)
	return percent / 100, err
}
