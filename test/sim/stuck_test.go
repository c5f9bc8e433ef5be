package sim

import (
	"fmt"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/throng-relay/throng/cell"
	"github.com/throng-relay/throng/client"
	"github.com/throng-relay/throng/internal/enet"
	"github.com/throng-relay/throng/internal/netsim"
)

// These tests are of who pays when something is full or stuck.

// jam makes a player's reliable stream stand still, while all else gets through.
func (r *rig) jam(p *player) {
	p.stallStream(true)
	padding := make([]byte, 1500) // so that a datagram with the mark has room for nothing else
	r.must(r.cell.CallTo(cell.ToPlayer(p.ID()), "Marked", 0, slices.Concat(padding, []byte(marked), padding), 0))
}

func TestSendersWhoFillTheUplinkArePushedBack(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		const n = 60
		valve := r.attachThroughValve()
		senders, modest := r.joinMany(10, clean()), r.join(clean())
		r.awaitOwnPort(append(senders, modest)...)
		valve.shut()
		r.ticks(n, func(i int) { // 6 MB in all, and each within its own bound
			for _, p := range senders {
				r.must(p.Input("Bulk", numbered(i, 10_000)))
			}
		})
		r.must(modest.Input("Small", numbered(0, 0)))
		r.run(15 * time.Second) // longer than the time-out
		valve.open()
		r.untilAll("all inputs", senders, func(p *player) bool { return len(r.cell.inputs(p.ID(), "Bulk")) >= n })
		r.run(time.Second)
		r.alive(modest)
		counting(t, "the small input", r.cell.inputs(modest.ID(), "Small"), 1)
		for _, p := range senders {
			counting(t, "inputs", r.cell.inputs(p.ID(), "Bulk"), n)
		}
		equal(t, "detachments", len(r.cell.told(cell.EventDetached, 0)), 0)
	}, set("cell.backlog=1MiB"))
}

func TestWorldThatWasLargeLeavesNoAllowance(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		const objects, callSize = 500, 10_000
		for id := range cell.ObjectID(objects) {
			r.must(r.cell.Spawn(cell.Object{ID: id + 1, Data: numbered(0, 8000)}))
		}
		slow := r.join(clean())
		r.untilAll("the world", []*player{slow}, func(p *player) bool { return len(p.objects) == objects })
		for id := range cell.ObjectID(objects) {
			r.cell.destroy(id + 1)
		}
		r.run(3 * time.Second)
		slow.socket.SetLink(netsim.Link{BytesPerSecond: 20_000, Delay: 5 * time.Millisecond})
		sent := 0
		r.onTick = func() {
			r.must(r.cell.Call("Count", 0, numbered(0, callSize)))
			sent += callSize
		}
		r.until("the player is dropped", func() bool { return !r.cell.present[slow.ID()] })
		between(t, "bytes of calls until then", sent, 200<<10, 400<<10)
		r.awaitLeave(slow, client.ReasonTooSlow)
	}, set("players.backlog=256KiB"))
}

func TestStreamWithNoProgressEndsAsTooSlow(t *testing.T) {
	simulateBoth(t, func(t *testing.T, r *rig) {
		const timeout = 10 * time.Second
		players := r.crowd(2, 5)
		stuck := players[0]
		r.jam(stuck)
		r.onTick = func() { r.must(r.cell.Call("Later", 0, nil)) } // over ENet these are acknowledged, out of order
		r.run(timeout - time.Second)
		equal(t, "it is kept for the time-out", r.cell.present[stuck.ID()], true)
		r.within(timeout+time.Second+2*tick, "it is ended", func() bool { return !r.cell.present[stuck.ID()] })
		r.awaitLeave(stuck, client.ReasonTooSlow)
		r.alive(players[1])
	})
}

func TestPlayerThatAcknowledgesNothingTimesOut(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		stuck := r.crowd(1, 5)[0]
		r.jam(stuck)
		r.run(9 * time.Second)
		equal(t, "it is kept for the time-out", r.cell.present[stuck.ID()], true)
		r.within(1500*time.Millisecond, "it is ended", func() bool { return !r.cell.present[stuck.ID()] })
		r.awaitLeave(stuck, client.ReasonTimeout)
	})
}

func TestDrainDoesNotWaitForASilentPlayer(t *testing.T) {
	for _, silence := range []time.Duration{0, 3 * time.Second} {
		t.Run(fmt.Sprint("silent for ", silence), func(t *testing.T) {
			simulate(t, func(_ *testing.T, r *rig) {
				players := r.crowd(2, 1)
				players[0].vanish()
				r.run(silence)
				drained := make(chan error, 1)
				go func() { drained <- r.relay.Drain(r.t.Context()) }()
				r.within(max(3*time.Second-silence, 500*time.Millisecond), "the drain ends", func() bool { return len(drained) > 0 })
				r.must(<-drained)
				r.awaitEnd(players[1], client.ReasonDraining)
			})
		})
	}
}

// Each connection sends all but the end of a packet, of a size that a Hello may have or of one that an input may.
func TestConnectionsWithNoSessionHoldLittleMemory(t *testing.T) {
	for _, size := range []int{20 << 10, 1 << 20} {
		simulateAlone(t, 1, func(t *testing.T, r *rig) {
			const connections, each = 50, 64 << 10
			packet := append(make([]byte, size-len(marked)), marked...)
			before := liveHeap()
			for range connections {
				p := r.connect(welcome(), enet.Config{})
				p.socket.SetFilter(without(marked))
				p.send(packet)
			}
			r.run(2 * time.Second)
			for _, p := range r.peers {
				r.must(p.socket.Close())
			}
			r.peers = nil
			r.run(tick)
			between(t, "bytes held", liveHeap()-before, -1<<20, connections*each+1<<20)
			runtime.KeepAlive(packet)
			r.join(clean())
		})
	}
}
