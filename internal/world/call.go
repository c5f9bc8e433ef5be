package world

import (
	"errors"
	"fmt"
	"slices"

	"github.com/throng-relay/throng/internal/wire"
)

// A Call is an RPC, or a packet for plain players. It is read-only outside this package.
type Call struct {
	Name        uint32 // for a plain packet, its channel
	Unreliable  bool
	Unsequenced bool
	Buffered    bool
	Object      wire.ObjectID
	Payload     []byte

	to    wire.Audience // with a sorted list, and the object's room
	round uint64
	seq   uint32
	hides hides         // of a + call's object when it was made
	owner wire.PlayerID // of the object when the call was made
}

func (c *Call) size() int { return recordOverhead + len(c.Payload) }

// includes says whether the audience has the viewer in it, given the object's owner.
func (c *Call) includes(v *Viewer, owner wire.PlayerID) bool {
	return c.isFor(v, v.membership(), owner)
}

func (c *Call) isFor(v *Viewer, s membership, owner wire.PlayerID) bool {
	if v.wasDismissedBefore(c) {
		return false
	}
	inRoom := c.Object != 0 || s.room == c.to.Room // an object's rule covers its room
	switch c.to.Kind {
	case wire.ToAll:
		return inRoom
	case wire.ToAllBut:
		return inRoom && v.ID != c.to.Player
	case wire.ToOwner:
		return v.ID == owner
	case wire.ToPlayer:
		return v.ID == c.to.Player
	case wire.ToList:
		return contains(c.to.List, v.ID)
	case wire.ToGroup:
		return contains(s.groups, c.to.Group)
	}
	return true
}

// reaches is includes for a + call, which is judged after the round by the rules of its moment.
func (c *Call) reaches(v *Viewer) bool {
	then := v.membershipAt(c.seq)
	return then.room == c.to.Room && c.isFor(v, then, c.owner) && (v.ID == c.owner || !c.hides.from(v.ID, then.groups))
}

func (w *World) call(c *Call, near, buffered bool) error {
	var o *Object
	switch {
	case near && buffered:
		return errors.New("a + call cannot be buffered")
	case c.Object != 0:
		var err error
		o, err = w.find(c.Object)
		if err != nil {
			return err
		}
	case near || c.to.Kind == wire.ToOwner:
		return errors.New("a + call, or a call to the owner, needs an object")
	}
	c.round, c.seq = w.round, w.next()
	c.to.List = slices.Compact(slices.Sorted(slices.Values(c.to.List)))
	if o != nil {
		c.to.Room, c.owner, c.hides, o.calledSeq = o.room.id, o.Owner, o.hides, c.seq
	}
	if near {
		o.near = append(o.near, c)
		w.mark(o.Slot, called)
		return nil
	}
	if buffered {
		c.Unreliable, c.Buffered = false, true
		if err := w.buffer(c, o); err != nil {
			return err
		}
	}
	w.address(c, o, !buffered && !c.Unreliable)
	return nil
}

// address posts a call to its audience as it is now, so that merging ticks cannot change who gets it.
func (w *World) address(c *Call, o *Object, hold bool) {
	deliver := func(v *Viewer) {
		switch {
		case v == nil || !c.includes(v, c.owner) || o != nil && o.rule(v).bars():
		case v.room != nil:
			v.post(c.seq, Item{Kind: Deliver, Call: c})
		case hold && v.accepted:
			v.held, v.heldBytes = append(v.held, c), v.heldBytes+c.size()
		}
	}
	var viewers []*Viewer
	switch c.to.Kind {
	case wire.ToOwner:
		deliver(w.viewers[c.owner])
	case wire.ToPlayer:
		deliver(w.viewers[c.to.Player])
	case wire.ToList:
		for _, id := range c.to.List {
			deliver(w.viewers[id])
		}
	case wire.ToGroup:
		if g := w.groups[c.to.Group]; g != nil {
			viewers = g.members
		}
	case wire.ToEveryRoom:
		for _, r := range w.rooms {
			for _, v := range r.viewers {
				deliver(v)
			}
		}
	default:
		if r := w.rooms[c.to.Room]; r != nil {
			viewers = r.viewers
		}
	}
	for _, v := range viewers {
		deliver(v)
	}
}

func (w *World) bufferOf(o *Object) (calls *[]*Call, limit int) {
	if o != nil {
		return &o.buffered, wire.MaxBufferedPerObject
	}
	return &w.buffered, wire.MaxBuffered
}

func (w *World) buffer(c *Call, o *Object) error {
	w.unbuffer(c.Name, o, c.to.Room)
	calls, limit := w.bufferOf(o)
	if len(*calls) >= limit {
		return fmt.Errorf("call %q is past the limit of %d buffered calls", w.names[c.Name], limit)
	}
	*calls = append(*calls, c)
	w.bytes += c.size()
	return nil
}

func (w *World) unbuffer(name uint32, o *Object, in wire.RoomID) {
	calls, _ := w.bufferOf(o)
	at := slices.IndexFunc(*calls, func(c *Call) bool { return c.Name == name && (o != nil || c.to.Room == in) })
	if at >= 0 {
		w.bytes -= (*calls)[at].size()
		*calls = slices.Delete(*calls, at, at+1)
	}
}

// replay posts the buffered calls whose audience the viewer is in.
func (w *World) replay(v *Viewer, calls []*Call) {
	for _, c := range calls {
		if c.includes(v, w.ownerOf(c)) {
			v.post(w.seq, Item{Kind: Deliver, Call: c})
		}
	}
}

func (w *World) ownerOf(c *Call) wire.PlayerID {
	if slot, ok := w.slots[c.Object]; ok {
		return w.objects[slot].Owner
	}
	return 0
}
