package sim

import (
	"testing"
	"time"

	"github.com/throng-relay/throng/cell"
	"github.com/throng-relay/throng/internal/netsim"
)

// watchMoving has players watch objects that move in every tick.
func (r *rig) watchMoving(watchers, objects int) []*player {
	r.t.Helper()
	r.cell.spawnMany(objects)
	players := r.joinMany(watchers, clean())
	r.awaitWorld(players...)
	r.awaitOwnPort(players...)
	r.onTick = func() { r.cell.moveMany(objects) }
	return players
}

// overwork has 20 players watch 200 moving objects, at a cost of about two ticks a round, until the governor caps
// their views.
func (r *rig) overwork() []*player {
	r.t.Helper()
	const objects = 200
	players := r.watchMoving(20, objects)
	r.run(2 * time.Second)
	equal(r.t, "the governor's level while rounds are free", r.relay.Status().GovernorLevel, 0)
	r.net.SetCost(netsim.Cost{Byte: time.Microsecond})
	r.within(10*time.Second, "views are capped", func() bool { return len(players[0].objects) < objects })
	return players
}

func TestGovernorRestrainsAndLetsGo(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		players := r.overwork()
		r.run(5 * time.Second)
		merged, told := value(r.count.MergedTicks), r.cell.told(cell.EventGovernor, 0)
		between(t, "ticks merged before the restraint", merged, 1, 200)
		r.run(2 * time.Second)
		equal(t, "ticks merged under the restraint", value(r.count.MergedTicks), merged)
		between(t, "changes told to the cell", len(told), 3, 20)
		between(t, "objects in view", len(players[0].objects), 50, 140)

		r.net.SetCost(netsim.Cost{})
		r.until("the governor lets go", func() bool { return r.relay.Status().GovernorLevel == 0 })
		r.onTick = nil
		r.awaitWorld(players...)
	}, set("governor.enabled=true"))
}

func TestGovernorLetsGoOnceTicksStop(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		players := r.overwork()
		r.run(3 * time.Second)
		r.cell.stalled = true
		r.within(15*time.Second, "the governor lets go", func() bool { return r.relay.Status().GovernorLevel == 0 })
		r.awaitWorld(players...)
		equal(t, "the radius", players[0].Radius(), 100)
	}, set("governor.enabled=true"))
}

func TestGovernorSlowsADenseCrowdAndKeepsItsViews(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		players := r.watchMoving(12, 300)
		r.run(time.Second)
		r.net.SetCost(netsim.Cost{Byte: time.Microsecond})
		r.until("the sendrate is lowered", func() bool { return r.relay.Status().Sendrate < 20 })
		r.run(3 * time.Second)
		merged := value(r.count.MergedTicks)
		r.run(2 * time.Second)
		equal(t, "ticks merged under the restraint", value(r.count.MergedTicks), merged)
		equal(t, "the cap", r.relay.Status().MaxVisible, 0)

		r.net.SetCost(netsim.Cost{})
		r.until("the governor lets go", func() bool { return r.relay.Status().GovernorLevel == 0 })
		r.onTick = nil
		r.awaitWorld(players...)
	}, set("governor.enabled=true"))
}
