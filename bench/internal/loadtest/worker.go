package loadtest

import (
	"context"
	"sync"
	"time"

	"github.com/throng-relay/throng/bench/internal/loadtest/check"
	"github.com/throng-relay/throng/internal/memory"
)

const (
	// groups is how many turns a tick is cut into. Each serves its share of the bots.
	groups = 10
	// eagerTime is how long a joining bot is served in every turn, so that join time is the relay's and not the bot's.
	eagerTime = 2 * time.Second
	// probeWait bounds how long a probe blocks, and so how late its inputs are.
	probeWait = 5 * time.Millisecond
)

// A worker is one goroutine with its bots: many that it polls, or one probe that blocks.
type worker struct {
	swarm *swarm
	bots  []*bot
	ticks chan time.Time // when each of the cell's ticks ended, for read_between_fanouts

	mu          sync.Mutex // guards what follows, and the bots, but for their sessions
	totals      totals
	samples     samples
	findings    check.Findings
	disconnects map[string]int
	skew        skew
	newestTick  uint32
	polls       uint
	held        heldStates
	anyEager    bool // some bot is eager
}

func (w *worker) run(ctx context.Context) {
	switch {
	case w.bots[0].probe:
		w.block(ctx)
	case w.swarm.Scenario.ReadBetweenFanouts:
		w.pollBetweenFanouts(ctx)
	default:
		w.pollOnSchedule(ctx)
	}
	w.leave()
}

func (w *worker) block(ctx context.Context) {
	b := w.bots[0]
	for ctx.Err() == nil {
		w.mu.Lock()
		b.turn(time.Now())
		w.mu.Unlock()
		if b.session == nil {
			time.Sleep(probeWait)
		} else {
			b.session.wait(probeWait)
		}
	}
}

// pollOnSchedule keeps to the clock whatever the relay does. It makes up for a tick at most.
func (w *worker) pollOnSchedule(ctx context.Context) {
	tick := w.swarm.Scenario.Tick()
	due := time.Now()
	for group := 0; ctx.Err() == nil; group = (group + 1) % groups {
		behind := time.Since(due) > tick
		if behind {
			due = time.Now().Add(-tick)
		}
		w.serve(group, due, behind)
		due = due.Add(tick / groups)
		time.Sleep(time.Until(due))
	}
}

// pollBetweenFanouts leaves the cores to the relay from the end of a tick until its fan-out should be over.
func (w *worker) pollBetweenFanouts(ctx context.Context) {
	tick := w.swarm.Scenario.Tick()
	for group := 0; ctx.Err() == nil; {
		var ended time.Time
		select {
		case ended = <-w.ticks:
			time.Sleep(time.Until(ended.Add(min(time.Duration(w.swarm.fanout.Load()), tick*3/4))))
		case <-time.After(2 * tick):
			ended = time.Now()
		}
		start := time.Now()
		for served := range groups {
			if served > 0 && time.Since(ended)+time.Since(start)/time.Duration(served) > tick { // it would run into the next
				w.mu.Lock()
				w.totals.turns += int64(groups - served)
				w.totals.lateTurns += int64(groups - served)
				w.mu.Unlock()
				break
			}
			w.serve(group, time.Now(), false)
			group = (group + 1) % groups
		}
	}
}

func (w *worker) serve(group int, due time.Time, late bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.totals.turns++
	if late {
		w.totals.lateTurns++
	}
	anyEager := false
	for i, b := range w.bots {
		if i%groups == group || w.anyEager && b.eager {
			w.prefetchAfter(i)
			b.turn(due)
			anyEager = anyEager || b.eager
		}
	}
	w.anyEager = anyEager
}

// prefetchAfter follows the pointers of the group's next bots a step at a time.
func (w *worker) prefetchAfter(i int) {
	if i+3*groups >= len(w.bots) {
		return
	}
	memory.Prefetch(w.bots[i+3*groups])
	if n, ok := w.bots[i+2*groups].session.(*nativeSession); ok {
		memory.Prefetch(n)
	}
	if n, ok := w.bots[i+groups].session.(*nativeSession); ok {
		n.prefetch()
	}
}

// leave says goodbye for all bots at once, so that the relay need not time them out.
func (w *worker) leave() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, b := range w.bots {
		b.quit()
	}
	open := true
	for deadline := time.Now().Add(time.Second); open && time.Now().Before(deadline); time.Sleep(probeWait) {
		open = false
		for _, b := range w.bots {
			b.turn(time.Now())
			open = open || b.session != nil
		}
	}
	var closing sync.WaitGroup
	for _, b := range w.bots {
		if b.session != nil {
			closing.Go(b.session.close)
		}
	}
	closing.Wait()
}
