package loadtest

import (
	"iter"
	"math/rand/v2"
	"time"

	"github.com/throng-relay/throng/bench/internal/samplewire"
	"github.com/throng-relay/throng/bench/internal/scenario"
)

const (
	// catchUp bounds the burst with which a stalled bot makes up for what it owes.
	catchUp = time.Second
	// pingEvery is no multiple of a usual tick, so that pings meet every phase of it.
	pingEvery = 97 * time.Millisecond
	// clockMemory is how many ticks' ends a probe remembers.
	clockMemory = 4096
)

// A schedule is the next of evenly spaced times.
type schedule struct{ at time.Time }

func newSchedule(every time.Duration, from time.Time, r *rand.Rand) schedule {
	return schedule{from.Add(time.Duration(r.Float64() * float64(every)))}
}

// next reports whether a time has come, and if so moves on to the one after it.
func (s *schedule) next(now time.Time, every time.Duration) bool {
	if now.Before(s.at) {
		return false
	}
	s.at = s.at.Add(every)
	if now.Sub(s.at) > catchUp {
		s.at = now.Add(-catchUp)
	}
	return true
}

// A script is one bot's schedule of the scenario's inputs.
type script struct {
	inputs    []scenario.Input
	schedules []schedule
	step      schedule // of a game's own bot
	steering  [4]byte
}

func newScript(inputs []scenario.Input, from time.Time, r *rand.Rand) script {
	s := script{inputs: inputs, step: schedule{from}}
	for _, input := range inputs {
		s.schedules = append(s.schedules, newSchedule(interval(input.Rate), from, r))
	}
	return s
}

func interval(perSecond float64) time.Duration {
	const longest = 1000 * time.Hour
	return time.Duration(min(float64(time.Second)/perSecond, float64(longest)))
}

func (s *script) due(now time.Time) iter.Seq[*scenario.Input] {
	return func(yield func(*scenario.Input) bool) {
		for i := range s.inputs {
			for s.schedules[i].next(now, interval(s.inputs[i].Rate)) {
				if !yield(&s.inputs[i]) {
					return
				}
			}
		}
	}
}

// A ageMeter gives a probe's states their ages. A state and the clock of its tick may come in either order.
type ageMeter struct {
	pings   schedule
	clocks  [clockMemory]samplewire.Clock
	newest  uint32
	pending []arrival
}

type arrival struct {
	tick     uint32
	states   int64
	unixNano int64 // 0 until the end of the poll
}

func (t *ageMeter) clock(c samplewire.Clock) { t.clocks[c.Tick%clockMemory], t.newest = c, c.Tick }

func (t *ageMeter) state(tick uint32) {
	if last := len(t.pending) - 1; last >= 0 && t.pending[last].tick == tick && t.pending[last].unixNano == 0 {
		t.pending[last].states++
	} else if last < clockMemory {
		t.pending = append(t.pending, arrival{tick: tick, states: 1})
	}
}

func (t *ageMeter) endPoll(ages *durations) {
	now, kept := time.Now().UnixNano(), t.pending[:0]
	for _, a := range t.pending {
		if a.unixNano == 0 {
			a.unixNano = now
		}
		if clock := t.clocks[a.tick%clockMemory]; clock.Tick == a.tick {
			ages.add(time.Duration(a.unixNano-clock.UnixNano), a.states)
		} else if a.tick > t.newest {
			kept = append(kept, a)
		}
	}
	t.pending = kept
}
