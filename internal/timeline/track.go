package timeline

import (
	"math"

	"github.com/throng-relay/throng/internal/wire"
)

// A Pace bounds the gap, in ticks, between the states of an object that keeps changing. A longer gap is a rest.
type Pace struct{ Least, Most int32 }

// NewPace takes the seconds between ticks and the states a second. Either may be 0.
func NewPace(interval, sendrate float64) Pace {
	p := Pace{1, 1}
	if interval > 0 {
		if sendrate > 0 {
			p.Least = int32(min(max(math.Ceil(1/(sendrate*interval)-0.05), 1), 1<<16))
		}
		p.Most = max(int32(min(math.Floor(1/interval+0.5), 1<<16)), p.Least)
	}
	return p
}

// A Track holds an object's latest states. The zero Track is empty, and one that is full makes no garbage.
type Track struct {
	ring          []keyframe
	oldest, count int
	gaps          [3]int32 // the latest that were no rest, newest first

	// A teleport whose state has yet to come.
	teleporting bool
	teleportAt  wire.Tick

	resting bool // the newest state is known to have lasted

	// For Play.
	played wire.Time
	delay  float64 // in ticks, beyond that of the clock's render time
}

type keyframe struct {
	tick  wire.Tick
	span  int32 // the ticks over which the object moves here from the state before; 0 is a jump
	state []byte
}

// A Sample is an object at one time. Its states are lent until the Track changes.
type Sample struct {
	From, To []byte
	Fraction float64 // above 1 when it is extrapolated
	At       wire.Time
	Starved  bool
}

func (t *Track) at(i int) *keyframe { return &t.ring[(t.oldest+i)%len(t.ring)] }

// Empty says whether there is no state to sample.
func (t *Track) Empty() bool { return t.count == 0 }

// Clear empties the track, and keeps its memory.
func (t *Track) Clear() { *t = Track{ring: t.ring} }

// gap is the median, which neither one loss nor one short rest moves.
func (t *Track) gap(pace Pace) int32 {
	a, b, c := t.gaps[0], t.gaps[1], t.gaps[2]
	return max(min(a, b), min(max(a, b), c), pace.Least)
}

// Add copies a state, which replaces one of the same tick. The track keeps at most limit, which is at least 2.
func (t *Track) Add(tick wire.Tick, state []byte, pace Pace, limit int) {
	var span int32
	if t.count > 0 {
		newest := t.at(t.count - 1)
		switch span = int32(tick - newest.tick); {
		case span == 0:
			newest.state = append(newest.state[:0], state...)
			return
		case span < 0: // it has rested for half a wrap
			t.Clear()
			span = 0
		default:
			span = t.measure(span, pace)
		}
	}
	if t.teleporting && !t.teleportAt.After(tick) {
		t.teleporting, span = false, 0
	}
	switch {
	case t.count < len(t.ring):
		t.count++
	case t.count < limit:
		t.ring, t.count = append(t.ring, keyframe{}), t.count+1
	default:
		t.oldest = (t.oldest + 1) % len(t.ring)
	}
	k := t.at(t.count - 1)
	k.tick, k.span, k.state = tick, span, append(k.state[:0], state...)
	t.resting = t.count == 1
}

// measure takes the gap before a state, and returns its span. After a rest, that is only the usual gap. A short
// gap with no news of a rest is taken for loss, or for a wait under the budget.
func (t *Track) measure(gap int32, pace Pace) (span int32) {
	if gap <= pace.Most {
		t.gaps = [3]int32{gap, t.gaps[0], t.gaps[1]}
	}
	if usual := t.gap(pace); gap > 3*usual+1 && (t.resting || gap > pace.Most) {
		return usual
	}
	return gap
}

// Teleport says that the object jumped in a tick. It may come before or after the states round it.
func (t *Track) Teleport(tick wire.Tick) {
	i := t.count
	for i > 0 && !tick.After(t.at(i-1).tick) {
		i--
	}
	if i < t.count {
		t.at(i).span = 0
	} else {
		t.teleporting, t.teleportAt = true, tick
	}
}

// Rest says that the state of a tick has lasted, so that none is missing after it.
func (t *Track) Rest(tick wire.Tick) {
	if t.count > 0 && t.at(t.count-1).tick == tick {
		t.resting = true
	}
}

// Sample returns the object at a time, or at the nearest that the track covers. Past the newest state it goes on for
// at most reach ticks, and then comes back as fast. The track must not be empty.
func (t *Track) Sample(at wire.Time, reach float64) Sample {
	i := t.count - 1
	for i > 0 && t.at(i).tick.After(at.Tick) {
		i--
	}
	from := t.at(i)
	s := Sample{From: from.state, To: from.state, At: at}
	switch past := at.Sub(wire.Time{Tick: from.tick}); {
	case past <= 0:
		s.At = wire.Time{Tick: from.tick}
	case i < t.count-1:
		to := t.at(i + 1)
		if left := (wire.Time{Tick: to.tick}).Sub(at); left <= float64(to.span) {
			s.To, s.Fraction = to.state, 1-left/float64(to.span)
		}
	case !t.resting:
		ahead := 0.0
		if i > 0 && from.span > 0 && !t.teleporting {
			ahead = max(min(past, 2*reach-past), 0)
		}
		if ahead > 0 {
			s.From, s.Fraction = t.at(i-1).state, 1+ahead/float64(from.span)
		}
		s.At, s.Starved = wire.Time{Tick: from.tick}.Add(ahead), true
	}
	return s
}

// Play is Sample at the clock's render time, less a delay for an object whose states come less often than the pace
// allows. The delay changes gradually, so that the object's time never runs backwards.
func (t *Track) Play(render wire.Time, pace Pace, reach float64) Sample {
	passed := math.Abs(render.Sub(t.played))
	grow := passed / 4
	if !t.at(t.count - 1).tick.After(render.Add(-t.delay).Tick) {
		grow = passed // it has nowhere to go, so it may as well wait
	}
	t.played = render
	t.delay = min(max(2*float64(t.gap(pace)-pace.Least), t.delay-passed/10), t.delay+grow)
	return t.Sample(render.Add(-t.delay), reach)
}
