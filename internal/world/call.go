package world

import (
	"errors"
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
	seq   uint64
	hides hides         // of the object when the call was made
	owner wire.PlayerID // of the object when the call was made
}

func (c *Call) size() int { return recordOverhead + len(c.Payload) }

// isFor says whether the audience has the viewer in it, given the object's owner.
func (c *Call) isFor(v *Viewer, s membership, owner wire.PlayerID) bool {
	if v.dismissedSeq != 0 && c.seq > v.dismissedSeq {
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

// reaches is for a + call, which is judged after the round by the rules of its moment.
func (c *Call) reaches(v *Viewer) bool { return c.reachesMember(v, v.membershipAt(c.seq)) }

// reachesMember says whether the audience has the viewer in it, and the object's rules let the call through.
func (c *Call) reachesMember(v *Viewer, m membership) bool {
	if !c.isFor(v, m, c.owner) {
		return false
	}
	return c.Object == 0 || m.room == c.to.Room && (v.ID == c.owner || !c.hides.from(v.ID, m.groups))
}

// isDirect says whether the audience is more particular than all.
func (c *Call) isDirect() bool {
	return c.to.Kind != wire.ToAll && c.to.Kind != wire.ToAllBut && c.to.Kind != wire.ToEveryRoom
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
	c.seq = w.next()
	c.to.List = slices.Compact(slices.Sorted(slices.Values(c.to.List)))
	if o != nil {
		c.to.Room, c.owner, c.hides, o.calledSeq = o.room.id, o.Owner, o.hides, c.seq
	}
	if near {
		if len(o.near) == 0 {
			w.called = append(w.called, o.Slot)
		}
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
	w.address(c, o)
	return nil
}

// address posts a call to its audience as it is now, so that merging ticks cannot change who gets it.
func (w *World) address(c *Call, o *Object) {
	e := event{kind: callMade, object: o, call: c}
	deliver := func(v *Viewer) {
		switch {
		case v == nil:
		case v.Ready():
			w.send(v, e)
		default:
			w.hold(v, c, o)
		}
	}
	switch {
	case c.to.Kind == wire.ToOwner:
		deliver(w.viewers[c.owner])
	case c.to.Kind == wire.ToPlayer:
		deliver(w.viewers[c.to.Player])
	case c.to.Kind == wire.ToList:
		for _, id := range c.to.List {
			deliver(w.viewers[id])
		}
	case c.to.Kind == wire.ToGroup:
		if g := w.groups[c.to.Group]; g != nil {
			for _, v := range g.members.members {
				deliver(v)
			}
		}
	case c.to.Kind == wire.ToEveryRoom && o == nil:
		for _, r := range w.rooms {
			w.broadcast(r, e)
		}
	case w.rooms[c.to.Room] != nil:
		w.broadcast(w.rooms[c.to.Room], e)
	}
	if c.isDirect() || c.Unreliable {
		return
	}
	for _, v := range w.holding.members {
		if v.suspended || c.Buffered && o != nil { // its replay with the Spawn would overtake the calls that are held
			w.hold(v, c, o)
		}
	}
}
