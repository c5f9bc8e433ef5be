package sim

import (
	"encoding/binary"
	"errors"
	"math"
	"testing"
	"time"

	"github.com/throng-relay/throng/cell"
	"github.com/throng-relay/throng/client"
	"github.com/throng-relay/throng/internal/netsim"
)

// mobile has a round trip of 150 ms.
func mobile() netsim.Link {
	return netsim.Link{Delay: 60 * time.Millisecond, Jitter: 30 * time.Millisecond, Loss: 0.05}
}

// cellTime is the truth between two steps.
func (r *rig) cellTime() client.Time {
	return client.Time{Tick: r.cell.Tick() - 1}.Add(0.5 + float64(r.frames%2)/2)
}

func (r *rig) stall(d time.Duration) {
	r.cell.stalled = true
	r.run(d)
	r.cell.stalled = false
}

// checkClock follows a player's clock for two seconds.
func (r *rig) checkClock(when string, p *player) {
	r.t.Helper()
	last := p.Clock()
	for range 80 {
		r.step()
		now := p.Clock()
		if off, pace := now.Now.Sub(r.cellTime()), 2*now.Now.Sub(last.Now); math.Abs(off) >= 1 || pace < 0.8 || pace > 1.2 {
			r.t.Fatalf("%s: %.2f ticks off, at %.2f of its speed: %+v", when, off, pace, now)
		}
		last = now
	}
	between(r.t, when+": the round trip in ms", int(last.RTT.Milliseconds()), 135, 185)
	between(r.t, when+": the jitter in ms", int(last.Jitter.Milliseconds()), 3, 25)
}

func TestClockIsTrue(t *testing.T) {
	for name, moving := range map[string]int{"quiet": 0, "busy": 1} {
		t.Run(name, func(t *testing.T) {
			simulateBothSeeds(t, func(t *testing.T, r *rig) {
				r.cell.spawnMany(1)
				r.onTick = func() { r.cell.moveMany(min(moving, len(r.cell.states))) }
				p := r.join(mobile())
				p.Clock()
				r.run(3 * time.Second)
				r.checkClock("at first", p)
				for _, stall := range []time.Duration{1500 * time.Millisecond, 3 * time.Second} {
					r.stall(stall)
					between(t, "ticks ahead in a stall", int(int32(p.Tick()-r.cell.Tick()+1)), -1, 1)
					r.run(2 * time.Second)
					r.checkClock("after a stall", p)
				}
				p.path.SetLink(cut())
				r.run(2 * time.Second)
				r.stall(time.Second)
				p.path.SetLink(mobile())
				r.run(6 * time.Second)
				r.checkClock("after a resume", p)

				r.loseCell()
				r.run(time.Second)
				r.attach(nil)
				r.cell.spawnMany(1)
				r.awaitReady(p)
				r.run(3 * time.Second)
				r.checkClock("with a new cell", p)
			})
		})
	}
}

// The player never reads its Clock, so it sends no pings.
func TestQuietPlayersStampsFollowAStall(t *testing.T) {
	simulateBothSeeds(t, func(t *testing.T, r *rig) {
		p := r.join(mobile())
		for _, stall := range []time.Duration{0, 1500 * time.Millisecond, 3 * time.Second, 100 * time.Millisecond} {
			r.stall(stall)
			r.run(5 * time.Second)
			ended := r.cell.Tick() - 1
			r.must(p.Input("Jump", numbered(0, 4)))
			r.run(2 * time.Second)
			inputs := r.cell.told(cell.EventInput, p.ID())
			between(t, "ticks ahead", int(int32(inputs[len(inputs)-1].Tick-ended)), -1, 1)
		}
	})
}

func TestArrivalIsTheTickThatPollsAnInput(t *testing.T) {
	simulateSeeds(t, func(t *testing.T, r *rig) {
		p := r.join(mobile())
		p.Clock()
		r.must(p.Input("At", numbered(0, 4))) // the inputs would wait for their name if that were lost
		r.run(3 * time.Second)
		got := 1
		r.onFrame = func() {
			for _, arrival := range r.cell.inputs(p.ID(), "At")[got:] {
				between(t, "ticks late", int(r.cell.Tick())-arrival, -1, 1)
				got++
			}
		}
		r.ticks(100, func(int) {
			r.must(p.InputUnreliable("At", numbered(int(p.Clock().Arrival), 4)))
			p.Flush()
		})
		between(t, "inputs", got, 80, 101)
	})
}

