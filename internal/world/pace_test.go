package world_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/throng-relay/throng/internal/wire"
	"github.com/throng-relay/throng/internal/world"
)

// busy returns a player with objects at the given distances, and a tick in which each has a new state.
func busy(t *testing.T, settings world.Settings, distances ...float32) (*sim, *player, func()) {
	s, p := watching(t, settings)
	s.round(func() {
		for i, distance := range distances {
			s.spawn(wire.ObjectID(i+1), wire.Local, 0, at(distance, 0))
		}
	})
	return s, p, func() {
		for i, distance := range distances {
			s.move(wire.ObjectID(i+1), at(distance, 0))
		}
	}
}

func wantNear(t *testing.T, what string, got, want, within int) {
	t.Helper()
	if got < want-within || got > want+within {
		t.Errorf("%s: %d, want %d ± %d", what, got, want, within)
	}
}

func TestStillnessBringsOneFinalState(t *testing.T) {
	for _, cellTicksOn := range []bool{false, true} {
		s, p, change := busy(t, defaults(), 10)
		for range 5 {
			s.round(change)
		}
		for range 5 {
			if s.round(); cellTicksOn {
				s.round(func() { s.do(wire.Op{Kind: wire.OpState, Object: 1, At: at(10, 0), State: []byte(s.objects[1].state)}) })
			}
		}
		if p.states[1] != 5 || p.counts[world.FinalState] != 1 || p.viewer.Pending() {
			t.Fatalf("%d states, %d final ones, pending %t", p.states[1], p.counts[world.FinalState], p.viewer.Pending())
		}
		s.settle()
	}
}

func TestSendrateBelowTheTickRate(t *testing.T) {
	for _, rate := range []float32{1, 5, 10, 15, 19} {
		s, p, change := busy(t, defaults().With(world.Sendrate, rate), 10)
		for range 200 {
			s.round(change)
		}
		wantNear(t, fmt.Sprint("states in 10 s at ", rate), p.states[1]+p.counts[world.FinalState], int(10*rate), 3)
		s.settle()
	}
}

func TestJitterSkipsNoTick(t *testing.T) {
	for _, rate := range []float32{20, 60} {
		for _, slower := range []float32{1, 1.002, 1.03} {
			for seed := range uint64(4) {
				s := newSim(t, defaults().With(world.Sendrate, rate), true)
				s.interval, s.unpaced = time.Duration(float32(time.Second)*slower/rate), true
				random, late := rand.New(rand.NewPCG(seed, 3)), time.Duration(0)
				s.lastPlayer = wire.PlayerID(seed)
				p := s.join()
				s.round(func() { s.spawn(1, wire.Global, 0, at(0, 0)) })
				for range 200 {
					before := late
					late = time.Duration(random.Int64N(int64(s.interval)))
					s.roundAfter(s.interval+late-before, func() { s.move(1, at(0, 0)) })
				}
				wantNear(t, "states", p.states[1], 200, 0)
			}
		}
	}
}

func TestRingsThinAndStagger(t *testing.T) {
	settings := defaults()
	settings.Rings = []world.Ring{{Beyond: 0.3, Rate: 0.5}, {Beyond: 0.6, Rate: 0.25}}
	s, p, change := busy(t, settings, 10, 50, 50, 90, 90, 90, 90)
	for range 100 {
		s.round(change)
		wantNear(t, "states in one tick", p.told, 3, 0)
	}
	for i, want := range []int{100, 50, 50, 25, 25, 25, 25} {
		wantNear(t, fmt.Sprint("states of object ", i+1), p.states[wire.ObjectID(i+1)], want, 0)
	}
	s.settle()
}

func TestRestraintThinsFarObjects(t *testing.T) {
	s, p, change := busy(t, defaults(), 40, 60)
	s.unpaced = false
	s.w.Restrain(world.Restraint{FarRate: 0.2})
	for range 100 {
		s.round(change)
	}
	wantNear(t, "near states", p.states[1], 100, 0)
	wantNear(t, "far states", p.states[2], 20, 1)
}

