//go:build linux

package main

// webPlayers is few enough that two cores carry the relay and the bots' QUIC too.
const webPlayers = 300

func webRows() (rows []row) {
	var none figure
	cpu := func(run string) figure { return figure{"arena-300-" + run, "relay_us_per_player_s"} }
	for _, t := range []struct {
		name    string
		against target
	}{{"udp", target{}}, {"websocket", atMost(2.5)}, {"webtransport", atMost(6)}} {
		rows = append(rows,
			row{"web/arena", "arena: µs of CPU a second for a player on " + t.name, cpu(t.name), none, target{}},
			row{"web/arena", "arena: kB for a player on " + t.name, figure{"arena-300-" + t.name, "rss_kb_per_player"}, none, target{}})
		if t.name != "udp" {
			rows = append(rows,
				row{"web/arena", "arena: a player's CPU, " + t.name + " against udp", cpu(t.name), cpu("udp"), t.against},
				row{"web/town", "town: violations, with 300 bots on " + t.name, figure{"town-" + t.name, "violations"}, none, atMost(0)})
		}
	}
	return append(rows,
		row{"web/stalled", "100 stalled web players: a bystander's longest gap in ms", figure{"web-stalled", "probe_gap_ms"}, none, atMost(maxGapMs)},
		row{"web/stalled", "100 stalled web players: the others' delivery", figure{"web-stalled", "delivered_ratio"}, none, atLeast(minDelivered)})
}

func (l lab) webTrials() []trial {
	arena, town := l.load("arena", webPlayers, npcsPerPlayer*webPlayers), l.load("town", webPlayers, 3000).short()
	on := func(w load, transport string) runner {
		return l.relay(w.with("transport="+transport, "redirect.enabled=false"))
	}
	return []trial{
		{"arena-300-udp", l.relay(arena)},
		{"arena-300-websocket", on(arena, "websocket")},
		{"arena-300-webtransport", on(arena, "webtransport")},
		{"town-websocket", on(town, "websocket")},
		{"town-webtransport", on(town, "webtransport")},
		// The time-out outlasts the run, so that they stay stalled to its end.
		{"web-stalled", l.relay(arena.with(pair("stalled", l.scaled(100)), "players.timeout=5m"))},
	}
}
