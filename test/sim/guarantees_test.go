package sim

import (
	"math/rand/v2"
	"net"
	"testing"
	"time"

	"github.com/throng-relay/throng/cell"
	"github.com/throng-relay/throng/client"
	"github.com/throng-relay/throng/internal/netsim"
)

func TestJoinAndSeeState(t *testing.T) {
	simulateBoth(t, func(t *testing.T, r *rig) {
		r.cell.spawn(1, cell.Known, 10)
		p := r.dial(clean(), client.Options{Data: []byte("ann")})
		r.awaitWorld(p)
		r.awaitOwnPort(p)
		r.ticks(10, func(int) { r.cell.move(1, 10) })
		r.awaitWorld(p)
		equal(t, "welcome data", p.welcome, "ann")
		equal(t, "address", r.cell.told(cell.EventJoin, 0)[0].Address, p.path.LocalAddr())
		equal(t, "states", p.seen[client.EventState], 10)
		p.Leave()
		r.awaitLeave(p, client.ReasonLeft)
	})
}

func TestGuaranteeOnceAndInOrder(t *testing.T) {
	simulateBothSeeds(t, func(t *testing.T, r *rig) {
		const n = 200
		players := r.joinMany(3, awful())
		r.ticks(n, func(i int) {
			size := []int{8, 300, 8, 3000}[i%4]
			r.must(r.cell.Call("Count", 0, numbered(i, size)))
			r.must(r.cell.CallTo(cell.ToAll(0), "Loose", 0, numbered(i, size), cell.Unreliable))
			for _, p := range players {
				r.must(p.Input("Count", numbered(i, size)))
			}
		})
		r.untilAll("all calls and inputs", players, func(p *player) bool {
			return len(p.calls["Count"]) >= n && len(r.cell.inputs(p.ID(), "Count")) >= n
		})
		r.run(2 * time.Second)
		for _, p := range players {
			counting(t, "calls", p.calls["Count"], n)
			counting(t, "inputs", r.cell.inputs(p.ID(), "Count"), n)
			loose := p.calls["Loose"]
			between(t, "unreliable calls", len(loose), 1, n-1)
			last := -1
			for _, next := range loose {
				between(t, "the next unreliable call", next, last+1, n)
				last = next
			}
		}
	})
}

// Each player's isInTurn does the checking. An id is used again at once, as is its slot.
func TestGuaranteeSpawnFirst(t *testing.T) {
	simulateBothSeeds(t, func(t *testing.T, r *rig) {
		const objects = 12
		players, random := r.joinMany(3, awful()), rand.New(rand.NewPCG(1, 2))
		inView, hits, deaths := map[cell.ObjectID]bool{}, 0, 0
		r.run(tick)
		r.ticks(200, func(int) {
			for id := cell.ObjectID(1); id <= objects; id++ {
				_, alive := r.cell.states[id]
				was := inView[id]
				switch roll := random.IntN(10); {
				case !alive:
					r.cell.spawn(id, []cell.Scope{cell.Known, cell.Local}[id%2], 10)
					inView[id] = true
				case roll == 0 && was:
					r.must(r.cell.Call("+Die", id, numbered(deaths, 0)))
					deaths++
					r.cell.destroy(id)
					inView[id] = false
					continue
				default:
					inView[id] = roll > 2
					r.cell.move(id, map[bool]float32{true: 10, false: 500}[inView[id]])
				}
				if r.must(r.cell.Call("+Hit", id, numbered(hits, 0))); was || inView[id] {
					hits++
				}
			}
		})
		r.untilAll("all calls", players, func(p *player) bool { return len(p.calls["+Hit"]) >= hits && len(p.calls["+Die"]) >= deaths })
		r.run(time.Second)
		for _, p := range players {
			counting(t, "calls in view", p.calls["+Hit"], hits)
			counting(t, "calls in the tick of death", p.calls["+Die"], deaths)
			between(t, "states", p.seen[client.EventState], 1, 200*objects)
		}
	})
}

func TestGuaranteeConverges(t *testing.T) {
	simulateBothSeeds(t, func(t *testing.T, r *rig) {
		const objects = 100
		r.cell.spawnMany(objects)
		players := r.joinMany(3, awful())
		r.ticks(objects, func(i int) { r.cell.moveMany(objects - i) }) // one more stops in each tick
		r.awaitWorld(players...)
		r.run(2 * time.Second)
		states := value(r.count.States)
		r.run(5 * time.Second)
		equal(t, "states sent for a still world", value(r.count.States)-states, 0)
		r.awaitWorld(players...)
	})
}

func TestGuaranteeFreshOnEntry(t *testing.T) {
	simulateBothSeeds(t, func(t *testing.T, r *rig) {
		type truth struct {
			state int
			owner cell.PlayerID
		}
		history := map[cell.Tick]truth{}
		p, owners := r.join(awful()), r.joinMany(2, clean())
		r.cell.spawn(1, cell.Known, 500)
		r.cell.spawn(2, cell.Local, 500)
		p.onEvent = func(e *client.Event) {
			if e.Kind == client.EventEnter {
				equal(t, "on entry", truth{number(e.State), e.Owner}, history[e.Tick])
			}
		}
		r.run(tick)
		r.ticks(210, func(i int) {
			owner := owners[i/3%2].ID()
			for id := cell.ObjectID(1); id <= 2; id++ {
				r.cell.move(id, []float32{500, 10}[i/7%2])
				r.must(r.cell.SetOwner(id, owner))
			}
			history[r.cell.Tick()] = truth{r.cell.states[1], owner}
		})
		r.awaitWorld(p)
		equal(t, "entries", p.seen[client.EventEnter], 2*15)
	})
}

