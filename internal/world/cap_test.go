package world_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/throng-relay/throng/internal/wire"
	"github.com/throng-relay/throng/internal/world"
)

// A gathering is a crowd whose first few members are players.
type gathering struct {
	*sim
	random *rand.Rand
	places []wire.Position // within a square of side 2
}

func gather(t *testing.T, size, most int, spread float32) gathering {
	g := gathering{sim: newSim(t, defaults().With(world.MaxVisible, float32(most)), true), random: rand.New(rand.NewPCG(1, 2))}
	g.lanes = make([]world.Update, 3)
	for range 4 {
		g.join()
	}
	g.round(func() {
		for i := range size {
			g.places = append(g.places, at(2*g.random.Float32()-1, 2*g.random.Float32()-1))
			g.spawn(wire.ObjectID(i+1), wire.Local, 0, at(g.places[i].X*spread, g.places[i].Y*spread))
		}
		for _, p := range g.players {
			g.do(wire.Op{Kind: wire.OpOwner, Object: wire.ObjectID(p.id), Owner: p.id})
			g.do(wire.Op{Kind: wire.OpFocus, Player: p.id, Focus: wire.FocusObject, Object: wire.ObjectID(p.id)})
		}
	})
	return g
}

func (g gathering) spreadTo(spread, shake float32) {
	g.round(func() {
		for i, place := range g.places {
			g.move(wire.ObjectID(i+1), at(place.X*spread+shake*g.random.Float32(), place.Y*spread+shake*g.random.Float32()))
		}
	})
}

func (g gathering) wantViewsOf(size int) {
	g.t.Helper()
	for _, p := range g.players {
		if len(p.view) != size {
			g.t.Fatalf("player %d sees %d objects, want %d", p.id, len(p.view), size)
		}
	}
}

func TestCapDoesNotChurn(t *testing.T) {
	for name, c := range map[string]struct {
		spread, shake float32
		entersAtMost  int
	}{"on one point": {0, 0, 0}, "shuffling": {30, 1, 4}} {
		t.Run(name, func(t *testing.T) {
			g := gather(t, 300, 20, c.spread)
			for range 40 {
				g.spreadTo(c.spread, c.shake)
				g.wantViewsOf(21)
			}
			for _, p := range g.players {
				if later := p.counts[world.Enter] - 21; later > c.entersAtMost {
					t.Errorf("player %d had %d enters after its first view", p.id, later)
				}
			}
			g.settle()
		})
	}
}

func TestCapIsRankedAgainInTime(t *testing.T) {
	for wait := range 5 { // at each phase of the turns
		g := gather(t, 150, 10, 10)
		for range wait {
			g.spreadTo(10, 0)
		}
		g.random.Shuffle(len(g.places)-4, func(i, j int) { g.places[i+4], g.places[j+4] = g.places[j+4], g.places[i+4] })
		for range 7 {
			g.spreadTo(10, 0)
		}
		if len(g.unranked) > 0 {
			t.Fatal("a view is badly ranked")
		}
	}
}

func TestCrowdFormsAndDisperses(t *testing.T) {
	g := gather(t, 200, 16, 1500)
	for step := -30; step <= 30; step++ {
		for range 1 + 6*(1-min(step*step, 1)) {
			g.spreadTo(float32(1500*math.Pow(float64(step)/30, 4)), 1)
		}
		if step == 0 {
			g.wantViewsOf(17)
		}
	}
	g.settle()
}

func TestCapSparesOwnedAndGlobal(t *testing.T) {
	g := gather(t, 100, 4, 5)
	g.round(func() {
		for i, p := range g.players {
			g.spawn(wire.ObjectID(200+i), wire.Global, 0, at(90, 0))
			g.spawn(wire.ObjectID(300+i), wire.Local, p.id, at(9000, 0))
		}
	})
	for range 10 {
		g.spreadTo(5, 0)
		g.wantViewsOf(4 + 4 + 2)
	}
}

func TestCappedViewSurvivesARoomVisitWithinARound(t *testing.T) {
	s, p := watching(t, defaults().With(world.MaxVisible, 2))
	s.round(func() {
		for id := range wire.ObjectID(5) {
			s.spawn(id+1, wire.Known, 0, at(float32(id), 0))
		}
	})
	s.round(func() { s.move(1, at(0, 0)) })
	s.round(func() { s.do(wire.Op{Kind: wire.OpPlayerRoom, Player: p.id, Room: 1}) }, func() {
		s.do(wire.Op{Kind: wire.OpPlayerRoom, Player: p.id})
		s.move(1, at(0, 0))
	})
	if len(p.view) != 2 {
		t.Fatalf("%d objects are in view, want 2", len(p.view))
	}
}

func TestRestraintIsACeiling(t *testing.T) {
	s, p := watching(t, defaults().With(world.MaxVisible, 50))
	s.w.Restrain(world.Restraint{MaxVisible: 80, Radius: 60})
	s.round(func() { s.do(wire.Op{Kind: wire.OpTune, Player: p.id, Setting: wire.SettingRadius, Value: 300}) })
	if got := p.viewer.Limits(); got.Radius != 60 || got.MaxVisible != 50 {
		t.Fatalf("restrained: %+v", got)
	}
	s.w.Restrain(world.Restraint{})
	if s.round(); p.viewer.Limits().Radius != 300 {
		t.Fatalf("released: %+v", p.viewer.Limits())
	}
}

func TestGovernorsCapReachesACrowdOverSeveralRounds(t *testing.T) {
	const size, most = 400, 100
	g := gather(t, size, 0, 10)
	for range 26 {
		p := g.join()
		g.round(func() { g.look(p, at(0, 0)) })
	}
	g.settle()
	g.wantViewsOf(size)
	g.w.Restrain(world.Restraint{MaxVisible: most})
	for _, want := range []int{14, 28, 30} {
		g.begin(g.interval) // the model knows of no governor
		due := slices.DeleteFunc(slices.Clone(g.players), func(p *player) bool { return !g.w.Prepare(p.viewer) })
		g.w.Seal()
		for _, p := range due {
			g.lanes[0].Update(g.w, p.viewer, world.Link{MaxRecord: 1000, Pace: 1})
		}
		g.w.Finish()
		capped := len(slices.DeleteFunc(slices.Clone(g.players), func(p *player) bool { return p.viewer.Visible() > most+1 }))
		if settling := g.w.Census().Settling(); capped != want || settling != (want < len(g.players)) {
			t.Fatalf("%d views are capped, want %d; settling: %v", capped, want, settling)
		}
	}
}
