package engine

import (
	"cmp"
	"math"
	"time"

	"github.com/throng-relay/throng/internal/config"
	"github.com/throng-relay/throng/internal/wire"
	"github.com/throng-relay/throng/internal/world"
)

const (
	governorWindow = 500 * time.Millisecond
	// No step saves much more than a third of the load, so one that is undone below half of the
	// share does not bring the overrun back.
	rateStep, capStep, radiusStep = 0.5, 0.7, 0.85
	releaseBelow                  = 0.5
	// Below this part of the share the crowd has gone, and steps are undone without waiting.
	idleBelow = 0.15
	// If an overrun does follow a release, the next release waits twice as long.
	minHold, maxHold = 2 * time.Second, 2 * time.Minute
	relapseWithin    = 10 * time.Second
	// maxStride bounds the steps of one window, so that a single stall cannot reach the floors.
	maxStride = 4
)

// A governor restrains views, in steps, while fan-out overruns its share of the tick.
type governor struct {
	steps   []world.Restraint // the last one is in force
	visible int               // the sum of all views

	windowStart time.Time
	window      workload
	calmSince   time.Time
	releasedAt  time.Time
	releasedBy  float64 // the load then
	relapsedBy  float64 // the load at the last release that brought the overrun back
	hold        time.Duration
}

func (g *governor) restraint() world.Restraint {
	if len(g.steps) == 0 {
		return world.Restraint{}
	}
	return g.steps[len(g.steps)-1]
}

// A workload is what the fan-outs of some time have taken.
type workload struct {
	busy          time.Duration
	rounds, ticks int
}

// observe adds one fan-out. After a whole window it returns the share of the time that was busy,
// and the share that it would have been had no ticks been merged, which can pass 1.
func (g *governor) observe(now time.Time, busy time.Duration, ticks int) (load, demand float64, ok bool) {
	w := &g.window
	if elapsed := now.Sub(g.windowStart); elapsed >= governorWindow {
		load, ok = float64(w.busy)/float64(elapsed), !g.windowStart.IsZero()
		demand = load * float64(w.ticks) / float64(max(w.rounds, 1))
		g.windowStart, *w = now, workload{}
	}
	*w = workload{w.busy + busy, w.rounds + 1, w.ticks + ticks}
	return load, demand, ok
}

// stride is how many steps an overrun needs at the least.
func stride(demand, share float64) int {
	return min(max(int(math.Ceil(math.Log(share/demand)/math.Log(capStep))), 1), maxStride)
}

// judge takes or undoes a step, and says whether it did. The view is the mean size of one.
func (g *governor) judge(now time.Time, load float64, cfg config.Governor, limits world.Limits, view int) bool {
	g.hold = max(g.hold, minHold)
	switch {
	case load > cfg.Share:
		g.calmSince = now
		if now.Sub(g.releasedAt) < relapseWithin {
			g.hold, g.releasedAt, g.relapsedBy = min(2*g.hold, maxHold), time.Time{}, g.releasedBy
		}
		next := tighter(g.restraint(), cfg, limits, view)
		if next == g.restraint() {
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

// tighter lowers the far rate, or else the cap, or else the radius, but none below its floor.
func tighter(r world.Restraint, cfg config.Governor, limits world.Limits, view int) world.Restraint {
	view = min(view, cmp.Or(limits.MaxVisible, view))
	switch rate := cmp.Or(r.FarRate, 1); {
	case rate > float32(cfg.MinRate):
		r.FarRate = max(rate*rateStep, float32(cfg.MinRate))
	case view > cfg.MinVisible:
		r.MaxVisible = max(int(float64(view)*capStep), cfg.MinVisible)
	case limits.Radius > float32(cfg.MinRadius):
		r.Radius = max(limits.Radius*radiusStep, float32(cfg.MinRadius))
	}
	return r
}

func (e *Engine) govern(busy time.Duration, ticks int) {
	g, cfg := &e.governor, e.config.Governor
	if !cfg.Enabled || !e.fixed.AOI.Enabled {
		return
	}
	load, demand, ok := g.observe(e.now, busy, ticks)
	if !ok {
		return
	}
	steps := 1
	if load > cfg.Share {
		steps = stride(demand, cfg.Share)
	}
	for ; steps > 0 && g.judge(e.now, load, cfg, e.world.Limits(), g.visible/max(e.roster.seated, 1)); steps-- {
		e.announceGovernor(load)
	}
}

func (e *Engine) releaseGovernor() {
	restrained := len(e.governor.steps) > 0
	if e.governor = (governor{}); restrained {
		e.announceGovernor(0)
	}
}

func (e *Engine) announceGovernor(load float64) {
	restraint, level := e.governor.restraint(), len(e.governor.steps)
	e.world.Restrain(restraint)
	e.schedule.roundWanted = true
	limits, farRate := e.world.Limits(), cmp.Or(restraint.FarRate, 1)
	e.log.Info().Int("step", level).Float64("load", load).Float32("far_rate", farRate).
		Int("max_visible", limits.MaxVisible).Float32("radius", limits.Radius).Msg("governor changed its restraint")
	e.report(&wire.Event{Kind: wire.EventGovernor, Level: uint32(level), FarRate: farRate, MaxVisible: uint32(limits.MaxVisible), Radius: limits.Radius})
}
