package sim

import (
	"maps"
	"math/rand/v2"
	"net/netip"
	"runtime"
	"runtime/pprof"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/throng-relay/throng/cell"
	"github.com/throng-relay/throng/client"
	"github.com/throng-relay/throng/internal/enet"
	"github.com/throng-relay/throng/internal/netsim"
)

// junk returns, in turn, the start of a handshake, garbage and an empty datagram.
func junk(i int, random *rand.Rand) []byte {
	switch i % 3 {
	case 0:
		var batch enet.Batch
		p := enet.Dial(&enet.Config{}, time.Now(), uint16(i%enet.NoPeer), random.Uint32(), 0, 1)
		p.Flush(&batch, time.Now())
		p.Seal(&batch)
		return batch.Data
	case 1:
		garbage := make([]byte, 1+random.IntN(100))
		for i := range garbage {
			garbage[i] = byte(random.Uint32())
		}
		return garbage
	}
	return nil
}

func liveHeap() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // the second empties the pools
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

// play has the cell call every player, and every player the cell.
func (r *rig) play(i int, players []*player) {
	r.must(r.cell.Call("Count", 0, numbered(i, 0)))
	for _, p := range players {
		r.must(p.Input("Count", numbered(i, 0)))
	}
}

func (r *rig) checkPlayed(n int, players ...*player) {
	r.t.Helper()
	r.untilAll("all calls and inputs", players, func(p *player) bool {
		return len(p.calls["Count"]) >= n && len(r.cell.inputs(p.ID(), "Count")) >= n
	})
	r.run(time.Second) // for any that come twice
	r.alive(players...)
	for _, p := range players {
		counting(r.t, "calls", p.calls["Count"], n)
		counting(r.t, "inputs", r.cell.inputs(p.ID(), "Count"), n)
	}
}

func TestFloodCostsNobodyAnything(t *testing.T) {
	simulateAlone(t, 1, func(t *testing.T, r *rig) {
		const ticks, perTick = 20, 1500
		players, random := r.joinMany(200, clean()), rand.New(rand.NewPCG(1, 2))
		r.awaitOwnPort(players...)
		infos, sockets, goroutines := r.relay.Players(), r.net.Sockets(), r.goroutines()
		portOf := func(p *player) netip.AddrPort { return netip.AddrPortFrom(welcome().Addr(), infos[p.ID()-1].Port) }
		stranger := r.net.Endpoint(r.newAddress(), netsim.Link{})
		flood := func(i int) {
			r.play(i, players)
			for j := range perTick {
				r.must(stranger.WriteTo(junk(j, random), welcome()))
			}
			for j, p := range players {
				r.must(stranger.WriteTo(junk(i+j, random), portOf(p)))
				r.must(p.socket.WriteTo(junk(i+j, random), portOf(p)))
			}
		}
		r.ticks(ticks/2, flood)
		equal(t, "sockets", r.net.Sockets(), sockets)
		equal(t, "goroutines", r.goroutines(), goroutines)
		newcomer := r.dial(clean(), client.Options{})
		r.ticks(ticks/2, func(i int) { flood(ticks/2 + i) })
		equal(t, "the newcomer got in meanwhile", r.cell.ready[newcomer.ID()], true)

		r.checkPlayed(ticks, players...)
		equal(t, "joins", len(r.cell.told(cell.EventJoin, 0)), len(players)+1)
		equal(t, "resumes", value(r.count.Resumes), 0)
		between(t, "bytes sent back", stranger.Traffic().ReceivedBytes, 1, stranger.Traffic().SentBytes)
		between(t, "drops", r.drops("garbage")+r.drops("unknown_peer"), ticks*perTick*2/3, ticks*perTick)
	})
}

func TestFloodLeavesMemoryFlat(t *testing.T) {
	simulateAlone(t, 1, func(t *testing.T, r *rig) {
		const remembered = 65536
		random, stranger := rand.New(rand.NewPCG(1, 2)), r.net.Endpoint(r.newAddress(), netsim.Link{})
		var answers atomic.Int64
		stranger.SetFilter(func(d netsim.Datagram) bool {
			if !d.Outbound {
				answers.Add(1)
				between(t, "the size of an answer", len(d.Data), 1, 52) // that of a CONNECT
			}
			return d.Outbound
		})
		flood := func(handshakes int) int {
			for i := range handshakes {
				if i%1000 == 0 {
					r.step()
					stranger.Rebind(r.newAddress())
				}
				r.must(stranger.WriteTo(junk(3*(i%1000), random), welcome()))
			}
			r.step()
			return liveHeap()
		}
		empty := liveHeap()
		full := flood(remembered)
		between(t, "bytes that the first flood took", full-empty, -1<<20, 32<<20)
		between(t, "bytes that the second flood took", flood(remembered/2)-full, -1<<20, 256<<10)
		equal(t, "answers", answers.Load(), remembered*3/2)
		r.join(clean())
	})
}

