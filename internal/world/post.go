package world

import (
	"sync/atomic"

	"github.com/throng-relay/throng/internal/wire"
)

// Budgets count work that can wait, in units of one item with up to unitBytes of content.
type budgets struct {
	round  int // for all viewers, once on the loop and once in the fan-out
	viewer int // the most that one viewer takes of that
	// What each viewer may do in a round even when the round's budget is spent.
	minEvents, minArrivals int
}

const unitBytes = 64

var defaultBudgets = budgets{round: 1 << 16, viewer: 1 << 12, minEvents: 32, minArrivals: 64}

func (item *Item) units() int {
	switch item.Kind {
	case Spawn:
		return 1 + len(item.Object.Data)/unitBytes
	case Deliver:
		return 1 + len(item.Call.Payload)/unitBytes
	}
	return 1
}

// A pool is a budget that lanes share.
type pool struct{ left atomic.Int64 }

// take returns up to the wanted units. What is not used should be given back.
func (p *pool) take(wanted int) int {
	got := int(min(max(p.left.Load(), 0), int64(wanted)))
	p.giveBack(-got)
	return got
}

func (p *pool) giveBack(units int) {
	if units != 0 {
		p.left.Add(int64(units))
	}
}

// A poster tells viewers of each op as it is applied, or lets them fall behind: see backlog.go. Its offers are in offers.go.
type poster struct {
	clock   *clock
	budgets *budgets

	behind bag[*Viewer] // those with a backlog

	// Of the current round.
	loopWork    int     // spent of budgets.round
	notedRooms  []*room // with a log or offers
	groupOffers map[wire.GroupID][]uint32
}

// post gives a viewer an item at the current op.
func (p *poster) post(v *Viewer, item Item) {
	if v.backlog != nil {
		v.enqueue(queued{notice: notice{Item: item, seq: p.clock.seq}})
		return
	}
	v.inbox = append(v.inbox, notice{Item: item, seq: p.clock.seq})
	if item.Kind != Deliver {
		v.posted += item.units()
	}
}

// send tells one ready viewer of an event.
func (p *poster) send(v *Viewer, e event) {
	p.loopWork++
	if v.backlog == nil {
		p.postEvent(v, &e)
		return
	}
	e.seq, e.bytes = p.clock.seq, e.backlogSize()
	v.enqueue(queued{run: &run{events: []event{e}, member: v.membership()}})
}

// sendRun tells one ready viewer of an event for each member of a list.
func (p *poster) sendRun(v *Viewer, r run) {
	r.seq, r.member = p.clock.seq, v.membership()
	for r.len() > 0 && p.keepsUp(v) {
		had := len(v.inbox)
		if e, ok := r.pop(); ok {
			p.postEvent(v, &e)
		}
		p.loopWork++
		for _, n := range v.inbox[had:] {
			if n.Kind == Deliver { // a replay is part of the world
				v.posted += n.units()
				p.loopWork++
			}
		}
	}
	if r.len() > 0 {
		rest := r
		v.enqueue(queued{run: &rest})
	}
}

// broadcast tells all the viewers of a room of an event.
func (p *poster) broadcast(r *room, e event) {
	for i := len(r.current.members) - 1; i >= 0; i-- { // one that falls behind is replaced by the last
		if v := r.current.members[i]; p.keepsUp(v) {
			p.loopWork++
			p.postEvent(v, &e)
		}
	}
	if len(r.current.members) == len(r.viewers.members) {
		return
	}
	e.seq, e.bytes = p.clock.seq, e.backlogSize()
	if len(r.log) > 0 {
		e.bytes += r.log[len(r.log)-1].bytes
	}
	p.noteRoom(r)
	r.log = append(r.log, e)
}

// noteRoom must come before each addition to a room's log or offers.
func (p *poster) noteRoom(r *room) {
	if len(r.log)+len(r.offers) == 0 {
		p.notedRooms = append(p.notedRooms, r)
	}
}

// keepsUp says whether the viewer may be posted more. If not, it is now behind.
func (p *poster) keepsUp(v *Viewer) bool {
	if v.backlog == nil && (p.loopWork >= p.budgets.round || v.posted >= p.budgets.viewer) {
		v.backlog = &backlog{logAt: len(v.room.log)}
		v.room.current.set(v, false)
		p.behind.set(v, true)
	}
	return v.backlog == nil
}

// postEvent is for a viewer that is not behind, for which the world is still as the event left it.
func (p *poster) postEvent(v *Viewer, e *event) {
	switch e.kind {
	case reowned:
		if v.known.has(uint32(e.object.Slot)) {
			p.post(v, Item{Kind: NewOwner, Object: e.object})
		}
	case callMade:
		if e.call.reachesMember(v, v.membership()) {
			p.post(v, Item{Kind: Deliver, Call: e.call})
		}
	case bufferReplayed, roomReplayed:
		if e.replaysTo(v, v.membership()) {
			p.post(v, Item{Kind: Deliver, Call: e.call})
		}
	default:
		p.reconcile(v, e.object)
	}
}

func (v *Viewer) enqueue(q queued) {
	v.queueLog()
	v.backlog.push(q)
}

// queueLog moves the news of the room's log to the backlog, if the viewer is behind.
func (v *Viewer) queueLog() {
	if b := v.backlog; b != nil && v.room != nil && b.logAt < len(v.room.log) {
		b.push(queued{run: &run{events: v.room.log[b.logAt:], member: v.membership()}})
		b.logAt = len(v.room.log)
	}
}

// finish forgets the round.
func (p *poster) finish() {
	for _, r := range p.notedRooms {
		r.log, r.offers = nil, shrunk(r.offers) // backlogs still share the log
	}
	p.notedRooms, p.loopWork = shrunk(p.notedRooms), 0
	clear(p.groupOffers)
	p.endCatchUps()
}

// endCatchUps, as the round ends, takes back the viewers that have caught up.
func (p *poster) endCatchUps() {
	for i := len(p.behind.members) - 1; i >= 0; i-- {
		v := p.behind.members[i]
		v.backlog.logAt = 0
		if len(v.backlog.queue) == 0 {
			v.backlog = nil
			v.room.current.set(v, true)
			p.behind.set(v, false)
		}
	}
}
