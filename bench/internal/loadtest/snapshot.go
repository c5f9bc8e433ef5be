package loadtest

import (
	"os"
	"strings"
	"time"

	"github.com/throng-relay/throng/bench/internal/loadtest/report"
	"github.com/throng-relay/throng/internal/process"
)

// A snapshot is the run's running sums at one moment.
type snapshot struct {
	totals
	at                time.Time
	tick              uint32
	tickEnd           time.Time // by the cell's clock, if it tells it
	relay, cell, bots usage
	players, inView   int
	violations        int
	popIns            int64
	seen, least       int64
	metrics           map[string]float64
}

type usage struct {
	process.Usage
	known bool
}

func usageOf(pid int) usage {
	u, err := process.Measure(pid)
	return usage{u, err == nil}
}

func (u usage) cpuSince(before usage) report.Figure {
	if !u.known || !before.known || u.CPU < before.CPU { // the last is a target that has restarted
		return report.Unknown()
	}
	return report.Figure((u.CPU - before.CPU).Seconds())
}

func (u usage) rss() report.Figure {
	if u.RSS == 0 {
		return report.Unknown()
	}
	return report.Figure(u.RSS)
}

// snapshot also takes the samples that have gathered since the last one.
func (r *run) snapshot() (snapshot, samples) {
	var metrics map[string]float64
	if r.Remote != nil {
		metrics = r.Remote.metrics()
	}
	s := snapshot{at: time.Now(), bots: usageOf(os.Getpid()), metrics: metrics, relay: usageIn(metrics)}
	clock := r.swarm.clock.Load()
	if r.stack != nil {
		s.relay = usageOf(r.stack.relay.PID())
	}
	if r.stack != nil && r.stack.cell != nil {
		s.cell = usageOf(r.stack.cell.PID())
	}
	var fresh samples
	r.swarm.eachWorker(func(w *worker) {
		s.add(w.totals)
		fresh.add(w.samples)
		w.samples = samples{}
		r.skew.narrow(w.skew)
		s.tick = max(s.tick, w.newestTick)
		s.popIns, s.seen, s.least = s.popIns+w.findings.PopIns, s.seen+w.findings.Seen, s.least+w.findings.Least
		for _, n := range w.findings.Violations {
			s.violations += n
		}
		for _, b := range w.bots {
			if b.stage == playing {
				s.players++
			}
			if b.checker != nil {
				s.inView += b.checker.InView()
			}
		}
	})
	s.tickEnd = s.at
	if clock != nil {
		s.tick, s.tickEnd = clock.Tick, time.Unix(0, clock.UnixNano)
	}
	return s, fresh
}

// meanView is unknown unless the sample cell has put something in view.
func (s snapshot) meanView() report.Figure {
	if s.inView == 0 {
		return report.Unknown()
	}
	return report.Figure(s.inView) / report.Figure(s.players)
}

// A span is the time between two snapshots.
type span struct{ from, to snapshot }

func (s span) seconds() report.Figure { return report.Figure(s.to.at.Sub(s.from.at).Seconds()) }

func (s span) ticks() report.Figure {
	if s.from.tick == 0 || s.to.tick < s.from.tick {
		return report.Unknown()
	}
	return report.Figure(s.to.tick - s.from.tick)
}

func (s span) tickHz() report.Figure {
	if s.ticks() == 0 {
		return 0
	}
	return s.ticks() / report.Figure(s.to.tickEnd.Sub(s.from.tickEnd).Seconds())
}

func (s span) metric(name string) report.Figure {
	before, okBefore := s.from.metrics[name]
	after, okAfter := s.to.metrics[name]
	if !okBefore || !okAfter || after < before {
		return report.Unknown()
	}
	return report.Figure(after - before)
}

// wholeShare is unknown for a relay that has no deltas.
func (s span) wholeShare() report.Figure {
	return s.metricSum("throng_whole_states_total") / s.metricSum("throng_type_states_total")
}

// metricSum adds up a metric's series, some of which may have begun in the span.
func (s span) metricSum(name string) (sum report.Figure) {
	if s.from.metrics == nil {
		return report.Unknown()
	}
	for series, after := range s.to.metrics {
		if strings.HasPrefix(series, name+"{") {
			sum += report.Figure(after - s.from.metrics[series])
		}
	}
	return sum
}

func (s span) fanoutSeconds() report.Figure {
	return s.metric("throng_fanout_duration_seconds_sum") / s.metric("throng_fanout_duration_seconds_count")
}

func (s span) moment() report.Moment {
	return report.Moment{
		Players:       s.to.players,
		Visible:       s.to.meanView(),
		TickHz:        s.tickHz(),
		UpdatesPerS:   report.Figure(s.to.updates-s.from.updates) / s.seconds(),
		BytesPerS:     report.Figure(s.to.bytes-s.from.bytes) / s.seconds(),
		RelayCPUCores: s.to.relay.cpuSince(s.from.relay) / s.seconds(),
		CellCPUCores:  s.to.cell.cpuSince(s.from.cell) / s.seconds(),
		BotCPUCores:   s.to.bots.cpuSince(s.from.bots) / s.seconds(),
		RelayRSSBytes: s.to.relay.rss(),
		Violations:    s.to.violations,
	}
}
