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
	Carrying // a rider that is in view at any distance
	Riding
	ByDistance
)

// hides is copied on change, so that a call can keep the version of its moment.
type hides struct {
	players []wire.PlayerID
	groups  []wire.GroupID
	private bool         // it is hidden from all but one group
	except  wire.GroupID // that group, or 0
}

func (h *hides) from(player wire.PlayerID, groups []wire.GroupID) bool {
	return contains(h.players, player) || overlap(groups, h.groups) || h.keepsPrivateFrom(groups)
}

func (h *hides) keepsPrivateFrom(groups []wire.GroupID) bool {
	return h.private && !contains(groups, h.except)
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

func (r Rule) pins() bool { return !r.bars() && r < Riding }

// offer has a viewer think again about an object, which distance alone might never bring to it.
func (w *World) offer(v *Viewer, o *Object) {
	if v != nil && v.room == o.room {
		v.offers = append(v.offers, uint32(o.Slot))
		w.reviewKnown(v, o)
	}
}

func (w *World) reviewKnown(v *Viewer, o *Object) {
	if o.Scope == wire.Known && v.room == o.room {
		w.send(v, event{kind: rulesChanged, object: o})
	}
}

// offerWidely offers an object that is new in its room to all who may see it from afar.
func (w *World) offerWidely(o *Object) {
	if o.Scope == wire.Known {
		w.broadcast(o.room, event{kind: rulesChanged, object: o})
	}
	if w.unbounded(o) {
		w.offerToRoom(o)
		return
	}
	w.offer(w.viewers[o.Owner], o)
	for _, id := range o.shares {
		w.offerToGroup(id, o)
	}
}

func (w *World) offerToRoom(o *Object) {
	w.noteRoom(o.room)
	o.room.offers = append(o.room.offers, uint32(o.Slot))
}

func (w *World) offerToGroup(id wire.GroupID, o *Object) {
	w.groupOffers[id] = append(w.groupOffers[id], uint32(o.Slot))
}

// reviewForGroup follows a change in whether an object is hidden from a group.
func (w *World) reviewForGroup(g *group, o *Object) {
	switch {
	case o.Scope != wire.Known:
	case w.loopWork >= w.budgets.round:
		w.broadcast(o.room, event{kind: rulesChanged, object: o})
	default:
		for _, v := range g.members.members {
			w.reviewKnown(v, o)
		}
	}
}

// reconcile spawns or removes an object of known scope for a viewer that is not behind, if the rules now say so.
func (w *World) reconcile(v *Viewer, o *Object) {
	if o.Scope != wire.Known {
		return
	}
	allowed := o.deadSeq == 0 && !o.rule(v).bars()
	switch {
	case allowed == v.known.has(uint32(o.Slot)):
	case allowed:
		v.known.add(uint32(o.Slot))
		w.post(v, Item{Kind: Spawn, Object: o})
		for _, c := range o.buffered {
			if v.isDueReplay(c, o, w.seq) {
				w.post(v, Item{Kind: Deliver, Call: c})
			}
		}
	case o.deadSeq != 0:
		v.known.remove(uint32(o.Slot))
		w.post(v, Item{Kind: Destroy, Object: o})
	default:
		v.known.remove(uint32(o.Slot))
		if !w.retractSpawn(v, o) {
			w.post(v, Item{Kind: Remove, Object: o})
		}
	}
}

// retractSpawn keeps an object that is hidden in the tick of its birth from being mentioned at all.
func (w *World) retractSpawn(v *Viewer, o *Object) bool {
	if o.bornSeq <= w.tickSeq || o.calledSeq != 0 {
		return false
	}
	first, _ := slices.BinarySearchFunc(v.inbox, o.bornSeq, func(n notice, seq uint64) int { return cmp.Compare(n.seq, seq) })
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
	w.touchCarriers(o)
	w.offer(w.viewers[before], o)
	if o.Scope == wire.Known {
		w.broadcast(o.room, event{kind: reowned, object: o})
	}
	w.offer(w.viewers[owner], o)
}

func (w *World) moveObject(o *Object, to wire.RoomID) {
	from := o.room
	w.next()
	from.known.remove(o, w.seq)
	w.unindex(o)
	w.arrive(o, w.room(to))
	if o.Scope == wire.Known {
		w.broadcast(from, event{kind: roomLeft, object: o})
	}
}

func (w *World) share(o *Object, id wire.GroupID, on bool) error {
	shares := withMember(o.shares, id, on)
	if len(shares) > wire.MaxGroups {
		return fmt.Errorf("object %d is past the limit of %d groups", o.ID, wire.MaxGroups)
	}
	o.shares = shares
	w.group(id).shared.set(uint32(o.Slot), on)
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
		w.reviewForGroup(w.group(group), o)
		w.offerToGroup(group, o)
		w.listWithGroup(group, o)
		return nil
	}
	player := wire.PlayerID(id)
	o.hides.players = withMember(o.hides.players, player, on)
	setFor(w.hidden, player, o, on)
	w.offer(w.viewers[player], o)
	return nil
}

// listWithGroup has a group list an object just while being a member decides whether it is hidden.
func (w *World) listWithGroup(id wire.GroupID, o *Object) {
	if id == 0 {
		return
	}
	if g := w.group(id); o.hides.except == id || contains(o.hides.groups, id) {
		g.hidden.add(o)
	} else {
		g.hidden.remove(o, w.seq)
	}
	w.releaseGroup(id)
}

func (w *World) setPrivate(o *Object, except wire.GroupID, on bool) {
	before := o.hides.except
	if !on {
		except = 0
	}
	if on == o.hides.private && except == before {
		return
	}
	w.touch(o)
	w.bodies[o.Slot].flags |= hasHides
	o.hides.private, o.hides.except = on, except
	w.listWithGroup(before, o)
	w.listWithGroup(except, o)
	w.offerWidely(o)
}

func (w *World) touch(o *Object) {
	w.next()
	w.mark(o.Slot, touched)
	w.touchCarriers(o)
}

// dropRules takes a destroyed object out of the groups' and players' sets of rules. Its own lists stay.
func (w *World) dropRules(o *Object) {
	for _, player := range o.hides.players {
		setFor(w.hidden, player, o, false)
	}
	groups := slices.Concat(o.shares, o.hides.groups)
	if o.hides.except != 0 {
		groups = append(groups, o.hides.except)
	}
	for _, id := range groups {
		g := w.group(id)
		g.shared.set(uint32(o.Slot), false)
		g.hidden.remove(o, w.seq)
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
	v.groups, v.regroupedSeq = groups, w.seq
	v.rulesDirty = true
	v.pinnedStale = v.pinnedStale || len(g.shared.members)+g.hidden.len() > 0
	g.members.set(v, on)
	if v.Ready() {
		w.sendRun(v, run{kind: groupChanged, objects: w.inBirthOrder(g.hidden.items)})
	}
	w.releaseGroup(id)
	return nil
}

// inBirthOrder leaves as it is a list that is too long to sort in this round.
func (w *World) inBirthOrder(objects []listed[*Object]) []listed[*Object] {
	if len(objects) > w.budgets.viewer || w.loopWork >= w.budgets.round {
		return objects
	}
	w.loopWork += len(objects)
	return slices.SortedFunc(slices.Values(objects), func(a, b listed[*Object]) int { return byBirth(a.value, b.value) })
}

// Private says whether the object is hidden from all but its owner and perhaps one group.
func (o *Object) Private() bool { return o.hides.private }