const runnerLayout = "x:f32/0.001 yaw:deg/4096"

func runnerState(x, yaw float64) []byte {
	return binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(nil, math.Float32bits(float32(x))), math.Float32bits(float32(yaw)))
}

func floatOf(state []byte, field int) float64 {
	return float64(math.Float32frombits(binary.LittleEndian.Uint32(state[4*field:])))
}

// A watcher interpolates, and is polled by its test.
type watcher struct {
	*player
	index map[client.ObjectID]int
}

func (r *rig) watch(link netsim.Link, options client.Options) *watcher {
	options.Interpolate = true
	w := &watcher{r.dial(link, options), map[client.ObjectID]int{}}
	r.awaitReady(w.player)
	w.frozen = true
	r.onFrame = func() {
		for e := range w.Poll() {
			switch e.Kind {
			case client.EventSpawn:
				w.index[e.Object] = e.Index
			case client.EventCall:
				r.t.Errorf("the game got the call %q", e.Name)
			default:
			}
		}
	}
	r.must(r.cell.SetLayout(1, runnerLayout))
	r.must(r.cell.SetHistory(64, 2*time.Second))
	return w
}

func (w *watcher) sample(id client.ObjectID) client.Sample {
	w.rig.t.Helper()
	s, ok := w.Sample(w.index[id])
	if !ok {
		w.rig.t.Fatalf("object %d has no sample", id)
	}
	return s
}

// Each runner's x is its tick, and it turns by 10 degrees a tick.
func TestInterpolationAndRewindAgreeAtAnyRate(t *testing.T) {
	for name, c := range map[string]struct {
		settings    []string
		least, most int // ticks by which the farthest is drawn behind the render time
		starved     int // percent of the frames, at most
	}{
		"every tick": {nil, 0, 1, 1},
		"sendrate":   {[]string{"sync.sendrate=5"}, 0, 4, 1},
		"rings":      {[]string{"sync.rings=[{beyond=0.5,rate=0.25}]"}, 5, 9, 1},
		"cap":        {[]string{"aoi.max_visible=40"}, 0, 1, 1},
		"budget":     {[]string{"sync.budget=2500"}, 1, 30, 5}, // a loss leaves a gap of up to four of the usual
		"no deltas":  {[]string{"sync.deltas=false"}, 0, 1, 1},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(t *testing.T, r *rig) {
				const runners, target = 50, 40
				w := r.watch(mobile(), client.Options{})
				for id := cell.ObjectID(1); id <= runners; id++ {
					r.must(r.cell.Spawn(cell.Object{ID: id, Type: 1, Scope: cell.Local, Position: at(1.9 * float32(id)), State: runnerState(0, 0)}))
				}
				r.onTick = func() {
					now := float64(r.cell.Tick())
					for id := cell.ObjectID(1); id <= runners; id++ {
						r.must(r.cell.SetState(id, at(1.9*float32(id)), runnerState(now, 10*now)))
					}
				}
				r.run(6 * time.Second)
				w.Aim(w.index[target])
				starved, behind, last := 0, 0.0, w.sample(target).At
				const frames = 1200
				for range frames {
					r.step()
					s := w.sample(target)
					when := s.At.Sub(client.Time{})
					x, turn := floatOf(s.State, 0), math.Remainder(floatOf(s.State, 1)-10*when, 360)
					past, err := r.cell.Rewind(w.ID(), w.Seen(), target)
					r.must(err)
					if math.Abs(x-when) > 0.01 || math.Abs(turn) > 0.1 || s.At.Sub(last) < 0 || math.Abs(floatOf(past.State, 0)-x) > 0.01 {
						t.Fatalf("at %.2f, after %v: x %.2f, yaw off by %.2f, rewound to %.2f", when, last, x, turn, floatOf(past.State, 0))
					}
					if s.Starved {
						starved++
					}
					last, behind = s.At, behind+(w.Clock().Render.Sub(s.At)-0.5)/frames
				}
				between(t, "starved frames", starved, 0, frames*c.starved/100)
				between(t, "ticks behind", int(math.Round(behind)), c.least, c.most)
			}, set(c.settings...))
		})
	}
}

