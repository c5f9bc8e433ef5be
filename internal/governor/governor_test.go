package governor

import (
	"cmp"
	"slices"
	"testing"
	"time"

	"github.com/throng-relay/throng/internal/config"
	"github.com/throng-relay/throng/internal/world"
)

// A crowd is a model of load: in proportion to the view, of which three quarters are far objects.
type crowd struct {
	Governor
	now  time.Time
	load float64 // with no restraint
}

const testTick = 50 * time.Millisecond

const crowdView, crowdRadius = 1000, 100

func (c *crowd) limits() (limits world.Limits, view int, load float64) {
	r := c.Restraint()
	limits = world.Limits{Radius: cmp.Or(r.Radius, crowdRadius), MaxVisible: r.MaxVisible}
	share := limits.Radius / crowdRadius
	view = min(int(crowdView*share*share), cmp.Or(r.MaxVisible, crowdView))
	return limits, view, c.load * float64(view) / crowdView * (0.25 + 0.75*float64(cmp.Or(r.FarRate, 1)))
}

// run returns how many steps were taken or undone.
func (c *crowd) run(d time.Duration) (changes int) {
	for range d / window {
		c.now = c.now.Add(window)
		if limits, view, load := c.limits(); c.judge(c.now, load, config.Default().Governor, limits, Views{Size: view}) {
			changes++
		}
	}
	return changes
}

func newCrowd(load float64) *crowd { return &crowd{now: time.Unix(1e9, 0), load: load} }

func TestGovernorLowersRateThenCapThenRadiusToTheFloors(t *testing.T) {
	c, floors := newCrowd(1000), config.Default().Governor
	c.run(time.Minute)
	want := world.Restraint{FarRate: float32(floors.MinRate), MaxVisible: floors.MinVisible, Radius: float32(floors.MinRadius)}
	if c.Restraint() != want {
		t.Fatalf("restraint %+v, want %+v", c.Restraint(), want)
	}
	for _, step := range c.steps {
		if step.MaxVisible > 0 && step.FarRate != want.FarRate || step.Radius > 0 && step.MaxVisible != want.MaxVisible {
			t.Errorf("step %+v is out of order", step)
		}
	}
	if len(slices.Compact(slices.Clone(c.steps))) != len(c.steps) || c.run(time.Minute) > 0 {
		t.Errorf("steps go on at the floors: %+v", c.steps)
	}
}

func TestGovernorSettlesAndGivesBack(t *testing.T) {
	share := config.Default().Governor.Share
	for load := 0.1; load < 25; load *= 1.07 {
		c := newCrowd(load)
		if changes := c.run(20 * time.Second); (changes > 0) != (load > share) {
			t.Errorf("load %.2f: %d steps", load, changes)
		}
		if _, _, now := c.limits(); now > share || load > share && now < share/2 {
			t.Errorf("load %.2f is brought to %.2f", load, now)
		}
		if changes := c.run(10 * time.Minute); changes > 0 {
			t.Errorf("load %.2f: %d changes under a steady crowd", load, changes)
		}
		c.load = 0.05
		if c.run(15 * time.Second); len(c.steps) > 0 {
			t.Errorf("load %.2f: %d steps remain after the crowd has left", load, len(c.steps))
		}
	}
}

// Here one step takes the load from an overrun to little, so each release brings the overrun back.
func TestGovernorBacksOffAfterRelapses(t *testing.T) {
	var g Governor
	now, changes := time.Unix(1e9, 0), 0
	for range 10 * time.Minute / window {
		now = now.Add(window)
		if g.judge(now, []float64{1, 0.05}[len(g.steps)], config.Default().Governor, world.Limits{Radius: crowdRadius}, Views{Size: crowdView}) {
			changes++
		}
	}
	if changes < 3 || changes > 22 || g.hold != maxHold {
		t.Errorf("%d changes in ten minutes, and a hold of %v", changes, g.hold)
	}
}

