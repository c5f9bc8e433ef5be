package timeline

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/throng-relay/throng/internal/wire"
)

// A path carries a cell's ticks, and pings, to a clock in steps of a millisecond.
type path struct {
	Clock
	random        *rand.Rand
	now           time.Time
	truth         wire.Time
	tick          time.Duration
	delay, spread time.Duration // each way
	quiet, stall  bool
	tickAt        time.Time
	newest        wire.Tick
	flying        []arrival
}

type arrival struct {
	at      time.Time
	deliver func()
}

func newPath(seed uint64, rate int) *path {
	p := &path{
		random: rand.New(rand.NewPCG(seed, 1)), now: time.Unix(1e9, 0), truth: wire.Time{Tick: math.MaxUint32 - 100},
		tick: time.Second / time.Duration(rate), delay: 60 * time.Millisecond, spread: 30 * time.Millisecond,
	}
	p.Pings, p.newest, p.tickAt = true, p.truth.Tick, p.now
	p.SetInterval(p.tick, p.now)
	return p
}

func (p *path) send(deliver func()) {
	if p.random.Float64() >= 0.05 {
		p.flying = append(p.flying, arrival{p.now.Add(p.delay + time.Duration(p.random.Int64N(int64(p.spread)))), deliver})
	}
}

func (p *path) run(d time.Duration, each func(Reading)) {
	for range d / time.Millisecond {
		p.now = p.now.Add(time.Millisecond)
		before := p.truth.Tick
		if !p.stall {
			p.truth = p.truth.Add(float64(time.Millisecond) / float64(p.tick))
		}
		if tick := p.truth.Tick; tick != before {
			p.tickAt = p.now
			p.send(func() {
				if !p.quiet && tick.After(p.newest) {
					p.newest = tick
					p.Hear(tick, p.now)
				}
			})
		}
		if p.PingDue(true, p.now) {
			p.ping(p.now)
		}
		for _, a := range slices.Clone(p.flying) {
			if !a.at.After(p.now) {
				a.deliver()
			}
		}
		p.flying = slices.DeleteFunc(p.flying, func(a arrival) bool { return !a.at.After(p.now) })
		if r := p.Read(p.now); each != nil {
			each(r)
		}
	}
}

func (p *path) ping(sent time.Time) {
	p.send(func() {
		pong := wire.Pong{Tick: p.truth.Tick, AgeUS: uint32(p.now.Sub(p.tickAt).Microseconds()), TickUS: uint32(p.tick.Microseconds())}
		p.send(func() { p.Pong(&pong, p.now.Sub(sent), p.now) })
	})
}

func (p *path) check(t *testing.T, when string) {
	t.Helper()
	worst, last, step := 0.0, p.Read(p.now), float64(time.Millisecond)/float64(p.tick)
	p.run(5*time.Second, func(r Reading) {
		worst = max(worst, math.Abs(r.Now.Sub(p.truth)))
		for _, rate := range []float64{r.Now.Sub(last.Now) / step, r.Render.Sub(last.Render) / step, r.Arrival.Sub(last.Arrival) / step} {
			if rate < 0.79 || rate > 1.21 {
				t.Fatalf("%s: a time ran at %.2f of its speed", when, rate)
			}
		}
		last = r
	})
	if worst >= 1 {
		t.Errorf("%s: the clock was %.2f ticks off", when, worst)
	}
	if want := 2*p.delay + p.spread; (last.RTT-want).Abs() > 15*time.Millisecond || last.Jitter < p.spread/10 || last.Jitter > p.spread/2 {
		t.Errorf("%s: a round trip of %v and a jitter of %v, on a path of %v", when, last.RTT, last.Jitter, want)
	}
}

func TestClockIsWithinATickAndSmooth(t *testing.T) {
	for seed := range uint64(12) {
		rate, quiet := []int{20, 30, 60}[seed%3], seed%2 == 1
		t.Run(fmt.Sprintf("seed %d at %d Hz, quiet %v", seed, rate, quiet), func(t *testing.T) {
			p := newPath(seed, rate)
			p.quiet = quiet
			p.run(3*time.Second, nil)
			p.check(t, "at first")
			for _, stall := range []time.Duration{150 * time.Millisecond, 1500 * time.Millisecond, 3 * time.Second} {
				p.stall = true
				p.run(stall, nil)
				if off := p.Read(p.now).Now.Sub(p.truth); stall > time.Second && math.Abs(off) > 1 {
					t.Errorf("%.1f ticks off during a stall", off)
				}
				p.stall = false
				p.run(3*time.Second, nil)
				p.check(t, fmt.Sprint("after a stall of ", stall))
			}
			p.delay = 160 * time.Millisecond
			p.run(8*time.Second, nil)
			p.check(t, "on a longer path")
		})
	}
}

func TestOneLatePacketMovesNothing(t *testing.T) {
	p := newPath(1, 30)
	p.quiet = true
	p.run(3*time.Second, nil)
	p.Pong(&wire.Pong{Tick: p.truth.Tick - 60, TickUS: 33333}, 2*time.Second, p.now)
	p.check(t, "after a pong that waited 2 s")
}
