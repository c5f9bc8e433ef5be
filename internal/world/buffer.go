package world

import (
	"fmt"
	"slices"
	"sort"

	"github.com/throng-relay/throng/internal/wire"
)

// Two kinds of call are kept for later: buffered ones for whoever comes, and held ones for one player that is not ready.

// A bufferKey names a buffered call that has no object.
type bufferKey struct {
	name uint32
	room wire.RoomID
}

func (cr *callRouter) buffer(c *Call, o *Object) error {
	cr.unbuffer(c.Name, o, c.to.Room)
	switch {
	case o != nil && len(o.buffered) >= wire.MaxBufferedPerObject:
		return fmt.Errorf("call %q is past the limit of %d buffered calls", cr.names[c.Name], wire.MaxBufferedPerObject)
	case o != nil:
		o.buffered = append(o.buffered, c)
	case cr.buffered.len() >= wire.MaxBuffered:
		return fmt.Errorf("call %q is past the limit of %d buffered calls", cr.names[c.Name], wire.MaxBuffered)
	default:
		cr.buffered.add(c)
		cr.bufferedByName[bufferKey{c.Name, c.to.Room}] = c
	}
	cr.store.bytes += c.size()
	return nil
}

func (cr *callRouter) unbuffer(name uint32, o *Object, in wire.RoomID) {
	if o != nil {
		cr.snapshots.preserve(o)
		if at := slices.IndexFunc(o.buffered, func(c *Call) bool { return c.Name == name }); at >= 0 {
			cr.store.bytes -= o.buffered[at].size()
			o.buffered = slices.Delete(o.buffered, at, at+1)
		}
	} else if c := cr.bufferedByName[bufferKey{name, in}]; c != nil {
		cr.store.bytes -= c.size()
		cr.buffered.remove(c, cr.clock.seq)
		delete(cr.bufferedByName, bufferKey{name, in})
	}
}

// isDueReplay says whether a buffered call follows the Spawn that its object has at seq.
func (v *Viewer) isDueReplay(c *Call, o *Object, seq uint64) bool {
	return c.isFor(v, v.membership(), o.Owner) && v.owed[c] <= seq
}

// replaysTo is for a buffered call on no object. A viewer that changes rooms has had all but those for its new room.
func (e *event) replaysTo(v *Viewer, m membership) bool {
	if to := e.call.to.Kind; e.kind == roomReplayed && to != wire.ToAll && to != wire.ToAllBut {
		return false
	}
	return e.call.isFor(v, m, 0) && v.owed[e.call] < e.seq
}

type heldCall struct {
	*Call
	object *Object
}

func (cr *callRouter) hold(v *Viewer, c *Call, o *Object) {
	if v.accepted && !c.Unreliable && c.reachesMember(v, v.membership()) {
		v.held = append(v.held, heldCall{c, o})
		v.heldBytes += c.size()
		cr.holding.set(v, true)
	}
}

// takeHeld returns the calls that will be posted at seq, and keeps the buffered ones among them from being replayed too.
// Unless the viewer was suspended, one for all was held only for its place, so it goes only if a replay would have brought it.
func (cr *callRouter) takeHeld(v *Viewer, seq uint64) []heldCall {
	held := slices.DeleteFunc(v.held, func(h heldCall) bool {
		return !h.isDirect() && !v.suspended && (h.object.deadSeq != 0 || h.object.rule(v).bars() || !slices.Contains(h.object.buffered, h.Call))
	})
	for _, h := range held {
		if h.Buffered {
			if v.owed == nil {
				v.owed = map[*Call]uint64{}
			}
			v.owed[h.Call] = seq
		}
	}
	v.held, v.heldBytes = nil, 0
	cr.holding.set(v, false)
	return held
}

// postHeld posts the held calls and the buffered calls on no object, in the order in which the cell made them.
func (cr *callRouter) postHeld(v *Viewer, held []heldCall) {
	buffered := cr.buffered.items
	for _, h := range held {
		upTo := sort.Search(len(buffered), func(i int) bool { return buffered[i].value.seq > h.seq })
		cr.poster.sendRun(v, run{kind: bufferReplayed, calls: buffered[:upTo]})
		buffered = buffered[upTo:]
		cr.poster.post(v, Item{Kind: Deliver, Call: h.Call})
	}
	cr.poster.sendRun(v, run{kind: bufferReplayed, calls: buffered})
}
