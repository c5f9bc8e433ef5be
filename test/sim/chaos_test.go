package sim

import (
	"errors"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/throng-relay/throng/cell"
	"github.com/throng-relay/throng/client"
)

// Outages, changes of address and resyncs fall on one another, and on the redirects that follow them.
func TestEverythingAtOnce(t *testing.T) {
	simulateSeeds(t, func(t *testing.T, r *rig) {
		const n, objects = 400, 15
		random := rand.New(rand.NewPCG(r.seed, 1))
		players := r.joinMany(4, awful())
		r.ticks(n, func(i int) {
			r.play(i, players)
			r.churn(random, objects)
			for j, p := range players {
				switch (i + 10*j) % 160 {
				case 0: // far enough apart that they do not add up to a time-out
					r.trouble(random, p)
				case 30:
					p.socket.SetLink(awful())
					p.frozen = false
				}
				if random.IntN(100) == 0 {
					r.must(r.cell.Resync(p.ID()))
				}
			}
		})
		for _, p := range players {
			p.socket.SetLink(awful())
			p.frozen = false
		}
		for id := range cell.ObjectID(objects + 1) {
			if _, alive := r.cell.states[id]; alive {
				r.cell.move(id, 10)
			}
		}
		r.awaitWorld(players...)
		r.checkPlayed(n, players...)
		equal(t, "joins", len(r.cell.told(cell.EventJoin, 0)), len(players))
	}, patient())
}

// churn spawns, moves, calls and destroys objects, in view and out of it.
func (r *rig) churn(random *rand.Rand, objects cell.ObjectID) {
	for id := cell.ObjectID(1); id <= objects; id++ {
		_, alive := r.cell.states[id]
		switch roll := random.IntN(20); {
		case !alive:
			r.cell.spawn(id, []cell.Scope{cell.Known, cell.Local, cell.Global}[roll%3], 10)
		case roll == 0:
			r.must(r.cell.Call("+Die", id, nil))
			r.cell.destroy(id)
		case roll < 10:
			r.cell.move(id, float32(random.IntN(130)))
		}
	}
}

func (r *rig) trouble(random *rand.Rand, p *player) {
	switch random.IntN(3) {
	case 0:
		p.socket.Rebind(r.newAddress())
	case 1:
		p.socket.SetLink(cut())
	default:
		p.frozen = true
	}
}

// Each input bears the number of the cell that the player believed to be there.
func TestCellsComeAndGoInQuickSuccession(t *testing.T) {
	simulateSeeds(t, func(t *testing.T, r *rig) {
		const lives = 20
		random, players := rand.New(rand.NewPCG(r.seed, 1)), r.joinMany(4, awful())
		for life := range lives {
			r.loseCell()
			r.cell = r.dialCell(nil)
			r.cell.spawnMany(1 + life)
			r.cell.onJoin = func(e cell.Event) {
				r.must(r.cell.Accept(e.Player, numbered(life, 0)))
				r.must(r.cell.FocusAt(e.Player, at(0)))
			}
			r.until("the cell attaches", func() bool { return r.cell.attached })
			r.ticks(random.IntN(30), func(int) {
				r.cell.moveMany(1 + life)
				for _, p := range players {
					if err := p.Input("Life", []byte(p.welcome)); !errors.Is(err, client.ErrNotJoined) {
						r.must(err)
					}
				}
			})
			for _, e := range r.cell.told(cell.EventInput, 0) {
				equal(t, "the cell that an input was meant for", number(e.Payload), life)
			}
		}
		r.awaitReady(players...)
		r.awaitWorld(players...)
	})
}

func TestLeaveFollowsTheLastInput(t *testing.T) {
	simulateSeeds(t, func(t *testing.T, r *rig) {
		players := r.joinMany(10, awful())
		for i, p := range players { // at each stage of the redirect
			for j := range 20 {
				r.must(p.Input("Count", numbered(j, 500)))
			}
			p.Leave()
			r.run(time.Duration(i) * frame)
		}
		r.until("all have left", func() bool { return len(r.cell.present) == 0 })
		for _, p := range players {
			r.awaitEnd(p, client.ReasonLeft)
			counting(t, "inputs", r.cell.inputs(p.ID(), "Count"), 20)
		}
		equal(t, "leaves", value(r.count.Leave("left")), len(players))
		r.run(tick)
		equal(t, "sockets", r.net.Sockets(), 1)
	})
}
