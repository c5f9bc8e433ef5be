//go:build linux

package main

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"text/tabwriter"

	"github.com/throng-relay/throng/bench/internal/loadtest/report"
)

// A target is a closed range. The zero target is none: the figure is only reported.
type target struct{ low, high float64 }

func atMost(high float64) target       { return target{math.Inf(-1), high} }
func atLeast(low float64) target       { return target{low, math.Inf(1)} }
func between(low, high float64) target { return target{low, high} }

func (t target) holds(value float64) bool { return value >= t.low && value <= t.high }

func (t target) String() string {
	switch {
	case t == target{}:
		return ""
	case math.IsInf(t.low, -1):
		return "at most " + number(t.high)
	case math.IsInf(t.high, 1):
		return "at least " + number(t.low)
	default:
		return number(t.low) + " to " + number(t.high)
	}
}

// Outcomes of a row.
const (
	met      = "met"
	missed   = "MISSED"
	faulty   = "FAULTY"
	reported = "reported"
	// behind follows the outcome of a row if one of its runs delivered too little. It fails the benchmark too.
	behind = ", BEHIND"
)

// A verdict is a row's medians over the rounds. Value is the median of each round's own ratio.
type verdict struct {
	Group   string        `json:"group"`
	Label   string        `json:"label"`
	Of      report.Figure `json:"of"`
	Against report.Figure `json:"against"`
	Value   report.Figure `json:"value"`
	Least   report.Figure `json:"least"`
	Most    report.Figure `json:"most"`
	Target  string        `json:"target"`
	Outcome string        `json:"outcome"`
	Faults  []string      `json:"faults,omitempty"`
	Behind  []string      `json:"behind,omitempty"`
}

// judge never calls a row met if any of its runs was faulty, in any round.
func (r row) judge(rounds []round) verdict {
	v := verdict{Group: r.group, Label: r.label, Target: r.target.String()}
	var of, against, values []float64
	for i, results := range rounds {
		for _, run := range r.runs() {
			for _, fault := range results[run].Faults {
				v.Faults = append(v.Faults, fmt.Sprintf("round %d, %s: %s", i+1, run, fault))
			}
			for _, shortfall := range results[run].Behind {
				v.Behind = append(v.Behind, fmt.Sprintf("round %d, %s: %s", i+1, run, shortfall))
			}
		}
		value, ok := results[r.of.run].Figures[r.of.name]
		divisor := results[r.against.run].Figures[r.against.name]
		switch {
		case ok && r.against.run == "":
			of, values = append(of, value), append(values, value)
		case ok && divisor > 0:
			of, against, values = append(of, value), append(against, divisor), append(values, value/divisor)
		default:
			v.Faults = append(v.Faults, fmt.Sprintf("round %d: %q was not measured", i+1, r.label))
		}
	}
	v.Of, v.Against, v.Value = quantile(of, 0.5), quantile(against, 0.5), quantile(values, 0.5)
	v.Least, v.Most = quantile(values, 0), quantile(values, 1)
	switch {
	case len(v.Faults) > 0:
		v.Outcome = faulty
	case r.target == target{}:
		v.Outcome = reported
	case r.target.holds(float64(v.Value)):
		v.Outcome = met
	default:
		v.Outcome = missed
	}
	if len(v.Behind) > 0 {
		v.Outcome += behind
	}
	return v
}

// fails leaves targets out of a small run, since they are for full size.
func (v verdict) fails(small bool) bool {
	return len(v.Faults)+len(v.Behind) > 0 || v.Outcome == missed && !small
}

func quantile(values []float64, q float64) report.Figure {
	if len(values) == 0 {
		return report.Unknown()
	}
	sorted, at := slices.Sorted(slices.Values(values)), q*float64(len(values)-1)
	return report.Figure((sorted[int(math.Floor(at))] + sorted[int(math.Ceil(at))]) / 2)
}

func number(value float64) string {
	switch {
	case math.IsNaN(value):
		return "-"
	case math.Abs(value) >= 1000:
		return strconv.FormatFloat(value, 'f', 0, 64)
	default:
		return strconv.FormatFloat(value, 'g', 4, 64)
	}
}

func printTable(out io.Writer, verdicts []verdict) {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\nFIGURE\tMEDIAN\tAGAINST\tRESULT\tRANGE\tTARGET\tOUTCOME")
	var faults []string
	for _, v := range verdicts {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s to %s\t%s\t%s\n", v.Label, number(float64(v.Of)), number(float64(v.Against)),
			number(float64(v.Value)), number(float64(v.Least)), number(float64(v.Most)), v.Target, v.Outcome)
		for _, fault := range v.Faults {
			faults = append(faults, "FAULT: "+fault)
		}
		for _, shortfall := range v.Behind {
			faults = append(faults, "BEHIND: "+shortfall)
		}
	}
	table.Flush()
	slices.Sort(faults)
	for _, fault := range slices.Compact(faults) {
		fmt.Fprintln(out, fault)
	}
}
