package replica

import (
	"bytes"
	"errors"
	"fmt"
	"time"

	"github.com/throng-relay/throng/internal/celllink"
	"github.com/throng-relay/throng/internal/frames"
	"github.com/throng-relay/throng/internal/wire"
	"github.com/throng-relay/throng/internal/world"
)

// opsPerYield takes well under a millisecond, as a rule.
const opsPerYield = 256

// Players carries out the ops that are about a session.
type Players interface{ Apply(op *wire.Op) }

// Apply carries out every op of a batch, in order, and calls yield now and then. Several ticks merge by themselves: the
// latest state wins, and all else is kept for the fan-out. An error ends the cell link.
func (r *Replica) Apply(batch *celllink.Batch, players Players, yield func()) error {
	start := 0
	for _, t := range batch.Ticks {
		if r.ticking && !t.Tick.After(r.World.Tick()) {
			return &celllink.Error{Reason: wire.ReasonProtocolError, Text: fmt.Sprintf("tick %d came after tick %d", t.Tick, r.World.Tick())}
		}
		r.ticking = true
		r.World.StartTick(t.Tick)
		if err := r.applyOps(batch.Stream[start:t.End], players, yield); err != nil {
			return celllink.Malformed(err)
		}
		if _, rest, _ := wire.NextMessage(batch.Stream[start:t.End]); len(rest) == 0 { // it has only its EndTick
			r.monitor.TicksWhenQuiet.Set(1)
		}
		start = t.End
	}
	r.publish(batch.Stream)
	r.monitor.Ticks.Add(float64(len(batch.Ticks)))
	r.monitor.MergedTicks.Add(float64(len(batch.Ticks) - 1))
	if gap := r.Clock.Observe(batch.At, r.World.Tick()); gap > 0 {
		r.monitor.TickInterval.Observe(gap.Seconds())
	}
	r.noteBeat(batch.At)
	return nil
}

func (r *Replica) applyOps(stream []byte, players Players, yield func()) error {
	op := &r.op
	for count := 1; len(stream) > 0; count++ {
		if count%opsPerYield == 0 {
			yield()
		}
		body, rest, err := wire.NextMessage(stream)
		if err != nil {
			return err
		}
		stream = rest
		if wire.OpKind(body[0]) == wire.OpState {
			id, at, state, err := wire.ParseState(body)
			if err != nil {
				return err
			}
			r.Warn(r.World.SetState(id, at, state))
			continue
		}
		if err := wire.ParseOp(body, op); err != nil {
			return err
		}
		if r.edge {
			op.Unwrap()
		}
		r.Warn(r.applyOp(op, players))
	}
	return nil
}

func (r *Replica) applyOp(op *wire.Op, players Players) error {
	switch {
	case op.Kind == wire.OpEndTick:
	case op.Kind == wire.OpAccept, op.Kind == wire.OpRefuse, op.Kind == wire.OpKick, op.Kind == wire.OpResync, op.Kind == wire.OpTransfer:
		players.Apply(op)
	case op.Kind == wire.OpAllowAway && op.Player == 0:
		r.allowAway = *op
	case op.Kind == wire.OpControl, op.Kind == wire.OpApplied, op.Kind == wire.OpAllowAway:
		players.Apply(op)
	case op.Kind == wire.OpTune && op.Player == 0:
		r.tuned[world.Setting(op.Setting)] = op.Value // for edges that come later
		r.tune(world.Setting(op.Setting), op.Value)
	case op.Kind == wire.OpSubscribe:
		r.Views, r.density = op.Views, time.Duration(op.DensityMS)*time.Millisecond
	case op.Kind == wire.OpFormat:
		r.Format = frames.Format{Channel: op.Channel, Concatenate: op.Concatenate, Prefix: bytes.Clone(op.Data)}
	case op.Kind == wire.OpLayout:
		return r.States.Layouts.Set(op.Type, string(op.Text))
	case op.Kind == wire.OpSpawn:
		return r.spawn(op)
	case op.Kind == wire.OpZoneCall:
		return r.callZone(op)
	case op.Kind == wire.OpCall && r.plain:
		return errors.New("plain players take packets, not calls")
	case op.Kind == wire.OpSend && !r.plain:
		return errors.New("native players take calls, not packets; set players.protocol = \"plain\" for a game's own ENet clients")
	default:
		return r.World.Apply(op)
	}
	return nil
}

func (r *Replica) spawn(op *wire.Op) error {
	if err := r.World.Apply(op); err != nil {
		return err
	}
	r.States.Spawn(r.World.Slot(op.Object), op.Type, r.monitor.Types.Number(op.Type))
	return nil
}

func (r *Replica) callZone(op *wire.Op) error {
	switch {
	case r.edge: // the origin makes the call
		return nil
	case r.cluster == nil:
		return fmt.Errorf("a call to zone %q needs cluster.url", op.Zone)
	}
	return r.cluster.CallZone(string(op.Zone), string(op.Text), op.Payload)
}
