package celllink

import (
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
}

const (
	// The first estimate comes soon. Later ones cover enough ticks that jitter does not show.
	firstWindow, clockWindow = 100 * time.Millisecond, time.Second
	clockTolerance           = 0.03
	// After this silence the cell is taken to have paused, and not to have slowed down.
	clockPause = 2 * time.Second
)

// Interval returns the time between ticks, or 0 until it is known.
func (c *Clock) Interval() time.Duration { return c.interval }

// TickUS returns the interval as players are told it.
func (c *Clock) TickUS() uint32 { return c.toldTickUS }

// Paused says whether the cell has stopped ticking, or has not begun.
func (c *Clock) Paused(now time.Time) bool { return now.Sub(c.lastAt) >= clockPause }

// Observe notes a tick's arrival, and returns the time since the arrival before.
func (c *Clock) Observe(at time.Time, tick wire.Tick) (gap time.Duration) {
	if !c.lastAt.IsZero() {
		gap = at.Sub(c.lastAt)
	}
	c.lastAt = at
	elapsed := at.Sub(c.startAt)
	if c.startAt.IsZero() || gap > clockPause {
		c.startAt, c.startTick = at, tick
	} else if elapsed >= clockWindow || c.interval == 0 && elapsed >= firstWindow {
		measured := elapsed / time.Duration(max(tick-c.startTick, 1))
		if (measured - c.interval).Abs() < c.interval/10 {
			measured = (measured + 3*c.interval) / 4
		}
		c.interval, c.startAt, c.startTick = measured, at, tick
		if told := time.Duration(c.toldTickUS) * time.Microsecond; float64((measured - told).Abs()) > clockTolerance*float64(measured) {
			c.toldTickUS = uint32(measured.Microseconds())
		}
	}
	return gap
}
