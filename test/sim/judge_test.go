package sim

import (
	"fmt"
	"slices"

	"github.com/throng-relay/throng/cell"
	"github.com/throng-relay/throng/client"
)

// A judge holds one player's events to the model. The "Tick" call that ends each tick tells it how the relay merged
// ticks into rounds, since a call bears the last tick of its round.
type judge struct {
	*player
	game  *randomGame
	index int

	serials   map[client.ObjectID]int
	rounds    map[cell.Tick]*round // by each of their ticks
	lastRound cell.Tick
	wasReset  bool // since the last round
	got       []int
}

// A round covers the ticks after before, up to last.
type round struct {
	before, last cell.Tick
	reset        bool
}

func newJudge(g *randomGame, index int, p *player) *judge {
	j := &judge{
		player: p, game: g, index: index,
		serials: map[client.ObjectID]int{}, rounds: map[cell.Tick]*round{}, lastRound: g.cell.Tick() - 1,
	}
	p.onEvent = j.check
	return j
}

func (j *judge) fail(format string, args ...any) {
	j.rig.t.Helper()
	j.rig.t.Fatalf("player %d: %s", j.ID(), fmt.Sprintf(format, args...))
}

func (j *judge) check(e *client.Event) {
	h, serial := j.game.history, j.serials[e.Object]
	switch e.Kind {
	case client.EventSpawn:
		j.serials[e.Object] = number(e.Data)
	case client.EventEnter, client.EventState:
		if o, _ := h.object(serial, e.Tick); o.ID != e.Object || o.state != number(e.State) {
			j.fail("%v of object %d at tick %d has state %d, and the model %+v", e.Kind, e.Object, e.Tick, number(e.State), o)
		}
	case client.EventReset:
		j.wasReset = true
	case client.EventCall:
		if e.Name == "Tick" {
			j.endTick(cell.Tick(number(e.Payload)), e.Tick)
		} else {
			j.got = append(j.got, number(e.Payload))
		}
	default:
	}
}

func (j *judge) endTick(tick, last cell.Tick) {
	r := j.rounds[tick-1]
	if r == nil || r.last != last {
		r = &round{before: j.lastRound, last: last}
	}
	r.reset = r.reset || j.wasReset
	j.rounds[tick], j.wasReset = r, false
	if tick != last {
		return
	}
	j.lastRound = last
	h := j.game.history
	for serial, o := range h[last].objects {
		if !o.dead && h[last].sees(j.index, o) && (!j.sees(o.ID) || j.serials[o.ID] != serial) {
			j.fail("after the round %+v it does not see %+v", *r, o)
		}
	}
	for id, o := range j.objects { // those that go out of range leave after the round's calls
		if _, seen := h.seenIn(j.index, j.serials[id], r.before, last); o.inView && seen == 0 {
			j.fail("after the round %+v it sees object %d", *r, id)
		}
	}
}

// difference says how the player's world differs from the model's, if it does.
func (j *judge) difference() string {
	now, count := j.game.now, 0
	for serial, o := range now.objects {
		if !now.has(j.index, o) {
			continue
		}
		count++
		got := j.objects[o.ID]
		if got == nil || j.serials[o.ID] != serial || got.owner != o.Owner || got.inView != now.sees(j.index, o) || got.inView && got.state != o.state {
			return fmt.Sprintf("it has %+v for %+v", got, o)
		}
	}
	if count != len(j.objects) {
		return fmt.Sprintf("it has %d objects, and the model %d", len(j.objects), count)
	}
	return ""
}

func (j *judge) checkCalls() {
	if !slices.IsSorted(j.got) || len(slices.Compact(slices.Clone(j.got))) != len(j.got) || j.got[0] < 0 {
		j.fail("calls came damaged, twice or out of order: %v", j.got)
	}
	owed, barred := 0, 0
	for n, c := range j.game.calls {
		_, got := slices.BinarySearch(j.got, n)
		must, may := j.due(c)
		if must && !got || got && !may {
			o, _ := j.game.history.object(c.serial, c.tick)
			j.fail("call %d, %+v, came: %v; in the round %+v, on %+v", n, c, got, *j.rounds[c.tick], o)
		}
		if must {
			owed++
		} else if !may {
			barred++
		}
	}
	calls := len(j.game.calls)
	between(j.rig.t, "calls that it was owed", owed, calls/20, calls)
	between(j.rig.t, "calls that the model decides", owed+barred, calls*4/5, calls)
}

// due says whether a call must reach the player, and whether it may. They differ only for a + call on an object
// that entered or left the view within a round of several ticks, or one with a reset.
func (j *judge) due(c modelCall) (must, may bool) {
	if !c.audience[j.index] || c.serial == 0 {
		return c.audience[j.index], c.audience[j.index]
	}
	h, r := j.game.history, j.rounds[c.tick]
	existed, seen := h.seenIn(j.index, c.serial, r.before, r.last)
	if r.last == r.before+1 && !r.reset {
		return seen > 0, seen > 0
	}
	_, survives := h[r.last+1].objects[c.serial]
	end := h.endOf(r)
	return seen == existed && (survives || !r.reset), seen > 0 || end.sees(j.index, end.objects[c.serial])
}
