package sim

import (
	"sync"
	"testing"
	"time"

	"github.com/throng-relay/throng/cell"
	"github.com/throng-relay/throng/client"
	"github.com/throng-relay/throng/internal/netsim"
	"github.com/throng-relay/throng/internal/wire"
)

// crowd returns players on their own ports who watch objects that move in every tick.
func (r *rig) crowd(players, objects int) []*player {
	r.t.Helper()
	r.cell.spawnMany(objects)
	crowd := r.joinMany(players, clean())
	r.awaitOwnPort(crowd...)
	r.awaitWorld(crowd...)
	r.onTick = func() { r.cell.moveMany(objects) }
	return crowd
}

// checkNobodyLeft stops the objects, and waits for their last states.
func (r *rig) checkNobodyLeft(players ...*player) {
	r.t.Helper()
	r.onTick = nil
	r.awaitWorld(players...)
	equal(r.t, "leaves", len(r.cell.told(cell.EventLeave, 0)), 0)
}

func (r *rig) dialMany(n int) (players []*player) {
	for range n {
		players = append(players, r.dial(clean(), client.Options{}))
	}
	return players
}

func countOf(players []*player, is func(*player) bool) (count int) {
	for _, p := range players {
		if is(p) {
			count++
		}
	}
	return count
}

func TestGuaranteeOverloadOnlySlows(t *testing.T) {
	simulateBoth(t, func(t *testing.T, r *rig) {
		const n, seats, objects = 280, 60, 50
		players := r.crowd(40, objects)
		watcher := players[0]
		r.net.SetCost(netsim.Cost{Write: 50 * time.Microsecond, Byte: 10 * time.Microsecond}) // half a second a round
		var newcomers []*player
		before := watcher.seen[client.EventState]
		r.ticks(n, func(i int) {
			r.play(i, players)
			if i == n/4 {
				newcomers = r.dialMany(200)
			}
		})
		between(t, "states of one object under overload", (watcher.seen[client.EventState]-before)/objects, n/40, n/5)
		equal(t, "newcomers who play", countOf(newcomers, func(p *player) bool { return p.sees(1) }), seats-len(players))
		full := func(p *player) bool { return p.ending != nil && p.ending.Reason == client.ReasonFull }
		equal(t, "newcomers who were told why not", countOf(newcomers, full), len(players)+len(newcomers)-seats)

		r.net.SetCost(netsim.Cost{})
		r.run(5 * time.Second)
		before = watcher.seen[client.EventState]
		r.run(20 * tick)
		equal(t, "states of one object once the load has fallen", (watcher.seen[client.EventState]-before)/objects, 20)
		r.checkPlayed(n, players...)
		r.checkNobodyLeft(players...)
	}, set("players.max=60"))
}

// checkResumes compares the two sides' counts. They differ if the relay has moved a session to a connection that its
// player had given up.
func (r *rig) checkResumes(players []*player) {
	r.t.Helper()
	resumes := 0
	for _, p := range players {
		resumes += int(p.Stats().Resumes)
	}
	equal(r.t, "the relay's resumes, beside the players'", value(r.count.Resumes), resumes)
}

func TestJoinsResumesAndRefusalsGoOnWhileRoundsOverrun(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		const seats = 500
		players := r.crowd(300, 80)
		r.net.SetCost(netsim.Cost{Write: 20 * time.Microsecond, Byte: 750 * time.Nanosecond}) // half a second a round
		r.run(time.Second)
		for _, p := range players {
			p.socket.Rebind(r.newAddress())
		}
		newcomers := r.dialMany(300)
		r.run(2500 * time.Millisecond)
		equal(t, "players who have resumed", countOf(players, func(p *player) bool { return p.Stats().Resumes == 1 }), len(players))
		equal(t, "refusals", r.refusals(wire.ReasonFull), len(players)+len(newcomers)-seats)
		r.within(5*time.Second, "all seats are taken", func() bool { return len(r.cell.ready) == seats })
		r.checkResumes(players)
		between(t, "merged ticks", value(r.count.MergedTicks), 50, 1000)
		r.checkNobodyLeft(players...)
	}, set("players.max=500"))
}

