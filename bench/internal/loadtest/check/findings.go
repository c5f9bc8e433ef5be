// Package check holds a player's stream from the sample cell to the guarantees, and counts the states that were due.
package check

import "fmt"

// Kinds of violation.
const (
	OnceAndInOrder = "once_and_in_order"
	SpawnFirst     = "spawn_first"
	Converges      = "converges"
	FreshOnEntry   = "fresh_on_entry"
	WholeTicks     = "whole_ticks"
	Integrity      = "integrity"
	WrongView      = "view"
)

// MaxSamples is how many violations are described.
const MaxSamples = 10

// Findings collects what the checkers of one goroutine find.
type Findings struct {
	// Recording keeps what Reconcile needs, which grows with time.
	Recording bool

	Violations map[string]int
	Samples    []string
	PopIns     int64
	// Seen and Least sum up, over each census, the size of the view and the least that it should have had.
	Seen, Least int64
	// Throttled says that a sendrate was below the tick rate, so that the states due are known only on average.
	Throttled bool

	poses    *poses // in an arena
	rows     map[uint32]*row
	lastTick uint32
	lastRow  *row
	stays    []stay
	claims   []claim
}

// A row is one tick.
type row struct {
	decoded int64
	entered float64 // states due because objects entered
	step    float64 // change, from this tick on, of the states due in each tick; only where everything always changes
}

// A stay is an object's time in a view, without the tick in which it entered.
type stay struct {
	object, first, last uint32
	share               float32 // of the changes that the sendrate lets through
}

// A claim is a state that came as of a later tick than its own. It holds if the object was still in between.
type claim struct {
	object, changed, asOf uint32
	entering              bool
}

// Violate records a broken guarantee.
func (f *Findings) Violate(kind, format string, args ...any) {
	if f.Violations == nil {
		f.Violations = map[string]int{}
	}
	f.Violations[kind]++
	if len(f.Samples) < MaxSamples {
		f.Samples = append(f.Samples, kind+": "+fmt.Sprintf(format, args...))
	}
}

func (f *Findings) row(tick uint32) *row {
	if f.lastRow == nil || tick != f.lastTick {
		f.selectRow(tick)
	}
	return f.lastRow
}

func (f *Findings) selectRow(tick uint32) {
	f.lastTick = tick
	if !f.Recording {
		tick = 0 // one row takes all, and is never read
	}
	f.lastRow = f.rows[tick]
	if f.lastRow == nil {
		if f.rows == nil {
			f.rows = map[uint32]*row{}
		}
		f.lastRow = &row{}
		f.rows[tick] = f.lastRow
	}
}

// Reconcile checks the claims against the truth, and returns the states decoded and due in the ticks from first to
// last. What is due follows from the cell's changes and from when objects were in view, never from the states that
// came. Every checker must have had Finish.
func (f *Findings) Reconcile(w *World, first, last uint32) (decoded int64, due float64) {
	for _, c := range f.claims {
		if w.changes(c.object, c.changed+1, c.asOf) > 0 {
			kind := WholeTicks
			if c.entering {
				kind = FreshOnEntry
			}
			f.Violate(kind, "object %d came in tick %d with its state of tick %d, and had changed since", c.object, c.asOf, c.changed)
		}
	}
	f.claims = nil
	for tick, r := range f.rows {
		if tick > last {
			continue
		}
		due += r.step * float64(last-max(tick, first)+1)
		if tick >= first {
			decoded += r.decoded
			due += r.entered
		}
	}
	for _, s := range f.stays {
		due += float64(s.share) * float64(w.changes(s.object, max(s.first, first), min(s.last, last)))
	}
	return decoded, due
}