func TestFloodOfSilentConnectionsIsBounded(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		const lobby, extra = 16384, 100
		p := r.join(clean())
		r.awaitOwnPort(p)
		for range lobby + extra {
			r.connect(welcome(), enet.Config{})
		}
		r.ticks(2, func(i int) { r.play(i, []*player{p}) })
		equal(t, "connections dropped", r.drops("lobby_full"), extra)
		r.peers = nil
		r.checkPlayed(2, p)
		r.run(2 * time.Second)
		r.join(clean())
	}, set("players.timeout=2s"))
}

// goroutines counts those of the simulation. NumGoroutine would now and then count one that is exiting, or running a finalizer.
func (r *rig) goroutines() int {
	synctest.Wait()
	var stacks strings.Builder
	r.must(pprof.Lookup("goroutine").WriteTo(&stacks, 2))
	return strings.Count(stacks.String(), ", synctest bubble ")
}

func TestFiveHundredJoinVanishAndReturn(t *testing.T) {
	simulateAlone(t, 1, func(t *testing.T, r *rig) {
		const stayers, crowd = 50, 500
		players := r.joinMany(stayers, clean())
		r.awaitOwnPort(players...)
		sockets, goroutines, played := r.net.Sockets(), r.goroutines(), 0
		between(t, "goroutines at first", goroutines, stayers, 2*stayers)
		ids := slices.Collect(maps.Keys(r.cell.present))
		r.onTick = func() {
			r.must(r.cell.CallTo(cell.ToList(ids...), "Count", 0, numbered(played, 0), 0))
			played++
		}
		for round := 1; round <= 2; round++ {
			visitors := r.joinMany(crowd, clean())
			r.awaitOwnPort(visitors...)
			for _, p := range visitors {
				p.vanish()
			}
			r.until("the crowd has timed out", func() bool { return len(r.cell.present) == stayers })
			r.run(tick)
			equal(t, "joins", len(r.cell.told(cell.EventJoin, 0)), stayers+round*crowd)
			equal(t, "leaves", len(r.cell.told(cell.EventLeave, 0)), round*crowd)
			equal(t, "time-outs", value(r.count.Leave("timeout")), round*crowd)
			equal(t, "sockets", r.net.Sockets(), sockets)
			equal(t, "goroutines", r.goroutines(), goroutines)
			equal(t, "players on their own ports", r.relay.Status().OnOwnPort, stayers)
		}
		r.onTick = nil
		r.run(time.Second)
		for _, p := range players {
			counting(t, "calls", p.calls["Count"], played)
		}
	}, set("redirect.ports=20000-20549", "players.timeout=2s"))
}

func TestSlowPlayerIsDroppedAndToldSo(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		players := r.joinMany(50, clean())
		r.awaitOwnPort(players...)
		slow, calls := players[0], 0
		slow.socket.SetLink(netsim.Link{BytesPerSecond: 2000, Delay: 5 * time.Millisecond})
		r.onTick = func() {
			r.must(r.cell.Call("Count", 0, numbered(calls, 5000)))
			calls++
		}
		r.awaitLeave(slow, client.ReasonTooSlow)
		r.onTick = nil
		r.run(time.Second)
		for _, p := range players[1:] {
			counting(t, "calls", p.calls["Count"], calls)
		}
	}, set("players.backlog=256KiB"))
}

// With default settings the backlog takes 40 s to pass its bound, which is longer than the time-out.
func TestSlowPlayerIsNotMistakenForSilent(t *testing.T) {
	simulate(t, func(_ *testing.T, r *rig) {
		slow := r.join(netsim.Link{BytesPerSecond: 2000, Delay: 5 * time.Millisecond})
		r.onTick = func() { r.must(r.cell.Call("Count", 0, numbered(0, 5000))) }
		r.awaitLeave(slow, client.ReasonTooSlow)
	})
}
