package sim

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/throng-relay/throng/cell"
	"github.com/throng-relay/throng/internal/netsim"
)

const randomObjects, randomGroups = 24, 3

// A randomGame does to a cell and to the model the same things, drawn from a seed.
type randomGame struct {
	*rig
	random  *rand.Rand
	now     moment
	history history
	judges  []*judge
	calls   []modelCall // by the number in their payloads
	serials int
	states  int
	quiet   bool
}

type modelCall struct {
	tick     cell.Tick
	serial   int // of a + call's object
	audience []bool
}

func TestRandomGameFollowsTheModel(t *testing.T) {
	simulateBothSeeds(t, func(t *testing.T, r *rig) {
		g := &randomGame{rig: r, random: rand.New(rand.NewPCG(r.seed, 12)), now: moment{objects: map[int]modelObject{}}, history: history{}}
		players := append(r.joinMany(2, clean()), r.joinMany(3, awful())...)
		r.run(time.Second)
		for i, p := range players {
			g.now.players = append(g.now.players, modelPlayer{id: p.ID()})
			g.judges = append(g.judges, newJudge(g, i, p))
		}
		g.history[r.cell.Tick()-1] = g.now.clone()
		r.onTick = g.tick
		for _, spell := range []func(){g.calm, g.overload, g.resyncs, g.outage, g.everything} {
			g.quiet = false
			spell()
			g.settle()
		}
		between(t, "merged ticks", value(r.count.MergedTicks), 50, 1000)
		for _, j := range g.judges {
			j.checkCalls()
		}
	}, patient())
}

func (g *randomGame) calm() { g.run(5 * time.Second) }

func (g *randomGame) overload() {
	g.net.SetCost(netsim.Cost{Write: 25 * time.Millisecond})
	g.run(5 * time.Second)
	g.net.SetCost(netsim.Cost{})
}

func (g *randomGame) resyncs() {
	for range 10 {
		if j := g.judges[g.random.IntN(len(g.judges))]; g.oneIn(2) {
			g.must(j.Resync())
		} else {
			g.must(g.cell.Resync(j.ID()))
		}
		g.run(500 * time.Millisecond)
	}
}

func (g *randomGame) outage() {
	for i, link := range []netsim.Link{1: clean(), 2: awful()} {
		if i > 0 {
			g.judges[i].path.SetLink(cut())
			g.run(2 * time.Second)
			g.judges[i].path.SetLink(link)
		}
	}
}

func (g *randomGame) everything() {
	g.net.SetCost(netsim.Cost{Write: 15 * time.Millisecond})
	g.outage()
	g.resyncs()
	g.net.SetCost(netsim.Cost{})
}

// settle lets ticks go on with no change, until every player has exactly what the model gives it.
func (g *randomGame) settle() {
	g.t.Helper()
	g.quiet = true
	since := g.cell.Tick()
	for _, j := range g.judges {
		g.untilAll("past the last change", []*player{j.player}, func(*player) bool { return j.lastRound > since+1 })
		for start := time.Now(); j.difference() != ""; g.step() {
			if time.Since(start) > patience {
				g.t.Fatalf("player %d: %s", j.ID(), j.difference())
			}
		}
	}
}

func (g *randomGame) oneIn(n int) bool { return g.random.IntN(n) == 0 }

// place draws from a lattice whose distances near the radius are 98 and 113. Those near the other distances from
// which an object is seen are 40 and 57 round 43, 69 and 80 round 76, and 132.7 and 138.6 round 133.
func (g *randomGame) place() cell.Position {
	step := func(n int) float32 { return float32(40 * g.random.IntN(n)) }
	return cell.Position{X: step(6), Y: step(3), Height: step(2)}
}

func (g *randomGame) somePlayer() *modelPlayer {
	return &g.now.players[g.random.IntN(len(g.now.players))]
}

func (g *randomGame) someGroup() cell.GroupID { return cell.GroupID(1 + g.random.IntN(randomGroups)) }

func (g *randomGame) someRoom() cell.RoomID { return cell.RoomID(g.random.IntN(5) / 4) }

func (g *randomGame) living() []int { return slices.Sorted(maps.Keys(g.now.objects)) }

// tick makes its calls after its changes and before its deaths, so that the rules of a call are those of the moment.
func (g *randomGame) tick() {
	if !g.quiet {
		g.spawn()
		g.changePlayer(g.somePlayer())
		for _, serial := range g.living() {
			g.now.objects[serial] = g.changed(g.now.objects[serial])
			g.now.objects[serial] = g.withNewTrait(g.now.objects[serial])
		}
		for range 6 {
			g.call()
		}
		g.destroy()
	}
	g.must(g.cell.CallTo(cell.ToEveryRoom(), "Tick", 0, numbered(int(g.cell.Tick()), 0), 0))
	g.history[g.cell.Tick()] = g.now.clone()
	maps.DeleteFunc(g.now.objects, func(_ int, o modelObject) bool { return o.dead })
}

func (g *randomGame) nextState(o *modelObject) []byte {
	g.states++
	o.state = g.states
	return numbered(o.state, stateSize)
}

func (g *randomGame) spawn() {
	taken := map[cell.ObjectID]bool{}
	for _, o := range g.now.objects {
		taken[o.ID] = true
	}
	for id := cell.ObjectID(1); id <= randomObjects; id++ {
		if taken[id] || g.oneIn(2) {
			continue
		}
		g.serials++
		scope := []cell.Scope{cell.Known, cell.Known, cell.Local, cell.Local, cell.Local, cell.Global}[g.random.IntN(6)]
		o := modelObject{serial: g.serials, Object: cell.Object{ID: id, Scope: scope, Room: g.someRoom(), Position: g.place(), Data: numbered(g.serials, 8)}}
		o.State = g.nextState(&o)
		g.must(g.cell.Spawn(o.Object))
		g.now.objects[o.serial] = o
	}
}

