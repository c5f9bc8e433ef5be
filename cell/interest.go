package cell

import (
	"errors"
	"fmt"
	"slices"

	"github.com/throng-relay/throng/internal/wire"
)

// While the link is attached to a relay of the first release, the methods here return errors.ErrUnsupported.

// interest is what these methods have said of one object.
type interest struct {
	size, sightRange float32
	private          bool
	privateTo        GroupID
	parent           *object
	riders           []*object
	load             int // its riders, and theirs
}

// SetSize has distance measured to an edge this far from the object's position: from 0, as at first, to 10⁶.
func (l *Link) SetSize(id ObjectID, size float32) error {
	op := wire.Op{Kind: wire.OpSize, Object: id, Value: size}
	o, err := l.checkInterest(&op)
	if err == nil {
		o.size = size
		l.out.add(&op)
	}
	return err
}

// SetRange has an object seen from this distance, of at most 10⁶, in place of each player's radius. 0 ends that.
func (l *Link) SetRange(id ObjectID, distance float32) error {
	op := wire.Op{Kind: wire.OpRange, Object: id, Value: distance}
	o, err := l.checkInterest(&op)
	if err == nil {
		o.sightRange = distance
		l.out.add(&op)
	}
	return err
}

// SetPrivate hides an object from all but its owner and the members of one group, or with on false ends that. Group 0
// leaves the owner alone. Call it in the tick of the Spawn, before any call on the object, and the others never hear of
// it. A relay that cannot keep an object private is not sent it when the link attaches.
func (l *Link) SetPrivate(id ObjectID, group GroupID, on bool) error {
	op := wire.Op{Kind: wire.OpPrivate, Object: id, Group: group, On: on}
	o, err := l.checkInterest(&op)
	if err == nil {
		o.private, o.privateTo = on, group
		l.out.add(&op)
	}
	return err
}

// Attach makes child a rider, which enters views, leaves them and is updated together with its parent, and takes no place
// under the cap. Parent 0 detaches it, as does the parent's Destroy. Both must be in one room. A rider has at most 8
// parents above it, and an object carries at most 1,024 riders, theirs included.
//
// A rider's position is still its place in the world. It counts for a focus on the rider, and once that is detached.
func (l *Link) Attach(child, parent ObjectID) error {
	op := wire.Op{Kind: wire.OpAttach, Object: child, Parent: parent}
	o, err := l.checkInterest(&op)
	if err != nil {
		return err
	}
	to := l.world.objects[parent]
	if parent != 0 {
		if to == nil {
			return unknownObject(parent)
		}
		if err := o.checkParent(to); err != nil {
			return err
		}
	}
	o.setParent(to)
	l.out.add(&op)
	return nil
}

// SetFocus is Focus for the nth of a player's foci, from 0 to 7. The player sees what is near any of them. Focus 0 is the
// one that Focus and FocusAt set. Object 0 takes the focus away.
func (l *Link) SetFocus(player PlayerID, nth int, object ObjectID) error {
	op := wire.Op{Player: player}
	if object != 0 {
		if l.world.objects[object] == nil {
			return unknownObject(object)
		}
		op.Focus, op.Object = wire.FocusObject, object
	}
	return l.submitFocus(&op, nth)
}

// SetFocusAt is FocusAt for the nth of a player's foci.
func (l *Link) SetFocusAt(player PlayerID, nth int, at Position) error {
	return l.submitFocus(&wire.Op{Player: player, Focus: wire.FocusPoint, At: at}, nth)
}

func (l *Link) submitFocus(op *wire.Op, nth int) error {
	switch {
	case nth < 0 || nth >= wire.MaxFoci:
		return fmt.Errorf("%w: focus %d; a player's foci are numbered from 0 to %d", ErrInvalid, nth, wire.MaxFoci-1)
	case nth == 0:
		op.Kind = wire.OpFocus
	case l.conn.lacks(wire.CellInterest):
		return errNoInterest
	default:
		op.Kind, op.Nth = wire.OpNthFocus, uint8(nth)
	}
	return l.submitOnPlayer(op)
}

var errNoInterest = fmt.Errorf("%w: the relay is too old for sizes, ranges, riders, private objects and several foci", errors.ErrUnsupported)

func (l *Link) checkInterest(op *wire.Op) (*object, error) {
	o, err := l.checkOnObject(op)
	if err == nil && l.conn.lacks(wire.CellInterest) {
		err = errNoInterest
	}
	return o, err
}

func (o *object) checkParent(parent *object) error {
	if parent.room != o.room {
		return fmt.Errorf("%w: object %d is in room %d, and its parent %d in room %d", ErrInvalid, o.id, o.room, parent.id, parent.room)
	}
	depth, root := o.height(), parent
	for above := parent; above != nil; above = above.parent {
		if above == o {
			return fmt.Errorf("%w: object %d would ride on itself", ErrInvalid, o.id)
		}
		depth, root = depth+1, above
	}
	switch {
	case depth > wire.MaxDepth:
		return fmt.Errorf("%w: a rider has at most %d parents above it", ErrTooLarge, wire.MaxDepth)
	case o.root() != root && root.load+1+o.load > wire.MaxRiders:
		return fmt.Errorf("%w: object %d would carry more than %d riders", ErrTooLarge, root.id, wire.MaxRiders)
	}
	return nil
}

func (o *object) root() *object {
	for o.parent != nil {
		o = o.parent
	}
	return o
}

func (o *object) height() (levels int) {
	for _, rider := range o.riders {
		levels = max(levels, 1+rider.height())
	}
	return levels
}

func (o *object) setParent(parent *object) {
	if old := o.parent; old != nil {
		old.riders = slices.DeleteFunc(old.riders, func(rider *object) bool { return rider == o })
		old.addLoad(-1 - o.load)
	}
	o.parent = parent
	if parent != nil {
		parent.riders = append(parent.riders, o)
		parent.addLoad(1 + o.load)
	}
}

func (o *object) addLoad(riders int) {
	for ; o != nil; o = o.parent {
		o.load += riders
	}
}

// detachAll is for an object that ends.
func (o *object) detachAll() {
	o.setParent(nil)
	for _, rider := range o.riders {
		rider.parent = nil
	}
}

// moveFamily follows an ObjectRoom as the relay does: a rider is detached, and a parent takes its riders along.
func (o *object) moveFamily(room RoomID, out *outbox) {
	if o.room != room {
		o.setParent(nil)
		o.moveRiders(room, out)
	}
}

func (o *object) moveRiders(room RoomID, out *outbox) {
	o.room = room
	for _, rider := range o.riders {
		if out.lacks(wire.CellInterest) {
			out.write(&wire.Op{Kind: wire.OpObjectRoom, Object: rider.id, Room: room})
		}
		rider.moveRiders(room, out)
	}
}
