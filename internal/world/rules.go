package world

import (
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

// A ruleTable applies the ops that change who may see an object, and finds the objects that have a rule about a player or a
// group.
type ruleTable struct {
	clock     *clock
	tuning    *tuning
	store     *objectStore
	poster    *poster
	snapshots *snapshotQueue
	viewers   map[wire.PlayerID]*Viewer

	groups    map[wire.GroupID]*group
	owned     map[wire.PlayerID]objectSet
	hidden    map[wire.PlayerID]objectSet
	forgotten []wire.PlayerID // whose hides have yet to be cleared
	unhides   []byte
}

type group struct {
	members bag[*Viewer]
	shared  bag[uint32]   // slots
	hidden  list[*Object] // from it, or from all but it
}

func (t *ruleTable) group(id wire.GroupID) *group {
	g := t.groups[id]
	if g == nil {
		g = &group{}
		t.groups[id] = g
	}
	return g
}

func (t *ruleTable) releaseGroup(id wire.GroupID) {
	if g := t.groups[id]; g != nil && len(g.members.members)+len(g.shared.members)+g.hidden.len() == 0 {
		delete(t.groups, id)
	}
}

// offerWidely offers an object that is new in its room to all who may see it from afar.
func (t *ruleTable) offerWidely(o *Object) {
	if o.Scope == wire.Known {
		t.poster.broadcast(o.room, event{kind: rulesChanged, object: o})
	}
	if t.tuning.unbounded(o) {
		t.poster.offerToRoom(o)
		return
	}
	t.poster.offer(t.viewers[o.Owner], o)
	for _, id := range o.shares {
		t.poster.offerToGroup(id, o)
	}
}

func (t *ruleTable) setOwner(o *Object, owner wire.PlayerID) {
	before := o.Owner
	if owner == before {
		return
	}
	o.Owner, o.ownerSeq = owner, t.clock.next()
	setFor(t.owned, before, o, false)
	setFor(t.owned, owner, o, true)
	t.store.mark(o.Slot, touched|ownerChanged)
	t.store.touchCarriers(o)
	t.poster.offer(t.viewers[before], o)
	if o.Scope == wire.Known {
		t.poster.broadcast(o.room, event{kind: reowned, object: o})
	}
	t.poster.offer(t.viewers[owner], o)
}

func (t *ruleTable) share(o *Object, id wire.GroupID, on bool) error {
	shares := withMember(o.shares, id, on)
	if len(shares) > wire.MaxGroups {
		return fmt.Errorf("object %d is past the limit of %d groups", o.ID, wire.MaxGroups)
	}
	o.shares = shares
	t.group(id).shared.set(uint32(o.Slot), on)
	t.store.touch(o)
	t.poster.offerToGroup(id, o)
	t.releaseGroup(id)
	return nil
}

// maxHides bounds the cost of copying an object's hides.
const maxHides = 65536

func (t *ruleTable) hide(o *Object, fromGroup bool, id uint32, on bool) error {
	if on && len(o.hides.players)+len(o.hides.groups) >= maxHides {
		return fmt.Errorf("object %d is hidden from %d players and groups already", o.ID, maxHides)
	}
	t.store.touch(o)
	t.store.bodies[o.Slot].flags |= hasHides
	if group := wire.GroupID(id); fromGroup {
		o.hides.groups = withMember(o.hides.groups, group, on)
		t.poster.reviewForGroup(t.group(group), o)
		t.poster.offerToGroup(group, o)
		t.listWithGroup(group, o)
		return nil
	}
	player := wire.PlayerID(id)
	o.hides.players = withMember(o.hides.players, player, on)
	setFor(t.hidden, player, o, on)
	t.poster.offer(t.viewers[player], o)
	return nil
}

// listWithGroup has a group list an object just while being a member decides whether it is hidden.
func (t *ruleTable) listWithGroup(id wire.GroupID, o *Object) {
	if id == 0 {
		return
	}
	if g := t.group(id); o.hides.except == id || contains(o.hides.groups, id) {
		g.hidden.add(o)
	} else {
		g.hidden.remove(o, t.clock.seq)
	}
	t.releaseGroup(id)
}

func (t *ruleTable) setPrivate(o *Object, except wire.GroupID, on bool) {
	before := o.hides.except
	if !on {
		except = 0
	}
	if on == o.hides.private && except == before {
		return
	}
	t.store.touch(o)
	t.store.bodies[o.Slot].flags |= hasHides
	o.hides.private, o.hides.except = on, except
	t.listWithGroup(before, o)
	t.listWithGroup(except, o)
	t.offerWidely(o)
}

// drop takes a destroyed object out of the groups' and players' sets of rules. Its own lists stay.
func (t *ruleTable) drop(o *Object) {
	for _, player := range o.hides.players {
		setFor(t.hidden, player, o, false)
	}
	groups := slices.Concat(o.shares, o.hides.groups)
	if o.hides.except != 0 {
		groups = append(groups, o.hides.except)
	}
	for _, id := range groups {
		g := t.group(id)
		g.shared.set(uint32(o.Slot), false)
		g.hidden.remove(o, t.clock.seq)
		t.releaseGroup(id)
	}
}

func (t *ruleTable) setMember(v *Viewer, id wire.GroupID, on bool) error {
	groups := withMember(v.groups, id, on)
	if len(groups) > wire.MaxGroups {
		return fmt.Errorf("player %d is past the limit of %d groups", v.ID, wire.MaxGroups)
	}
	if len(groups) == len(v.groups) {
		return nil
	}
	v.saveMembership(t.clock.next())
	g := t.group(id)
	v.groups, v.regroupedSeq = groups, t.clock.seq
	v.rulesDirty = true
	v.pinnedStale = v.pinnedStale || len(g.shared.members)+g.hidden.len() > 0
	g.members.set(v, on)
	if v.Ready() {
		t.poster.sendRun(v, run{kind: groupChanged, objects: t.poster.inBirthOrder(g.hidden.items)})
	}
	t.releaseGroup(id)
	return nil
}

// Private says whether the object is hidden from all but its owner and perhaps one group.
func (o *Object) Private() bool { return o.hides.private }
