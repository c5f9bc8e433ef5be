package schedule

import (
	"math"
	"sync"
	"sync/atomic"
	"time"
)

// Stall is the gap between two readings of a Clock past which the relay is taken not to have run. The loop reads its
// clock more often than this, even when it is idle.
const Stall = 300 * time.Millisecond

// A Clock tells the time, and notices when the relay has lost some: to a pause, a quota or a long step.
type Clock struct {
	born time.Time
	lost atomic.Int64

	mu   sync.Mutex
	last time.Time
}

// NewClock starts a clock.
func NewClock() *Clock {
	now := time.Now()
	return &Clock{born: now, last: now}
}

// Now returns the time. Lost covers every stall before it.
func (c *Clock) Now() time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	now := time.Now()
	if gap := now.Sub(c.last); gap > Stall {
		c.lost.Add(int64(gap))
	}
	c.last = now
	return now
}

// Lost returns the sum of all stalls.
func (c *Clock) Lost() time.Duration { return time.Duration(c.lost.Load()) }

// Since returns a time as an offset from the clock's start. The zero time, which no deadline can be, gives 0.
func (c *Clock) Since(t time.Time) time.Duration {
	if t.IsZero() {
		return 0
	}
	return t.Sub(c.born)
}

// Running is Since less the time lost, for judging the silence of others.
func (c *Clock) Running(now time.Time) time.Duration { return c.Since(now) - c.Lost() }

// An Alarm holds the earliest of many deadlines, so that none need be looked at until one has passed.
// The zero Alarm is due.
type Alarm struct{ earliest atomic.Int64 }

// Set makes sure that the alarm is due by the given time.
func (a *Alarm) Set(at time.Duration) {
	for {
		earliest := a.earliest.Load()
		if int64(at) >= earliest || a.earliest.CompareAndSwap(earliest, int64(at)) {
			return
		}
	}
}

// Due says whether a deadline has passed.
func (a *Alarm) Due(now time.Duration) bool { return a.earliest.Load() <= int64(now) }

// Clear forgets all deadlines. The caller then asks each Deadline whether it has Passed.
func (a *Alarm) Clear() { a.earliest.Store(math.MaxInt64) }

// A Deadline is one of those that an Alarm watches. The zero Deadline has passed.
type Deadline struct{ at atomic.Int64 }

// Set moves the deadline.
func (d *Deadline) Set(alarm *Alarm, at time.Duration) {
	if d.at.Load() != int64(at) { // a store would take the cache line from the other cores
		d.at.Store(int64(at))
	}
	alarm.Set(at)
}

// Passed says whether the deadline has passed. If not, it sets the alarm for it.
func (d *Deadline) Passed(alarm *Alarm, now time.Duration) bool {
	at := time.Duration(d.at.Load())
	if at > now {
		alarm.Set(at)
	}
	return at <= now
}
