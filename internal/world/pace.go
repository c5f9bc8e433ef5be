package world

import (
	"math"
	"slices"
	"time"

	"github.com/throng-relay/throng/internal/pick"
	"github.com/throng-relay/throng/internal/wire"
)

// A pacer holds one viewer's allowances.
type pacer struct {
	at      time.Duration
	credit  float32 // turns that the sendrate allows
	bytes   float32 // that the budget allows; below zero after an overdraft
	turn    uint32  // counts the rounds in which states could go
	stateAt time.Duration
}

const (
	// jitterCover is how far a cell's ticks may bunch up, in seconds, without one being skipped.
	jitterCover = 0.25
	// budgetBurst is how many seconds of its budget a viewer can save up, and budgetDebt owe.
	budgetBurst, budgetDebt = 0.1, 1
	// starvation is how long reliable messages may take a whole budget before one state goes anyway.
	starvation = 2 * time.Second
	// lastStateWait is how long a path's lowered pace may hold back a state that has stopped changing.
	lastStateWait = time.Second
)

// newPacer starts viewers out of step, so that a sendrate below the tick rate spreads the load.
func newPacer(id wire.PlayerID) pacer {
	return pacer{at: -1, credit: scatter(uint32(id))}
}

// advance adds the allowances for the time that has passed, and says whether states may go now.
func (p *pacer) advance(w *World, limits Limits, pace float32) bool {
	elapsed, interval := float32((w.now - p.at).Seconds()), float32(w.interval.Seconds())
	if p.at < 0 {
		elapsed = 1 / limits.Sendrate
	}
	p.at = w.now
	rate := limits.Sendrate
	if pace < 1 && interval > 0 {
		rate = min(rate, 1/interval) * pace
	}
	most := 2 + rate*jitterCover
	if perTick := rate * interval; perTick > 0 && perTick < 0.95 {
		most = 1 + 2*perTick // the cell is faster than the rate: nothing to make up for but a late tick
	}
	p.credit = min(p.credit+rate*elapsed, most)
	if budget := float32(limits.Budget); budget > 0 {
		p.bytes = min(p.bytes+budget*elapsed, budget*max(budgetBurst, 1.5*max(interval, 1/rate)))
	}
	return p.credit >= 1
}

// Spend charges a viewer's budget with what was sent to it.
func (v *Viewer) Spend(bytes int) {
	if budget := float32(v.limits.Budget); budget > 0 {
		v.pacer.bytes = max(v.pacer.bytes-float32(bytes), -budget*budgetDebt)
	}
}

// unpaced says whether every new state can go at once.
func (u *Update) unpaced() bool { return u.sending && u.v.limits.Budget == 0 && !u.ringed() }

func (u *Update) ringed() bool { return u.w.spatial && len(u.w.rings) > 0 }

// pace decides, for each entry that was reviewed, whether its state goes now, and how.
func (u *Update) pace() {
	v, turnTaken := u.v, len(u.States) > 0
	for _, i := range u.reviews {
		e := &v.entries[i]
		wasWanted := e.flags&wanted != 0
		e.flags &^= wanted | spawning
		if e.flags&inView == 0 {
			e.flags &= pinned | barred
			if wasWanted && !u.w.store.isDead(e.slot) { // it waits for the backlog
				v.pending, v.rankStale = true, true
			} else if !u.keeps(e) {
				u.dropped = append(u.dropped, i)
			}
			continue
		}
		u.sendOwnerState(e)
		turnTaken = turnTaken || u.sending && e.flags&dirty != 0
		if u.w.store.isLinked(e.slot) {
			u.paceWithFamily(i)
		} else if u.isDue(e, e) {
			u.waiting = append(u.waiting, i)
		}
		v.pending = v.pending || e.flags&(dirty|unsettled|ownerDirty) != 0
	}
	v.pending = v.pending || len(u.moving) > 0
	if u.sending {
		turnTaken = turnTaken || len(u.moving) > 0
		u.paceMoving()
	}
	if v.limits.Budget > 0 {
		slices.Sort(u.led)
		u.sendWithinBudget()
		u.dismissLeaders()
	} else {
		for _, i := range u.waiting {
			u.send(&v.entries[i])
		}
	}
	if turnTaken {
		v.pacer.credit--
		v.pacer.turn++
		v.pending = true
	}
}

// paceMoving is the hot loop under rings. With no budget, a small state that is new needs none of send's checks.
func (u *Update) paceMoving() {
	entries, bodies, rings, focus, turn := u.v.entries, u.w.store.bodies, u.w.rings, u.v.focus, u.v.pacer.turn
	if !u.ringed() {
		rings = nil
	}
	if u.v.limits.Budget > 0 || u.link.MaxRecord < alwaysFits || rings != nil && !u.plain {
		for _, i := range u.moving {
			if e := &entries[i]; rings == nil || u.isRingTurn(e) {
				u.waiting = append(u.waiting, i)
			}
		}
		return
	}
	states, sent := slices.Grow(u.States, len(u.moving))[:len(u.States)+len(u.moving)], len(u.States)
	for _, i := range u.moving {
		e := &entries[i]
		due := count(rings.isTurn(bodies[e.slot].at.DistanceSquared(focus), u.enter2, turn+uint32(e.slot))) | count(e.skipsRings())
		states[sent], sent = e.slot, sent+due
		e.flags, e.waited = [...]entryFlags{e.flags, e.flags.afterSending()}[due&1], 0
	}
	u.States = states[:sent]
}

