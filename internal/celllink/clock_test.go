package celllink

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/throng-relay/throng/internal/wire"
)

const testTick = 50 * time.Millisecond

type tickingCell struct {
	Clock
	now  time.Time
	tick wire.Tick
}

// run has ticks arrive, stride at a time and each up to 10 ms late. It returns how often players
// would be told of a new interval.
func (c *tickingCell) run(d, interval time.Duration, stride int) (told int) {
	random := rand.New(rand.NewPCG(1, 2))
	for range int(d/interval) / stride {
		c.now, c.tick = c.now.Add(interval*time.Duration(stride)), c.tick+wire.Tick(stride)
		before := c.toldTickUS
		if c.Observe(c.now.Add(time.Duration(random.IntN(10_000))*time.Microsecond), c.tick); c.toldTickUS != before {
			told++
		}
	}
	return told
}

func (c *tickingCell) check(t *testing.T, when string, want time.Duration) {
	t.Helper()
	if told := time.Duration(c.toldTickUS) * time.Microsecond; (told - want).Abs() > want/25 {
		t.Errorf("%s: players are told %v, want %v", when, told, want)
	}
}

func TestTickClock(t *testing.T) {
	c := tickingCell{now: time.Unix(1e9, 0), tick: math.MaxUint32 - 300}
	c.run(10*time.Second, testTick, 1)
	c.check(t, "at first", testTick)
	if told := c.run(time.Minute, testTick, 1) + c.run(time.Minute, testTick, 3); told > 1 {
		t.Errorf("jitter, merged ticks and the wrap changed the interval %d times", told)
	}
	c.now = c.now.Add(10 * time.Second)
	c.run(1500*time.Millisecond, testTick, 1)
	c.check(t, "after a pause", testTick)
	c.run(3*time.Second, 2*testTick, 1)
	c.check(t, "at half the rate", 2*testTick)
}

func TestTickClockSurvivesAWholeWrap(t *testing.T) {
	var c Clock
	for i, tick := range []wire.Tick{0, 1 << 30, 2 << 30, 3 << 30, 0} {
		c.Observe(time.Unix(1e9, 0).Add(time.Duration(i)*firstWindow/4), tick)
	}
	if c.interval < 0 {
		t.Errorf("interval %v", c.interval)
	}
}
