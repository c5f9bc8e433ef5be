package report

import (
	"fmt"
	"math"
	"strings"
)

// The drawing area inside a plot's 420 by 210 view box.
const (
	plotLeft, plotRight = 66.0, 404.0
	plotTop, plotBottom = 10.0, 184.0
	mostDots            = 40
)

// A plot is a line chart laid out for page.html.
type plot struct {
	Title, XTitle  string
	Failed         []float64 // the places of runs that did
	Lines          []line
	XTicks, YTicks []tick
	Band           *band // the measured window
}

type line struct {
	Name, Points string
	Dots         []dot
}

type dot struct {
	X, Y float64
	Text string
}

type tick struct {
	At   float64
	Text string
}

type band struct{ X, Width float64 }

type curve struct {
	name   string
	values []Figure
}

// An axis places the points of several plots along x.
type axis struct {
	places []float64
	ticks  []tick
	band   *band
	title  string
	runs   []Run // of a series, one at each place
}

func (a axis) caption(i int) string {
	if a.runs == nil {
		return ""
	}
	return a.title + "=" + a.runs[i].Value + ": "
}

func across(share float64) float64 { return round1(plotLeft + share*(plotRight-plotLeft)) }
func round1(v float64) float64     { return math.Round(v*10) / 10 }

// niceStep returns a round step that covers most in five steps or fewer.
func niceStep(most float64) float64 {
	if most <= 0 {
		return 1
	}
	power := math.Pow(10, math.Floor(math.Log10(most/5)))
	for _, factor := range []float64{1, 2, 5} {
		if factor*power*5 >= most {
			return factor * power
		}
	}
	return 10 * power
}

// draw returns no plot if nothing was measured.
func (a axis) draw(title string, format func(Figure) string, curves ...curve) []plot {
	most := 0.0
	for _, c := range curves {
		for _, v := range c.values {
			if v.Known() {
				most = max(most, float64(v))
			}
		}
	}
	step := niceStep(most)
	steps := max(1, math.Ceil(most/step))
	up := func(v float64) float64 { return round1(plotBottom - v/(steps*step)*(plotBottom-plotTop)) }
	p := plot{Title: title, XTitle: a.title, XTicks: a.ticks, Band: a.band}
	for i, run := range a.runs {
		if !run.Result.Passed {
			p.Failed = append(p.Failed, a.places[i])
		}
	}
	for i := range int(steps) + 1 {
		p.YTicks = append(p.YTicks, tick{up(float64(i) * step), format(Figure(float64(i) * step))})
	}
	for _, c := range curves {
		if l := a.trace(c, up, format); l.Points != "" {
			p.Lines = append(p.Lines, l)
		}
	}
	if len(p.Lines) == 0 {
		return nil
	}
	return []plot{p}
}

func (a axis) trace(c curve, up func(float64) float64, format func(Figure) string) line {
	l := line{Name: c.name}
	var points strings.Builder
	for i, v := range c.values {
		if !v.Known() {
			continue
		}
		fmt.Fprintf(&points, "%g,%g ", a.places[i], up(float64(v)))
		if len(c.values) <= mostDots {
			l.Dots = append(l.Dots, dot{a.places[i], up(float64(v)), a.caption(i) + format(v)})
		}
	}
	l.Points = points.String()
	return l
}
