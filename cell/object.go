package cell

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/throng-relay/throng/internal/wire"
)

// Object describes what Spawn makes. Only ID is required. Each byte field holds at most 16 KiB.
type Object struct {
	ID       ObjectID
	Type     uint32 // the game's own
	Scope    Scope
	Owner    PlayerID // always sees the object
	Room     RoomID
	Position Position
	Data     []byte // given to a player with each spawn
	State    []byte
	// LeaveData is sent to a plain player when the object leaves its view.
	LeaveData []byte
}

// Spawn makes an object.
func (l *Link) Spawn(o Object) error {
	switch {
	case l.world.objects[o.ID] != nil:
		return fmt.Errorf("%w: %d", ErrDuplicateObject, o.ID)
	case len(l.world.objects) >= wire.MaxObjects:
		return fmt.Errorf("%w: %d objects are alive", ErrTooLarge, wire.MaxObjects)
	}
	if err := l.players.checkOwner(o.Owner); err != nil {
		return err
	}
	err := l.submit(&wire.Op{
		Kind: wire.OpSpawn, Object: o.ID, Type: o.Type, Scope: o.Scope, Owner: o.Owner, Room: o.Room,
		At: o.Position, Data: o.Data, Leave: o.LeaveData, State: o.State,
	})
	if err != nil {
		return err
	}
	l.world.alive[o.Type]++
	l.world.objects[o.ID] = &object{
		id: o.ID, at: o.Position, state: bytes.Clone(o.State), serial: l.world.nextSerial(),
		kind: o.Type, scope: o.Scope, room: o.Room, data: bytes.Clone(o.Data), leave: bytes.Clone(o.LeaveData),
	}
	l.history.remember(l.world.objects[o.ID], l.out.tick)
	return nil
}

// SetState moves an object and replaces its state, of at most 16 KiB. Any state but the last may
// be skipped on its way to a player, so each must stand alone: never send differences.
func (l *Link) SetState(id ObjectID, at Position, state []byte) error {
	o := l.out.expected(id)
	if o == nil {
		o = l.world.objects[id]
	}
	if o == nil {
		return unknownObject(id)
	}
	if l.closed || len(state) > wire.MaxState || !wire.ValidPosition(at) {
		return l.check(&wire.Op{Kind: wire.OpState, Object: id, At: at, State: state})
	}
	o.at, o.state = at, append(o.state[:0], state...)
	l.out.markDirty(o, dirtyState)
	l.history.remember(o, l.out.tick)
	return nil
}

// expected saves a look-up for a game that sets its states in the same order as in the tick before. Otherwise it is nil.
func (b *outbox) expected(id ObjectID) *object {
	if before := b.dirty[len(b.dirty):cap(b.dirty)]; len(before) > 0 && before[0] != nil && before[0].id == id && id != 0 {
		return before[0]
	}
	return nil
}

// Destroy ends an object, clears its buffered calls and detaches its riders.
func (l *Link) Destroy(id ObjectID) error {
	op := wire.Op{Kind: wire.OpDestroy, Object: id}
	o, err := l.checkOnObject(&op)
	if err != nil {
		return err
	}
	l.out.writeState(o) // a "+" call or a focus in this tick needs its last position
	l.out.add(&op)
	o.detachAll()
	delete(l.world.objects, id)
	l.world.alive[o.kind]--
	if l.world.alive[o.kind] == 0 {
		delete(l.world.alive, o.kind)
	}
	*o = object{} // outbox.expected may still come across it
	return nil
}

// SetOwner gives an object to a player, or with 0 to none.
func (l *Link) SetOwner(id ObjectID, owner PlayerID) error {
	if err := l.players.checkOwner(owner); err != nil {
		return err
	}
	_, err := l.submitOnObject(&wire.Op{Kind: wire.OpOwner, Object: id, Owner: owner})
	return err
}

// SetOwnerState replaces the state, of at most 16 KiB, that only an object's owner gets.
func (l *Link) SetOwnerState(id ObjectID, state []byte) error {
	op := wire.Op{Kind: wire.OpOwnerState, Object: id, State: state}
	o, err := l.checkOnObject(&op)
	if err != nil {
		return err
	}
	o.ownerState = append(o.ownerState[:0], state...)
	if l.out.held > 0 {
		l.out.markDirty(o, dirtyOwnerState)
	} else {
		l.out.add(&op)
	}
	return nil
}

// SetObjectRoom moves an object and its riders to a room. A rider that leaves its parent's room is detached.
func (l *Link) SetObjectRoom(id ObjectID, room RoomID) error {
	o, err := l.submitOnObject(&wire.Op{Kind: wire.OpObjectRoom, Object: id, Room: room})
	if err == nil {
		o.moveFamily(room, &l.out)
	}
	return err
}

// SetImportance sets an object's priority under a cap and a budget: from 0.01 to 100, and at first 1.
func (l *Link) SetImportance(id ObjectID, weight float32) error {
	o, err := l.submitOnObject(&wire.Op{Kind: wire.OpImportance, Object: id, Value: weight})
	if err == nil {
		o.importance = weight
	}
	return err
}

// Share lets a group see an object at any distance, or with on false ends that.
func (l *Link) Share(id ObjectID, group GroupID, on bool) error {
	op := wire.Op{Kind: wire.OpShare, Object: id, Group: group, On: on}
	o, err := l.checkOnObject(&op)
	if err != nil {
		return err
	}
	return l.out.setGroup(&o.shares, &op)
}

// Hide keeps every byte of an object from a player, or with on false ends that. Hide it in the
// tick of its Spawn, before any call on it, and the player never hears of it.
func (l *Link) Hide(id ObjectID, player PlayerID, on bool) error {
	if err := l.players.check(player); err != nil {
		return err
	}
	_, err := l.submitOnObject(&wire.Op{Kind: wire.OpHide, Object: id, Player: player, On: on})
	return err
}

// HideFromGroup is Hide for the members of a group.
func (l *Link) HideFromGroup(id ObjectID, group GroupID, on bool) error {
	op := wire.Op{Kind: wire.OpHide, Object: id, FromGroup: true, Group: group, On: on}
	o, err := l.checkOnObject(&op)
	if err != nil {
		return err
	}
	return l.out.setGroup(&o.hides, &op)
}

// setGroup applies a checked op's Group and On to a set, and adds the op to the tick.
func (b *outbox) setGroup(groups *[]GroupID, op *wire.Op) error {
	switch at, found := slices.BinarySearch(*groups, op.Group); {
	case found && !op.On:
		*groups = slices.Delete(*groups, at, at+1)
	case !found && op.On:
		if len(*groups) >= wire.MaxGroups {
			return fmt.Errorf("%w: the most groups for one player or object is %d", ErrTooLarge, wire.MaxGroups)
		}
		*groups = slices.Insert(*groups, at, op.Group)
	}
	b.add(op)
	return nil
}

func (l *Link) submitOnObject(op *wire.Op) (*object, error) {
	o, err := l.checkOnObject(op)
	if err == nil {
		l.out.add(op)
	}
	return o, err
}

func (l *Link) checkOnObject(op *wire.Op) (*object, error) {
	o := l.world.objects[op.Object]
	if o == nil {
		return nil, unknownObject(op.Object)
	}
	return o, l.check(op)
}

func unknownObject(id ObjectID) error { return fmt.Errorf("%w: %d", ErrUnknownObject, id) }
