package engine

import (
	"bytes"
	"errors"
	"fmt"
	"time"

	"github.com/throng-relay/throng/internal/wire"
	"github.com/throng-relay/throng/internal/world"
)

// applyTicks carries out every op of a batch, in order. Several ticks merge by themselves: the
// latest state wins, and all else is kept for the fan-out.
func (e *Engine) applyTicks(batch *tickBatch) error {
	if batch == nil {
		return nil
	}
	start := 0
	for _, t := range batch.ticks {
		if e.cellState.ticking && !t.tick.After(e.world.Tick()) {
			return &linkError{wire.ReasonProtocolError, fmt.Sprintf("tick %d came after tick %d", t.tick, e.world.Tick())}
		}
		e.cellState.ticking = true
		e.world.StartTick(t.tick)
		if err := e.applyOps(batch.stream[start:t.end]); err != nil {
			return malformed(err)
		}
		start = t.end
	}
	if len(e.cellState.edges) > 0 {
		e.cluster.Publish(batch.stream)
	}
	e.count.Ticks.Add(float64(len(batch.ticks)))
	e.count.MergedTicks.Add(float64(len(batch.ticks) - 1))
	if gap := e.cellState.observe(batch.at, e.world.Tick()); gap > 0 {
		e.count.TickInterval.Observe(gap.Seconds())
	}
	e.cellState.worldBytes = max(e.cellState.worldBytes, e.world.Bytes())
	return nil
}

func (e *Engine) applyOps(stream []byte) error {
	var op wire.Op
	for len(stream) > 0 {
		body, rest, err := wire.NextMessage(stream)
		if stream = rest; err != nil {
			return err
		}
		if wire.OpKind(body[0]) == wire.OpState {
			id, at, state, err := wire.ParseState(body)
			if err != nil {
				return err
			}
			e.warn(e.world.SetState(id, at, state))
			continue
		}
		if err := wire.ParseOp(body, &op); err != nil {
			return err
		}
		e.warn(e.applyOp(&op))
	}
	return nil
}

// warn tells the cell of an op that had no effect.
func (e *Engine) warn(err error) {
	if err != nil {
		e.count.drops[dropCellMessage].Inc()
		e.log.warnings.Warn().Err(err).Msg("a message from the cell was ignored")
		e.report(&wire.Event{Kind: wire.EventWarning, Text: []byte(err.Error())})
	}
}

func (e *Engine) applyOp(op *wire.Op) error {
	switch s := &e.cellState; {
	case op.Kind == wire.OpEndTick:
	case op.Kind == wire.OpAccept, op.Kind == wire.OpRefuse, op.Kind == wire.OpKick, op.Kind == wire.OpResync, op.Kind == wire.OpTransfer:
		if p := e.roster.byID[op.Player]; p != nil && p.viewer != nil {
			e.applyToPlayer(p, op)
		}
	case op.Kind == wire.OpTune && op.Player == 0:
		e.tuneForCell(world.Setting(op.Setting), op.Value)
	case op.Kind == wire.OpSubscribe:
		s.views, s.density = op.Views, time.Duration(op.DensityMS)*time.Millisecond
	case op.Kind == wire.OpFormat:
		s.format = format{op.Channel, op.Concatenate, bytes.Clone(op.Data)}
	case op.Kind == wire.OpZoneCall:
		return e.callZone(op)
	case op.Kind == wire.OpCall && e.plain:
		return errors.New("plain players take packets, not calls")
	case op.Kind == wire.OpSend && !e.plain:
		return errors.New("native players take calls, not packets; set players.protocol = \"plain\" for a game's own ENet clients")
	default:
		return e.world.Apply(op)
	}
	return nil
}

func (e *Engine) applyToPlayer(p *player, op *wire.Op) {
	switch op.Kind {
	case wire.OpAccept:
		e.accept(p, op.Data)
	case wire.OpRefuse, wire.OpKick:
		reason := wire.ReasonKicked
		if op.Kind == wire.OpRefuse {
			reason = wire.ReasonRefused
		}
		e.world.Dismiss(p.viewer)
		e.doom(p, ending{reason: reason, text: string(op.Text), code: op.Code, hasCode: true})
	case wire.OpResync:
		if p.viewer.Ready() {
			e.startWorld(p)
		}
	case wire.OpTransfer:
		e.transferForCell(p, string(op.Text), op.Data)
	}
}

// A tickClock measures how fast the cell ticks.
type tickClock struct {
	ticking    bool
	interval   time.Duration
	toldTickUS uint32 // follows interval only when that has really changed, since all players hear of it

	lastAt    time.Time
	startAt   time.Time // of the window being measured
	startTick wire.Tick
}

const (
	// The first estimate comes soon. Later ones cover enough ticks that jitter does not show.
	firstWindow, clockWindow = 100 * time.Millisecond, time.Second
	clockTolerance           = 0.03
	// After this silence the cell is taken to have paused, and not to have slowed down.
	clockPause = 2 * time.Second
)

// observe notes a tick's arrival, and returns the time since the arrival before.
func (c *tickClock) observe(at time.Time, tick wire.Tick) (gap time.Duration) {
	if !c.lastAt.IsZero() {
		gap = at.Sub(c.lastAt)
	}
	c.lastAt = at
	elapsed := at.Sub(c.startAt)
	if c.startAt.IsZero() || gap > clockPause {
		c.startAt, c.startTick = at, tick
	} else if elapsed >= clockWindow || c.interval == 0 && elapsed >= firstWindow {
		measured := elapsed / time.Duration(max(tick-c.startTick, 1))
		if (measured - c.interval).Abs() < c.interval/10 {
			measured = (measured + 3*c.interval) / 4
		}
		c.interval, c.startAt, c.startTick = measured, at, tick
		if told := time.Duration(c.toldTickUS) * time.Microsecond; float64((measured - told).Abs()) > clockTolerance*float64(measured) {
			c.toldTickUS = uint32(measured.Microseconds())
		}
	}
	return gap
}
