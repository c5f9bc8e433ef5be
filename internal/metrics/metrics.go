// Package metrics names everything that a relay counts. docs/metrics.md lists the same names, which a test checks.
package metrics

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

const prefix = "throng_"

// A Set holds one relay's metrics. Any goroutine may use it.
type Set struct {
	Record   Record
	Registry *prometheus.Registry

	Players, PlayersOnOwnPort, Queued, Objects, Visible, CellAttached   prometheus.Gauge
	Radius, Sendrate, MaxVisible, Budget, GovernorLevel, TicksWhenQuiet prometheus.Gauge

	Ticks, MergedTicks, States, StateBytes, Calls, Enters, Inputs                 prometheus.Counter
	SentBytes, SentDatagrams, ReceivedBytes, ReceivedDatagrams, CellReceivedBytes prometheus.Counter
	Joins, Redirects, RedirectFallbacks, Resumes, Resends, NarrowPaths, Panics    prometheus.Counter

	Away     prometheus.Gauge
	Absences prometheus.Counter

	TickInterval, FanOut, RoundTrip prometheus.Histogram // in seconds

	Types Types

	refusals, leaves, cellRefusals, wholeStates *prometheus.CounterVec
	drops                                       *dropCollector
}

// New returns a Set on a registry of its own, so that relays can share a process.
func New() *Set {
	s := &Set{Registry: prometheus.NewRegistry(), drops: newDropCollector()}
	s.Registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}), s.drops)
	factory := promauto.With(s.Registry)
	s.addGauges(factory)
	s.addCounters(factory)
	s.addHistograms(factory)
	s.Record = newRecord(s.Registry)
	return s
}

func (s *Set) addGauges(factory promauto.Factory) {
	gauge := func(name, help string) prometheus.Gauge {
		return factory.NewGauge(prometheus.GaugeOpts{Name: prefix + name, Help: help})
	}
	s.Players = gauge("players", "Players on this relay.")
	s.PlayersOnOwnPort = gauge("players_on_own_port", "Players that have a UDP port of their own.")
	s.Queued = gauge("players_queued", "Players that wait for a place.")
	s.Away = gauge("players_away", "Players that are away, and keep their seats.")
	s.Objects = gauge("objects", "Objects in the world.")
	s.Visible = gauge("visible_objects", "Sum of the sizes of all views.")
	s.CellAttached = gauge("cell_attached", "1 while a cell is attached, else 0.")
	s.TicksWhenQuiet = gauge("cell_ticks_when_quiet", "1 if the cell is known to end ticks that have no output, so that its silence means a stall. Else 0.")
	s.Radius = gauge("aoi_radius", "Radius in force, in the game's units.")
	s.Sendrate = gauge("sendrate_hertz", "Sendrate in force.")
	s.MaxVisible = gauge("aoi_max_visible", "Cap on a view in force. 0 is no cap.")
	s.Budget = gauge("budget_bytes_per_second", "Budget of each player in force. 0 is no budget.")
	s.GovernorLevel = gauge("governor_level", "Steps that the governor has taken down. 0 is none.")
}

