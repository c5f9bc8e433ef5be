// Package governor is the load policy: it restrains views, in steps, while fan-out overruns its share of the tick.
package governor

import (
	"cmp"
	"math"
	"time"

	"github.com/throng-relay/throng/internal/config"
	"github.com/throng-relay/throng/internal/world"
)

const (
	window = 500 * time.Millisecond
	// No step saves much more than a third of the load, so one that is undone below half of the
	// share does not bring the overrun back.
	rateStep, capStep, radiusStep = 0.5, 0.7, 0.85
	releaseBelow                  = 0.5
	// Below this part of the share there is room for two steps, and they are undone without waiting.
	idleBelow = releaseBelow * capStep
	// If an overrun does follow a release, the next release waits twice as long.
	minHold, maxHold = 2 * time.Second, 2 * time.Minute
	relapseWithin    = 10 * time.Second
	// In a crowd whose views are large and shared, rings or a cap would end the sharing, and cost more than they save. So
	// all objects get a lower rate. At the floor, a cap that is low enough to pay follows if rounds go on taking two ticks.
	minSharedView, sharedCapStep = 256, 0.125
	swampedAbove, swampedWindows = 2, 4
	// maxStride bounds the steps of one window, so that a single stall cannot reach the floors.
	maxStride = 4
)

// A Target is what a Governor restrains.
type Target interface {
	// Limits returns the limits in force, with the restraint.
	Limits() world.Limits
	// Restrain follows each change of level, with the load that caused it.
	Restrain(level int, restraint world.Restraint, load float64)
}

// A Round is what one fan-out has taken. While the cell is silent, empty ones let the restraint go.
type Round struct {
	Start time.Time
	Busy  time.Duration
	Ticks int
	Views Views
	// Settling says that the round has paid for the last steps, so that its load tells nothing of the next.
	Settling bool
}

// Views says what the players see.
type Views struct {
	Size     int           // the mean
	Shared   bool          // most are the same
	Interval time.Duration // between the cell's ticks, or 0
}

// A Governor keeps no clock and no lock. The zero value restrains nothing.
type Governor struct {
	steps []world.Restraint // the last one is in force

	windowStart time.Time
	workload    workload
	swamped     int // windows in a row
	calmSince   time.Time
	releasedAt  time.Time
	releasedBy  float64 // the load then
	relapsedBy  float64 // the load at the last release that brought the overrun back
	hold        time.Duration
}

// Level returns how many steps are in force.
func (g *Governor) Level() int { return len(g.steps) }

// Restraint returns the ceilings in force.
func (g *Governor) Restraint() world.Restraint {
	if len(g.steps) == 0 {
		return world.Restraint{}
	}
	return g.steps[len(g.steps)-1]
}

// Observe adds one round, and at the end of a window takes or undoes steps.
func (g *Governor) Observe(r Round, cfg config.Governor, target Target) {
	if r.Settling {
		g.windowStart, g.workload = r.Start.Add(r.Busy), workload{}
		return
	}
	load, demand, ok := g.observe(r.Start, r.Busy, r.Ticks)
	if !ok {
		return
	}
	if g.swamped++; demand < swampedAbove {
		g.swamped = 0
	}
	steps := headroom(load, cfg.Share)
	if load > cfg.Share {
		steps = stride(demand, cfg.Share)
	}
	for ; steps > 0 && g.judge(r.Start, load, cfg, target.Limits(), r.Views); steps-- {
		target.Restrain(g.Level(), g.Restraint(), load)
	}
}

// Release undoes every step, and forgets what has been learnt.
func (g *Governor) Release(target Target) {
	restrained := g.Level() > 0
	*g = Governor{}
	if restrained {
		target.Restrain(0, world.Restraint{}, 0)
	}
}

// A workload is what the fan-outs of some time have taken.
type workload struct {
	busy          time.Duration
	rounds, ticks int
}

// observe adds one fan-out. After a whole window it returns the share of the time that was busy,
// and the share that it would have been had no ticks been merged, which can pass 1.
func (g *Governor) observe(now time.Time, busy time.Duration, ticks int) (load, demand float64, ok bool) {
	w := &g.workload
	if elapsed := now.Sub(g.windowStart); elapsed >= window {
		load, ok = float64(w.busy)/float64(elapsed), !g.windowStart.IsZero()
		demand = load * float64(max(w.ticks, 1)) / float64(max(w.rounds, 1))
		g.windowStart, *w = now, workload{}
	}
	*w = workload{w.busy + busy, w.rounds + min(ticks, 1), w.ticks + ticks}
	return load, demand, ok
}

// stride is how many steps an overrun needs at the least.
func stride(demand, share float64) int {
	return min(max(int(math.Ceil(math.Log(share/demand)/math.Log(capStep))), 1), maxStride)
}

// headroom is how many steps can be undone without bringing an overrun back.
func headroom(load, share float64) int {
	return int(min(max(1+math.Log(load/(share*releaseBelow))/math.Log(capStep), 1), maxStride))
}

// judge takes or undoes a step, and says whether it did.
func (g *Governor) judge(now time.Time, load float64, cfg config.Governor, limits world.Limits, views Views) bool {
	g.hold = max(g.hold, minHold)
	switch {
	case load > cfg.Share:
		g.calmSince = now
		if now.Sub(g.releasedAt) < relapseWithin {
			g.hold, g.releasedAt, g.relapsedBy = min(2*g.hold, maxHold), time.Time{}, g.releasedBy
		}
		next := g.tighter(cfg, limits, views)
		if next == g.Restraint() {
			return false
		}
		g.steps = append(g.steps, next)
	case len(g.steps) == 0:
		if now.Sub(g.calmSince) > maxHold {
			g.hold = minHold
		}
		return false
	case load > cfg.Share*releaseBelow:
		g.calmSince = now
		return false
	case now.Sub(g.calmSince) >= g.hold || load < cfg.Share*idleBelow && (g.hold == minHold || load < g.relapsedBy/2):
		g.steps, g.calmSince, g.releasedAt, g.releasedBy = g.steps[:len(g.steps)-1], now, now, load
	default:
		return false
	}
	return true
}

// tighter lowers a rate, or else the cap, or else the radius, but none below its floor.
func (g *Governor) tighter(cfg config.Governor, limits world.Limits, views Views) world.Restraint {
	r := g.Restraint()
	view := min(views.Size, cmp.Or(limits.MaxVisible, views.Size))
	shared := (views.Shared || r.Rate > 0) && view >= minSharedView && views.Interval > 0 && r.FarRate == 0 && r.MaxVisible == 0
	rate, floor := cmp.Or(r.Rate, 1), float32(cfg.MinRate)
	switch {
	case shared && rate > floor:
		r.Rate = max(rate*capStep, floor)
		r.Sendrate = min(limits.Sendrate, float32(math.Round(1/views.Interval.Seconds()*10)/10)) * r.Rate / rate
	case shared && g.swamped < swampedWindows:
	case shared && view > cfg.MinVisible:
		r.MaxVisible = max(int(float64(view)*sharedCapStep), cfg.MinVisible)
	case cmp.Or(r.FarRate, 1) > floor/rate:
		r.FarRate = max(cmp.Or(r.FarRate, 1)*rateStep, floor/rate)
	case view > cfg.MinVisible:
		r.MaxVisible = max(int(float64(view)*capStep), cfg.MinVisible)
	case limits.Radius > float32(cfg.MinRadius):
		r.Radius = max(limits.Radius*radiusStep, float32(cfg.MinRadius))
	}
	return r
}
