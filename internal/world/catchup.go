package world

import (
	"math"

	"github.com/throng-relay/throng/internal/wire"
)

// maxSurge bounds how often a viewer's least share of a round is doubled.
const maxSurge = 11

// catchUp expands the start of a viewer's backlog into its inbox.
func (u *Update) catchUp() {
	v, w, b := u.v, u.w, u.v.backlog
	v.retractHiddenSpawns(w)
	had := len(v.inbox)
	if !u.link.Congested {
		least := w.budgets.minEvents << v.surge
		extra := w.fanOutPool.take(max(w.budgets.viewer-least, 0))
		used := v.expand(least + extra)
		w.fanOutPool.giveBack(min(max(least+extra-used, 0), extra))
		// A burst is spread over rounds, but a steady excess must be kept up with, even if rounds then take longer.
		if b.peak > 0 && b.length > b.peak {
			v.surge = min(v.surge+1, maxSurge)
		} else if used < least/2 && v.surge > 0 {
			v.surge--
		}
	}
	b.peak = max(b.peak, b.length)
	for _, n := range v.inbox[had:] {
		if n.Kind == Spawn || n.Kind == Remove || n.Kind == Destroy {
			if e := u.entryOf(n.Object); e != nil {
				e.flags |= ruleStale // so that it is reviewed
			}
		}
	}
}

// RemainingCalls makes the Update the calls in the backlog of a viewer that is about to be forgotten. It is called between
// rounds.
func (u *Update) RemainingCalls(v *Viewer) {
	u.Items, u.States = u.Items[:0], u.States[:0]
	if v.backlog == nil {
		return
	}
	v.backlog.keepOnlyCalls()
	v.expand(math.MaxInt)
	for _, n := range v.inbox {
		u.Items = append(u.Items, n.Item)
	}
	v.inbox = nil
}

// retractHiddenSpawns takes back the Spawns that were posted just before the viewer fell behind, of new objects that have
// been hidden from it since.
func (v *Viewer) retractHiddenSpawns(w *World) {
	for i := len(v.inbox) - 1; i >= 0; i-- {
		n := &v.inbox[i]
		if o := n.Object; n.Kind == Spawn && o.bornSeq > w.roundSeq && v.known.has(uint32(o.Slot)) && o.mayBeHiddenFrom(v) {
			n.Kind = nothing
			v.known.remove(uint32(o.Slot))
		}
	}
}

func (o *Object) isHiddenFrom(v *Viewer) bool { return o.Owner != v.ID && o.hides.from(v.ID, v.groups) }

// mayBeHiddenFrom allows for a viewer that has left, since the object died, a group from which it was hidden.
func (o *Object) mayBeHiddenFrom(v *Viewer) bool {
	return o.isHiddenFrom(v) || o.deadSeq != 0 && o.Owner != v.ID && (len(o.hides.groups) > 0 || o.hides.except != 0) && v.regroupedSeq > o.deadSeq
}

// expand returns the units that it used, which pass the allowance by one event at most.
func (v *Viewer) expand(allowance int) (used int) {
	b := v.backlog
	for len(b.queue) > 0 && used < allowance {
		q := &b.queue[0]
		b.count(q, -1)
		if q.run == nil {
			v.inbox = append(v.inbox, q.notice)
			used += q.units()
		} else {
			used += v.expandRun(q.run, allowance-used)
		}
		if q.run != nil && q.run.len() > 0 {
			b.count(q, 1)
		} else {
			*q = queued{}
			b.queue = b.queue[1:]
		}
	}
	return used
}

func (v *Viewer) expandRun(r *run, allowance int) (used int) {
	for r.len() > 0 && used < allowance {
		had := len(v.inbox)
		e, ok := r.pop()
		switch {
		case !ok:
		case e.call != nil:
			v.expandCall(&e, r)
		case !r.callsOnly:
			v.expandObject(&e, r.member.room)
		}
		units := 0
		for i := had; i < len(v.inbox); i++ {
			units += v.inbox[i].units()
		}
		used += max(units, 1)
	}
	return used
}

func (v *Viewer) expandCall(e *event, r *run) {
	c, o := e.call, e.object
	var due bool
	switch {
	case e.kind != callMade:
		due = e.replaysTo(v, r.member)
	case c.reachesMember(v, r.member):
		due = true
	case c.Buffered && o != nil && o.Scope == wire.Known && c.to.Room == r.member.room && !r.callsOnly:
		// The object was hidden then. If it has been spawned all the same, it has been shown since, and no replay will follow.
		due = v.known.has(uint32(o.Slot)) && c.isFor(v, r.member, c.owner)
	}
	if due {
		v.inbox = append(v.inbox, notice{Item: Item{Kind: Deliver, Call: c}, seq: e.seq})
	}
}

// expandObject follows rooms and deaths as they happened, but hides as they are now.
func (v *Viewer) expandObject(e *event, in wire.RoomID) {
	o, slot := e.object, uint32(e.object.Slot)
	if e.kind == groupChanged && (o.Scope != wire.Known || o.room.id != in || o.arrivedSeq > e.seq) {
		return
	}
	add := func(item Item) { v.inbox = append(v.inbox, notice{Item: item, seq: e.seq}) }
	told, review := v.known.has(slot), e.kind == rulesChanged || e.kind == groupChanged
	switch {
	case review && !told && !o.mayBeHiddenFrom(v):
		v.known.add(slot)
		add(Item{Kind: Spawn, Object: o})
		for _, c := range o.buffered {
			if c.seq < e.seq && v.isDueReplay(c, o, e.seq) {
				add(Item{Kind: Deliver, Call: c})
			}
		}
	case !told:
	case e.kind == reowned:
		add(Item{Kind: NewOwner, Object: o})
	case e.kind == destroyed:
		v.known.remove(slot)
		add(Item{Kind: Destroy, Object: o})
	case e.kind == roomLeft || o.isHiddenFrom(v):
		v.known.remove(slot)
		add(Item{Kind: Remove, Object: o})
	}
}
