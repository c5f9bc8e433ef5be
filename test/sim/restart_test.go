package sim

import (
	"strings"
	"testing"
	"time"

	"github.com/throng-relay/throng/cell"
	"github.com/throng-relay/throng/client"
	"github.com/throng-relay/throng/internal/netsim"
)

func TestNextCellGetsThePlayersAndTheyGetANewWorld(t *testing.T) {
	simulateSeeds(t, func(t *testing.T, r *rig) {
		r.cell.spawnMany(20)
		players := append(r.joinMany(4, awful()), r.join(clean()))
		for life := 1; life <= 3; life++ {
			r.ticks(20, func(i int) {
				r.cell.moveMany(20 - life)
				r.play(i, players)
			})
			r.loseCell()
			r.run(time.Duration(life-1) * 6 * time.Second) // at once, and after more than the time-out
			r.attach(nil)
			r.cell.spawnMany(19 - life)
			r.must(r.cell.CallTo(cell.ToAll(0), "Life", 0, numbered(life-1, 0), cell.Buffered))
			r.awaitReady(players...)
			r.awaitWorld(players...)
			r.untilAll("the call", players, func(p *player) bool { return len(p.calls["Life"]) == life })
			for _, p := range players {
				counting(t, "buffered calls", p.calls["Life"], life)
				equal(t, "losses told", p.seen[client.EventCellLost], life)
				equal(t, "kept", r.cell.told(cell.EventJoin, p.ID())[0].Kept, true)
			}
			equal(t, "joins", len(r.cell.told(cell.EventJoin, 0)), len(players))
			equal(t, "inputs meant for the old cell", len(r.cell.told(cell.EventInput, 0)), 0)
		}
	})
}

func TestInputsForALostCellAreDroppedAndCounted(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		p := r.join(clean())
		r.awaitOwnPort(p)
		p.socket.SetLink(cut())
		r.loseCell()
		r.attach(nil)
		r.ticks(10, func(i int) { r.must(p.Input("Old", numbered(i, 0))) })
		p.socket.SetLink(clean())
		r.awaitReady(p)
		r.ticks(10, func(i int) { r.play(i, []*player{p}) })
		r.checkPlayed(10, p)
		equal(t, "drops", r.drops("input_no_cell"), 10)
	})
}

func TestPlayersWaitForACellForTheGrace(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		p := r.join(clean())
		r.loseCell()
		r.run(3 * time.Second)
		equal(t, "ready", r.relay.Ready(), false)
		newcomer := r.dial(clean(), client.Options{})
		r.run(1500 * time.Millisecond)
		r.alive(p)
		r.within(2*time.Second, "the grace ends", func() bool { return p.ending != nil })
		r.awaitEnd(p, client.ReasonNoCell)
		r.attach(nil)
		r.awaitReady(newcomer)
		equal(t, "joins", len(r.cell.told(cell.EventJoin, 0)), 1)
	}, set("cell.grace=5s"))
}

func TestDrainFlushesAndTellsWhy(t *testing.T) {
	simulateSeeds(t, func(t *testing.T, r *rig) {
		const n = 40
		players := r.joinMany(5, awful())
		for i := range n {
			r.must(r.cell.Call("Count", 0, numbered(i, 1000)))
		}
		r.cell.EndTick()
		r.step()
		drained := make(chan error, 1)
		go func() { drained <- r.relay.Drain(t.Context()) }()
		r.step()
		equal(t, "ready", r.relay.Ready(), false)
		r.awaitEnd(r.dial(clean(), client.Options{}), client.ReasonDraining)
		for _, p := range players {
			r.awaitEnd(p, client.ReasonDraining)
			counting(t, "calls", p.calls["Count"], n)
		}
		r.until("the drain ends", func() bool { return len(drained) > 0 })
		r.must(<-drained)
		equal(t, "leaves", len(r.cell.told(cell.EventLeave, 0)), len(players))
		r.must(r.relay.Close())
		r.until("the cell is told", func() bool { return !r.cell.attached })
		equal(t, "the cell's reason", r.cell.told(cell.EventDetached, 0)[0].Reason, cell.ReasonDraining)
	})
}

func TestDrainDoesNotWaitForEver(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		deaf := r.join(clean())
		r.awaitOwnPort(deaf)
		deaf.socket.SetFilter(func(d netsim.Datagram) bool { return d.Outbound })
		start, waited := time.Now(), make(chan time.Duration, 1)
		go func() {
			if err := r.relay.Drain(t.Context()); err != nil {
				t.Error(err)
			}
			waited <- time.Since(start)
		}()
		r.until("the drain ends", func() bool { return len(waited) > 0 })
		equal(t, "the wait", <-waited, 2*time.Second)
	}, set("drain.timeout=2s"))
}

func TestCloseTellsThePlayers(t *testing.T) {
	simulate(t, func(_ *testing.T, r *rig) {
		p := r.join(clean())
		r.awaitOwnPort(p)
		r.must(r.relay.Close())
		r.awaitEnd(p, client.ReasonDraining)
	})
}

func TestPanicEndsOnlyThatPlayer(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		r.allowPanics = true
		r.cell.spawnMany(10)
		players := r.joinMany(30, clean())
		r.awaitOwnPort(players...)
		r.ticks(20, func(i int) {
			if i == 10 {
				r.tap.panicFor.Store(new(players[0].socket.LocalAddr()))
			}
			r.cell.moveMany(10)
			r.play(i, players[1:])
		})
		r.awaitLeave(players[0], client.ReasonInternalError)
		r.checkPlayed(20, players[1:]...)
		r.awaitWorld(players[1:]...)
		equal(t, "panics", value(r.count.Panics), 1)
		equal(t, "logged", strings.Contains(r.log.String(), "a planted fault"), true)
	})
}
