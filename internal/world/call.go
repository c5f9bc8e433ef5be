package world

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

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

// A callRouter takes each call to its audience, now or later: see buffer.go.
type callRouter struct {
	clock     *clock
	store     *objectStore
	rooms     *roomTable
	rules     *ruleTable
	poster    *poster
	snapshots *snapshotQueue
	viewers   map[wire.PlayerID]*Viewer

	names          []string
	buffered       list[*Call] // on no object
	bufferedByName map[bufferKey]*Call
	holding        bag[*Viewer] // those that are not ready, and have calls held for them
	called         []wire.Slot  // objects with + calls in this round
}

func (cr *callRouter) apply(op *wire.Op) error {
	c := &Call{
		Name: uint32(op.Channel), Object: op.Object, Payload: bytes.Clone(op.Payload), to: op.To,
		Unreliable: op.Flags&(wire.FlagUnreliable|wire.FlagUnsequenced) != 0, Unsequenced: op.Flags&wire.FlagUnsequenced != 0,
	}
	if op.Kind == wire.OpSend {
		return cr.call(c, op.Flags&wire.FlagInView != 0, false)
	}
	c.Name = op.Name
	if int(c.Name) >= len(cr.names) {
		return fmt.Errorf("name id %d has not been defined", c.Name)
	}
	if err := cr.call(c, strings.HasPrefix(cr.names[c.Name], "+"), op.Flags&wire.FlagBuffered != 0); err != nil {
		return fmt.Errorf("call %q: %w", cr.names[c.Name], err)
	}
	return nil
}

func (cr *callRouter) call(c *Call, near, buffered bool) error {
	var o *Object
	switch {
	case near && buffered:
		return errors.New("a + call cannot be buffered")
	case c.Object != 0:
		var err error
		o, err = cr.store.find(c.Object)
		if err != nil {
			return err
		}
	case near || c.to.Kind == wire.ToOwner:
		return errors.New("a + call, or a call to the owner, needs an object")
	}
	c.seq = cr.clock.next()
	c.to.List = slices.Compact(slices.Sorted(slices.Values(c.to.List)))
	if o != nil {
		c.to.Room, c.owner, c.hides, o.calledSeq = o.room.id, o.Owner, o.hides, c.seq
	}
	if near {
		if len(o.near) == 0 {
			cr.called = append(cr.called, o.Slot)
		}
		o.near = append(o.near, c)
		cr.store.mark(o.Slot, called)
		return nil
	}
	if buffered {
		c.Unreliable, c.Buffered = false, true
		if err := cr.buffer(c, o); err != nil {
			return err
		}
	}
	cr.address(c, o)
	return nil
}

// address posts a call to its audience as it is now, so that merging ticks cannot change who gets it.
func (cr *callRouter) address(c *Call, o *Object) {
	e := event{kind: callMade, object: o, call: c}
	deliver := func(v *Viewer) {
		switch {
		case v == nil:
		case v.Ready():
			cr.poster.send(v, e)
		default:
			cr.hold(v, c, o)
		}
	}
	switch {
	case c.to.Kind == wire.ToOwner:
		deliver(cr.viewers[c.owner])
	case c.to.Kind == wire.ToPlayer:
		deliver(cr.viewers[c.to.Player])
	case c.to.Kind == wire.ToList:
		for _, id := range c.to.List {
			deliver(cr.viewers[id])
		}
	case c.to.Kind == wire.ToGroup:
		if g := cr.rules.groups[c.to.Group]; g != nil {
			for _, v := range g.members.members {
				deliver(v)
			}
		}
	case c.to.Kind == wire.ToEveryRoom && o == nil:
		for _, r := range cr.rooms.byID {
			cr.poster.broadcast(r, e)
		}
	case cr.rooms.byID[c.to.Room] != nil:
		cr.poster.broadcast(cr.rooms.byID[c.to.Room], e)
	}
	if c.isDirect() || c.Unreliable {
		return
	}
	for _, v := range cr.holding.members {
		if v.suspended || c.Buffered && o != nil { // its replay with the Spawn would overtake the calls that are held
			cr.hold(v, c, o)
		}
	}
}
