//go:build linux

package main

import (
	"context"
	"net"
	"slices"
)

const (
	mtu           = "players.mtu=1400" // as in the C baseline
	npcsPerPlayer = 4
	smallDivisor  = 20
	// Runs that measure no CPU get a shorter window, to keep a round short.
	shortWindow = 0.6
)

// A trial makes one run.
type trial struct {
	name string
	run  runner
}

type runner func(context.Context) (result, error)

// A load is a built-in scenario at some size.
type load struct {
	scenario          string
	players, npcs     int
	tickRate, seconds float64
	set               []string
}

func (l lab) scaled(count int) int {
	if l.small {
		return count / smallDivisor
	}
	return count
}

func (l lab) load(scenario string, players, npcs int) load {
	return load{scenario: scenario, players: l.scaled(players), npcs: l.scaled(npcs), tickRate: 20, seconds: l.seconds}
}

func (l lab) zone(players int) load { return l.load("zone", players, npcsPerPlayer*players) }

func (w load) with(pairs ...string) load {
	w.set = slices.Concat(w.set, pairs)
	return w
}

func (w load) short() load {
	w.seconds = max(1, w.seconds*shortWindow)
	return w
}

func (w load) pairs() []string {
	return append([]string{pair("players", w.players), pair("npcs", w.npcs), pair("tick_rate", w.tickRate), pair("duration", seconds(w.seconds))}, w.set...)
}

// trials lists the runs of a round. Those that are compared stand close together, since the machine's speed drifts.
func (l lab) trials() []trial {
	zone, crowd, broadcast := l.zone(2000), l.load("crowd", 1000, 0), l.load("broadcast", 1000, 0)
	arena := l.load("arena", 1500, npcsPerPlayer*1500)
	town := l.load("town", 300, 3000).short()
	// At 20 Hz the bots cannot read a crowd in the gaps, and the relay would slow down for them.
	spacedCrowd := crowd.with("warmup=4s")
	spacedCrowd.tickRate /= 2
	onCores := func(w load, cores int) runner {
		return l.relay(w.short().with("read_between_fanouts=true", pair("relay_cores", cores)))
	}
	return slices.Concat([]trial{
		{"cellcost", l.cellCost(zone)},
		{"zone-c", l.baseline(zone, "direct", 100)},
		{"zone", l.relay(zone)},
		{"zone-recorded", l.relay(l.recorded(zone))},
		{"zone-sealed", l.relay(zone.sealed())},
		{"zone-release", l.relay(l.onRelease(zone))},
		{"zone-welcome", l.relay(zone.with("redirect.enabled=false"))},
		{"zone-idle", l.relay(zone.with(pair("idle_npcs", l.scaled(80_000))))},
		{"siege", l.relay(l.load("siege", 2000, 0))},
		{"zone-200", l.relay(l.zone(200))},
		{"arena-c", l.baseline(arena, "direct", 100)},
		{"arena", l.relay(arena)},
		{"arena-sealed", l.relay(arena.sealed())},
		{"arena-release", l.relay(l.onRelease(arena))},
		{"crowd-c", l.baseline(crowd, "direct", 0)},
		{"crowd", l.relay(crowd)},
		{"crowd-release", l.relay(l.onRelease(crowd))},
		{"broadcast-c", l.baseline(broadcast, "broadcast", 0)},
		{"broadcast", l.relay(broadcast)},
		{"zone-profile", l.profiled(zone)},
		{"arena-profile", l.profiled(arena)},
		{"crowd-700", l.relay(l.load("crowd", 700, 0).short())},
		{"broadcast-700", l.relay(l.load("broadcast", 700, 0).short())},
		{"zone-1-core", onCores(zone, 1)},
		{"zone-2-cores", onCores(zone, 2)},
		{"crowd-1-core", onCores(spacedCrowd, 1)},
		{"crowd-2-cores", onCores(spacedCrowd, 2)},
		{"joins-sealed", l.relay(zone.sealed().allAtOnce())},
		{"zone-100", l.relay(l.zone(100).short())},
		{"zone-500", l.relay(l.zone(500).short())},
		{"town-tcp", l.relay(town.with("link=tcp"))},
		{"town-udp", l.relay(town.with("link=udp"))},
		{"town-unix", l.relay(town.with("link=unix"))},
		{"tuning", l.tuning(zone)},
		{"governor-off", l.starved(false)},
		{"governor-on", l.starved(true)},
	}, l.webTrials(), l.overloadTrials())
}

func (l lab) bench(ctx context.Context, w load, flags ...string) (result, error) {
	r, err := measure(ctx, slices.Concat([]string{l.program("throng"), "bench", w.scenario, "--json"}, setFlags(w.pairs()...), flags)...)
	if err == nil {
		r.requireUnbroken(w.players)
	}
	return r, err
}

func (l lab) relay(w load, flags ...string) runner {
	return func(ctx context.Context) (result, error) {
		r, err := l.bench(ctx, w.with(mtu), flags...)
		if err != nil {
			return r, err
		}
		r.requireKeepingUp(w.tickRate)
		f, players := r.Figures, float64(w.players)
		if slices.Contains(w.set, "redirect.enabled=false") {
			r.require("players_on_own_port", atMost(0))
		} else {
			r.require("players_on_own_port", atLeast(players))
		}
		if cores, ok := f["relay_cpu_cores"]; ok {
			f["relay_us_per_player_s"] = cores * 1e6 / players
		}
		if f["relay_rss_bytes"] > 0 && f["relay_idle_rss_bytes"] > 0 {
			f["rss_kb_per_player"] = (f["relay_rss_bytes"] - f["relay_idle_rss_bytes"]) / 1000 / players
		}
		return r, nil
	}
}

// baseline runs the C server. It may fall short of 20 Hz, but what it loses would flatter the relay.
func (l lab) baseline(w load, mode string, visible int) runner {
	return func(ctx context.Context) (result, error) {
		port, err := freePort()
		if err != nil {
			return result{}, err
		}
		program := l.program("enetbench")
		if w.scenario == "arena" {
			program += "-arena"
		}
		r, err := measure(ctx, program, pair("--mode", mode), pair("--players", w.players),
			pair("--npcs", w.npcs), pair("--visible", visible), pair("--seconds", w.seconds), pair("--port", port))
		if err == nil {
			r.require("connected", atLeast(float64(w.players)))
			r.require("delivered_ratio", atLeast(minDelivered))
		}
		return r, err
	}
}

func freePort() (int, error) {
	conn, err := net.ListenUDP("udp4", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return 0, err
	}
	return conn.LocalAddr().(*net.UDPAddr).Port, conn.Close()
}
