package sim

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/throng-relay/throng/cell"
	"github.com/throng-relay/throng/client"
	"github.com/throng-relay/throng/internal/netsim"
)

// Players that answer late, as those on a busy machine do, have had their rate lowered when the world stops.
func TestCappedViewsOfASlowCellSettleSoonAfterTheWorldStops(t *testing.T) {
	for _, late := range []time.Duration{0, 400 * time.Millisecond} {
		t.Run(fmt.Sprint("late by ", late), func(t *testing.T) {
			simulate(t, func(t *testing.T, r *rig) {
				const objects, most = 400, 50
				random := rand.New(rand.NewPCG(1, 2))
				r.cell.spawnMany(objects)
				players := r.joinMany(10, clean())
				r.awaitOwnPort(players...)
				r.tickFrames = 13 // 3 Hz
				r.onTick = func() {
					for id := range cell.ObjectID(objects) {
						r.cell.move(id+1, float32(id)/5+5*random.Float32())
					}
				}
				for i := range 30 {
					for _, p := range players {
						p.path.SetLink(netsim.Link{Delay: clean().Delay + late + late*time.Duration(i)/30})
					}
					r.run(500 * time.Millisecond)
				}

				r.onTick = nil
				stoppedAt, changedAt := time.Now(), time.Now()
				for _, p := range players {
					p.path.SetLink(clean())
					p.onEvent = func(e *client.Event) {
						if e.Object != 0 {
							changedAt = time.Now()
						}
					}
				}
				r.run(15 * time.Second)
				between(t, "ms until the last change", int(changedAt.Sub(stoppedAt).Milliseconds()), 0, 1500)
				for _, p := range players {
					equal(t, "objects in view", len(p.objects), most)
					for id, o := range p.objects {
						equal(t, "the last state", o.state, r.cell.states[id])
					}
				}
			}, set("aoi.max_visible=50"))
		})
	}
}

func TestLastStateComesBeforeTheRemoveAtALowSendrate(t *testing.T) {
	simulateBoth(t, func(t *testing.T, r *rig) {
		const objects = 16
		r.cell.spawnMany(objects)
		players := []*player{r.join(clean()), r.join(awful())}
		r.awaitWorld(players...)
		last := map[cell.ObjectID]int{}
		for _, p := range players {
			states := map[cell.ObjectID]int{}
			p.onEvent = func(e *client.Event) {
				switch e.Kind {
				case client.EventState:
					states[e.Object] = number(e.State)
				case client.EventRemove:
					equal(t, "the state at the Remove", states[e.Object], last[e.Object])
				default:
				}
			}
		}
		for id := cell.ObjectID(objects); id > 0; id-- {
			r.ticks(int(id%3), func(int) { r.cell.moveMany(int(id)) })
			r.cell.moveMany(int(id))
			last[id] = r.cell.states[id]
			r.run(tick * time.Duration(id%2)) // it dies in that tick, or the next
			r.cell.destroy(id)
			r.run(tick)
		}
		r.awaitWorld(players...)
	}, set("sync.sendrate=5"))
}

func TestBufferedCallKeepsItsPlaceForPlayersWhoAreNotReady(t *testing.T) {
	simulateBoth(t, func(t *testing.T, r *rig) {
		players := []*player{r.dial(clean(), client.Options{HoldReady: true}), r.dial(clean(), client.Options{HoldReady: true})}
		r.untilAll("joined", players, func(p *player) bool { return p.seen[client.EventJoined] == 1 })
		for _, p := range players {
			for i, flags := range []cell.Flags{0, cell.Buffered, 0} {
				r.must(r.cell.CallTo(cell.ToPlayer(p.ID()), "Count", 0, numbered(i, 0), flags))
			}
		}
		r.run(time.Second)
		for _, p := range players {
			p.Ready()
		}
		r.run(time.Second)
		for _, p := range players {
			counting(t, "calls", p.calls["Count"], 3)
		}
	})
}

func TestLargestInputArrivesThroughLoss(t *testing.T) {
	simulateSeeds(t, func(t *testing.T, r *rig) {
		p := r.join(netsim.Link{Loss: 0.1, Delay: 25 * time.Millisecond})
		r.must(p.Input("Large", numbered(0, 1<<20)))
		r.within(10*time.Second, "the input", func() bool { return len(r.cell.inputs(p.ID(), "Large")) > 0 })
		counting(t, "inputs", r.cell.inputs(p.ID(), "Large"), 1)
	})
}