func TestGuaranteeLossStaysLocal(t *testing.T) {
	simulateBothSeeds(t, func(t *testing.T, r *rig) {
		r.cell.spawnMany(5)
		p := r.join(awful())
		r.awaitWorld(p)
		r.awaitOwnPort(p)
		r.jam(p)
		r.ticks(60, func(int) { r.cell.moveMany(5) })
		equal(t, "calls while they are lost", len(p.calls["Marked"]), 0)
		for id, o := range p.objects {
			between(t, "ticks by which a state is behind", r.cell.states[id]-o.state, 0, 15)
		}
		p.stallStream(false)
		r.until("the call arrives", func() bool { return len(p.calls["Marked"]) == 1 })
	})
}

// trickle passes on a cell's stream a few bytes at a time.
type trickle struct{ net.Conn }

func (c trickle) Write(b []byte) (n int, err error) {
	for n < len(b) && err == nil {
		var wrote int
		wrote, err = c.Conn.Write(b[n:min(n+97, len(b))])
		n += wrote
		time.Sleep(9 * time.Millisecond)
	}
	return n, err
}

func TestGuaranteeWholeTicks(t *testing.T) {
	simulateBothSeeds(t, func(t *testing.T, r *rig) {
		const objects = 40
		r.attachThrough(func(conn net.Conn) net.Conn { return trickle{conn} })
		r.cell.spawnMany(objects)
		witness := r.join(clean()) // gets all of a round at one instant
		players := append(r.joinMany(2, awful()), witness)
		r.awaitWorld(players...)
		r.awaitOwnPort(witness)
		r.onFrame = func() {
			ticks := len(witness.calls["First"])
			equal(t, "the last calls of ticks, beside the first", len(witness.calls["Last"]), ticks)
			for _, o := range witness.objects {
				equal(t, "an object's state, beside the calls of its tick", o.state, ticks)
			}
		}
		stateAt := map[cell.Tick]int{}
		for _, p := range players {
			p.onEvent = func(e *client.Event) {
				if e.Kind == client.EventState {
					equal(t, "the state of a tick", number(e.State), stateAt[e.Tick])
				}
			}
		}
		r.ticks(60, func(i int) {
			r.must(r.cell.Call("First", 0, numbered(i, 0)))
			r.cell.moveMany(objects)
			r.must(r.cell.Call("Last", 0, numbered(i, 0)))
			for later := range cell.Tick(1000) {
				stateAt[r.cell.Tick()+later] = r.cell.states[1]
			}
		})
		r.awaitWorld(players...)
	})
}

func TestGuaranteeNobodyWaits(t *testing.T) {
	simulateBothSeeds(t, func(t *testing.T, r *rig) {
		const n = 200
		r.cell.spawnMany(10)
		good, bad := r.join(clean()), r.joinMany(5, awful())
		r.awaitWorld(good)
		r.awaitOwnPort(good)
		lossy, deaf, thin, loud, blocked := bad[0], bad[1], bad[2], bad[3], bad[4]
		deaf.frozen = true
		thin.path.SetLink(netsim.Link{BytesPerSecond: 1000})
		r.ticks(n, func(i int) {
			between(t, "calls on their way", i-len(good.calls["Count"]), 0, 2)
			between(t, "inputs on their way", i-len(r.cell.inputs(good.ID(), "Count")), 0, 1)
			between(t, "states on their way", i-good.objects[1].state, 0, 2)
			r.net.FailSends(blocked.path.LocalAddr(), i >= 20 && i < 30)
			r.cell.moveMany(10)
			r.must(r.cell.Call("Count", 0, numbered(i, 2000)))
			r.must(r.cell.CallTo(cell.ToList(good.ID(), deaf.ID()), "Loose", 0, numbered(i, 0), cell.Unreliable))
			r.must(good.Input("Count", numbered(i, 0)))
			for range 50 {
				r.must(loud.InputUnreliable("Noise", nil))
			}
		})
		r.alive(good, lossy, loud, blocked)
		equal(t, "players dropped as too slow", value(r.count.Leave("too_slow")), 2)
		between(t, "inputs dropped", r.drops("input_rate"), 1, n*50)
		between(t, "unreliable calls dropped behind a backlog", r.drops("call_congested"), 10, n)
		if r.memory == nil { // only a kernel refuses writes
			between(t, "failed sends", r.net.FailedSends(), 10, 1000)
		}
		equal(t, "failed sends counted", r.drops("send_failed"), r.net.FailedSends())
		r.run(tick)
		counting(t, "calls", good.calls["Count"], n)
		counting(t, "unreliable calls", good.calls["Loose"], n)
	}, set("players.backlog=256KiB", "players.input_rate=50"))
}

// The cell goes on ticking, and each packet that it sends to native players earns it a warning.
func TestGuaranteeNobodyWaitsForACellThatDoesNotRead(t *testing.T) {
	simulateBoth(t, func(t *testing.T, r *rig) {
		const n, perTick = 40, 1000
		valve := r.attachThroughValve()
		r.cell.allowWarnings = true
		r.cell.spawnMany(1)
		p := r.join(clean())
		r.awaitWorld(p)
		r.awaitOwnPort(p)
		valve.shut()
		r.ticks(n, func(i int) {
			between(t, "states on their way", i-p.objects[1].state, 0, 2)
			r.cell.moveMany(1)
			for range perTick {
				r.must(r.cell.Send(cell.ToAll(0), 0, 0, nil, 0))
			}
		})
		valve.open()
		r.run(time.Second)
		between(t, "warnings dropped", r.drops("report_backlog"), n*perTick/2, n*perTick-1)
		equal(t, "warnings told or counted", len(r.cell.told(cell.EventWarning, 0))+r.drops("report_backlog"), n*perTick)
		equal(t, "the cell is attached", r.cell.attached, true)
	})
}