func TestRestsAndTeleportsDoNotGlide(t *testing.T) {
	simulateBoth(t, func(t *testing.T, r *rig) {
		w := r.watch(netsim.Link{Delay: 60 * time.Millisecond, Jitter: 30 * time.Millisecond}, client.Options{Extrapolate: 100 * time.Millisecond})
		r.must(r.cell.Spawn(cell.Object{ID: 1, Type: 1, State: runnerState(0, 0)}))
		r.run(5 * time.Second)
		start, x := r.cell.Tick(), 0.0
		r.ticks(80, func(i int) {
			if i == 20 {
				x += 1000
				r.must(r.cell.Teleport(1))
			}
			if i < 40 {
				x++
				r.must(r.cell.SetState(1, at(0), runnerState(x, 0)))
			}
			s := w.sample(1)
			when := s.At.Sub(client.Time{Tick: start})
			want := max(when+1, 0)
			if when >= 20 {
				want += 1000
			} else {
				want = min(want, 20)
			}
			past, err := r.cell.Rewind(w.ID(), s.At, 1)
			r.must(err)
			if when < 39 && (math.Abs(floatOf(s.State, 0)-want) > 0.01 || math.Abs(floatOf(past.State, 0)-want) > 0.01) || floatOf(s.State, 0) > 1042.01 {
				t.Errorf("%.2f ticks after its start: drawn at %v and rewound to %v, want %v", when, floatOf(s.State, 0), floatOf(past.State, 0), want)
			}
		})
		equal(t, "where it has stopped", math.Round(100*floatOf(w.sample(1).State, 0)), 104000)
		equal(t, "starved at rest", w.sample(1).Starved, false)
		r.must(r.cell.Destroy(1))
		r.run(time.Second)
		_, ok := w.Sample(w.index[1])
		equal(t, "a sample once it is gone", ok, false)
	})
}

func TestClaimsAreClamped(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		p := r.join(netsim.Link{Delay: 100 * time.Millisecond})
		r.cell.spawn(1, cell.Local, 0)
		_, err := r.cell.Rewind(p.ID(), cell.Time{}, 1)
		equal(t, "with no history", errors.Is(err, cell.ErrInvalid), true)
		equal(t, "too much history", errors.Is(r.cell.SetHistory(257, 0), cell.ErrTooLarge), true)
		r.must(r.cell.SetHistory(20, 100*time.Millisecond))
		r.ticks(200, func(int) { r.cell.move(1, float32(r.cell.Tick())) })
		r.cell.move(1, -1) // the tick being built is nobody's past
		newest := cell.Time{Tick: r.cell.Tick() - 1}
		age := func(claim cell.Time) float64 {
			past, err := r.cell.Rewind(p.ID(), claim, 1)
			r.must(err)
			equal(t, "the position", float64(past.Position.X), past.At.Sub(cell.Time{}))
			return newest.Sub(past.At)
		}
		equal(t, "an honest claim", age(newest.Add(-3.25)), 3.25)
		equal(t, "the future", age(newest.Add(500)), 0)
		equal(t, "NaN", age(cell.Time{Tick: newest.Tick - 2, Fraction: math.NaN()}), 2)
		between(t, "past the round trip and the delay", int(age(newest.Add(-15))), 5, 6)
		r.must(r.cell.SetHistory(20, time.Hour))
		equal(t, "past the history", age(newest.Add(-1e6)), 19)
		_, err = r.cell.Rewind(p.ID(), newest, 2)
		equal(t, "an unknown object", errors.Is(err, cell.ErrUnknownObject), true)
		_, err = r.cell.Rewind(99, newest, 1)
		equal(t, "an unknown player", errors.Is(err, cell.ErrUnknownPlayer), true)
	})
}
