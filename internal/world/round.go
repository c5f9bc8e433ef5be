package world

import (
	"time"

	"github.com/throng-relay/throng/internal/wire"
)

const (
	// A state is final, and sent reliably, once it has lasted settleTicks, within these bounds.
	settleTicks          = 3.5
	minSettle, maxSettle = 150 * time.Millisecond, 500 * time.Millisecond

	// A player compares a state's tick with that of the state before, which works only within 2³¹ ticks. So in each new
	// era, which is 52 days at 60 Hz, it gets the states in its view again.
	eraTicks = 1 << 28
)

// Begin opens a round. The time is since any fixed moment, and interval is the measured time
// between the cell's ticks, or 0.
func (w *World) Begin(now, interval time.Duration) {
	w.now, w.interval, w.census = now, interval, Census{}
	w.settle = min(max(time.Duration(settleTicks*float64(interval)), minSettle), maxSettle)
}

// StartTick says that the ops which follow belong to the given tick.
func (w *World) StartTick(tick wire.Tick) {
	w.tick, w.tickSeq = tick, w.seq
	if tick-w.eraTick >= eraTicks {
		w.eraTick = tick
		w.era++
		w.store.changed = true
	}
}

// Prepare, after the round's last Apply, says whether the viewer needs an Update in this round.
func (w *World) Prepare(v *Viewer) bool {
	if v.room == nil {
		v.followObjects(w)
		return false
	}
	v.queueLog()
	if v.version != w.version {
		w.applyLimits(v)
	}
	if !w.store.changed && !v.rulesDirty && !v.pending && v.backlog == nil && len(v.inbox)+len(v.offers) == 0 {
		return false
	}
	w.census.add(v)
	v.followObjects(w)
	v.rankStale = v.rankStale || w.store.changed
	if v.crowded {
		v.stopWatching() // its candidates are gone, so it must search again when the cap lets go
		v.crowded = v.hasFocus && v.limits.MaxVisible > 0
	}
	switch {
	case v.crowded:
		w.crowds.scheduleRank(v)
	case v.hasFocus && w.spatial:
		v.watch()
	default:
		v.stopWatching()
	}
	return true
}

// Seal follows the round's last Prepare.
func (w *World) Seal() {
	w.rooms.indexMoved()
	w.crowds.build()
	w.fanOutPool.left.Store(int64(w.budgets.round))
}

// Finish ends a round, once every viewer that Prepare asked for has had its Update.
func (w *World) Finish() {
	w.store.clearMarks()
	for _, o := range w.dead {
		w.retire(o)
	}
	clear(w.dead)
	w.calls.called, w.dead = w.calls.called[:0], w.dead[:0]
	w.poster.finish()
	w.snapshots.advance(w.budgets.round)
	w.rules.clearForgottenHides(w.budgets.round)
	w.roundSeq, w.tickSeq, w.store.changed = w.seq, w.seq, false
	w.round++
}