func (s *Set) addCounters(factory promauto.Factory) {
	options := func(name, help string) prometheus.CounterOpts {
		return prometheus.CounterOpts{Name: prefix + name + "_total", Help: help}
	}
	counter := func(name, help string) prometheus.Counter { return factory.NewCounter(options(name, help)) }
	byReason := func(name, help string) *prometheus.CounterVec {
		return factory.NewCounterVec(options(name, help), []string{reasonLabel})
	}
	s.Ticks = counter("ticks", "Ticks of the cell.")
	s.MergedTicks = counter("merged_ticks", "Ticks merged into a later one because the relay was behind.")
	s.States = counter("states", "States sent to players.")
	s.StateBytes = counter("state_bytes", "Bytes of state sent to players.")
	s.Calls = counter("calls", "Calls sent to players.")
	s.Enters = counter("enters", "Objects that entered a view.")
	s.Inputs = counter("inputs", "Inputs from players.")
	s.Absences = counter("absences", "Times that a player went away.")
	s.SentBytes = counter("sent_bytes", "UDP payload sent to players.")
	s.SentDatagrams = counter("sent_datagrams", "Datagrams sent to players.")
	s.ReceivedBytes = counter("received_bytes", "UDP payload received from players.")
	s.ReceivedDatagrams = counter("received_datagrams", "Datagrams received from players.")
	s.CellReceivedBytes = counter("cell_received_bytes", "Bytes received from the cell.")
	s.Joins = counter("joins", "Players that joined.")
	s.Redirects = counter("redirects", "Players that moved to a port of their own.")
	s.RedirectFallbacks = counter("redirect_fallbacks", "Players that could not move, and stayed on the welcome port.")
	s.Resumes = counter("resumes", "Sessions resumed over a new connection.")
	s.Resends = counter("resends", "Reliable commands sent again to players.")
	s.NarrowPaths = counter("narrow_paths", "Addresses whose path was found to drop large datagrams.")
	s.Panics = counter("panics", "Panics that the relay recovered from. Each is a bug.")
	s.Types.states = factory.NewCounterVec(options("type_states", "States sent to players, by object type."), []string{typeLabel})
	s.Types.bytes = factory.NewCounterVec(options("type_state_bytes", "Bytes of state sent to players, by object type."), []string{typeLabel})
	s.Types.states.WithLabelValues(otherTypes) // so that an empty relay exports both
	s.Types.bytes.WithLabelValues(otherTypes)
	s.wholeStates = byReason("whole_states", "States sent whole rather than as deltas, by reason.")
	s.refusals = byReason("refusals", "Joins refused, by reason.")
	s.leaves = byReason("leaves", "Players that left, by reason.")
	s.cellRefusals = byReason("cell_refusals", "Cells refused, by reason.")
}

func (s *Set) addHistograms(factory promauto.Factory) {
	histogram := func(name, help string, buckets ...float64) prometheus.Histogram {
		return factory.NewHistogram(prometheus.HistogramOpts{Name: prefix + name + "_seconds", Help: help, Buckets: buckets})
	}
	// The edges lie just above the intervals of 128, 60, 30, 20 and 10 Hz, so that a steady cell fills one bucket.
	s.TickInterval = histogram("tick_interval", "Time between the cell's ticks.",
		.005, .009, .014, .019, .028, .038, .045, .055, .075, .11, .25, .5, 1, 5)
	s.FanOut = histogram("fanout_duration", "Time taken to send one tick to all players.",
		.00025, .0005, .001, .002, .004, .008, .012, .016, .025, .035, .05, .075, .1, .25, 1)
	s.RoundTrip = histogram("round_trip", "Players' round-trip times.",
		.001, .005, .01, .02, .035, .05, .075, .1, .15, .2, .3, .5, 1, 2.5)
}

// WatchLog has each scrape call dropped. Call it once.
func (s *Set) WatchLog(dropped func() uint64) {
	promauto.With(s.Registry).NewCounterFunc(
		prometheus.CounterOpts{Name: prefix + "log_lines_dropped_total", Help: "Log lines lost because their reader was behind or gone."},
		func() float64 { return float64(dropped()) })
}

// Refusal counts joins refused for a reason. As with those below, the reason must be one of a fixed few, never a
// peer's text, and its series is exported from the first call on.
func (s *Set) Refusal(reason string) prometheus.Counter { return s.refusals.WithLabelValues(reason) }

// Leave counts players that left for a reason.
func (s *Set) Leave(reason string) prometheus.Counter { return s.leaves.WithLabelValues(reason) }

// CellRefusal counts cells refused for a reason.
func (s *Set) CellRefusal(reason string) prometheus.Counter {
	return s.cellRefusals.WithLabelValues(reason)
}

// WholeStates counts states that were not deltas for a reason.
func (s *Set) WholeStates(reason string) prometheus.Counter {
	return s.wholeStates.WithLabelValues(reason)
}

// Drop counts what was dropped for a reason. The sockets' own drops are added to "kernel" and "oversized".
func (s *Set) Drop(reason string) prometheus.Counter { return s.drops.byReason.WithLabelValues(reason) }
