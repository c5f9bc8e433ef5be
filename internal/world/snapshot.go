package world

import (
	"github.com/throng-relay/throng/internal/wire"
)

// AppendSnapshot appends, between rounds, the ops that would build this world from nothing. They
// say nothing of viewers, and end no tick.
func (w *World) AppendSnapshot(ops []byte) []byte {
	for id, name := range w.names {
		ops = wire.AppendOp(ops, &wire.Op{Kind: wire.OpName, Name: uint32(id), Text: []byte(name)})
	}
	alive := make(objectSet, len(w.slots))
	for _, slot := range w.slots {
		alive.set(w.objects[slot], true)
	}
	for _, o := range alive.oldestFirst() {
		ops = w.appendObject(ops, o)
	}
	return appendBuffered(ops, w.buffered)
}

func (w *World) appendObject(ops []byte, o *Object) []byte {
	add := func(op wire.Op) {
		op.Object, op.On = o.ID, true
		ops = wire.AppendOp(ops, &op)
	}
	add(wire.Op{
		Kind: wire.OpSpawn, Type: o.Type, Scope: o.Scope, Owner: o.Owner, Room: o.room.id,
		At: wire.Position(w.bodies[o.Slot].at), Data: o.Data, Leave: o.LeaveData, State: w.State(o.Slot),
	})
	for _, group := range o.shares {
		add(wire.Op{Kind: wire.OpShare, Group: group})
	}
	for _, group := range o.hides.groups {
		add(wire.Op{Kind: wire.OpHide, FromGroup: true, Group: group})
	}
	for _, player := range o.hides.players {
		add(wire.Op{Kind: wire.OpHide, Player: player})
	}
	if o.importance != 1 {
		add(wire.Op{Kind: wire.OpImportance, Value: o.importance})
	}
	if o.OwnerState != nil {
		add(wire.Op{Kind: wire.OpOwnerState, State: o.OwnerState})
	}
	return appendBuffered(ops, o.buffered)
}

func appendBuffered(ops []byte, calls []*Call) []byte {
	for _, c := range calls {
		ops = wire.AppendOp(ops, &wire.Op{Kind: wire.OpCall, Name: c.Name, Flags: wire.FlagBuffered, Object: c.Object, To: c.to, Payload: c.Payload})
	}
	return ops
}

// AppendForget appends the ops that make a copy of this world forget a player, as Forget is about to.
func (w *World) AppendForget(ops []byte, player wire.PlayerID) []byte {
	for o := range w.hidden[player] {
		ops = wire.AppendOp(ops, &wire.Op{Kind: wire.OpHide, Object: o.ID, Player: player})
	}
	return ops
}
