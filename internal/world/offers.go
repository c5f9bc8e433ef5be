package world

import (
	"cmp"
	"slices"

	"github.com/throng-relay/throng/internal/wire"
)

// offer has a viewer think again about an object, which distance alone might never bring to it.
func (p *poster) offer(v *Viewer, o *Object) {
	if v != nil && v.room == o.room {
		v.offers = append(v.offers, uint32(o.Slot))
		p.reviewKnown(v, o)
	}
}

func (p *poster) reviewKnown(v *Viewer, o *Object) {
	if o.Scope == wire.Known && v.room == o.room {
		p.send(v, event{kind: rulesChanged, object: o})
	}
}

func (p *poster) offerToRoom(o *Object) {
	p.noteRoom(o.room)
	o.room.offers = append(o.room.offers, uint32(o.Slot))
}

func (p *poster) offerToGroup(id wire.GroupID, o *Object) {
	p.groupOffers[id] = append(p.groupOffers[id], uint32(o.Slot))
}

// reviewForGroup follows a change in whether an object is hidden from a group.
func (p *poster) reviewForGroup(g *group, o *Object) {
	switch {
	case o.Scope != wire.Known:
	case p.loopWork >= p.budgets.round:
		p.broadcast(o.room, event{kind: rulesChanged, object: o})
	default:
		for _, v := range g.members.members {
			p.reviewKnown(v, o)
		}
	}
}

// reconcile spawns or removes an object of known scope for a viewer that is not behind, if the rules now say so.
func (p *poster) reconcile(v *Viewer, o *Object) {
	if o.Scope != wire.Known {
		return
	}
	allowed := o.deadSeq == 0 && !o.rule(v).bars()
	switch {
	case allowed == v.known.has(uint32(o.Slot)):
	case allowed:
		v.known.add(uint32(o.Slot))
		p.post(v, Item{Kind: Spawn, Object: o})
		for _, c := range o.buffered {
			if v.isDueReplay(c, o, p.clock.seq) {
				p.post(v, Item{Kind: Deliver, Call: c})
			}
		}
	case o.deadSeq != 0:
		v.known.remove(uint32(o.Slot))
		p.post(v, Item{Kind: Destroy, Object: o})
	default:
		v.known.remove(uint32(o.Slot))
		if !p.retractSpawn(v, o) {
			p.post(v, Item{Kind: Remove, Object: o})
		}
	}
}

// retractSpawn keeps an object that is hidden in the tick of its birth from being mentioned at all.
func (p *poster) retractSpawn(v *Viewer, o *Object) bool {
	if o.bornSeq <= p.clock.tickSeq || o.calledSeq != 0 {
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

// inBirthOrder leaves as it is a list that is too long to sort in this round.
func (p *poster) inBirthOrder(objects []listed[*Object]) []listed[*Object] {
	if len(objects) > p.budgets.viewer || p.loopWork >= p.budgets.round {
		return objects
	}
	p.loopWork += len(objects)
	return slices.SortedFunc(slices.Values(objects), func(a, b listed[*Object]) int { return byBirth(a.value, b.value) })
}
