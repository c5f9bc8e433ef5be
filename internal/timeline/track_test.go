package timeline

import (
	"math"
	"testing"

	"github.com/throng-relay/throng/internal/wire"
)

func pace() Pace { return NewPace(1.0/30, 0) }

// trackOf gives each state its tick as its one byte.
func trackOf(ticks ...wire.Tick) *Track {
	t := new(Track)
	for _, tick := range ticks {
		t.Add(tick, []byte{byte(tick)}, pace(), 8)
	}
	return t
}

func value(s Sample) float64 {
	return float64(s.From[0]) + (float64(s.To[0])-float64(s.From[0]))*s.Fraction
}

func TestSample(t *testing.T) {
	early, late, rested := trackOf(1, 2), trackOf(1, 2, 3, 4), trackOf(1, 2, 3)
	early.Teleport(4)
	early.Add(3, []byte{3}, pace(), 8)
	early.Add(5, []byte{5}, pace(), 8)
	early.Add(6, []byte{6}, pace(), 8)
	late.Teleport(3)
	rested.Rest(3)
	paused := trackOf(1, 2, 3)
	paused.Rest(3)
	paused.Add(13, []byte{13}, pace(), 8)
	for _, c := range []struct {
		name            string
		track           *Track
		at, reach, want float64
		starved         bool
	}{
		{"between two", trackOf(1, 2, 3), 2.25, 0, 2.25, false},
		{"over a loss", trackOf(1, 2, 4), 3.5, 0, 3.5, false},
		{"before the first", trackOf(5, 6), 2, 0, 5, false},
		{"before the oldest that is kept", trackOf(1, 2, 3, 4, 5, 6, 7, 8, 9, 10), 1, 0, 3, false},
		{"during a rest", trackOf(1, 2, 3, 200, 201), 198.5, 0, 3, false},
		{"leaving a rest", trackOf(1, 2, 3, 200, 201), 199.5, 0, 101.5, false},
		{"during a short rest", paused, 11, 0, 3, false},
		{"over many losses", trackOf(1, 2, 3, 13), 11, 0, 11, false},
		{"rests in a row", trackOf(1, 60, 120, 180, 240), 230, 0, 180, false},
		{"a slow object", trackOf(8, 16, 24, 32), 27, 0, 27, false},
		{"before a teleport that was told first", early, 2.5, 0, 2.5, false},
		{"in a teleport that was told first", early, 4.9, 0, 3, false},
		{"after it", early, 5.5, 0, 5.5, false},
		{"in a teleport that was told late", late, 2.9, 0, 2, false},
		{"held", trackOf(1, 2, 3), 4, 0, 3, true},
		{"extrapolated", trackOf(1, 2, 3), 4.5, 2, 4.5, true},
		{"coming back", trackOf(1, 2, 3), 6, 2, 4, true},
		{"back", trackOf(1, 2, 3), 100, 2, 3, true},
		{"at rest", rested, 4, 2, 3, false},
	} {
		s := c.track.Sample(wire.Time{}.Add(c.at), c.reach)
		if math.Abs(value(s)-c.want) > 1e-9 || s.Starved != c.starved {
			t.Errorf("%s: got %v, starved %v; want %v, %v", c.name, value(s), s.Starved, c.want, c.starved)
		}
	}
}

func TestDelayFollowsTheObjectsRate(t *testing.T) {
	var track Track
	var last Sample
	tick := wire.Tick(math.MaxUint32 - 200)
	for _, gap := range []int{1, 8, 2} {
		var render wire.Time
		for i := range 320 {
			if tick++; i%gap == 0 {
				track.Add(tick, []byte{0}, pace(), 32)
			}
			render = wire.Time{Tick: tick}.Add(-2)
			s := track.Play(render, pace(), 0)
			if last.From != nil && s.At.Sub(last.At) < 0 || i > 40 && s.Starved {
				t.Fatalf("gap %d, tick %d: at %v after %v, starved %v", gap, i, s.At, last.At, s.Starved)
			}
			last = s
		}
		if delay := render.Sub(last.At); math.Abs(delay-float64(2*gap-2)) > 1e-9 {
			t.Errorf("gap %d: a further delay of %v ticks", gap, delay)
		}
	}
	if garbage := testing.AllocsPerRun(100, func() {
		tick++
		track.Add(tick, []byte{0}, pace(), 32)
		track.Play(wire.Time{Tick: tick - 2}, pace(), 1)
	}); garbage > 0 {
		t.Errorf("%v allocations a tick", garbage)
	}
}
