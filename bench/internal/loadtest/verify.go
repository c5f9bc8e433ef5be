package loadtest

import (
	"context"
	"slices"
	"time"

	"github.com/throng-relay/throng/bench/internal/loadtest/check"
	"github.com/throng-relay/throng/bench/internal/loadtest/report"
	"github.com/throng-relay/throng/bench/internal/samplewire"
)

const (
	// answerTimeout is how long the cell may take to answer, or to stop for another tester that still measures.
	answerTimeout = 30 * time.Second
	// settleTimeout is how long views may take to match the stopped world.
	settleTimeout = 10 * time.Second
	settlePause   = 300 * time.Millisecond
	// interruptTimeout is how long an interrupted run may take to compare its views.
	interruptTimeout = 3 * time.Second

	unfinished = "unfinished"
)

// verifyViews stops the sample cell's world, and holds every bot's account and view against the truth.
func (r *run) verifyViews(ctx context.Context, window span) {
	welcome := r.swarm.welcome.Load()
	if welcome == nil {
		return
	}
	r.sendControl(samplewire.InputStop, nil)
	var world *check.World
	if r.awaitAnswer(ctx, func() bool { clock := r.swarm.clock.Load(); return clock != nil && clock.Stopped }) {
		r.audit(ctx)
		world = r.compareViews(ctx, welcome.Town)
	}
	switch {
	case world != nil:
		r.measureDelivery(world, window)
	case ctx.Err() == nil:
		r.violate(unfinished, "the cell did not stop its world and tell the truth, so no view was compared")
	}
}

func (r *run) violate(kind, format string, args ...any) {
	b := r.swarm.bots[controlProbe]
	b.locked(func() { b.w.findings.Violate(kind, format, args...) })
}

func (r *run) sendControl(name string, body []byte) {
	b := r.swarm.bots[controlProbe]
	b.locked(func() { b.outbox = append(b.outbox, controlInput{name, body}) })
}

// awaitAnswer waits for an answer that needs the control probe.
func (r *run) awaitAnswer(ctx context.Context, answered func() bool) bool {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	b := r.swarm.bots[controlProbe]
	var lost, got bool
	r.until(ctx, func() bool {
		b.locked(func() { lost = b.checker == nil })
		got = answered()
		return got || lost
	})
	return got
}

func (r *run) audit(ctx context.Context) {
	owed := func(b *bot) bool { return b.checker != nil && !b.audited }
	r.swarm.eachWorker(func(w *worker) {
		for _, b := range w.bots {
			b.outbox = append(b.outbox, controlInput{name: samplewire.InputAudit})
		}
	})
	if !r.awaitAnswer(ctx, func() bool { return r.swarm.count(owed) == 0 }) && ctx.Err() == nil {
		r.violate(check.OnceAndInOrder, "%d players' last reliable input was never answered", r.swarm.count(owed))
	}
}

func (r *run) fetchTruth(ctx context.Context) (samplewire.Truth, bool) {
	var whole []byte
	for index, count := uint32(0), uint32(1); index < count; index++ {
		r.sendControl(samplewire.InputTruth, samplewire.Append(nil, samplewire.Page{Index: index}))
		if !r.awaitAnswer(ctx, func() bool { return len(r.swarm.pages) > 0 }) {
			return samplewire.Truth{}, false
		}
		page, data, ok := samplewire.Parse[samplewire.Page](<-r.swarm.pages)
		if !ok || page.Index != index {
			return samplewire.Truth{}, false
		}
		whole, count = append(whole, data...), page.Count
	}
	return samplewire.ParseTruth(whole)
}

// compareViews tries until every view has matched once. It asks for the truth each time, since players may
// still come and go.
func (r *run) compareViews(ctx context.Context, town bool) *check.World {
	pending := slices.Clone(r.swarm.bots)
	for deadline := time.Now().Add(settleTimeout); ; {
		r.play(ctx, settlePause)
		truth, ok := r.fetchTruth(ctx)
		if !ok {
			return nil
		}
		world, last := check.NewWorld(truth, town), time.Now().After(deadline)
		pending = slices.DeleteFunc(pending, func(b *bot) (done bool) {
			b.locked(func() { done = r.compareView(b, world, last) })
			return done
		})
		if len(pending) == 0 {
			return world
		}
	}
}

func (r *run) compareView(b *bot, world *check.World, last bool) (done bool) {
	if b.checker == nil {
		return true
	}
	if difference := b.checker.Compare(world); difference != nil {
		if !last {
			return false
		}
		b.checker.Report(difference)
	}
	r.result.ViewsCompared++
	return true
}

func (r *run) measureDelivery(world *check.World, window span) {
	var decoded int64
	var due float64
	var throttled bool
	r.swarm.eachWorker(func(w *worker) {
		for _, b := range w.bots {
			if b.checker != nil {
				b.checker.FinishAt(world.LastChange)
				b.checker = nil
			}
		}
		got, owed := w.findings.Reconcile(world, window.from.tick+1, window.to.tick)
		decoded, due, throttled = decoded+got, due+owed, throttled || w.findings.Throttled
	})
	if world.InputFaults > 0 {
		r.violate(check.OnceAndInOrder, "the cell got %d inputs out of order, twice, damaged or after a gap", world.InputFaults)
	}
	if world.Warnings > 0 {
		r.warn("the relay ignored %d of the cell's messages", world.Warnings)
	}
	if window.to.cellChanges > 0 {
		r.warn("players changed cell, so the states due are not known")
		return
	}
	if float64(decoded) > due+0.5 && !throttled {
		r.warn("%d states were decoded where %.0f were due: states were repeated, so delivered_ratio is not known", decoded, due)
		return
	}
	ratio := report.Figure(min(1, float64(decoded)/due))
	if views := window.viewRatio(); views < 1 {
		ratio *= views // what was missing from the views was due too
	}
	r.result.DeliveredRatio = ratio
}

// viewRatio is the size of the sampled views over the least that the cell says they should hold.
func (s span) viewRatio() report.Figure {
	return report.Figure(s.to.seen-s.from.seen) / report.Figure(s.to.least-s.from.least)
}
