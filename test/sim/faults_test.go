package sim

import (
	"testing"
	"time"

	"github.com/throng-relay/throng/cell"
	"github.com/throng-relay/throng/client"
	"github.com/throng-relay/throng/internal/netsim"
)

// These are faults that users of other engines have reported.

func TestFinalStateArrivesAfterABlackout(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		r.cell.spawnMany(1)
		p := r.join(clean())
		r.awaitOwnPort(p)
		for _, keepsTicking := range []bool{true, false} {
			r.ticks(20, func(int) { r.cell.moveMany(1) })
			p.socket.SetFilter(func(d netsim.Datagram) bool { return d.Outbound })
			r.ticks(2, func(int) { r.cell.moveMany(1) })
			r.cell.stalled = !keepsTicking
			r.run(400 * time.Millisecond)
			equal(t, "up to date during the blackout", p.hasWorld(), false)
			p.socket.SetFilter(nil)
			r.within(time.Second, "the final state", p.hasWorld)
		}
	})
}

func TestObjectOnTheBorderDoesNotFlicker(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		p := r.join(clean())
		r.cell.spawn(1, cell.Known, 150)
		r.ticks(200, func(i int) { r.cell.move(1, []float32{99, 101}[i%2]) })
		r.cell.move(1, 150)
		r.run(time.Second)
		equal(t, "enters", p.seen[client.EventEnter], 1)
		equal(t, "leaves", p.seen[client.EventLeave], 1)
	})
}

func TestLeaveAndReturnWithinARoundTrip(t *testing.T) {
	simulateSeeds(t, func(t *testing.T, r *rig) {
		r.cell.spawn(1, cell.Known, 10)
		r.cell.spawn(2, cell.Local, 10)
		p, owners := r.join(netsim.Link{Loss: 0.2, Delay: 100 * time.Millisecond}), r.joinMany(2, clean())
		r.awaitWorld(p)
		for round := range 10 {
			owner := owners[round%2].ID()
			r.ticks(3, func(i int) {
				for id := cell.ObjectID(1); id <= 2; id++ {
					if r.cell.move(id, []float32{500, 500, 10}[i]); i == 1 {
						r.must(r.cell.SetOwner(id, owner))
					}
				}
			})
			r.awaitWorld(p)
			equal(t, "the known object's owner", p.objects[1].owner, owner)
			equal(t, "the local object's owner", p.objects[2].owner, owner)
		}
	})
}

func TestJoinABusyWorld(t *testing.T) {
	simulateSeeds(t, func(t *testing.T, r *rig) {
		const objects = 2000
		r.cell.spawnMany(objects)
		p := r.dial(netsim.Link{Loss: 0.1, Delay: 30 * time.Millisecond}, client.Options{})
		p.onEvent = func(e *client.Event) {
			if e.Kind == client.EventCall && p.objects[e.Object] == nil {
				t.Errorf("%s came before the spawn of object %d", e.Name, e.Object)
			}
		}
		calls, due := 0, 0
		r.ticks(120, func(i int) {
			r.cell.spawn(cell.ObjectID(objects+i+1), cell.Known, 5)
			for _, id := range []cell.ObjectID{cell.ObjectID(objects + i + 1), cell.ObjectID(objects - i), cell.ObjectID(i + 1)} {
				r.must(r.cell.Call("+Hit", id, numbered(calls, 0)))
				if calls++; r.cell.ready[p.ID()] {
					due++
				}
			}
			r.cell.destroy(cell.ObjectID(i + 1))
		})
		r.awaitWorld(p)
		r.run(time.Second)
		got := p.calls["+Hit"]
		between(t, "calls due", due, calls/2, calls)
		between(t, "calls", len(got), due, calls)
		for i := range got {
			got[i] -= calls - len(got)
		}
		counting(t, "calls since the first", got, len(got))
	})
}

func TestFiveThousandSpawnsInOneTick(t *testing.T) {
	simulate(t, func(_ *testing.T, r *rig) {
		far := netsim.Link{Delay: 100 * time.Millisecond}
		early := r.join(far)
		r.cell.spawnMany(5000)
		r.run(tick)
		r.awaitWorld(early, r.join(far))
	}, set("players.backlog=64KiB"))
}
