package replay

import (
	"math"
	"slices"

	"github.com/throng-relay/throng/internal/wire"
)

// A copier rewrites recorded ops for a Crowd's bots.
type copier struct {
	layers []*layer
	slots  map[wire.PlayerID]int
	// Copies' ids count down from the top, where a game's are least likely to be.
	nextID wire.ObjectID
	// Ticks are renumbered past the empty ones.
	recordedTick, emptyTicks wire.Tick
}

// A layer is one round of bots. The first has the recorded world, and each further one a copy of what its players own.
type layer struct {
	seats
	slots  int                             // how many of the slots have a bot in it
	copies map[wire.ObjectID]wire.ObjectID // by recorded id; nil in the first
}

func newCopier(s *Stretch, bots int) *copier {
	c := &copier{slots: map[wire.PlayerID]int{}, nextID: math.MaxUint32}
	for slot, visits := range s.Slots {
		for _, visit := range visits {
			c.slots[visit.Player] = slot
		}
	}
	for first := 0; first < bots; first += len(s.Slots) {
		l := &layer{seats: seats{live: map[wire.PlayerID]wire.PlayerID{}}, slots: bots - first}
		if first > 0 {
			l.copies = map[wire.ObjectID]wire.ObjectID{}
		}
		c.layers = append(c.layers, l)
	}
	return c
}

func (c *copier) appendEmptyTick(ops []byte) []byte {
	c.emptyTicks++
	return wire.AppendOp(ops, &wire.Op{Kind: wire.OpEndTick, Tick: c.recordedTick + c.emptyTicks})
}

func (c *copier) appendOps(ops, recorded []byte, layers ...*layer) ([]byte, error) {
	var op wire.Op
	err := eachMessage(recorded, func(body []byte, _ int) error {
		if wire.OpKind(body[0]) == wire.OpState {
			id, at, state, err := wire.ParseState(body)
			for _, l := range layers {
				if copied := l.copies[id]; copied != 0 || l.copies == nil {
					ops = wire.AppendState(ops, l.object(id), at, state)
				}
			}
			return err
		}
		switch err := wire.ParseOp(body, &op); {
		case err != nil:
			return err
		case op.Kind == wire.OpEndTick:
			c.recordedTick, op.Tick = op.Tick, op.Tick+c.emptyTicks
			ops = wire.AppendOp(ops, &op)
		case op.Kind == wire.OpTune && op.Player == 0: // it would undo the setting that is being tried
		default:
			for _, l := range layers {
				ops = c.appendOp(ops, op, l)
			}
		}
		return nil
	})
	return ops, err
}

func (c *copier) appendOp(ops []byte, op wire.Op, l *layer) []byte {
	if l.copies != nil {
		if slot, played := c.slots[op.Owner]; op.Kind == wire.OpSpawn && played && slot < l.slots {
			l.copies[op.Object] = c.nextID
			c.nextID--
		}
		if !l.concerns(&op) {
			return ops
		}
	}
	recorded := op.Object
	op.Object, op.Parent = l.object(op.Object), l.object(op.Parent)
	op.Player, op.Owner, op.To.Player = l.now(op.Player), l.now(op.Owner), l.now(op.To.Player)
	op.To.List = slices.Clone(op.To.List)
	for i, id := range op.To.List {
		op.To.List[i] = l.now(id)
	}
	if op.Kind == wire.OpDestroy {
		delete(l.copies, recorded)
	}
	return wire.AppendOp(ops, &op)
}

// concerns says whether a further layer needs its own version of an op.
func (l *layer) concerns(op *wire.Op) bool {
	seated := func(id wire.PlayerID) bool { return l.live[id] != 0 }
	switch {
	case op.Kind == wire.OpFocus || op.Kind == wire.OpNthFocus:
		return seated(op.Player)
	case op.To.Kind == wire.ToPlayer:
		return seated(op.To.Player)
	}
	return l.copies[op.Object] != 0 || seated(op.Player) || slices.ContainsFunc(op.To.List, seated)
}

func (l *layer) object(recorded wire.ObjectID) wire.ObjectID {
	if id := l.copies[recorded]; id != 0 {
		return id
	}
	return recorded
}
