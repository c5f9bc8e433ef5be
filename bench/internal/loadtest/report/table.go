package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/throng-relay/throng/bench/internal/scenario"
	"github.com/throng-relay/throng/internal/logging"
)

type row struct{ Label, Text string }

func (r Result) rows() []row {
	spread := func(p50, p99, most Figure) string {
		return fmt.Sprintf("p50 %s, p99 %s, max %s", millis(p50), millis(p99), millis(most))
	}
	rows := []row{
		{"Players", fmt.Sprintf("%d of %d connected, %d on their own port; %d got in", r.PlayersConnected, r.Players, r.PlayersOnOwnPort, r.PlayersJoined)},
		{"Disconnects", fmt.Sprint(r.Disconnects) + breakdown(r.DisconnectReasons)},
		{"Violations", fmt.Sprintf("%d%s, with %d views compared with the truth", r.Violations, breakdown(r.ViolationsByKind), r.ViewsCompared)},
		{"Ticks", fmt.Sprintf("%s for %s", in("Hz")(r.TickHz), in("s")(r.DurationS))},
		{"Updates", fmt.Sprintf("%s a second, %s of those due", count(r.UpdatesPerS), percent(r.DeliveredRatio))},
		{"Views", fmt.Sprintf("%s objects each, %s popped in", plain(r.Visible), plain(r.PopIns))},
		{"Join time", spread(r.JoinMsP50, r.JoinMsP99, r.JoinMsMax)},
		{"State age", spread(r.StateAgeMsP50, r.StateAgeMsP99, r.StateAgeMsMax)},
		{"Round trip", spread(r.RoundTripMsP50, r.RoundTripMsP99, r.RoundTripMsMax)},
		{"Longest gap", fmt.Sprintf("%s at a probe, %s at any player", millis(r.ProbeGapMs), millis(r.LongestGapMs))},
		{"Bandwidth", fmt.Sprintf("%s a player, %s an update, %s datagrams a tick", byteRate(r.BytesPerPlayerPerS), size(r.BytesPerUpdate), plain(r.DatagramsPerTick))},
		{"Relay CPU", fmt.Sprintf("%s, %s an update, %s a fan-out", cores(r.RelayCPUCores), in("ns")(r.RelayNsPerUpdate), millis(r.FanoutMsMean))},
		{"Relay memory", fmt.Sprintf("%s, from %s when empty, %s at its peak", size(r.RelayRSSBytes), size(r.RelayIdleRSSBytes), size(r.RelayPeakRSSBytes))},
		{"Cell", fmt.Sprintf("%s, %s", cores(r.CellCPUCores), size(r.CellRSSBytes))},
		{"Decoding", fmt.Sprintf("%s an update at a player; %s of states went whole", in("ns")(r.PlayerNsPerUpdate), percent(r.WholeShare))},
		{"Bots", fmt.Sprintf("%s, %s of turns late", cores(r.BotCPUCores), percent(r.BotLateShare))},
	}
	if r.Shots > 0 {
		rows = append(rows,
			row{"Shots", fmt.Sprintf("%s of %d hit, and %s would without rewind", percent(r.HitShare), r.Shots, percent(r.HitShareWithoutRewind))},
			row{"Smoothness", fmt.Sprintf("%s of commands missed, %s of frames out of states", percent(r.MissedShare), percent(r.StarvedShare))})
	}
	return rows
}

func breakdown(counts map[string]int) string {
	if len(counts) == 0 {
		return ""
	}
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, fmt.Sprintf("%s %d", name, counts[name]))
	}
	return " (" + strings.Join(parts, ", ") + ")"
}

func verdict(passed bool) string {
	if passed {
		return "passed"
	}
	return "failed"
}

// Table writes the result for people.
func (r Result) Table() string {
	var lines [][]string
	for _, row := range r.rows() {
		lines = append(lines, []string{row.Label, row.Text})
	}
	return fmt.Sprintf("%s: %s\n\n", logging.Escape(r.Scenario), verdict(r.Passed)) + align(lines) +
		notes("Violation", r.ViolationSamples) + notes("Warning", r.Warnings) + notes("Missed", r.Failures)
}

