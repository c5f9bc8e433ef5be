// Package loadtest plays scenarios with bots and measures them.
//
// A run starts a relay and a cell unless it has a target, lets the bots join and warm up, and measures a window.
// Then, with the sample cell, it stops the world and compares every view with the truth.
package loadtest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/throng-relay/throng/bench/internal/loadtest/report"
	"github.com/throng-relay/throng/bench/internal/scenario"
	"github.com/throng-relay/throng/client"
	"github.com/throng-relay/throng/internal/config"
)

// ErrOptions is wrapped by errors that only other options can mend.
var ErrOptions = errors.New("cannot run")

// Options describe a run.
type Options struct {
	Scenario scenario.Scenario
	// Target is the HOST:PORT of a running relay. Without it, Executable is run as the relay and the sample cell.
	Target, Executable string
	// Remote, if set, is the target's admin port.
	Remote *Remote
	// Token, if set, mints the join token of a player's session. It is called from several goroutines.
	Token func(player int) (string, error)
	// Native or Plain makes each session's bot. With neither, bots send the scenario's inputs.
	Native func(player int, meter Meter) (NativeBot, client.Options)
	Plain  func(player int, meter Meter) PlainBot
	// CPUProfile names a file for a profile of the relay in the window.
	CPUProfile string
	// Started is told of the relay that the run has started.
	Started func(Addresses)
	// Progress is called about once a second.
	Progress func(report.Moment)
}

// Addresses are where a relay listens. Web is empty if it takes no browsers.
type Addresses struct{ Welcome, Admin, Link, Web string }

const (
	// joinTimeout is how long the run waits for one more player. It outlasts a client's own time-out.
	joinTimeout = 15 * time.Second
	pollEvery   = 20 * time.Millisecond
)

type run struct {
	Options
	stack    *stack // nil with a target
	swarm    *swarm
	playback *playback // nil without a recording

	result  report.Result
	began   time.Time
	phase   string
	last    snapshot // at the latest moment
	joins   durations
	window  samples
	skew    skew
	others  float64 // players that the target had before the bots
	scraped map[string]float64

	web     webPort
	stalled []*client.Client

	spellErr, profileErr error
}

func start(ctx context.Context, o Options, endless bool) (*run, error) {
	r := &run{Options: o, result: report.New(o.Scenario.Name, o.Scenario.Players), phase: report.PhaseJoining}
	target := o.Target
	if target != "" && (o.Scenario.RelayProgram != "" || slices.ContainsFunc(o.Scenario.Spells, scenario.Spell.NeedsRelayProcess)) {
		return nil, fmt.Errorf("%w: relay_program, and spells of pause, throttle and block_log, need a relay that bench starts, not a target", ErrOptions)
	}
	err := errors.Join(o.checkEncryption(), o.checkTransport(), o.checkRecording(endless))
	if err != nil {
		return nil, err
	}
	if target == "" {
		if o.Scenario.Relay.Players.Protocol == config.ProtocolPlain && len(o.Scenario.CellCommand) == 0 && !o.playsWorld() {
			return nil, fmt.Errorf("%w: the sample cell serves native players only; for plain ones give a target or a cell_command", ErrOptions)
		}
		r.stack, err = startStack(ctx, o, endless)
		if err != nil {
			return nil, err
		}
		target, o.Scenario.RelayKey = r.stack.welcome, r.stack.key
		r.web = r.stack.web
		if o.Started != nil {
			o.Started(Addresses{target, r.stack.admin, r.stack.link, r.web.address})
		}
	} else {
		r.web = parseWebTarget(target)
		if o.Remote != nil {
			r.others = o.Remote.metrics()["throng_players"]
		}
	}
	if o.Scenario.OnWeb() {
		target = r.web.address
	}
	if r.playback, err = startPlayback(ctx, o, r.stack); err == nil {
		r.swarm, err = startSwarm(o, target, r.web, r.playback, endless)
	}
	if err != nil {
		r.stop()
		return nil, err
	}
	r.began = time.Now()
	r.last, _ = r.snapshot()
	return r, nil
}

func (r *run) stop() {
	for _, player := range r.stalled {
		player.Close()
	}
	if r.swarm != nil {
		r.swarm.stop()
	}
	r.playback.stop()
	if r.stack != nil {
		r.stack.stop()
	}
}

// Run plays a scenario once. If ctx ends after the bots have started, it returns the results so far.
func Run(ctx context.Context, o Options) (report.Result, error) {
	r, err := start(ctx, o, false)
	if err != nil {
		return report.Result{}, err
	}
	window := span{from: r.last}
	if o.Remote != nil {
		defer o.Remote.awaitPlayers(r.others)
	}
	defer r.stop()

	r.awaitJoins(ctx, r.began.Add(o.Scenario.ArrivalOf(o.Scenario.Players-1)))
	if err := r.startStalled(ctx); err != nil {
		return r.result, err
	}
	stopChurn := r.startChurn(ctx)
	r.phase = report.PhaseWarming
	if r.playback != nil {
		r.playback.start()
	}
	r.playPhase(ctx, o.Scenario.Warmup, o.Scenario.Warmup)
	measured := ctx.Err() == nil && r.alive()
	var awaitProfile func() error
	if measured {
		window.from = r.windowBoundary(report.PhaseMeasuring)
		r.swarm.startGapMeters()
		stopSpells := r.startSpells(ctx)
		awaitProfile = r.startProfile(ctx)
		r.playPhase(ctx, o.Scenario.Duration, o.Scenario.Warmup+o.Scenario.Duration)
		r.spellErr = stopSpells()
	}
	window.to = r.windowBoundary(report.PhaseComparing)
	stopChurn()
	r.result.Interrupted = ctx.Err() != nil
	if r.result.Interrupted {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), interruptTimeout)
		defer cancel()
	}
	if measured {
		r.awaitJoins(ctx, time.Now())
		r.result.LongestGapMs, r.result.ProbeGapMs = r.swarm.stopGapMeters()
		r.verifyViews(ctx, window)
		r.profileErr = awaitProfile()
	}
	r.completeResult(window)
	return r.result, r.failure()
}

