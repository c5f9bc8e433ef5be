package celllink

import (
	"math"
	"time"

	"github.com/throng-relay/throng/internal/wire"
)

// A Clock measures how fast the cell ticks.
type Clock struct {
	interval   time.Duration
	toldTickUS uint32 // follows interval only when that has really changed, since all players hear of it

	lastAt    time.Time
	startAt   time.Time // of the window being measured
	startTick wire.Tick

	lastTick  wire.Tick
	wasLong   bool      // the gap before the latest tick
	stalledAt time.Time // when the latest stall ended

	// A quiet player counts on from this tick at the told interval.
	lineAt   time.Time
	lineTick wire.Tick
	offLine  int // arrivals in a row
	sinceNew int // arrivals since the line was drawn
}

const (
	// The first estimate comes soon. Later ones cover enough ticks that jitter does not show.
	firstWindow, clockWindow = 100 * time.Millisecond, time.Second
	clockTolerance           = 0.03
	// After this silence the cell is taken to have paused, and not to have slowed down.
	clockPause = 2 * time.Second
	// One gap of stallGaps intervals is a stall too. The cell may hurry for catchUp after it.
	stallGaps, catchUp = 3, 250 * time.Millisecond

	// Players are told the tick when two in a row are this far from where they would count it.
	offTicks, minOff = 0.75, 10 * time.Millisecond
	// They are then also told the interval, if that is off by more than this share.
	driftTolerance = 0.003
	// lastBeacon is the last arrival after that at which they are told again, against loss.
	lastBeacon = 64
)

// Interval returns the time between ticks, or 0 until it is known.
func (c *Clock) Interval() time.Duration { return c.interval }

// TickUS returns the interval as players are told it.
func (c *Clock) TickUS() uint32 { return c.toldTickUS }

// Paused says whether the cell has stopped ticking, or has not begun.
func (c *Clock) Paused(now time.Time) bool { return now.Sub(c.lastAt) >= clockPause }

// Beacon says whether players must hear of the latest tick, because they may have lost count of the ticks.
func (c *Clock) Beacon() bool {
	return !c.lineAt.IsZero() && c.sinceNew <= lastBeacon && c.sinceNew&(c.sinceNew-1) == 0
}

// Observe notes a tick's arrival, and returns the time since the arrival before.
func (c *Clock) Observe(at time.Time, tick wire.Tick) (gap time.Duration) {
	if !c.lastAt.IsZero() {
		gap = at.Sub(c.lastAt)
	}
	long := c.interval > 0 && gap > minOff && gap/time.Duration(max(tick-c.lastTick, 1)) > stallGaps*c.interval
	if long && !c.wasLong {
		c.stalledAt = at
	} else if long { // it has slowed down
		c.stalledAt = time.Time{}
	}
	c.lastAt, c.lastTick, c.wasLong = at, tick, long
	told := c.toldTickUS
	c.measure(at, tick, gap)
	c.checkLine(at, tick, told != c.toldTickUS)
	return gap
}

func (c *Clock) measure(at time.Time, tick wire.Tick, gap time.Duration) {
	elapsed := at.Sub(c.startAt)
	if c.startAt.IsZero() || gap > clockPause || at.Sub(c.stalledAt) < catchUp {
		c.startAt, c.startTick = at, tick
	} else if elapsed >= clockWindow || c.interval == 0 && elapsed >= firstWindow {
		measured := elapsed / time.Duration(max(tick-c.startTick, 1))
		if (measured - c.interval).Abs() < c.interval/10 {
			measured = (measured + 3*c.interval) / 4
		}
		c.interval, c.startAt, c.startTick = measured, at, tick
		c.tell(clockTolerance)
	}
}

func (c *Clock) told() time.Duration { return time.Duration(c.toldTickUS) * time.Microsecond }

func (c *Clock) tell(tolerance float64) {
	if float64((c.interval - c.told()).Abs()) > tolerance*float64(c.interval) {
		c.toldTickUS = uint32(c.interval.Microseconds())
	}
}

func (c *Clock) checkLine(at time.Time, tick wire.Tick, retold bool) {
	if c.toldTickUS == 0 {
		return
	}
	interval := c.told().Seconds()
	off := math.Abs(at.Sub(c.lineAt).Seconds() - float64(tick-c.lineTick)*interval)
	c.offLine, c.sinceNew = c.offLine+1, min(c.sinceNew+1, lastBeacon+1)
	if off <= max(offTicks*interval, minOff.Seconds()) {
		c.offLine = 0
	}
	if retold || c.offLine >= 2 {
		c.tell(driftTolerance)
		c.lineAt, c.lineTick, c.offLine, c.sinceNew = at, tick, 0, 0
	}
}
