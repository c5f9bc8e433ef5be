package check

import (
	"fmt"
	"math"
	"slices"
	"sort"

	"github.com/throng-relay/throng/bench/internal/samplewire"
)

const (
	leaveFactor = 1.05
	// slack allows for the rounding of float32 distances.
	slack = 1e-4
)

// A World is the truth, indexed.
type World struct {
	samplewire.Truth
	town    bool
	indexOf map[uint32]int
	runs    map[uint32][]samplewire.Run
}

// NewWorld indexes the truth.
func NewWorld(truth samplewire.Truth, town bool) *World {
	w := &World{Truth: truth, town: town, indexOf: map[uint32]int{}, runs: map[uint32][]samplewire.Run{}}
	for i, o := range truth.Objects {
		w.indexOf[o.ID] = i
	}
	for _, run := range truth.Runs {
		w.runs[run.Object] = append(w.runs[run.Object], run)
	}
	return w
}

// changes counts the ticks from first to last in which an object changed.
func (w *World) changes(object, first, last uint32) int64 {
	overlap := func(from, to uint32) int64 { return max(0, int64(min(to, last))-int64(max(from, first))+1) }
	runs := w.runs[object]
	if !w.town && runs == nil {
		return overlap(0, w.LastChange)
	}
	var n int64
	for _, run := range runs[sort.Search(len(runs), func(i int) bool { return runs[i].Last >= first }):] {
		if run.First > last {
			break
		}
		n += overlap(run.First, run.Last)
	}
	return n
}

// A Difference is one way in which a view is not the truth.
type Difference struct{ Kind, Text string }

func differ(kind, format string, args ...any) *Difference {
	return &Difference{kind, fmt.Sprintf(format, args...)}
}

// Report records a difference that did not go away.
func (c *Checker) Report(d *Difference) { c.violate(d.Kind, "at the end, %s", d.Text) }

// Compare returns the first difference between the player's view and the stopped world, or nil.
func (c *Checker) Compare(w *World) *Difference {
	self, ok := w.indexOf[c.welcome.Avatar]
	if !ok {
		return differ(WrongView, "the cell has no avatar %d", c.welcome.Avatar)
	}
	mine := make([]*object, len(w.Objects))
	for i := range c.objects {
		o := &c.objects[i]
		if !o.spawned {
			continue
		}
		index, ok := w.indexOf[o.id]
		if !ok {
			return differ(WrongView, "object %d remains, and is dead or far away", o.id)
		}
		mine[index] = o
		changed, truth := c.changed[i], w.Objects[index]
		if c.poses != nil && changed > truth.Tick && c.isSamePose(o.id, changed, truth.Tick) {
			changed = truth.Tick
		}
		if d := compareObject(o, changed, truth); d != nil {
			return d
		}
	}
	return c.compareReach(w, w.Objects[self], mine)
}

func compareObject(o *object, changed uint32, truth samplewire.Object) *Difference {
	switch {
	case o.inView && changed != truth.Tick:
		return differ(Converges, "object %d has its state of tick %d, not of tick %d", o.id, changed, truth.Tick)
	case o.inView && o.owner != truth.Owner:
		return differ(Converges, "object %d has owner %d, not %d", o.id, o.owner, truth.Owner)
	case (o.door || o.inView && o.calls != 0) && o.calls != truth.Calls:
		return differ(OnceAndInOrder, "the last call on object %d was number %d, not %d", o.id, o.calls, truth.Calls)
	case !o.inView && !truth.Known:
		return differ(WrongView, "object %d is spawned out of view", o.id)
	}
	return nil
}

func (c *Checker) compareReach(w *World, self samplewire.Object, mine []*object) *Difference {
	distance := func(o samplewire.Object) float64 {
		dx, dy := float64(o.X-self.X), float64(o.Y-self.Y)
		return math.Sqrt(dx*dx + dy*dy)
	}
	always := func(o samplewire.Object) bool { return o.Global || o.Owner == c.player }
	var distances []float64
	if c.rules.Nearest > 0 {
		for _, o := range w.Objects {
			if !always(o) {
				distances = append(distances, distance(o))
			}
		}
	}
	inner, outer := c.reach(distances)
	capped := 0
	for i, o := range w.Objects {
		d, seen := distance(o), mine[i] != nil && mine[i].inView
		switch {
		case o.Known && mine[i] == nil:
			return differ(WrongView, "known object %d is not spawned", o.ID)
		case !seen && (always(o) || d < inner*(1-slack)):
			return differ(WrongView, "object %d, %.2f m away, is not in view", o.ID, d)
		case seen && !always(o):
			if capped++; d > outer*(1+slack) {
				return differ(WrongView, "object %d, %.2f m away, is in view", o.ID, d)
			}
		}
	}
	if c.rules.MaxVisible > 0 && capped > c.rules.MaxVisible {
		return differ(WrongView, "%d objects are in view, past the cap of %d", capped, c.rules.MaxVisible)
	}
	return nil
}

// reach returns the distance within which objects must be in view, and that beyond which they must not.
func (c *Checker) reach(distances []float64) (inner, outer float64) {
	inner, outer = math.Inf(1), math.Inf(1)
	if c.radius > 0 {
		inner, outer = float64(c.radius), float64(c.radius)*leaveFactor
	}
	slices.Sort(distances)
	if c.rules.Nearest < len(distances) {
		inner = min(inner, distances[c.rules.Nearest])
	}
	if most := 3 * c.rules.MaxVisible; most > 0 && most <= len(distances) {
		outer = min(outer, distances[most-1])
	}
	return inner, outer
}
