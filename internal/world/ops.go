package world

import (
	"bytes"
	"fmt"

	"github.com/throng-relay/throng/aoi"
	"github.com/throng-relay/throng/internal/wire"
)

// Apply carries out one of the cell's ops about objects, calls or views, and keeps none of its
// bytes. After an error the op has had no effect. An op about an unknown player is ignored.
func (w *World) Apply(op *wire.Op) error {
	switch op.Kind {
	case wire.OpSpawn:
		o := &Object{ID: op.Object, Type: op.Type, Scope: op.Scope, Owner: op.Owner, Data: bytes.Clone(op.Data), LeaveData: bytes.Clone(op.Leave)}
		return w.spawn(o, op.Room, op.At, op.State)
	case wire.OpState:
		return w.SetState(op.Object, op.At, op.State)
	case wire.OpName:
		if int(op.Name) != len(w.calls.names) {
			return fmt.Errorf("name %q has id %d, but the next id is %d", op.Text, op.Name, len(w.calls.names))
		}
		w.calls.names = append(w.calls.names, string(op.Text))
		return nil
	case wire.OpCall, wire.OpSend:
		return w.calls.apply(op)
	case wire.OpFocus, wire.OpNthFocus, wire.OpTune, wire.OpPlayerRoom, wire.OpMember:
		if v := w.viewers[op.Player]; v != nil {
			return w.applyToViewer(v, op)
		}
		return nil
	case wire.OpUnbuffer:
		if op.Object == 0 {
			w.next()
			w.calls.unbuffer(op.Name, nil, op.Room)
			return nil
		}
	}
	o, err := w.store.find(op.Object)
	if err != nil {
		return err
	}
	w.snapshots.preserve(o)
	return w.applyToObject(o, op)
}

func (w *World) applyToViewer(v *Viewer, op *wire.Op) error {
	switch {
	case op.Kind == wire.OpTune:
		v.tune(Setting(op.Setting), op.Value)
	case op.Kind == wire.OpPlayerRoom:
		w.moveViewer(v, op.Room)
	case op.Kind == wire.OpMember:
		return w.rules.setMember(v, op.Group, op.On)
	case op.Focus == wire.FocusObject:
		o, err := w.store.find(op.Object)
		if err != nil {
			return err
		}
		v.setFocus(sight{follows: o, nth: op.Nth}, true)
	default:
		v.setFocus(sight{focus: aoi.Point(op.At), nth: op.Nth}, op.Focus == wire.FocusPoint)
	}
	return nil
}

func (w *World) applyToObject(o *Object, op *wire.Op) error {
	switch op.Kind {
	case wire.OpDestroy:
		w.destroy(o)
	case wire.OpOwner:
		w.rules.setOwner(o, op.Owner)
	case wire.OpOwnerState:
		w.store.setOwnerState(o, op.State)
	case wire.OpUnbuffer:
		w.calls.unbuffer(op.Name, o, 0)
	case wire.OpObjectRoom:
		if o.room.id != op.Room {
			w.detach(o)
			w.moveFamily(o, op.Room)
		}
	case wire.OpShare:
		return w.rules.share(o, op.Group, op.On)
	case wire.OpHide:
		if op.FromGroup {
			return w.rules.hide(o, true, uint32(op.Group), op.On)
		}
		return w.rules.hide(o, false, uint32(op.Player), op.On)
	case wire.OpImportance:
		o.traits.Weight = op.Value
		w.store.flagTraits(o)
	case wire.OpSize:
		o.traits.Size = op.Value
		w.rooms.reshape(o)
	case wire.OpRange:
		o.traits.Range = op.Value
		w.rooms.reshape(o)
	case wire.OpAttach:
		return w.attach(o, op.Parent)
	case wire.OpPrivate:
		w.rules.setPrivate(o, op.Group, op.On)
	default:
		return fmt.Errorf("message kind %d is not about the world", op.Kind)
	}
	return nil
}
