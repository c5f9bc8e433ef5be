//go:build linux

package main

import (
	"fmt"
	"slices"
	"strings"
)

// A row holds one figure to a target, or the ratio of two.
type row struct {
	group, label string
	of, against  figure // against may be empty
	target       target
}

// A figure is a field of a run's result.
type figure struct{ run, name string }

func allRows() []row {
	cpu := func(run string) figure { return figure{run, "relay_ns_per_update"} }
	bare := func(run string) figure { return figure{run, "ns_per_update"} }
	age := func(run, percentile string) figure { return figure{run, "state_age_ms_" + percentile} }
	fanOut := func(run string) figure { return figure{run, "fanout_ms_mean"} }
	traffic := func(when string) figure { return figure{"tuning", "traffic_" + when} }
	delivery := func(group, run string) row {
		return row{group, run + ": delivered, at 20 Hz, all on own ports", figure{run, "delivered_ratio"}, figure{}, atLeast(minDelivered)}
	}
	var none figure
	tickOfC, bytes := figure{"zone-c", "cpu_ms_per_tick"}, figure{"zone", "bytes_per_update"}
	return slices.Concat([]row{
		delivery("zone", "zone"),
		{"zone", "zone: p99 ms to a socket, against C direct's tick", age("zone", "p99"), tickOfC, atMost(0.75)},
		{"zone", "zone: bytes per state", bytes, none, atMost(24.3)},

		delivery("crowd", "crowd"),
		delivery("crowd", "crowd-700"),
		{"crowd", "crowd: ns per update, against C direct", cpu("crowd"), bare("crowd-c"), atMost(0.4)},
		{"crowd", "crowd: the same, to the loosest target", cpu("crowd"), bare("crowd-c"), atMost(0.6)},

		delivery("broadcast", "broadcast"),
		delivery("broadcast", "broadcast-700"),
		{"broadcast", "broadcast: ns per update, against C broadcast", cpu("broadcast"), bare("broadcast-c"), atMost(0.45)},

		{"cell", "zone: game thread's ms a tick, against C direct", figure{"cellcost", "cpu_ms_per_tick"}, tickOfC, atMost(1.0 / 30)},
		{"cores", "zone: fan-out ms, two cores against one", fanOut("zone-2-cores"), fanOut("zone-1-core"), atMost(0.6)},
		{"cores", "crowd: fan-out ms, two cores against one", fanOut("crowd-2-cores"), fanOut("crowd-1-core"), atMost(0.6)},
		{"welcome", "zone: ns per update, welcome port against own ports", cpu("zone-welcome"), cpu("zone"), atMost(1.2)},
		{"scale", "zone: ns per update, 2,000 players against 200", cpu("zone"), cpu("zone-200"), atMost(1.3)},
		{"scale", "zone: ns per update, 80,000 idle NPCs against none", cpu("zone-idle"), cpu("zone"), atMost(1.3)},

		delivery("siege", "siege"),
		{"siege", "siege: µs of CPU a player a second, against zone",
			figure{"siege", "relay_us_per_player_s"}, figure{"zone", "relay_us_per_player_s"}, atMost(1.5)},

		delivery("town", "town-tcp"),
		delivery("town", "town-udp"),
		delivery("town", "town-unix"),

		{"latency", "added ms at 100 players, p50", age("zone-100", "p50"), none, target{}},
		{"latency", "added ms at 100 players, p99", age("zone-100", "p99"), none, target{}},
		{"latency", "added ms at 500 players, p50", age("zone-500", "p50"), none, target{}},
		{"latency", "added ms at 500 players, p99", age("zone-500", "p99"), none, target{}},
		{"latency", "added ms at 2,000 players, p50", age("zone", "p50"), none, target{}},
		{"latency", "added ms at 2,000 players, p99", age("zone", "p99"), none, target{}},

		{"tuning", "MB/s within 1 s of aoi.radius=25, against before", traffic("half_radius"), traffic("before"), between(0.2, 0.35)},
		{"tuning", "MB/s within 1 s of sync.sendrate=10, against before", traffic("half_sendrate"), traffic("restored"), between(0.4, 0.6)},

		{"governor", "half the CPU: steps that the governor took", figure{"governor-on", "governor_level"}, none, atLeast(1)},
		{"governor", "half the CPU: p99 state age in ms, governor on", age("governor-on", "p99"), none, atMost(150)},
		{"governor", "half the CPU: p99 state age, governor on against off", age("governor-on", "p99"), age("governor-off", "p99"), atMost(1)},
		{"governor", "seconds from the crowd's leaving to full settings", figure{"governor-on", "release_s"}, none, atMost(15)},
	}, deltaRows(), sealedRows(), recordRows(), webRows(), releaseRows(), overloadRows())
}

func (r row) runs() []string {
	if r.against.run == "" {
		return []string{r.of.run}
	}
	return slices.Compact([]string{r.of.run, r.against.run})
}

func groups(rows []row) (names []string) {
	for _, r := range rows {
		names = append(names, r.group)
	}
	return slices.Compact(names)
}

// in reports whether name is the row's group, or a part of it before a slash.
func (r row) in(name string) bool { return r.group == name || strings.HasPrefix(r.group, name+"/") }

// pick keeps the rows of the groups in a list with commas, or all for an empty one.
func pick(rows []row, list string) ([]row, error) {
	if list == "" {
		return rows, nil
	}
	wanted := strings.Split(strings.ReplaceAll(list, " ", ""), ",")
	for _, name := range wanted {
		if !slices.ContainsFunc(rows, func(r row) bool { return r.in(name) }) {
			return nil, fmt.Errorf("--only: %q is none of %s", name, strings.Join(groups(rows), ", "))
		}
	}
	return slices.DeleteFunc(rows, func(r row) bool { return !slices.ContainsFunc(wanted, r.in) }), nil
}

// runsOf lists the runs that the rows need.
func runsOf(rows []row) (names []string) {
	for _, r := range rows {
		names = append(names, r.runs()...)
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}
