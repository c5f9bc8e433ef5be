package loadtest

import (
	"fmt"
	"runtime"

	"github.com/throng-relay/throng/bench/internal/loadtest/check"
	"github.com/throng-relay/throng/bench/internal/loadtest/report"
)

const (
	lateShareLimit = 0.02
	busyShareLimit = 0.9
)

func (r *run) warn(format string, args ...any) {
	r.result.Warnings = append(r.result.Warnings, fmt.Sprintf(format, args...))
}

func (r *run) completeResult(window span) {
	r.record()
	r.countPlayers()
	r.measure(window)
	r.addWarnings(window)
	r.result.Interrupted = r.result.Interrupted || r.failure() != nil
	if r.playback != nil { // a bot whose recorded player has left is not missed
		r.result.Players -= r.playback.absent
	}
	r.result.Judge(r.Scenario.Thresholds)
	r.result.Players = r.Scenario.Players
}

func (r *run) countPlayers() {
	out := &r.result
	out.Joins = int(r.last.joins)
	out.PlayersJoined = r.swarm.count(func(b *bot) bool { return b.everJoined })
	out.PlayersConnected = r.last.players
	out.PlayersOnOwnPort = r.swarm.count(func(b *bot) bool { return b.ownPort })
	r.swarm.eachWorker(func(w *worker) {
		for reason, n := range w.disconnects {
			out.Disconnects += n
			out.DisconnectReasons[reason] += n
		}
		for kind, n := range w.findings.Violations {
			out.Violations += n
			out.ViolationsByKind[kind] += n
		}
		out.ViolationSamples = append(out.ViolationSamples, w.findings.Samples...)
	})
	out.ViolationSamples = out.ViolationSamples[:min(len(out.ViolationSamples), check.MaxSamples)]
}

func (r *run) measure(window span) {
	out, from, to, whole := &r.result, window.from, window.to, window.moment()
	out.DurationS, out.TickHz = window.seconds(), whole.TickHz
	out.WindowStartS = report.Figure(from.at.Sub(r.began).Seconds())
	out.Updates, out.UpdatesPerS = to.updates-from.updates, whole.UpdatesPerS
	out.CallsPerS = report.Figure(to.calls-from.calls) / window.seconds()
	if r.swarm.welcome.Load() != nil {
		out.Visible = report.Figure(to.inView) / report.Figure(to.players)
		out.ViewRatio, out.PopIns = window.viewRatio(), report.Figure(to.popIns-from.popIns)
	} else if to.metrics != nil {
		out.Visible = report.Figure(to.metrics["throng_visible_objects"]) / report.Figure(to.metrics["throng_players"])
	}

	out.JoinMsP50, out.JoinMsP99, out.JoinMsMax = r.joins.spread(0)
	out.StateAgeMsP50, out.StateAgeMsP99, out.StateAgeMsMax = r.window.ages.spread(r.skew.estimate())
	out.RoundTripMsP50, out.RoundTripMsP99, out.RoundTripMsMax = r.window.roundTrips.spread(0)

	window.measureBrawl(out)
	out.PlayerNsPerUpdate, _, _ = r.window.decodings.spread(0)

	out.BytesPerUpdate = whole.BytesPerS / whole.UpdatesPerS
	out.BytesPerPlayerPerS = whole.BytesPerS / report.Figure(to.players)
	if r.playback != nil {
		out.BytesPerPlayerPerS = whole.BytesPerS / r.meanPlayers(window)
	}
	out.BytesPerTick = window.metric("throng_sent_bytes_total") / (window.metric("throng_ticks_total") - window.metric("throng_merged_ticks_total"))
	out.DatagramsPerTick = report.Figure(to.datagrams-from.datagrams) / window.ticks()
	out.WholeShare = window.wholeShare()
	out.FanoutMsMean = 1000 * window.fanoutSeconds()

	out.RelayCPUCores, out.CellCPUCores, out.BotCPUCores = whole.RelayCPUCores, whole.CellCPUCores, whole.BotCPUCores
	out.RelayNsPerUpdate = 1e9 * whole.RelayCPUCores / whole.UpdatesPerS
	out.RelayRSSBytes, out.CellRSSBytes = to.relay.rss(), to.cell.rss()
	out.BotLateShare = report.Figure(to.lateTurns-from.lateTurns) / report.Figure(to.turns-from.turns)
	if objects, ok := to.metrics["throng_objects"]; ok {
		out.RelayObjects = report.Figure(objects)
	}
	if r.stack == nil {
		return
	}
	if r.stack.idleRSS > 0 {
		out.RelayIdleRSSBytes = report.Figure(r.stack.idleRSS)
	}
	if peak, err := r.stack.relay.PeakRSS(); err == nil {
		out.RelayPeakRSSBytes = report.Figure(peak)
	}
}

func (r *run) addWarnings(window span) {
	out, relay := &r.result, &r.Scenario.Relay
	cores := report.Figure(runtime.NumCPU())
	if out.BotLateShare > lateShareLimit {
		r.warn("the tester is the bottleneck: the bots were over a tick late for %.0f%% of their turns; give them more cores, or run them elsewhere with --target", 100*float64(out.BotLateShare))
	} else if used := out.BotCPUCores + out.RelayCPUCores + out.CellCPUCores; used > busyShareLimit*cores {
		r.warn("the bots, the relay and the cell took %.2f of this machine's %.0f cores, so they held each other up", float64(used), float64(cores))
	}
	if merged := window.metric("throng_merged_ticks_total"); merged > 0 {
		r.warn("the relay fell behind, and merged %.0f ticks", float64(merged))
	}
	if err := r.swarm.inputError.Load(); err != nil {
		r.warn("some inputs were not sent: %v", *err)
	}
	if skew := r.skew.estimate(); skew != 0 {
		r.warn("the cell's clock is %s ahead of this one; state age is corrected for that, to within %s", skew, (r.skew.most-r.skew.least).Abs()/2)
	}
	if r.swarm.welcome.Load() == nil && out.Joins > 0 && r.Native == nil && r.Plain == nil && !r.Scenario.World.Brawl && r.playback == nil {
		r.warn("the cell is not the sample cell, so guarantees, delivery, state age and round trip were not measured")
	}
	if out.DeliveredRatio < 1 && (len(relay.Sync.Rings) > 0 || relay.Sync.Budget > 0 || relay.Governor.Enabled) {
		r.warn("states that rings, the budget or the governor hold back count as due")
	}
	if r.playback != nil && r.playback.absent > 0 {
		r.warn("%d bots were out at the end, as their recorded players were", r.playback.absent)
	}
	r.addTargetWarnings(window)
}

func (r *run) addTargetWarnings(window span) {
	if r.Target != "" && r.result.Joins == 0 {
		r.warn("nobody got in: check that a relay takes %s players at %s, and that a cell is attached to it", r.Scenario.Transport, r.Target)
	}
	if err := r.swarm.dialError.Load(); err != nil {
		r.warn("a bot could not connect: %v", *err)
	}
	if r.Remote == nil {
		return
	}
	if !r.result.RelayCPUCores.Known() {
		r.warn("the target's admin port gave no CPU time for the window")
	}
	if there := int(window.to.metrics["throng_players"]); there > r.Scenario.Players+r.Scenario.Stalled {
		r.warn("the target had %d players, more than these bots, and its figures are for all of them", there)
	} else if window.to.metrics != nil && there == 0 && window.to.players > 0 {
		r.warn("the relay at the admin address had no players, so it is not the target")
	}
}
