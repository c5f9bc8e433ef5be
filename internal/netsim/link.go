package netsim

import (
	"cmp"
	"math/rand/v2"
	"time"
)

const defaultQueue = 200 * time.Millisecond

// A Link is what happens to an endpoint's datagrams, in each direction. The zero Link is perfect.
type Link struct {
	Loss      float64       // the share of datagrams lost
	Duplicate float64       // the share of the rest that arrive twice
	Delay     time.Duration // one way
	Jitter    time.Duration // up to this much more, drawn for each datagram, so it reorders

	BytesPerSecond int           // of payload; 0 is no limit
	Queue          time.Duration // the longest wait for bandwidth before a drop; 0 is 200 ms
}

// A Lane is one direction of a link.
type Lane struct {
	Random    *rand.Rand
	busyUntil time.Time
}

// Cross returns the times at which a datagram sent now arrives: none, one or two.
func (l *Lane) Cross(link Link, size int, now time.Time) []time.Time {
	// Every datagram takes the same draws, so that one's fate does not shift the next one's.
	lost, doubled := l.Random.Float64() < link.Loss, l.Random.Float64() < link.Duplicate
	jitters := []float64{l.Random.Float64(), l.Random.Float64()}

	sent, fits := l.enqueue(link, size, now)
	if lost || !fits {
		return nil
	}
	if !doubled {
		jitters = jitters[:1]
	}
	arrivals := make([]time.Time, len(jitters))
	for i, jitter := range jitters {
		arrivals[i] = sent.Add(link.Delay + time.Duration(jitter*float64(link.Jitter)))
	}
	return arrivals
}

func (l *Lane) enqueue(link Link, size int, now time.Time) (sent time.Time, fits bool) {
	if link.BytesPerSecond <= 0 {
		return now, true
	}
	wait := max(0, l.busyUntil.Sub(now))
	if wait > cmp.Or(link.Queue, defaultQueue) {
		return now, false
	}
	l.busyUntil = now.Add(wait + time.Duration(size)*time.Second/time.Duration(link.BytesPerSecond))
	return l.busyUntil, true
}
