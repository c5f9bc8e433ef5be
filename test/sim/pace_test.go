package sim

import (
	"testing"
	"time"

	"github.com/throng-relay/throng/client"
	"github.com/throng-relay/throng/internal/netsim"
)

func TestRouteThatGrowsLongerKeepsItsRate(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		p := r.join(clean())
		r.awaitOwnPort(p)
		r.cell.spawnMany(10)
		r.onTick = func() { r.cell.moveMany(10) }
		r.run(3 * time.Second)
		p.path.SetLink(netsim.Link{Delay: 200 * time.Millisecond, Jitter: 10 * time.Millisecond})
		r.run(15 * time.Second)
		before := p.seen[client.EventState]
		r.run(5 * time.Second)
		between(t, "states in 100 ticks", p.seen[client.EventState]-before, 950, 1020)
	})
}

func TestSilentPlayerGetsFewStatesUntilItIsHeardAgain(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		p := r.join(clean())
		r.awaitOwnPort(p)
		r.cell.spawnMany(10)
		r.onTick = func() { r.cell.moveMany(10) }
		statesIn := func(d time.Duration) int {
			before := value(r.count.States)
			r.run(d)
			return value(r.count.States) - before
		}
		r.run(time.Second)
		p.frozen = true
		r.run(2 * time.Second)
		between(t, "states in 20 ticks of silence", statesIn(time.Second), 0, 20)
		p.frozen = false
		r.run(5 * time.Second)
		equal(t, "states in 20 ticks after it", statesIn(time.Second), 200)
	})
}
