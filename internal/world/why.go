package world

import (
	"fmt"

	"github.com/throng-relay/throng/internal/wire"
)

// Why says, between rounds, whether a viewer sees an object, with a word for the rule that decides and a sentence.
func (w *World) Why(v *Viewer, id wire.ObjectID) (visible bool, rule, text string, err error) {
	o, err := w.store.find(id)
	if err != nil {
		return false, "", "", err
	}
	if v.room == nil {
		return false, "not_ready", "the player has not said that it is ready", nil
	}
	rule, text = inquiry{w.spatial, &w.store, v}.why(o)
	return v.Sees(o.Slot), rule, text, nil
}

// An inquiry explains one viewer's view.
type inquiry struct {
	spatial bool
	store   *objectStore
	v       *Viewer
}

func (q inquiry) why(o *Object) (rule, text string) {
	if !q.v.Sees(o.Slot) && q.v.CatchingUp() && q.belongsInView(o) {
		return "catching_up", "the player is still being sent the world"
	}
	switch q.store.viewRule(o.Slot, q.v) {
	case OtherRoom:
		return "room", fmt.Sprintf("the object is in room %d and the player in room %d", o.room.id, q.v.roomID)
	case Owned:
		return "owner", "the player owns the object"
	case Hidden:
		return whyHidden(q.v, o.hides)
	case Global:
		return "global", "the object is global"
	case Shared:
		return "group", "the object is shared with one of the player's groups"
	case Carrying:
		return "carrier", "the object carries a rider that the player owns, shares or sees because it is global"
	case Riding:
		_, text = q.why(o.parent)
		return "rider", fmt.Sprintf("the object rides on object %d, and for that one, %s", o.parent.ID, text)
	}
	return q.whyByDistance(o)
}

func (q inquiry) belongsInView(o *Object) bool {
	switch rule := q.store.viewRule(o.Slot, q.v); rule {
	case Riding:
		return q.belongsInView(o.parent)
	case ByDistance:
		edge, reach := q.gapTo(o)
		return !q.spatial || q.v.hasFocus && edge <= reach
	default:
		return rule.pins()
	}
}

func (q inquiry) gapTo(o *Object) (edge, reach float64) {
	return gap(q.v.nearest2(q.store.bodies[o.Slot].at), o.traits, q.v.limits.Radius)
}

func whyHidden(v *Viewer, h hides) (rule, text string) {
	switch {
	case contains(h.players, v.ID) || overlap(v.groups, h.groups):
		return "hidden", "the cell has hidden the object from the player or one of its groups"
	case h.except == 0:
		return "private", "the object is private to its owner"
	}
	return "private", fmt.Sprintf("the object is private to its owner and group %d", h.except)
}

func (q inquiry) whyByDistance(o *Object) (rule, text string) {
	switch {
	case !q.spatial:
		return "aoi_off", "aoi.enabled is false, so everything in the room is in view"
	case !q.v.hasFocus:
		return "no_focus", "the player has no focus"
	}
	edge, reach := q.gapTo(o)
	rule, subject, from, limit, order := "distance", "the object", "", "the radius", "nearest"
	if o.traits.Size > 0 {
		subject = fmt.Sprintf("with a size of %g, the object's edge", o.traits.Size)
	}
	if o.traits.Range > 0 {
		rule, limit = "range", "its range"
	}
	if len(q.v.others) > 0 {
		from = fmt.Sprintf(" from the nearest of %d foci", 1+len(q.v.others))
	}
	if q.store.traits.weighted > 0 {
		order = "nearest and most important"
	}
	text, limit = fmt.Sprintf("%s is %.1f away%s", subject, edge, from), fmt.Sprintf("%s of %g", limit, float32(reach))
	switch visible := q.v.Sees(o.Slot); {
	case edge > reach && visible:
		return rule, fmt.Sprintf("%s, beyond %s, and will leave at %g", text, limit, float32(reach)*leaveFactor)
	case edge > reach:
		return rule, fmt.Sprintf("%s, beyond %s", text, limit)
	case visible:
		return rule, fmt.Sprintf("%s, within %s", text, limit)
	}
	return "max_visible", fmt.Sprintf("%s, within %s, but the view is capped at the %s %d", text, limit, order, q.v.limits.MaxVisible)
}
