package sim

import (
	"fmt"
	"testing"
	"time"

	"github.com/throng-relay/throng/cell"
	"github.com/throng-relay/throng/client"
)

// spawnRow makes ten objects, at 5, 15 and so on to 95.
func (g *game) spawnRow() {
	for i := range 10 {
		g.spawn(cell.ObjectID(i+1), cell.Local, float32(10*i+5))
	}
}

func (r *rig) checkView(p *player, radius float32, objects int) {
	r.t.Helper()
	r.run(500 * time.Millisecond)
	equal(r.t, "radius", p.Radius(), radius)
	equal(r.t, "objects", len(p.objects), objects)
}

func TestRadiusChangesLive(t *testing.T) {
	simulate(t, func(_ *testing.T, r *rig) {
		r.cell.spawnRow()
		p, other := r.join(clean()), r.join(clean())
		r.checkView(p, 100, 10)
		r.apply("aoi.radius=30")
		r.checkView(p, 30, 3)

		r.must(r.cell.TuneAll(cell.Radius, 50))
		r.must(r.cell.Tune(other.ID(), cell.Radius, 10))
		r.checkView(p, 50, 5)
		r.apply("sync.sendrate=30")
		r.checkView(p, 50, 5)
		r.checkView(other, 10, 1)
		r.relay.Retune("aoi.radius")
		r.must(r.cell.Tune(other.ID(), cell.Radius, -1))
		r.checkView(p, 30, 3)
		r.checkView(other, 30, 3)

		r.cell.stalled = true
		r.apply("aoi.radius=70")
		r.checkView(p, 70, 7)
	})
}

// statesInFiveSeconds is what a player gets while n objects change in each of 100 ticks.
func (r *rig) statesInFiveSeconds(p *player, n int) int {
	move := func(int) { r.cell.moveMany(n) }
	r.ticks(30, move)
	before := p.seen[client.EventState]
	r.ticks(100, move)
	return p.seen[client.EventState] - before
}

func TestSendrateChangesLive(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		r.cell.spawnMany(1)
		p := r.join(clean())
		for _, rate := range []int{20, 10, 5} {
			r.apply(fmt.Sprint("sync.sendrate=", rate))
			between(t, "states", r.statesInFiveSeconds(p, 1), 5*rate-1, 5*rate+1)
		}
		r.must(r.cell.Tune(p.ID(), cell.Sendrate, 2))
		between(t, "states", r.statesInFiveSeconds(p, 1), 9, 11)
		r.awaitWorld(p)
	})
}

func TestOrdinaryLossDoesNotLowerTheRate(t *testing.T) {
	simulateSeeds(t, func(t *testing.T, r *rig) {
		r.cell.spawnMany(1)
		link := awful()
		link.Loss = 0.1
		r.join(link)
		r.ticks(600, func(int) { r.cell.moveMany(1) })
		between(t, "states sent", value(r.count.States), 580, 600)
	})
}

func TestCapAndBudgetFromTheCell(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		r.cell.spawnMany(100)
		capped, thrifty := r.join(clean()), r.join(clean())
		r.must(r.cell.Tune(capped.ID(), cell.MaxVisible, 10))
		r.must(r.cell.Tune(thrifty.ID(), cell.Budget, 5000))
		r.ticks(40, func(int) { r.cell.moveMany(100) })
		before := thrifty.socket.Traffic().ReceivedBytes
		r.ticks(100, func(int) { r.cell.moveMany(100) })
		between(t, "bytes in five seconds", thrifty.socket.Traffic().ReceivedBytes-before, 22_000, 26_000)
		equal(t, "objects under the cap", len(capped.objects), 10)
		r.awaitWorld(thrifty)
	})
}

func TestBroadcastWithInterestOff(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		players := r.joinMany(3, awful())
		r.cell.spawn(1, cell.Local, 1e6)
		r.ticks(20, func(int) { r.cell.move(1, 1e6) })
		r.awaitWorld(players...)
		equal(t, "radius", players[0].Radius(), 0)
	}, set("aoi.enabled=false"))
}

func (g *game) viewStory(p *player) (story string) {
	for _, e := range g.events {
		if e.Player == p.ID() && (e.Kind == cell.EventEnter || e.Kind == cell.EventExit) {
			story += fmt.Sprintf("%v %d, ", e.Kind, e.Object)
		}
	}
	return story
}

