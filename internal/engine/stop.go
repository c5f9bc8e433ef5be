package engine

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/throng-relay/throng/internal/wire"
)

// Drain refuses joins, and ends every player with a reason once it has its reliable messages. It
// returns when all have confirmed that, or when ctx or drain.timeout ends. Close must follow.
func (e *Engine) Drain(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, e.fixed.Drain.Timeout)
	defer cancel()
	e.draining.Store(true)
	e.ask(func() { e.schedule.drainWanted, e.schedule.roundWanted = true, true })
	ticker := time.NewTicker(sweepEvery)
	defer ticker.Stop()
	for {
		left := 0
		e.ask(func() { left = len(e.roster.players) + e.roster.farewells() + int(e.transfers.Load()) })
		if left == 0 {
			return nil
		}
		select {
		case <-ticker.C:
		case <-ctx.Done():
			e.log.Warn().Int("players", left).Msg("drain ended before these players confirmed their last messages")
			return nil
		}
	}
}

// dismissAll ends every player, or on an edge moves it to another relay of the zone if it can.
func (e *Engine) dismissAll() {
	for _, p := range slices.Clone(e.roster.players) {
		dismiss := func(wire.Reason) { e.end(p, ending{reason: wire.ReasonDraining}) }
		switch peers := e.peers(); {
		case p.transfer != nil:
			p.transfer.failed = dismiss
		case e.edge && len(peers) > 0:
			e.startTransfer(p, peers, nil, dismiss)
		default:
			dismiss(0)
		}
	}
}

// Close stops the relay at once, and waits for its goroutines.
func (e *Engine) Close() (err error) {
	e.closing.Do(func() {
		e.draining.Store(true)
		e.stop()
		<-e.stopped
		err = e.closeSockets()
		e.running.Wait()
	})
	return err
}

// shutDown is the loop's last act: one attempt to tell everyone.
func (e *Engine) shutDown() {
	e.now = time.Now()
	for _, p := range slices.Clone(e.roster.players) {
		e.end(p, ending{reason: wire.ReasonDraining, abrupt: true})
	}
	e.serveLobby(true)
	if e.cell != nil {
		e.cell.uplink.close(wire.ReasonDraining, "the relay is shutting down")
	}
}

func (e *Engine) closeSockets() error {
	var errs []error
	for _, listener := range e.listeners {
		errs = append(errs, listener.Close())
	}
	if e.direct != nil {
		errs = append(errs, e.direct.Close())
	}
	if e.network != nil {
		errs = append(errs, e.network.Close())
	}
	return errors.Join(errs...)
}