func toggle[T ~uint32](bits *uint32, bit T) (on bool) {
	*bits ^= 1 << bit
	return *bits>>bit&1 != 0
}

func (g *randomGame) changePlayer(p *modelPlayer) {
	switch g.random.IntN(8) {
	case 0:
		p.room = g.someRoom()
		g.must(g.cell.SetPlayerRoom(p.id, p.room))
	case 1:
		group := g.someGroup()
		g.must(g.cell.SetMember(p.id, group, toggle(&p.groups, group)))
	case 2, 3, 4:
		p.foci[0] = g.place()
		g.must(g.cell.FocusAt(p.id, p.foci[0]))
	case 5:
		p.foci[1], p.hasSecond = g.place(), true
		g.must(g.cell.SetFocusAt(p.id, 1, p.foci[1]))
	case 6:
		p.hasSecond = false
		g.must(g.cell.SetFocus(p.id, 1, 0))
	}
}

func (g *randomGame) changed(o modelObject) modelObject {
	player, group := g.somePlayer().id, g.someGroup()
	switch roll := g.random.IntN(120); {
	case roll == 0:
		if room := g.someRoom(); room != o.Room {
			o.Room, o.parent = room, 0
			g.moveRiders(o)
		}
		g.must(g.cell.SetObjectRoom(o.ID, o.Room))
	case roll == 1:
		g.must(g.cell.Hide(o.ID, player, toggle(&o.hiddenFrom, player)))
	case roll == 2:
		g.must(g.cell.HideFromGroup(o.ID, group, toggle(&o.hidden, group)))
	case roll == 3:
		g.must(g.cell.Share(o.ID, group, toggle(&o.shown, group)))
	case roll < 7:
		o.Owner = player * cell.PlayerID(roll%2)
		g.must(g.cell.SetOwner(o.ID, o.Owner))
	case roll < 20:
		o.Position = g.place()
		fallthrough
	case roll < 60:
		g.must(g.cell.SetState(o.ID, o.Position, g.nextState(&o)))
	}
	return o
}

func (g *randomGame) moveRiders(parent modelObject) {
	for _, o := range g.now.riders(parent) {
		o.Room = parent.Room
		g.now.objects[o.serial] = o
		g.moveRiders(o)
	}
}

func (g *randomGame) withNewTrait(o modelObject) modelObject {
	switch roll := g.random.IntN(120); {
	case roll < 2:
		o.size = 33 - o.size
		g.must(g.cell.SetSize(o.ID, o.size))
	case roll < 4:
		o.sight = 43 - o.sight
		g.must(g.cell.SetRange(o.ID, o.sight))
	case roll == 4:
		o.private, o.privateTo = !o.private, cell.GroupID(g.random.IntN(randomGroups+1))
		g.must(g.cell.SetPrivate(o.ID, o.privateTo, o.private))
	case roll == 5:
		o.parent = 0
		g.must(g.cell.Attach(o.ID, 0))
	case roll < 10:
		living := g.living()
		parent := g.now.objects[living[g.random.IntN(len(living))]]
		legal := parent.Room == o.Room
		for above := parent.serial; above != 0; above = g.now.objects[above].parent {
			legal = legal && above != o.serial
		}
		equal(g.t, "whether Attach is allowed", g.cell.Attach(o.ID, parent.ID) == nil, legal)
		if legal {
			o.parent = parent.serial
		}
	}
	return o
}

func (g *randomGame) destroy() {
	for _, serial := range g.living() {
		if o := g.now.objects[serial]; g.oneIn(40) {
			o.dead = true
			g.now.objects[serial] = o
			g.must(g.cell.Destroy(o.ID))
			for _, rider := range g.now.riders(o) {
				rider.parent = 0
				g.now.objects[rider.serial] = rider
			}
		}
	}
}

func (g *randomGame) call() {
	var o modelObject
	name, c := "Call", modelCall{tick: g.cell.Tick()}
	if living := g.living(); len(living) > 0 && !g.oneIn(4) {
		o = g.now.objects[living[g.random.IntN(len(living))]]
		if !g.oneIn(4) {
			name, c.serial = "+Call", o.serial
		}
	}
	to, includes := g.audience(o)
	for _, p := range g.now.players {
		c.audience = append(c.audience, includes(p) && (o.ID == 0 || p.mayKnow(o)))
	}
	g.must(g.cell.CallTo(to, name, o.ID, numbered(len(g.calls), 4+g.random.IntN(40)), 0))
	g.calls = append(g.calls, c)
}

func (g *randomGame) audience(o modelObject) (cell.Audience, func(modelPlayer) bool) {
	one, other, group, room := g.somePlayer().id, g.somePlayer().id, g.someGroup(), g.someRoom()
	inRoom := func(p modelPlayer) bool { return o.ID != 0 || p.room == room }
	switch roll := g.random.IntN(10); {
	case roll == 0:
		return cell.ToAllBut(room, one), func(p modelPlayer) bool { return inRoom(p) && p.id != one }
	case roll == 1:
		return cell.ToList(one, other), func(p modelPlayer) bool { return p.id == one || p.id == other }
	case roll == 2:
		return cell.ToGroup(group), func(p modelPlayer) bool { return p.groups>>group&1 != 0 }
	case roll == 3 && o.ID != 0:
		return cell.ToOwner(), func(p modelPlayer) bool { return p.id == o.Owner }
	case roll == 4:
		return cell.ToEveryRoom(), func(modelPlayer) bool { return true }
	}
	return cell.ToAll(room), inRoom
}
