package cell

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/throng-relay/throng/internal/wire"
)

// Flags say how a call or a packet travels. With none it arrives once and in order.
type Flags uint8

const (
	// Unreliable lets a call or a packet be lost.
	Unreliable = Flags(wire.FlagUnreliable)
	// Buffered also gives a call to later joiners, and after each spawn of its object. It lasts
	// until Unbuffer, Destroy, or another with the same name and object (or, with none, room).
	Buffered = Flags(wire.FlagBuffered)
	// Unsequenced lets a packet be lost or overtaken.
	Unsequenced = Flags(wire.FlagUnsequenced)
	// InView sends a packet only to those who see its object.
	InView = Flags(wire.FlagInView)
)

// Call sends a reliable RPC to all players in the object's room or, with object 0, in room 0.
// A name that starts with "+" reaches only those that have the object in view. A name has at
// most 128 bytes, a cell at most 16,384 names, and a payload at most 1 MiB.
func (l *Link) Call(name string, object ObjectID, payload []byte) error {
	return l.CallTo(Audience{}, name, object, payload, 0)
}

// CallTo is Call with an audience, and with the flag Unreliable or Buffered or with 0.
func (l *Link) CallTo(to Audience, name string, object ObjectID, payload []byte, flags Flags) error {
	op := wire.Op{Kind: wire.OpCall, Flags: wire.Flags(flags), Object: object, Payload: payload}
	if err := checkCall(name, object, flags); err != nil {
		return err
	}
	if err := l.address(&op, to); err != nil {
		return err
	}
	var named bool
	if op.Name, named = l.world.nameIDs[name]; !named {
		op.Name = uint32(len(l.world.names))
		if err := l.world.checkNewName(name); err != nil {
			return err
		}
	}
	if flags&Buffered != 0 {
		if err := l.world.buffer(&op); err != nil {
			return err
		}
	}
	if !named {
		l.world.names, l.world.nameIDs[name] = append(l.world.names, name), op.Name
		l.out.add(&wire.Op{Kind: wire.OpName, Name: op.Name, Text: []byte(name)})
	}
	l.out.add(&op)
	return nil
}

func checkCall(name string, object ObjectID, flags Flags) error {
	near := strings.HasPrefix(name, "+")
	switch {
	case near && object == 0:
		return fmt.Errorf("%w: %q starts with +, so it needs an object", ErrInvalid, name)
	case near && flags&Buffered != 0:
		return fmt.Errorf("%w: %q starts with +, so it cannot be buffered", ErrInvalid, name)
	case flags&Buffered != 0 && flags&Unreliable != 0:
		return fmt.Errorf("%w: %q is buffered, so it cannot be unreliable", ErrInvalid, name)
	}
	return nil
}

func (w *world) checkNewName(name string) error {
	if len(w.names) >= wire.MaxNames {
		return fmt.Errorf("%w: a cell has at most %d names; put what varies in the payload", ErrTooLarge, wire.MaxNames)
	}
	return wire.CheckOp(&wire.Op{Kind: wire.OpName, Text: []byte(name)})
}

func (w *world) buffer(op *wire.Op) error {
	calls, key, limit := &w.buffered, callKey{op.Name, op.To.Room}, wire.MaxBuffered
	if op.Object != 0 {
		calls, key.room, limit = &w.objects[op.Object].buffered, 0, wire.MaxBufferedPerObject
	}
	if _, replaces := (*calls)[key]; !replaces && len(*calls) >= limit {
		return fmt.Errorf("%w: object %d already has %d buffered calls", ErrTooLarge, op.Object, limit)
	}
	if *calls == nil {
		*calls = bufferedCalls{}
	}
	to := wire.Audience{Kind: op.To.Kind, Room: op.To.Room, Group: op.To.Group}
	if to.Kind == wire.ToAllBut {
		to.Kind = wire.ToAll
	}
	(*calls)[key] = bufferedCall{w.nextSerial(), op.Name, op.Object, to, bytes.Clone(op.Payload)}
	return nil
}

// Unbuffer clears the buffered call, if there is one, with this name and object. With object 0,
// room is that of the call's audience, or 0 if it had none.
func (l *Link) Unbuffer(name string, object ObjectID, room RoomID) error {
	calls := l.world.buffered
	if object != 0 {
		o := l.world.objects[object]
		if o == nil {
			return unknownObject(object)
		}
		calls, room = o.buffered, 0
	}
	id, named := l.world.nameIDs[name]
	if !named {
		return nil
	}
	err := l.submit(&wire.Op{Kind: wire.OpUnbuffer, Name: id, Object: object, Room: room})
	if err == nil {
		delete(calls, callKey{id, room})
	}
	return err
}

// Send passes a packet of at most 1 MiB to plain players, untouched. The object may be 0, except
// with InView or ToOwner.
func (l *Link) Send(to Audience, channel uint8, object ObjectID, payload []byte, flags Flags) error {
	if flags&InView != 0 && object == 0 {
		return fmt.Errorf("%w: InView needs an object", ErrInvalid)
	}
	op := wire.Op{Kind: wire.OpSend, Channel: channel, Flags: wire.Flags(flags), Object: object, Payload: payload}
	err := l.address(&op, to)
	if err == nil {
		l.out.add(&op)
	}
	return err
}

// CallZone sends an RPC to the cell of another zone in the cluster, which gets EventZoneCall.
// Like any call that is not buffered, it is lost if the link is detached.
func (l *Link) CallZone(zone, name string, payload []byte) error {
	return l.submit(&wire.Op{Kind: wire.OpZoneCall, Zone: []byte(zone), Text: []byte(name), Payload: payload})
}