// Demo plays a scenario until ctx ends, on the usual ports where they are free. Bots join again after any end.
func Demo(ctx context.Context, o Options) error {
	r, err := start(ctx, o, true)
	if err != nil {
		if ctx.Err() != nil {
			return nil
		}
		return err
	}
	defer r.stop()
	defer r.startChurn(ctx)()
	stopSpells := r.startSpells(ctx)
	r.until(ctx, func() bool { return false })
	r.spellErr = stopSpells()
	return r.failure()
}

func (r *run) startChurn(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var churning sync.WaitGroup
	churning.Go(func() { r.swarm.churn(ctx) })
	return func() {
		cancel()
		churning.Wait()
	}
}

// failure says why a child process has ended or a spell failed. An endless run outlives its cell, so that another may be attached.
func (r *run) failure() error {
	switch {
	case r.stack == nil:
		return nil
	case r.swarm.endless:
		return errors.Join(r.stack.relay.Err(), r.spellErr)
	case r.stack.cell == nil:
		return errors.Join(r.stack.relay.Err(), r.playback.failure(), r.spellErr, r.profileErr)
	default:
		return errors.Join(r.stack.relay.Err(), r.stack.cell.Err(), r.spellErr, r.profileErr)
	}
}

func (r *run) alive() bool {
	return r.failure() == nil && r.swarm.count(func(b *bot) bool { return b.stage != gone }) > 0
}

// until keeps the timeline while it waits for done, and reports whether that came.
func (r *run) until(ctx context.Context, done func() bool) bool {
	ticker := time.NewTicker(pollEvery)
	defer ticker.Stop()
	for !done() {
		if time.Since(r.last.at) >= time.Second {
			r.record()
			if !r.alive() {
				return false
			}
		}
		select {
		case <-ctx.Done():
			return false
		case <-ticker.C:
		}
	}
	return true
}

func (r *run) play(ctx context.Context, d time.Duration) {
	end := time.Now().Add(d)
	r.until(ctx, func() bool { return !time.Now().Before(end) })
}

// awaitJoins waits until every bot is in or out, or until none has got any further for a long time after lastArrival.
func (r *run) awaitJoins(ctx context.Context, lastArrival time.Time) {
	fewest, deadline := len(r.swarm.bots), lastArrival.Add(joinTimeout)
	r.until(ctx, func() bool {
		pending := r.swarm.count(func(b *bot) bool { return b.stage != gone && b.withheld == 0 && (!b.inGame() || b.eager) })
		if later := time.Now().Add(joinTimeout); pending < fewest && later.After(deadline) {
			deadline = later
		}
		fewest = min(fewest, pending)
		return pending == 0 || time.Now().After(deadline)
	})
}

// windowBoundary starts or ends the window. It does so just after a tick, so that the window holds whole fan-outs.
func (r *run) windowBoundary(next string) snapshot {
	var metrics map[string]float64
	scrape := func() { // outside the window, since it costs the relay CPU
		if r.stack != nil {
			metrics = r.stack.metrics()
		}
	}
	if next == report.PhaseMeasuring {
		scrape()
	}
	if r.swarm.clock.Load() != nil {
		select {
		case <-r.swarm.ticked:
		case <-time.After(time.Second):
		}
	}
	s := r.record()
	if next != report.PhaseMeasuring {
		scrape()
	}
	r.phase = next
	if r.stack != nil {
		s.metrics = metrics
	}
	return s
}

// record takes a snapshot, and adds a moment to the timeline unless the last one was just now.
func (r *run) record() snapshot {
	now, fresh := r.snapshot()
	if r.phase == report.PhaseMeasuring {
		r.window.add(fresh)
	}
	since := span{r.last, now}
	r.last = now
	m := since.moment()
	m.AtS, m.Phase = report.Figure(now.at.Sub(r.began).Seconds()), r.phase
	m.StateAgeMsP50, m.StateAgeMsP99, _ = fresh.ages.spread(r.skew.estimate())
	if !r.swarm.endless {
		r.joins = append(r.joins, fresh.joins...)
	}
	if since.seconds() < 0.25 {
		return now
	}
	if !r.swarm.endless && r.phase != report.PhaseComparing {
		r.result.Timeline = append(r.result.Timeline, m)
	}
	if r.Progress != nil {
		r.Progress(m)
	}
	r.timeFanouts()
	return now
}

// timeFanouts tells bots that read between fan-outs how long one has taken of late, with a margin. Those of
// the joins are left out: they would leave the bots so little time that the relay took them for overloaded.
func (r *run) timeFanouts() {
	if !r.Scenario.ReadBetweenFanouts || r.stack == nil {
		return
	}
	lately := span{from: snapshot{metrics: r.scraped}, to: snapshot{metrics: r.stack.metrics()}}
	r.scraped = lately.to.metrics
	if mean := lately.fanoutSeconds(); mean.Known() && r.phase != report.PhaseJoining {
		r.swarm.fanout.Store(int64(1.3*float64(mean)*float64(time.Second)) + int64(4*time.Millisecond))
	}
}