func TestTheLowerOfRingAndRestraintHolds(t *testing.T) {
	settings := defaults()
	settings.Rings = []world.Ring{{Beyond: 0.2, Rate: 0.5}, {Beyond: 0.7, Rate: 0.125}, {Beyond: 0.9, Rate: 1}}
	s, p, change := busy(t, settings, 10, 30, 60, 80, 95)
	s.w.Restrain(world.Restraint{FarRate: 0.25})
	for range 96 {
		s.round(change)
	}
	for i, want := range []int{96, 48, 24, 12, 24} {
		wantNear(t, fmt.Sprint("states of object ", i+1), p.states[wire.ObjectID(i+1)], want, 0)
	}
}

func TestBudgetIsKeptAndNothingStarves(t *testing.T) {
	for seed := range uint64(4) {
		random := rand.New(rand.NewPCG(seed, 4))
		budget, distances := 1000+random.IntN(3000), make([]float32, 30)
		for i := range distances {
			distances[i] = 100 * random.Float32()
		}
		s, p, change := busy(t, defaults().With(world.Budget, float32(budget)).With(world.Sendrate, []float32{20, 7}[seed%2]), distances...)
		s.round(func() {
			for i := range distances {
				s.do(wire.Op{Kind: wire.OpImportance, Object: wire.ObjectID(i + 1), Value: []float32{0.01, 1, 100}[random.IntN(3)]})
			}
		})
		for range 20 { // pays for the enters
			s.round(change)
		}
		start := p.bytes
		for clear(p.states); s.tick < 22+600; {
			before := p.bytes
			for range 20 {
				s.round(change)
			}
			wantNear(t, "bytes in a second", p.bytes-before, budget, budget/4+20)
		}
		wantNear(t, "bytes in 30 s", p.bytes-start, 30*budget, budget/2)
		if len(p.states) != len(distances) {
			t.Errorf("seed %d: only %d of %d objects had a state in 30 s", seed, len(p.states), len(distances))
		}
		s.settle()
	}
}

func TestImportanceAndNearnessGoFirst(t *testing.T) {
	s, p, change := busy(t, defaults().With(world.Budget, 400), 90, 90, 5)
	s.round(func() { s.do(wire.Op{Kind: wire.OpImportance, Object: 2, Value: 20}) })
	for range 200 {
		s.round(change)
	}
	if plain, important, near := p.states[1], p.states[2], p.states[3]; plain == 0 || important < 2*plain || near <= plain {
		t.Fatalf("states: %d plain, %d important, %d near", plain, important, near)
	}
}

func TestCallsPastTheBudgetStarveNoState(t *testing.T) {
	s, p, change := busy(t, defaults().With(world.Budget, 50), 10, 20)
	for range 200 {
		s.round(change, func() { s.say(string(s.unique("call")), 0, 0, 0) })
	}
	if p.counts[world.Deliver] != 200 || p.states[1] == 0 || p.states[2] == 0 || p.states[1]+p.states[2] > 6 {
		t.Fatalf("%d calls, and states %v", p.counts[world.Deliver], p.states)
	}
}

func TestWaitingOwnerStateDoesNotReachAFormerOwner(t *testing.T) {
	s, p, _ := busy(t, defaults(), 10)
	s.unpaced, p.link.Congested = false, true
	s.round(func() {
		s.do(wire.Op{Kind: wire.OpOwner, Object: 1, Owner: p.id})
		s.do(wire.Op{Kind: wire.OpOwnerState, Object: 1, State: []byte("gold")})
	})
	s.round(func() { s.do(wire.Op{Kind: wire.OpOwner, Object: 1, Owner: 9}) })
	if s.settle(); p.counts[world.OwnerState] != 0 {
		t.Fatal("an owner state was sent")
	}
}

func TestLinkHoldsStatesBack(t *testing.T) {
	s, p, change := busy(t, defaults(), 10)
	s.unpaced, p.link.Pace = false, 0.5
	for range 100 {
		s.round(change)
	}
	wantNear(t, "states at half pace", p.states[1], 50, 3)
	p.link = world.Link{MaxRecord: 200, Pace: 1, Congested: true, Blocked: true}
	before := p.bytes
	for s.round(change); s.tick < 110; {
		s.round(func() {})
	}
	if p.bytes != before || !p.viewer.Pending() {
		t.Fatalf("a blocked link got %d bytes, pending %t", p.bytes-before, p.viewer.Pending())
	}
	s.settle()
}