func (s Series) grid() [][]string {
	grid := [][]string{{s.Key, "In view", "Updates/s", "Delivered", "Per player", "Age p99", "Relay CPU", "Relay RSS", "Pop-ins", "Violations", "Verdict"}}
	for _, run := range s.Runs {
		r := run.Result
		grid = append(grid, []string{
			run.Value, plain(r.Visible), count(r.UpdatesPerS), percent(r.DeliveredRatio), byteRate(r.BytesPerPlayerPerS), millis(r.StateAgeMsP99),
			cores(r.RelayCPUCores), size(r.RelayRSSBytes), plain(r.PopIns), fmt.Sprint(r.Violations), verdict(r.Passed),
		})
	}
	return grid
}

func (s Series) notes(of func(Result) []string) []string {
	var all []string
	for _, run := range s.Runs {
		for _, note := range of(run.Result) {
			all = append(all, fmt.Sprintf("%s=%s: %s", s.Key, run.Value, note))
		}
	}
	return all
}

func (s Series) headline() string {
	switch {
	case s.MaxPlayers == nil:
		return "sweep of " + s.Key + s.sightNote()
	case *s.MaxPlayers == 0:
		return "no run met the thresholds"
	default:
		return fmt.Sprintf("%d players met the thresholds", *s.MaxPlayers)
	}
}

func warningsOf(r Result) []string { return r.Warnings }
func failuresOf(r Result) []string { return r.Failures }

// Table writes the series for people.
func (s Series) Table() string {
	s = s.sorted()
	return logging.Escape(s.Scenario+": "+s.headline()) + "\n\n" + align(s.grid()) +
		notes("Warning", s.notes(warningsOf)) + notes("Missed", s.notes(failuresOf))
}

// EstimateTable writes an estimate for people.
func EstimateTable(e scenario.Estimate) string {
	return logging.Escape(e.Scenario) + ": estimate\n\n" + align([][]string{
		{"Load", fmt.Sprintf("%s changing objects (of %s in view) × %d players × %s × %s", plain(Figure(e.Changing)),
			plain(Figure(e.Visible)), e.Players, in("Hz")(Figure(e.UpdateHz)), size(Figure(e.StateBytes)))},
		{"As sent", size(Figure(e.CodedBytes)) + " a state"},
		{"Updates", count(Figure(e.UpdatesPerS)) + " a second"},
		{"To each player", byteRate(Figure(e.BytesPerPlayerPerS))},
		{"To all players", fmt.Sprintf("%s, or %s with IP and UDP headers", byteRate(Figure(e.BytesPerS)), scaled(Figure(e.WireBitsPerS), " ", "bit/s"))},
		{"From all players", byteRate(Figure(e.InputBytesPerS))},
		{"From the cell", byteRate(Figure(e.CellBytesPerS))},
	}) + notes("Warning", e.Warnings)
}

// Line writes the moment as a status line, without what was not measured.
func (m Moment) Line() string {
	line := fmt.Sprintf("%3.0fs %d players", float64(m.AtS), m.Players)
	for _, part := range []struct {
		figure Figure
		text   string
	}{
		{m.TickHz, fmt.Sprintf("%.0f Hz", float64(m.TickHz))},
		{m.UpdatesPerS, count(m.UpdatesPerS) + " updates/s"},
		{m.BytesPerS, byteRate(m.BytesPerS)},
		{m.StateAgeMsP50, "age " + millis(m.StateAgeMsP50)},
		{m.RelayCPUCores, fmt.Sprintf("relay %.0f%% CPU", 100*float64(m.RelayCPUCores))},
	} {
		if part.figure.Known() {
			line += ", " + part.text
		}
	}
	return fmt.Sprintf("%s, %d violations", line, m.Violations)
}

func align(lines [][]string) string {
	var b strings.Builder
	w := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
	for _, line := range lines {
		for _, text := range line[:len(line)-1] {
			fmt.Fprint(w, logging.Escape(text), "\t")
		}
		fmt.Fprintln(w, logging.Escape(line[len(line)-1]))
	}
	w.Flush()
	return b.String()
}

func notes(label string, texts []string) string {
	var b strings.Builder
	for i, text := range texts {
		if i == 0 {
			b.WriteByte('\n')
		}
		fmt.Fprintf(&b, "%s: %s\n", label, logging.Escape(text))
	}
	return b.String()
}
