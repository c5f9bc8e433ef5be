package engine

import (
	"time"

	"github.com/throng-relay/throng/internal/celllink"
	"github.com/throng-relay/throng/internal/governor"
)

const (
	// Once the cell has been silent for two of its ticks, within these bounds, rounds go on without
	// it, idleRoundEvery apart, for as long as a player has something pending.
	minSilence, maxSilence = 60 * time.Millisecond, 200 * time.Millisecond
	idleRoundEvery         = 20 * time.Millisecond

	// A round pauses after each slice of time, to keep sessions alive. It then serves those that have been due for
	// lateBy: the others will most often get their turn in the round soon enough.
	slice, lateBy = 25 * time.Millisecond, 50 * time.Millisecond
	// playersPerYield take about a millisecond to prepare, at most.
	playersPerYield = 64
)

// rounds is what the loop keeps about them.
type rounds struct {
	fanOut       fanOut
	tickAt, at   time.Time // when the last one with a tick began, and the last of any kind
	pauseAt      time.Time
	dismissAfter bool
}

func (l *loop) isIdleRoundDue(now time.Time) bool {
	r, silence := &l.rounds, min(max(2*l.cell.Clock.Interval(), minSilence), maxSilence)
	wanted := l.cell.WantsRound || l.cell.World.Busy() || l.roster.WantsRound()
	return r.dismissAfter || wanted && now.Sub(r.tickAt) >= silence && now.Sub(r.at) >= idleRoundEvery
}

// round applies whole ticks, if there are any, and fans the result out. An error ends the cell link.
func (l *loop) round(ticks *celllink.Batch, now time.Time) error {
	r, w := &l.rounds, l.cell.World
	r.at, r.pauseAt, l.cell.WantsRound = now, now.Add(slice), false
	w.Begin(l.clock.Since(now), l.cell.Clock.Interval())
	l.roster.StartWorlds()
	report := governor.Round{Start: now}
	if ticks != nil {
		r.tickAt, report.Ticks = now, len(ticks.Ticks)
		if err := l.cell.Apply(ticks, l.roster, l.yield); err != nil {
			return err // nobody may see part of a tick
		}
	}
	l.prepare(now)
	for !l.lanes.run(&r.fanOut, r.pauseAt) {
		l.keepAlive()
	}
	l.collect()
	l.cell.Finish()
	l.recorder.Round(ticks)

	report.Busy = l.clock.Now().Sub(now)
	l.monitor.FanOut.Observe(report.Busy.Seconds())
	if ticks != nil || !l.cell.Clock.Paused(now) { // or else the governor's own changes would keep it engaged
		l.govern(report)
	}
	l.cell.ReportDensity(now)
	if r.dismissAfter {
		r.dismissAfter = false
		l.roster.EndClosing()
		l.roster.Dismiss()
	}
	return nil
}

// prepare lists the players that need a turn, and readies what their turns share.
func (l *loop) prepare(now time.Time) {
	w, woken, at := l.cell.World, l.rounds.fanOut.begin(), l.clock.Since(now)
	beacon := l.cell.TakeBeacon()
	l.shared.Alarm.Clear()
	for i, p := range l.roster.Players() {
		if i%playersPerYield == playersPerYield-1 {
			l.yield()
		}
		v := p.Session.Viewer()
		p.InRound = v != nil && w.Prepare(v)
		if p.InRound || beacon || p.FlushWanted || p.Session.Due(at) {
			woken = append(woken, p)
		}
	}
	w.Seal()
	l.cell.States.Refresh(w, l.cell.Clock.Interval())
	l.shared.ReportViews, l.shared.Reclaimed = l.cell.Views, l.cell.Reclaimed()
	l.rounds.fanOut.share(woken)
	l.rounds.fanOut.round = true
}

// yield is called in long work, wherever that can pause.
func (l *loop) yield() {
	if !l.clock.Now().Before(l.rounds.pauseAt) {
		l.keepAlive()
	}
}

// keepAlive does, in a pause of a round, what must not wait for its end: Hellos, acknowledgements, resends and pings.
// It adds viewers to the world, but changes nothing else there, and ends nobody.
func (l *loop) keepAlive() {
	l.roster.Admit()
	l.sweep(l.clock.Now().Add(-lateBy))
	l.flush()
	l.rounds.pauseAt = l.clock.Now().Add(slice)
}
