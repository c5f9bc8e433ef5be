package engine

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/throng-relay/throng/internal/admission"
	"github.com/throng-relay/throng/internal/celllink"
	"github.com/throng-relay/throng/internal/config"
	"github.com/throng-relay/throng/internal/governor"
	"github.com/throng-relay/throng/internal/inspect"
	"github.com/throng-relay/throng/internal/recorder"
	"github.com/throng-relay/throng/internal/replica"
	"github.com/throng-relay/throng/internal/roster"
	"github.com/throng-relay/throng/internal/schedule"
	"github.com/throng-relay/throng/internal/session"
	"github.com/throng-relay/throng/internal/telemetry"
	"github.com/throng-relay/throng/internal/wire"
)

const (
	// sweepEvery is the grain of resends, pings and late acknowledgements.
	sweepEvery = 10 * time.Millisecond
	// idleEvery is how often a relay that has no connection wakes.
	idleEvery   = schedule.Stall / 2
	choresEvery = time.Second
)

// The loop is one goroutine, which does one step after another.
type loop struct {
	edge    bool
	mailbox *schedule.Mailbox
	monitor *telemetry.Monitor
	clock   *schedule.Clock
	shared  *session.Shared
	cells   *celllink.Acceptor

	config   config.Config
	cell     *replica.Replica
	roster   *roster.Roster
	recorder *recorder.Recorder
	governor governor.Governor
	lanes    lanes
	rounds   rounds
	sweeps   fanOut

	linkErr     error         // why the cell link must end, after this step
	cellHeardAt time.Duration // less the relay's lost time
	draining    bool
	choresAt    time.Time
	visible     int // the sum of all views
}

func (l *loop) run(ctx context.Context) {
	defer l.mailbox.Close()
	timer := time.NewTimer(0)
	defer timer.Stop()
	for {
		select {
		case <-l.mailbox.Poked():
		case <-timer.C:
		case <-ctx.Done():
			l.roster.ShutDown()
			l.recorder.Close()
			l.cells.Detach(&celllink.Error{Reason: wire.ReasonDraining, Text: "the relay is shutting down"})
			return
		}
		l.step()
		if len(l.roster.Players())+l.roster.Lobby.Len() > 0 || l.cell.World.Busy() {
			timer.Reset(sweepEvery)
		} else {
			timer.Reset(idleEvery)
		}
	}
}

func (l *loop) step() {
	// Ticks are taken before the mail, so that whatever a tick answers has been seen here too.
	ticks := l.takeTicks()
	l.mailbox.Run()
	l.roster.Admit()
	now := l.clock.Now()
	switch {
	case ticks != nil || l.isIdleRoundDue(now):
		l.linkErr = cmp.Or(l.round(ticks, now), l.linkErr)
	case l.shared.Alarm.Due(l.clock.Since(now)):
		l.shared.Alarm.Clear()
		l.sweep(now)
	}
	l.roster.EndClosing()
	if l.linkErr != nil {
		l.detach()
	}
	if !now.Before(l.choresAt) {
		l.chores(now)
	}
	if l.cell.Clock.Paused(now) {
		l.govern(governor.Round{Start: now})
	}
	l.flush()
	l.recorder.Step()
	l.publishGauges()
}

// takeTicks returns the ticks that have come, or nil.
func (l *loop) takeTicks() (ticks *celllink.Batch) {
	link, now := l.cells.Attached(), l.clock.Running(l.clock.Now())
	if link == nil {
		return nil
	}
	if l.cell.Link == nil {
		l.cell.Attach(link)
		l.cellHeardAt = now
		l.monitor.Log.Info().Str("address", link.Address()).Int("players", l.roster.Desk.Kept()).Msg("cell attached")
	}
	ticks, l.linkErr = link.Take()
	if ticks != nil {
		l.cellHeardAt = now
	}
	// An edge's stream pauses with NATS, and it is the origin that judges the cell.
	if limit := l.config.Cell.StallLimit; limit > 0 && !l.edge && now-l.cellHeardAt > limit && l.linkErr == nil {
		l.linkErr = &celllink.Error{Reason: wire.ReasonTimeout, Text: fmt.Sprintf("the cell has ended no tick for cell.stall_limit (%v)", limit)}
	}
	return ticks
}