func (u *Update) sendOwnerState(e *entry) {
	if e.flags&ownerDirty == 0 || u.link.Congested {
		return
	}
	if u.horizon != noHorizon && u.w.store.objects[e.slot].ownerSeq >= u.horizon {
		return // it must follow the news of its owner
	}
	e.flags &^= ownerDirty
	if o := u.w.store.objects[e.slot]; o.Owner == u.v.ID {
		u.Items = append(u.Items, Item{Kind: OwnerState, Object: o})
	}
}

// isDue gives an entry the ring turns of a leader, which is itself unless it rides.
func (u *Update) isDue(e, leader *entry) bool {
	if e.flags&dirty == 0 {
		return e.flags&unsettled != 0 && !u.link.Congested && u.isStill(e)
	}
	if u.link.Pace < 1 && u.isOverdue(e) {
		return true
	}
	if !u.sending || u.link.Congested && u.mustBeReliable(e) {
		return false
	}
	return !u.ringed() || u.isRingTurn(leader)
}

// isOverdue is true of a last state that need wait for no turn: at the lowest pace, a slow cell's come many seconds
// apart. It goes once and reliably, so the connection's own window paces it.
func (u *Update) isOverdue(e *entry) bool {
	still := u.w.now - u.w.store.states[e.slot].changedAt
	return still >= lastStateWait && float32(still.Seconds())*u.v.limits.Sendrate >= 1 && !u.link.Congested && !u.link.Blocked
}

func (u *Update) mustBeReliable(e *entry) bool {
	return e.flags&reentered != 0 || u.w.store.stateSize(e.slot) > u.link.MaxRecord
}

func (u *Update) isStill(e *entry) bool {
	return u.w.now-u.w.store.states[e.slot].changedAt >= u.w.settle
}

// skipsRings is true of what is in view at any distance, and of a state that has missed its turn.
func (e *entry) skipsRings() bool { return uint16(e.flags&pinned)|e.waited != 0 }

// isRingTurn staggers objects by their slots.
func (u *Update) isRingTurn(e *entry) bool {
	return e.skipsRings() || u.w.rings.isTurn(u.distance2(e.slot), u.enter2, u.v.pacer.turn+uint32(e.slot))
}

func (u *Update) send(e *entry) {
	e.flags, e.waited = e.flags&^(dirty|unsettled), 0
	if !u.link.Congested && u.isStill(e) || u.mustBeReliable(e) {
		u.Items = append(u.Items, Item{Kind: FinalState, Object: u.w.store.objects[e.slot]})
		return
	}
	e.flags |= unsettled
	u.States = append(u.States, e.slot)
}

// sendWithinBudget sends the most urgent states. The last may overdraw the budget, or a state
// larger than a viewer can save up would never go.
func (u *Update) sendWithinBudget() {
	v, left := u.v, (u.v.pacer.bytes-float32(u.itemBytes()))/(1-u.link.Saving)
	if len(u.waiting) == 0 || left > 0 {
		v.pacer.stateAt = u.w.now
	} else if u.w.now-v.pacer.stateAt > starvation {
		v.pacer.stateAt, left = u.w.now, 1
	}
	keys, smallest, total := u.keys[:0], math.MaxInt, 0
	for _, i := range u.waiting {
		e := &v.entries[i]
		size := u.w.store.stateCost(e.slot)
		if e.flags&leads != 0 {
			size = u.familyCost(i)
		}
		keys, smallest, total = append(keys, pick.Key(u.sendCost(e), i)), min(smallest, size), total+size
		e.waited = min(e.waited, math.MaxUint16-1) + 1
	}
	u.keys = keys
	if float32(total) > left {
		most := min(max(int(left)/smallest+1, 0), len(keys))
		pick.Smallest(keys, most)
		keys = keys[:most]
		slices.Sort(keys)
	}
	for _, key := range keys {
		switch e := &v.entries[uint32(key)]; {
		case left <= 0:
		case e.flags&leads != 0:
			left -= float32(u.familyCost(uint32(key)))
			u.sendFamily(uint32(key))
		default:
			left -= float32(u.w.store.stateCost(e.slot))
			u.send(e)
		}
	}
}

// sendCost is the inverse of priority. The wait is squared, so that it soon outweighs any
// importance and distance.
func (u *Update) sendCost(e *entry) float32 {
	o, far := u.w.store.objects[e.slot], float32(0)
	if u.w.spatial && u.enter2 > 0 && o.Owner != u.v.ID {
		far = float32(math.Sqrt(float64(min(u.distance2(e.slot)/u.enter2, 1))))
	}
	wait := float32(e.waited) + 1
	return (nearCost + far) / (o.traits.Weight * wait * wait)
}

// itemBytes estimates what the round's items will take of the budget. Spend has the last word.
func (u *Update) itemBytes() (total int) {
	const framing = 6
	for _, item := range u.Items {
		total += framing
		switch item.Kind {
		case Spawn:
			total += len(item.Object.Data)
		case Enter:
			total += u.w.store.stateCost(item.Object.Slot)
		case OwnerState:
			total += len(item.Object.OwnerState)
		case Deliver:
			total += len(item.Call.Payload)
		}
	}
	return total
}
