package world

import (
	"cmp"
	"slices"

	"github.com/throng-relay/throng/internal/wire"
)

// A view depends on its history and on the relay's load, so a recording stores views rather than work them out again.
// A world that is rebuilt from one has viewers that are never admitted.

// AppendViewChanges appends what an Update has done to its viewer's view.
func (u *Update) AppendViewChanges(dst []byte) []byte {
	start := len(dst)
	for i := range u.Items {
		item, change := &u.Items[i], wire.ViewEnter
		if item.Kind != Enter {
			if item.Object == nil || !item.InView {
				continue
			}
			change = wire.ViewExit
		}
		if len(dst) == start {
			dst = wire.AppendViewChange(dst, wire.ViewOf, uint32(u.v.ID))
		}
		dst = wire.AppendViewChange(dst, change, uint32(item.Object.ID))
	}
	return dst
}

// AppendView appends a whole view as changes, between rounds.
func (w *World) AppendView(dst []byte, v *Viewer) []byte {
	dst = wire.AppendViewChange(dst, wire.ViewAnew, uint32(v.ID))
	for _, e := range v.entries {
		if e.flags&inView != 0 {
			dst = wire.AppendViewChange(dst, wire.ViewEnter, uint32(w.store.objects[e.slot].ID))
		}
	}
	return dst
}

// AppendViewer appends the ops that give a player a viewer's room, groups, foci and limits.
func (v *Viewer) AppendViewer(ops []byte, player wire.PlayerID) []byte {
	add := func(op wire.Op) {
		op.Player = player
		ops = wire.AppendOp(ops, &op)
	}
	focus := func(s sight) {
		op := wire.Op{Kind: wire.OpNthFocus, Nth: s.nth, Focus: wire.FocusPoint, At: wire.Position(s.focus)}
		if s.follows != nil && s.follows.deadSeq == 0 {
			op.Focus, op.Object = wire.FocusObject, s.follows.ID
		}
		add(op)
	}
	add(wire.Op{Kind: wire.OpPlayerRoom, Room: v.roomID})
	for _, group := range v.groups {
		add(wire.Op{Kind: wire.OpMember, Group: group, On: true})
	}
	if v.hasFocus {
		focus(v.sight)
	}
	for _, other := range v.others {
		focus(other.sight)
	}
	for setting, o := range v.overrides {
		if o.set {
			add(wire.Op{Kind: wire.OpTune, Setting: wire.Setting(setting), Value: o.value})
		}
	}
	return ops
}

// AppendPlace appends the ops that put a player in a viewer's place, with what that one owns and may not see.
func (w *World) AppendPlace(ops []byte, v *Viewer, player wire.PlayerID) []byte {
	for o := range w.rules.owned[v.ID] {
		ops = wire.AppendOp(ops, &wire.Op{Kind: wire.OpOwner, Object: o.ID, Owner: player})
		if o.OwnerState != nil {
			ops = wire.AppendOp(ops, &wire.Op{Kind: wire.OpOwnerState, Object: o.ID, State: o.OwnerState})
		}
	}
	for o := range w.rules.hidden[v.ID] {
		ops = wire.AppendOp(ops, &wire.Op{Kind: wire.OpHide, Object: o.ID, Player: player, On: true})
	}
	return v.AppendViewer(ops, player)
}

// Restraint returns the governor's ceilings.
func (w *World) Restraint() Restraint { return w.restraint }

// FollowRecorded stands for Prepare in a rebuilt world.
func (w *World) FollowRecorded(v *Viewer) {
	if v.version != w.version {
		v.limits, v.version = w.limit(w.settingsOf(v)), w.version
	}
	v.followObjects(w)
}

// WhyRecorded stands for Why in a rebuilt world.
func (w *World) WhyRecorded(v *Viewer, id wire.ObjectID, view map[wire.ObjectID]struct{}, catchingUp bool) (visible bool, rule, text string, err error) {
	o, err := w.store.find(id)
	if err != nil {
		return false, "", "", err
	}
	defer func() { v.entries, v.deferred = nil, false }()
	for asked := o; asked != nil; asked = asked.parent {
		if _, seen := view[asked.ID]; seen {
			v.entries = append(v.entries, entry{slot: asked.Slot, flags: inView})
		}
	}
	slices.SortFunc(v.entries, func(a, b entry) int { return cmp.Compare(a.slot, b.slot) })
	v.deferred = catchingUp
	rule, text = inquiry{w.spatial, &w.store, v}.why(o)
	return v.Sees(o.Slot), rule, text, nil
}
