package world

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/throng-relay/throng/internal/wire"
)

// A Rule is what decides whether a viewer sees an object. They are listed in order of precedence.
type Rule uint8

// The rules.
const (
	OtherRoom Rule = iota
	Owned
	Hidden
	Global
	Shared
	ByDistance
)

// hides is copied on change, so that a call can keep the version of its moment.
type hides struct {
	players []wire.PlayerID
	groups  []wire.GroupID
}

func (h hides) from(player wire.PlayerID, groups []wire.GroupID) bool {
	return contains(h.players, player) || overlap(groups, h.groups)
}

func (o *Object) rule(v *Viewer) Rule {
	switch {
	case o.room.id != v.roomID:
		return OtherRoom
	case o.Owner == v.ID:
		return Owned
	case o.hides.from(v.ID, v.groups):
		return Hidden
	case o.Scope == wire.Global:
		return Global
	case overlap(v.groups, o.shares):
		return Shared
	}
	return ByDistance
}

func (r Rule) bars() bool { return r == OtherRoom || r == Hidden }

// offer has a viewer think again about an object, which distance alone might never bring to it.
func (w *World) offer(v *Viewer, o *Object) {
	if v == nil || v.room == nil {
		return
	}
	v.offers = append(v.offers, uint32(o.Slot))
	w.reconcile(v, o)
}

// offerWidely offers an object that is new in its room to all who may see it from afar.
func (w *World) offerWidely(o *Object) {
	if w.unbounded(o) {
		for _, v := range o.room.viewers {
			w.offer(v, o)
		}
		return
	}
	if o.Scope == wire.Known {
		for _, v := range o.room.viewers {
			w.reconcile(v, o)
		}
	}
	w.offer(w.viewers[o.Owner], o)
	for _, id := range o.shares {
		w.offerToGroup(id, o)
	}
}

func (w *World) offerToGroup(id wire.GroupID, o *Object) {
	for _, v := range w.group(id).members {
		w.offer(v, o)
	}
}

// reconcile spawns or removes an object of known scope for a ready viewer, if the rules now say so.
func (w *World) reconcile(v *Viewer, o *Object) {
	if o.Scope != wire.Known {
		return
	}
	allowed := o.deadSeq == 0 && !o.rule(v).bars()
	switch {
	case allowed == v.known.has(uint32(o.Slot)):
	case allowed:
		v.known.add(uint32(o.Slot))
		v.post(w.seq, Item{Kind: Spawn, Object: o})
		w.replay(v, o.buffered)
	case o.deadSeq != 0:
		v.known.remove(uint32(o.Slot))
		v.post(w.seq, Item{Kind: Destroy, Object: o})
	default:
		v.known.remove(uint32(o.Slot))
		if !w.retractSpawn(v, o) {
			v.post(w.seq, Item{Kind: Remove, Object: o})
		}
	}
}

// retractSpawn keeps an object that is hidden in the tick of its birth from being mentioned at all.
func (w *World) retractSpawn(v *Viewer, o *Object) bool {
	if o.bornRound != w.round || o.bornSeq <= w.tickSeq || o.calledSeq != 0 {
		return false
	}
	first, _ := slices.BinarySearchFunc(v.inbox, o.bornSeq, func(n notice, seq uint32) int { return cmp.Compare(n.seq, seq) })
	for i := first; i < len(v.inbox); i++ {
		if n := &v.inbox[i]; n.Kind == Spawn && n.Object == o {
			n.Kind = nothing
			return true
		}
	}
	return false
}

func (w *World) setOwner(o *Object, owner wire.PlayerID) {
	before := o.Owner
	if owner == before {
		return
	}
	o.Owner, o.ownerSeq = owner, w.next()
	setFor(w.owned, before, o, false)
	setFor(w.owned, owner, o, true)
	w.mark(o.Slot, touched|ownerChanged)
	w.offer(w.viewers[before], o)
	if o.Scope == wire.Known {
		for _, v := range o.room.viewers {
			if v.known.has(uint32(o.Slot)) {
				v.post(w.seq, Item{Kind: NewOwner, Object: o})
			}
		}
	}
	w.offer(w.viewers[owner], o)
}

func (w *World) moveObject(o *Object, to wire.RoomID) {
	from := o.room
	if from.id == to {
		return
	}
	w.next()
	o.unlist()
	w.unindex(o)
	w.arrive(o, w.room(to))
	for _, v := range from.viewers {
		w.reconcile(v, o)
	}
}

func (w *World) share(o *Object, id wire.GroupID, on bool) error {
	shares := withMember(o.shares, id, on)
	if len(shares) > wire.MaxGroups {
		return fmt.Errorf("object %d is past the limit of %d groups", o.ID, wire.MaxGroups)
	}
	o.shares = shares
	w.group(id).shared.set(o, on)
	w.touch(o)
	w.offerToGroup(id, o)
	w.releaseGroup(id)
	return nil
}

// maxHides bounds the cost of copying an object's hides.
const maxHides = 65536

func (w *World) hide(o *Object, fromGroup bool, id uint32, on bool) error {
	if on && len(o.hides.players)+len(o.hides.groups) >= maxHides {
		return fmt.Errorf("object %d is hidden from %d players and groups already", o.ID, maxHides)
	}
	w.touch(o)
	w.bodies[o.Slot].flags |= hasHides
	if group := wire.GroupID(id); fromGroup {
		o.hides.groups = withMember(o.hides.groups, group, on)
		w.group(group).hidden.set(o, on)
		w.offerToGroup(group, o)
		w.releaseGroup(group)
		return nil
	}
	player := wire.PlayerID(id)
	o.hides.players = withMember(o.hides.players, player, on)
	setFor(w.hidden, player, o, on)
	w.offer(w.viewers[player], o)
	return nil
}

func (w *World) touch(o *Object) {
	w.next()
	w.mark(o.Slot, touched)
}

// dropRules takes a destroyed object out of the sets that point to it. Its own lists stay.
func (w *World) dropRules(o *Object) {
	setFor(w.owned, o.Owner, o, false)
	for _, player := range o.hides.players {
		setFor(w.hidden, player, o, false)
	}
	for _, id := range slices.Concat(o.shares, o.hides.groups) {
		g := w.group(id)
		g.shared.set(o, false)
		g.hidden.set(o, false)
		w.releaseGroup(id)
	}
}

func (w *World) setMember(v *Viewer, id wire.GroupID, on bool) error {
	groups := withMember(v.groups, id, on)
	if len(groups) > wire.MaxGroups {
		return fmt.Errorf("player %d is past the limit of %d groups", v.ID, wire.MaxGroups)
	}
	if len(groups) == len(v.groups) {
		return nil
	}
	w.saveMembership(v)
	g := w.group(id)
	v.groups, v.rulesDirty = groups, true
	if on {
		g.members = append(g.members, v)
	} else {
		g.members = slices.DeleteFunc(g.members, func(m *Viewer) bool { return m == v })
	}
	for _, o := range slices.Concat(g.shared.oldestFirst(), g.hidden.oldestFirst()) {
		w.offer(v, o)
	}
	w.releaseGroup(id)
	return nil
}
