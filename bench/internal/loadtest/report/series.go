package report

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/throng-relay/throng/internal/settings"
)

// quantity reads a swept value that is a number, a size or a duration.
func quantity(value string) (float64, bool) {
	if d, err := time.ParseDuration(value); err == nil {
		return d.Seconds(), true
	}
	n, ok := settings.ParseSize(value)
	return n, ok && Figure(n).Known()
}

// sorted puts the runs in the order of their values, if those are all quantities.
func (s Series) sorted() Series {
	values := map[string]float64{}
	for _, run := range s.Runs {
		v, ok := quantity(run.Value)
		if !ok {
			return s
		}
		values[run.Value] = v
	}
	s.Runs = slices.SortedStableFunc(slices.Values(s.Runs), func(a, b Run) int { return cmp.Compare(values[a.Value], values[b.Value]) })
	return s
}

func (s Series) sightNote() string {
	if s.LineOfSight == 0 {
		return ""
	}
	return fmt.Sprintf(", with a line of sight of %s in every run", plain(Figure(s.LineOfSight)))
}

// valueAxis labels each run. It is to scale if the values are rising quantities whose labels do not collide, and
// otherwise spaces them evenly.
func (s Series) valueAxis() axis {
	a := axis{title: s.Key, runs: s.Runs, places: scaledPlaces(s.Runs)}
	if a.label(); len(a.ticks) < len(s.Runs) {
		a.places = nil
		for i := range s.Runs {
			a.places = append(a.places, across(float64(i)/float64(max(1, len(s.Runs)-1))))
		}
		a.label()
	}
	return a
}

func scaledPlaces(runs []Run) (places []float64) {
	first, _ := quantity(runs[0].Value)
	last, _ := quantity(runs[len(runs)-1].Value)
	for _, run := range runs {
		v, ok := quantity(run.Value)
		if !ok || last <= first {
			return nil
		}
		places = append(places, across((v-first)/(last-first)))
	}
	return places
}

// label gives a tick to each place that has room for one.
func (a *axis) label() {
	const letterWidth = 8
	a.ticks = nil
	end := 0.0
	for i, x := range a.places {
		half := float64(len(a.runs[i].Value)+1) * letterWidth / 2
		if i == 0 || x-half >= end {
			a.ticks = append(a.ticks, tick{x, a.runs[i].Value})
			end = x + half
		}
	}
}
