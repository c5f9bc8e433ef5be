package world

import (
	"slices"

	"github.com/throng-relay/throng/internal/wire"
)

// An unreliable state can overtake the news that a slot left the view and entered it again. The player would apply it,
// and then go back to the older state of the Enter. So the states of such a slot go reliably until its exit is confirmed.

// An exit is a slot that has left a view, which the player may not have heard yet.
type exit struct {
	slot  wire.Slot
	round uint32 // the low bits
}

func (l *Link) isConfirmed(round uint32) bool {
	return l.ConfirmedRound == 0 || int32(round-uint32(l.ConfirmedRound)) < 0
}

// guardReentries notes the exits among the Update's items, and marks the entries that have come back too soon.
func (u *Update) guardReentries() {
	v := u.v
	if u.link.ConfirmedRound == 0 {
		return
	}
	confirmed := 0
	for confirmed < len(v.exits) && u.link.isConfirmed(v.exits[confirmed].round) {
		confirmed++
	}
	v.exits = slices.Delete(v.exits, 0, confirmed)
	if len(v.exits) == 0 {
		v.exits = shrunk(v.exits)
	}
	enters := false
	for _, item := range u.Items {
		enters = enters || item.Kind == Enter
		if item.InView && item.Kind != Deliver {
			v.exits = append(v.exits, exit{item.Object.Slot, uint32(u.w.round)})
			delete(v.reentered, item.Object.Slot)
		}
	}
	if enters && len(v.exits) > 0 {
		u.markReentries()
	}
}

func (u *Update) markReentries() {
	v := u.v
	for _, item := range u.Items {
		if item.Kind == Enter {
			u.marks.add(uint32(item.Object.Slot))
		}
	}
	for _, x := range v.exits {
		if !u.marks.has(uint32(x.slot)) {
			continue
		}
		if e := v.entry(x.slot); e.flags&inView != 0 {
			if v.reentered == nil {
				v.reentered = map[wire.Slot]uint32{}
			}
			e.flags |= reentered
			v.reentered[x.slot] = x.round
		}
	}
	for _, item := range u.Items {
		if item.Kind == Enter {
			u.marks.remove(uint32(item.Object.Slot))
		}
	}
}

// releaseReentry lets an entry's states go unreliably again, once its exit is confirmed.
func (u *Update) releaseReentry(e *entry) {
	if e.flags&reentered != 0 && u.link.isConfirmed(u.v.reentered[e.slot]) {
		e.flags &^= reentered
		delete(u.v.reentered, e.slot)
	}
}
