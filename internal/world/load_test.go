package world_test

import (
	"encoding/binary"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/throng-relay/throng/internal/frames"
	"github.com/throng-relay/throng/internal/wire"
	"github.com/throng-relay/throng/internal/world"
)

// A load is a world in which every object walks in a circle, with no model beside it.
type load struct {
	w       *world.World
	viewers []*world.Viewer
	centres []wire.Position
	update  world.Update
	tick    wire.Tick
	states  int
	packet  [1200]byte
	frames  *frames.States
	packer  frames.Packer
}

const lap = 64 // ticks

func newLoad(tb testing.TB, players, objects int, side float32, settings world.Settings) *load {
	l, random := &load{w: world.New(settings, true), frames: frames.NewStates()}, rand.New(rand.NewPCG(1, 5))
	apply := func(op wire.Op) {
		if err := l.w.Apply(&op); err != nil {
			tb.Fatal(err)
		}
	}
	for i := range players {
		l.viewers = append(l.viewers, l.w.Add(wire.PlayerID(i+1)))
		l.w.Admit(l.viewers[i])
	}
	for i := range objects {
		l.centres = append(l.centres, at(side*random.Float32(), side*random.Float32()))
		id := wire.ObjectID(i + 1)
		apply(wire.Op{Kind: wire.OpSpawn, Object: id, Scope: wire.Local, At: l.centres[i]})
		l.frames.Spawn(l.w.Slot(id), 0, 0)
		if i < players {
			apply(wire.Op{Kind: wire.OpOwner, Object: id, Owner: wire.PlayerID(id)})
			apply(wire.Op{Kind: wire.OpFocus, Player: wire.PlayerID(id), Focus: wire.FocusObject, Object: id})
		}
	}
	return l
}

func (l *load) round(circle float64) {
	l.tick++
	l.w.Begin(time.Duration(l.tick)*tick, tick)
	l.w.StartTick(l.tick)
	var state [20]byte
	binary.LittleEndian.PutUint32(state[:], uint32(l.tick))
	for i, centre := range l.centres {
		sin, cos := math.Sincos(2 * math.Pi * float64(int(l.tick)+i) / lap)
		_ = l.w.SetState(wire.ObjectID(i+1), at(centre.X+float32(circle*cos), centre.Y+float32(circle*sin)), state[:]) // it exists
	}
	for _, v := range l.viewers {
		l.w.Prepare(v)
	}
	l.w.Seal()
	l.frames.Refresh(l.w, tick)
	for _, v := range l.viewers {
		l.update.Update(l.w, v, world.Link{MaxRecord: len(l.packet), Pace: 1})
		l.states += len(l.update.States)
		l.packer.Begin(l.frames, l.update.States)
		for next := 0; next < len(l.update.States); {
			used, packed := l.packer.Pack(l.packet[:], next)
			v.Spend(used)
			next += packed
		}
	}
	l.w.Finish()
}

// A few allocations in 2,560 updates are allowed for: a list that grows, or a node of the R-tree.
func TestWarmRoundsDoNotAllocate(t *testing.T) {
	ringed := defaults()
	ringed.Rings = []world.Ring{{Beyond: 0.5, Rate: 0.5}}
	for name, settings := range map[string]world.Settings{
		"plain": defaults(), "capped": defaults().With(world.MaxVisible, 8), "budget": defaults().With(world.Budget, 4000), "rings": ringed,
	} {
		l := newLoad(t, 20, 150, 350, settings)
		twoLaps := func() {
			for range 2 * lap {
				l.round(30)
			}
		}
		if allocs := testing.AllocsPerRun(1, twoLaps); allocs > 32 || l.states == 0 {
			t.Errorf("%s: %v allocations in %d rounds, with %d states", name, allocs, 2*lap, l.states)
		}
	}
}

func BenchmarkRound(b *testing.B) {
	for _, c := range []struct {
		name             string
		players, objects int
		side, maxVisible float32
	}{{"zone", 2000, 10000, 2000, 0}, {"crowd", 1000, 1000, 70, 0}, {"capped", 2000, 2000, 70, 100}} {
		b.Run(c.name, func(b *testing.B) {
			l := newLoad(b, c.players, c.objects, c.side, defaults().With(world.MaxVisible, c.maxVisible))
			for range lap / 2 {
				l.round(12)
			}
			l.states = 0
			b.ReportAllocs()
			for b.Loop() {
				l.round(12)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(l.states), "ns/state")
		})
	}
}