func TestCellHearsOfEntersAndExits(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		r.must(r.cell.Subscribe(true, 0))
		p := r.join(clean())
		for id, scope := range []cell.Scope{1: cell.Known, 2: cell.Local} {
			if id := cell.ObjectID(id); id != 0 {
				r.cell.spawn(id, scope, 500)
				r.ticks(4, func(i int) { r.cell.move(id, []float32{500, 10, 500, 10}[i]) })
				r.must(r.cell.Call("+Hit", id, nil))
				r.cell.destroy(id)
				r.run(2 * tick)
			}
		}
		equal(t, "events", r.cell.viewStory(p), "enter 1, exit 1, enter 1, exit 1, enter 2, exit 2, enter 2, exit 2, ")
	})
}

func TestCellHearsOfDenseSpots(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		for i, p := range r.joinMany(5, clean()) {
			r.must(r.cell.FocusAt(p.ID(), at([]float32{1010, 1020, 1030, 1040, 10}[i])))
		}
		r.cell.spawn(1, cell.Local, 1050)
		r.must(r.cell.Subscribe(false, time.Second))
		r.run(5 * time.Second)
		reports := r.cell.told(cell.EventDensity, 0)
		between(t, "reports", len(reports), 4, 6)
		equal(t, "the fullest spot", reports[len(reports)-1].Spots[0], cell.Spot{X: 1025, Players: 4, Objects: 1})
	})
}

func TestResyncFromBothSides(t *testing.T) {
	simulateSeeds(t, func(t *testing.T, r *rig) {
		r.must(r.cell.Subscribe(true, 0))
		r.cell.spawnMany(20)
		r.must(r.cell.CallTo(cell.ToAll(0), "Door", 1, nil, cell.Buffered))
		p, calls := r.join(awful()), 0
		r.awaitWorld(p)
		for i, ask := range []func() error{p.Resync, func() error { return r.cell.Resync(p.ID()) }} {
			r.must(ask())
			r.ticks(60, func(int) {
				r.cell.moveMany(20)
				r.play(calls, []*player{p})
				calls++
			})
			r.until("the reset", func() bool { return p.seen[client.EventReset] == i+1 })
			r.awaitWorld(p)
		}
		r.checkPlayed(calls, p)
		equal(t, "buffered calls", len(p.calls["Door"]), 3)
		equal(t, "enters told to the cell", len(r.cell.told(cell.EventEnter, 0)), 60)
		equal(t, "exits told to the cell", len(r.cell.told(cell.EventExit, 0)), 40)
	})
}

func TestResyncIsHonouredOnceASecond(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		p := r.join(clean())
		r.ticks(50, func(int) { r.must(p.Resync()) })
		between(t, "resets", p.seen[client.EventReset], 2, 3)
	})
}

func TestStillWorldCostsOnlyPings(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		r.cell.spawnMany(500)
		p := r.join(clean())
		r.ticks(10, func(int) { r.cell.moveMany(500) })
		r.run(3 * time.Second)
		before := p.socket.Traffic()
		r.run(10 * time.Second)
		after := p.socket.Traffic()
		between(t, "datagrams in ten seconds", after.ReceivedDatagrams-before.ReceivedDatagrams, 1, 80)
		between(t, "bytes in ten seconds", after.ReceivedBytes-before.ReceivedBytes, 1, 80*16)
		r.awaitWorld(p)
	})
}

func TestOperatorSeesTheWorld(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		r.cell.spawnRow()
		r.cell.spawn(11, cell.Known, 500)
		p := r.dial(clean(), client.Options{Data: []byte("ann\xff")})
		r.run(3 * time.Second)
		status := r.relay.Status()
		equal(t, "players, own ports, objects and rate", fmt.Sprint(status.Players, status.OnOwnPort, status.Objects, status.TickHz), "1 1 11 20")
		info, view, _ := r.relay.Player(uint32(p.ID()))
		equal(t, "name", info.Name, "ann\uFFFD")
		equal(t, "view", len(view), 10)
		for object, visible := range map[uint32]bool{1: true, 11: false} {
			why, err := r.relay.Why(info.ID, object)
			r.must(err)
			equal(t, why.Text, why.Visible, visible)
		}
		equal(t, "objects on a sampled map", len(r.relay.Map(0, 4).Objects), 4)
	})
}
