package report

import (
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"slices"
	"strconv"
)

//go:embed page.html
var pageTemplate string

// About is what a page says of how its runs were made.
type About struct {
	Machine  string
	Settings string // the scenario as TOML
}

type page struct {
	About
	Scenario, Headline             string
	Verdict                        string
	Cards                          []card
	Plots                          []plot
	PlotNote                       string
	Rows                           []row
	Columns                        []string
	Runs                           []runRow
	Failures, Warnings, Violations []string
}

type runRow struct {
	Value  string
	Cells  []string
	Passed bool
}

type card struct{ Label, Value, Note string }

func (p page) write(w io.Writer) error {
	t, err := template.New("page").Parse(pageTemplate)
	if err != nil {
		return err
	}
	return t.Execute(w, p)
}

// HTML writes the result as one page that loads nothing else.
func (r Result) HTML(w io.Writer, about About) error {
	return page{
		About: about, Scenario: r.Scenario, Verdict: verdict(r.Passed),
		Headline: fmt.Sprintf("%d players, measured for %s", r.Players, in("s")(r.DurationS)),
		Cards: []card{
			{"Updates a second", count(r.UpdatesPerS), "at " + in("Hz")(r.TickHz)},
			{"Delivered", percent(r.DeliveredRatio), "of the states due"},
			{"State age, p99", millis(r.StateAgeMsP99), "median " + millis(r.StateAgeMsP50)},
			{"Per player", byteRate(r.BytesPerPlayerPerS), size(r.BytesPerUpdate) + " an update"},
			{"Relay CPU, cores", plain(r.RelayCPUCores), in("ns")(r.RelayNsPerUpdate) + " an update"},
			{"Violations", strconv.Itoa(r.Violations), fmt.Sprintf("%d disconnects", r.Disconnects)},
		},
		Plots: r.plots(), PlotNote: "Second by second. The measured window is shaded.",
		Rows: r.rows(), Failures: r.Failures, Warnings: r.Warnings, Violations: r.ViolationSamples,
	}.write(w)
}

func curveOf[T any](name string, points []T, figure func(T) Figure) curve {
	c := curve{name: name}
	for _, point := range points {
		c.values = append(c.values, figure(point))
	}
	return c
}

func (r Result) plots() []plot {
	t := r.Timeline
	if len(t) == 0 {
		return nil
	}
	a := timeAxis(t)
	return slices.Concat(
		a.draw("Players", count, curveOf("", t, func(m Moment) Figure { return Figure(m.Players) })),
		a.draw("Updates a second", count, curveOf("", t, func(m Moment) Figure { return m.UpdatesPerS })),
		a.draw("State age", millis,
			curveOf("p50", t, func(m Moment) Figure { return m.StateAgeMsP50 }),
			curveOf("p99", t, func(m Moment) Figure { return m.StateAgeMsP99 })),
		a.draw("Bandwidth to all players", byteRate, curveOf("", t, func(m Moment) Figure { return m.BytesPerS })),
		a.draw("CPU, cores", plain,
			curveOf("relay", t, func(m Moment) Figure { return m.RelayCPUCores }),
			curveOf("cell", t, func(m Moment) Figure { return m.CellCPUCores }),
			curveOf("bots", t, func(m Moment) Figure { return m.BotCPUCores })),
		a.draw("Relay memory", size, curveOf("", t, func(m Moment) Figure { return m.RelayRSSBytes })),
	)
}

func timeAxis(timeline []Moment) axis {
	var a axis
	end := float64(timeline[len(timeline)-1].AtS)
	previous := plotLeft
	for _, m := range timeline {
		x := across(float64(m.AtS) / end)
		a.places = append(a.places, x)
		if m.Phase == PhaseMeasuring {
			if a.band == nil {
				a.band = &band{X: previous}
			}
			a.band.Width = round1(x - a.band.X)
		}
		previous = x
	}
	for at, step := 0.0, niceStep(end); at <= end; at += step {
		a.ticks = append(a.ticks, tick{across(at / end), in("s")(Figure(at))})
	}
	return a
}

// HTML writes the series as one page that loads nothing else.
func (s Series) HTML(w io.Writer, about About) error {
	s = s.sorted()
	grid := s.grid()
	p := page{
		About: about, Scenario: s.Scenario, Headline: s.headline(),
		Plots: s.plots(), PlotNote: "Against " + s.Key + ". A red line marks a run that failed.",
		Columns: grid[0], Failures: s.notes(failuresOf), Warnings: s.notes(warningsOf),
	}
	for i, run := range s.Runs {
		p.Runs = append(p.Runs, runRow{run.Value, grid[i+1][1:], run.Result.Passed})
	}
	if s.MaxPlayers == nil {
		p.Verdict = verdict(!slices.ContainsFunc(p.Runs, func(r runRow) bool { return !r.Passed }))
	}
	return p.write(w)
}

func (s Series) plots() []plot {
	if len(s.Runs) == 0 {
		return nil
	}
	a, runs := s.valueAxis(), s.Runs
	return slices.Concat(
		a.draw("Objects in view", plain, curveOf("", runs, func(r Run) Figure { return r.Result.Visible })),
		a.draw("Pop-ins", count, curveOf("", runs, func(r Run) Figure { return r.Result.PopIns })),
		a.draw("CPU, cores", plain,
			curveOf("relay", runs, func(r Run) Figure { return r.Result.RelayCPUCores }),
			curveOf("cell", runs, func(r Run) Figure { return r.Result.CellCPUCores }),
			curveOf("bots", runs, func(r Run) Figure { return r.Result.BotCPUCores })),
		a.draw("Bandwidth per player", byteRate, curveOf("", runs, func(r Run) Figure { return r.Result.BytesPerPlayerPerS })),
		a.draw("State age", millis,
			curveOf("p50", runs, func(r Run) Figure { return r.Result.StateAgeMsP50 }),
			curveOf("p99", runs, func(r Run) Figure { return r.Result.StateAgeMsP99 })),
		a.draw("Updates a second", count, curveOf("", runs, func(r Run) Figure { return r.Result.UpdatesPerS })),
		a.draw("Delivered", percent, curveOf("", runs, func(r Run) Figure { return r.Result.DeliveredRatio })),
		a.draw("Relay memory", size, curveOf("", runs, func(r Run) Figure { return r.Result.RelayRSSBytes })),
	)
}