// A round takes longer than a player waits for the answer to its Hello.
func TestNobodyIsMovedToAConnectionThatItHasGivenUp(t *testing.T) {
	simulate(t, func(_ *testing.T, r *rig) {
		players := r.crowd(100, 100)
		r.net.SetCost(netsim.Cost{Byte: 20 * time.Microsecond}) // about five seconds a round
		for _, p := range players[:20] {
			p.socket.Rebind(r.newAddress())
			r.run(300 * time.Millisecond)
		}
		r.net.SetCost(netsim.Cost{})
		r.run(5 * time.Second)
		r.checkResumes(players)
		r.checkNobodyLeft(players...)
	})
}

func TestAcknowledgementsAndPingsDoNotWaitForAFanOut(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		players := r.crowd(100, 100)
		var mu sync.Mutex
		var longest time.Duration
		for _, p := range players {
			heardAt := time.Now()
			p.socket.SetFilter(func(d netsim.Datagram) bool {
				mu.Lock()
				defer mu.Unlock()
				if !d.Outbound {
					longest, heardAt = max(longest, time.Since(heardAt)), time.Now()
				}
				return true
			})
		}
		r.net.SetCost(netsim.Cost{Byte: 12 * time.Microsecond}) // about three seconds a round
		r.run(8 * time.Second)
		between(t, "merged ticks", value(r.count.MergedTicks), 80, 160)
		mu.Lock()
		between(t, "the longest silence, in ms", int(longest.Milliseconds()), 1, 950) // players resume after 1,000
		mu.Unlock()
		equal(t, "resumes", value(r.count.Resumes), 0)
		r.checkNobodyLeft(players...)
	})
}

func TestPauseUnderOverloadDropsNobody(t *testing.T) {
	simulate(t, func(_ *testing.T, r *rig) {
		players := r.crowd(500, 5)
		r.net.SetCost(netsim.Cost{Write: 400 * time.Microsecond})
		r.run(time.Second)
		r.net.Stall(1500 * time.Millisecond)
		r.run(13 * time.Second)
		r.checkResumes(players)
		r.checkNobodyLeft(players...)
	})
}

func TestStallOfTheRelayIsNotCountedAsSilence(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		players := r.crowd(10, 5)
		loading, gone := players[0], players[1]
		loading.frozen = true
		gone.vanish()
		r.run(3 * time.Second)
		r.net.Stall(6 * time.Second)
		r.run(9 * time.Second) // six seconds of their silence are their own
		equal(t, "leaves", len(r.cell.told(cell.EventLeave, 0)), 0)
		loading.frozen = false
		r.within(5*time.Second, "the one that is gone times out", func() bool { return !r.cell.present[gone.ID()] })
		r.onTick = nil
		r.awaitWorld(append(players[2:], loading)...)
		equal(t, "leaves", len(r.cell.told(cell.EventLeave, 0)), 1)
	})
}

func TestCellThatOutrunsTheRelayIsPushedBack(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		const n, unseen = 100, 200
		players := r.crowd(20, 50)
		for id := range cell.ObjectID(unseen) {
			r.must(r.cell.Spawn(cell.Object{ID: 1000 + id, Scope: cell.Local}))
		}
		r.net.SetCost(netsim.Cost{Byte: 50 * time.Microsecond}) // over a second a round, in which 4 MB of ticks come
		r.ticks(n, func(i int) {
			r.play(i, players)
			for id := range cell.ObjectID(unseen) {
				r.must(r.cell.SetState(1000+id, at(5000), numbered(i, 1000)))
			}
		})
		equal(t, "detachments", len(r.cell.told(cell.EventDetached, 0)), 0)
		between(t, "ticks that the cell did not merge", value(r.count.CellReceivedBytes)/(unseen*1000), 1, n*2/3)
		r.net.SetCost(netsim.Cost{})
		r.checkPlayed(n, players...)
		r.checkNobodyLeft(players...)
	}, set("cell.backlog=1MiB"))
}
