// Package report holds the results of load tests, judges them, and writes them as a table or a page.
package report

import (
	"math"
	"reflect"
	"strconv"
)

// Format is the version of the JSON. Fields may be added without changing it.
const Format = 1

// A Figure is a measurement. One that could not be made is NaN, and null in JSON.
type Figure float64

// Unknown returns a figure that was not measured.
func Unknown() Figure { return Figure(math.NaN()) }

// Known reports whether the figure was measured.
func (f Figure) Known() bool { return !math.IsNaN(float64(f)) && !math.IsInf(float64(f), 0) }

// MarshalJSON writes six decimals at most.
func (f Figure) MarshalJSON() ([]byte, error) {
	if !f.Known() {
		return []byte("null"), nil
	}
	return strconv.AppendFloat(nil, math.Round(float64(f)*1e6)/1e6, 'f', -1, 64), nil
}

// UnmarshalJSON reads what MarshalJSON wrote.
func (f *Figure) UnmarshalJSON(b []byte) error {
	if string(b) == "null" {
		*f = Unknown()
		return nil
	}
	v, err := strconv.ParseFloat(string(b), 64)
	*f = Figure(v)
	return err
}

// A Result is the outcome of one run. docs/load-testing.md says what each field means.
type Result struct {
	Format       int    `json:"format"`
	Scenario     string `json:"scenario"`
	Passed       bool   `json:"passed"`
	Interrupted  bool   `json:"interrupted"`
	DurationS    Figure `json:"duration_s"`
	WindowStartS Figure `json:"window_start_s"`

	Players           int            `json:"players"`
	PlayersJoined     int            `json:"players_joined"`
	PlayersConnected  int            `json:"players_connected"`
	PlayersOnOwnPort  int            `json:"players_on_own_port"`
	Disconnects       int            `json:"disconnects"`
	DisconnectReasons map[string]int `json:"disconnect_reasons"`
	Joins             int            `json:"joins"`

	TickHz           Figure         `json:"tick_hz"`
	Updates          int64          `json:"updates"`
	UpdatesPerS      Figure         `json:"updates_per_s"`
	DeliveredRatio   Figure         `json:"delivered_ratio"`
	Visible          Figure         `json:"visible"`
	ViewRatio        Figure         `json:"view_ratio"`
	CallsPerS        Figure         `json:"calls_per_s"`
	PopIns           Figure         `json:"pop_ins"`
	ViewsCompared    int            `json:"views_compared"`
	Violations       int            `json:"violations"`
	ViolationsByKind map[string]int `json:"violations_by_kind"`
	ViolationSamples []string       `json:"violation_samples"`

	JoinMsP50      Figure `json:"join_ms_p50"`
	JoinMsP99      Figure `json:"join_ms_p99"`
	JoinMsMax      Figure `json:"join_ms_max"`
	StateAgeMsP50  Figure `json:"state_age_ms_p50"`
	StateAgeMsP99  Figure `json:"state_age_ms_p99"`
	StateAgeMsMax  Figure `json:"state_age_ms_max"`
	RoundTripMsP50 Figure `json:"round_trip_ms_p50"`
	RoundTripMsP99 Figure `json:"round_trip_ms_p99"`
	RoundTripMsMax Figure `json:"round_trip_ms_max"`
	LongestGapMs   Figure `json:"longest_gap_ms"`
	ProbeGapMs     Figure `json:"probe_gap_ms"`

	Shots                 int64  `json:"shots"`
	HitShare              Figure `json:"hit_share"`
	HitShareWithoutRewind Figure `json:"hit_share_without_rewind"`
	MissedShare           Figure `json:"missed_share"`
	StarvedShare          Figure `json:"starved_share"`

	BytesPerUpdate     Figure `json:"bytes_per_update"`
	BytesPerPlayerPerS Figure `json:"bytes_per_player_per_s"`
	BytesPerTick       Figure `json:"bytes_per_tick"`
	DatagramsPerTick   Figure `json:"datagrams_per_tick"`
	WholeShare         Figure `json:"whole_share"`
	FanoutMsMean       Figure `json:"fanout_ms_mean"`

	RelayNsPerUpdate  Figure `json:"relay_ns_per_update"`
	RelayCPUCores     Figure `json:"relay_cpu_cores"`
	RelayRSSBytes     Figure `json:"relay_rss_bytes"`
	RelayIdleRSSBytes Figure `json:"relay_idle_rss_bytes"`
	RelayPeakRSSBytes Figure `json:"relay_peak_rss_bytes"`
	RelayObjects      Figure `json:"relay_objects"`
	CellCPUCores      Figure `json:"cell_cpu_cores"`
	CellRSSBytes      Figure `json:"cell_rss_bytes"`
	PlayerNsPerUpdate Figure `json:"player_ns_per_update"`
	BotCPUCores       Figure `json:"bot_cpu_cores"`
	BotLateShare      Figure `json:"bot_late_share"`

	Warnings []string `json:"warnings"`
	Failures []string `json:"failures"`
	Timeline []Moment `json:"timeline"`
}

// A Moment is about one second of a run.
type Moment struct {
	AtS           Figure `json:"at_s"`
	Phase         string `json:"phase"`
	Players       int    `json:"players"`
	Visible       Figure `json:"visible"`
	TickHz        Figure `json:"tick_hz"`
	UpdatesPerS   Figure `json:"updates_per_s"`
	BytesPerS     Figure `json:"bytes_per_s"`
	StateAgeMsP50 Figure `json:"state_age_ms_p50"`
	StateAgeMsP99 Figure `json:"state_age_ms_p99"`
	RelayCPUCores Figure `json:"relay_cpu_cores"`
	CellCPUCores  Figure `json:"cell_cpu_cores"`
	BotCPUCores   Figure `json:"bot_cpu_cores"`
	RelayRSSBytes Figure `json:"relay_rss_bytes"`
	Violations    int    `json:"violations"`
}

// The phases of a run.
const (
	PhaseJoining   = "joining"
	PhaseWarming   = "warming up"
	PhaseMeasuring = "measuring"
	PhaseComparing = "comparing"
)

// New returns a result in which nothing has been measured.
func New(scenario string, players int) Result {
	r := Result{
		Format: Format, Scenario: scenario, Players: players,
		DisconnectReasons: map[string]int{}, ViolationsByKind: map[string]int{},
		ViolationSamples: []string{}, Warnings: []string{}, Failures: []string{}, Timeline: []Moment{},
	}
	for _, field := range reflect.ValueOf(&r).Elem().Fields() {
		if figure, ok := field.Addr().Interface().(*Figure); ok {
			*figure = Unknown()
		}
	}
	return r
}

// A Series is the runs of a sweep, or of a search for the most players.
type Series struct {
	Format   int    `json:"format"`
	Scenario string `json:"scenario"`
	Key      string `json:"key"`
	// LineOfSight is set by a sweep that changes the radius, and so holds the line of sight still.
	LineOfSight float64 `json:"line_of_sight,omitempty"`
	// MaxPlayers is set by a search, and is 0 if no run passed.
	MaxPlayers *int  `json:"max_players,omitempty"`
	Runs       []Run `json:"runs"`
}

// A Run is the result for one value of a series' key.
type Run struct {
	Value  string `json:"value"`
	Result Result `json:"result"`
}