func TestGovernorMeasuresWholeWindows(t *testing.T) {
	for merged := 1; merged <= 2; merged++ {
		var g Governor
		var got [][2]float64
		for i := 0; i <= 30; i += merged {
			if load, demand, ok := g.observe(time.Unix(1e9, 0).Add(time.Duration(i)*testTick), time.Duration(merged)*testTick/2, merged); ok {
				got = append(got, [2]float64{load, demand})
			}
		}
		if want := [2]float64{0.5, 0.5 * float64(merged)}; !slices.Equal(got, [][2]float64{want, want, want}) {
			t.Errorf("%d ticks a round: load and demand are %v, want %v three times", merged, got, want)
		}
	}
}

func TestGovernorStridesByTheOverrun(t *testing.T) {
	for demand, want := range map[float64]int{0.71: 1, 0.99: 1, 1.2: 2, 2: 3, 2.5: 4, 100: 4} {
		if got := stride(demand, 0.7); got != want {
			t.Errorf("demand %v: %d steps, want %d", demand, got, want)
		}
	}
}

func (c *crowd) Limits() world.Limits {
	limits, _, _ := c.limits()
	return limits
}

func (c *crowd) Restrain(int, world.Restraint, float64) {}

// play observes rounds at 20 Hz, or with no ticks the silence of a cell.
func (c *crowd) play(d time.Duration, ticks int) {
	for range d / testTick {
		_, view, load := c.limits()
		c.now = c.now.Add(testTick)
		busy := time.Duration(min(load, 1) * float64(testTick) * float64(ticks))
		c.Observe(Round{Start: c.now, Busy: busy, Ticks: ticks, Views: Views{Size: view}}, config.Default().Governor, c)
	}
}

func TestGovernorIsGoneFiveSecondsAfterTheLoad(t *testing.T) {
	for name, ticks := range map[string]int{"a small crowd": 1, "no ticks": 0} {
		c := newCrowd(1000)
		c.play(30*time.Second, 1)
		before := c.Level()
		c.load = 0.2
		c.play(5*time.Second, ticks)
		if before < 10 || c.Level() > 0 {
			t.Errorf("%s: level %d fell to %d", name, before, c.Level())
		}
	}
}

// A target only follows its restraint.
type target struct{ world.Restraint }

func (t *target) Limits() world.Limits {
	return world.Limits{Radius: cmp.Or(t.Radius, crowdRadius), Sendrate: cmp.Or(t.Sendrate, 60), MaxVisible: t.MaxVisible}
}

func (t *target) Restrain(_ int, r world.Restraint, _ float64) { t.Restraint = r }

func TestSharedCrowdIsSlowedAndCappedOnlyIfSwamped(t *testing.T) {
	var g Governor
	var to target
	now := time.Unix(1e9, 0)
	play := func(d time.Duration, ticks int, settling bool) {
		for busy, end := time.Duration(ticks)*testTick, now.Add(d); now.Before(end); now = now.Add(busy) {
			views := Views{Size: crowdView, Shared: true, Interval: testTick}
			g.Observe(Round{Start: now, Busy: busy, Ticks: ticks, Views: views, Settling: settling}, config.Default().Governor, &to)
		}
	}
	play(time.Minute, 1, false)
	play(time.Second, 3, false)
	play(time.Minute, 1, false)
	if to.Rate != 0.25 || to.Sendrate < 4.99 || to.Sendrate > 5.01 || to.FarRate != 0 || to.MaxVisible != 0 || to.Radius != 0 {
		t.Fatalf("a relay that is always busy has %+v", to.Restraint)
	}
	before := to.Restraint
	if play(time.Minute, 3, true); to.Restraint != before {
		t.Errorf("rounds that were settling led to %+v", to.Restraint)
	}
	if play(3*time.Second, 3, false); g.steps[4].MaxVisible != crowdView/8 || to.Far() != 0.25 {
		t.Errorf("a swamped relay took the steps %+v", g.steps)
	}
}