// detach forgets the cell and its world, and keeps the players for the next one.
func (l *loop) detach() {
	l.roster.LoseCell()
	l.cell.Detach()
	l.cells.Detach(l.linkErr)
	l.monitor.Log.Warn().Err(l.linkErr).Int("players", l.roster.Desk.Kept()).Msg("cell lost")
	l.linkErr = nil
}

// sweep gives a turn, with nothing of the world in it, to the players that have needed one since a time.
func (l *loop) sweep(since time.Time) {
	due, at := l.sweeps.begin(), l.clock.Since(since)
	for _, p := range l.roster.Players() {
		if p.Session.Due(at) {
			due = append(due, p)
		}
	}
	l.serve(due)
}

// flush writes what the loop has queued: for players, for the lobby and for the cell.
func (l *loop) flush() {
	l.serve(l.roster.AppendFlushes(l.sweeps.begin()))
	l.roster.Lobby.Flush()
	l.cells.Flush()
}

func (l *loop) serve(players []*roster.Player) {
	if len(players) > 0 {
		l.sweeps.share(players)
		l.lanes.run(&l.sweeps, time.Time{})
		l.collect()
	}
}

// collect takes in what the lanes have found.
func (l *loop) collect() {
	for _, lane := range l.lanes.all {
		lane.turn.Publish(l.monitor)
		l.recorder.Views(&lane.turn)
		l.roster.NoteClosing(lane.closing)
		l.cell.WantsRound = l.cell.WantsRound || lane.turn.Pending
		clear(lane.closing)
		lane.closing, lane.turn.Pending = lane.closing[:0], false
	}
}

func (l *loop) chores(now time.Time) {
	l.choresAt = now.Add(choresEvery)
	visible, confirmed := l.roster.Tend(now)
	l.cell.Reclaim(confirmed)
	l.cell.DropClosedEdges()
	l.visible = visible
	l.monitor.Visible.Set(float64(visible))
}

func (l *loop) govern(round governor.Round) {
	if l.config.Governor.Enabled && l.config.AOI.Enabled {
		census, size := l.cell.World.Census(), l.visible/max(l.roster.Desk.Count(admission.Seated), 1)
		round.Views = governor.Views{Size: size, Shared: census.Shared(), Interval: l.cell.Clock.Interval()}
		round.Settling = census.Settling() && round.Ticks > 0
		l.governor.Observe(round, l.config.Governor, l.cell)
	}
}

func (l *loop) configure(cfg config.Config) error {
	if err := l.roster.Configure(cfg); err != nil {
		return err
	}
	l.cell.Configure(cfg)
	if cfg.Governor != l.config.Governor {
		l.governor.Release(l.cell)
	}
	l.config = cfg
	l.recorder.Configure(cfg)
	l.publishGauges()
	return nil
}

// drain has everyone dismissed after one more round.
func (l *loop) drain() {
	l.roster.Desk.Drain()
	l.draining, l.rounds.dismissAfter = true, true
}

func (l *loop) status() inspect.Status {
	w, desk, now := l.cell.World, l.roster.Desk, l.clock.Now()
	limits := w.Limits()
	status := inspect.Status{
		Players: desk.Count(admission.Seated), PlayersMax: l.config.Players.Max, OnOwnPort: l.roster.OnOwnPort(), Queued: desk.Unseated(),
		Away: l.roster.Away(), Objects: w.Objects(), CellAttached: l.cell.Link != nil, Draining: l.draining, Tick: uint32(w.Tick()),
		Radius: float64(cmp.Or(limits.Radius, w.Settings().Radius)), Sendrate: float64(limits.Sendrate),
		MaxVisible: limits.MaxVisible, Budget: limits.Budget, GovernorLevel: l.governor.Level(),
	}
	if status.CellAttached {
		status.CellSilence = max(l.clock.Running(now)-l.cellHeardAt, 0)
	}
	if clock := &l.cell.Clock; clock.Interval() > 0 && !clock.Paused(now) {
		status.TickHz = 1 / clock.Interval().Seconds()
	}
	return status
}

func (l *loop) publishGauges() {
	status := l.status()
	status.Publish(l.monitor)
}
