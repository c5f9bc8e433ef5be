package session

import (
	"time"

	"github.com/throng-relay/throng/internal/transport"
)

const (
	// A path is overloaded when its queue delays datagrams by this much, or it needs this share of
	// resends. Both lie above what polling once a tick, or ordinary loss, brings about.
	overloadDelay = 250 * time.Millisecond
	overloadLoss  = 0.5
	minPace       = 0.02
	// fullQueueLoss is less than a path loses whose queue is full.
	fullQueueLoss = 0.1
	levelSamples  = 4
	// silentAfter is two of a player's ping intervals. States sent after that would only wait in some queue.
	silentAfter = time.Second
)

// A pacer gives an overloaded path fewer states, which are then newer. It tries for more again, slowly at first, and
// ever faster while the path's queue stays empty.
type pacer struct {
	calm   float32       // reviews in a row with little delay in the path's queue
	delay  time.Duration // in the path's queue, at the last review
	detour time.Duration // what the route itself has added to the least round trip

	// The delay and the pace when an overload last began or changed much, and the round trips measured since.
	onsetDelay time.Duration
	onsetPace  float32
	level      int
	rtt        time.Duration // at the last review
}

// next returns the pace after a review. Resent says that something was sent again since the last.
func (p *pacer) next(pace float32, path transport.Path, resent bool) float32 {
	before, excess := p.delay, path.LatestRTT-path.MinRTT
	p.detour = min(p.detour, max(excess, 0))
	p.delay, p.calm = excess-p.detour, min(p.calm+1, 10)
	if p.delay > overloadDelay/2 {
		p.calm = 0
	}
	if p.isDetour(pace, path) {
		p.detour, p.delay, p.onsetDelay = excess, 0, 0
		return p.onsetPace
	}
	switch {
	case path.Loss > overloadLoss && resent, min(before, p.delay) > overloadDelay && p.delay >= before:
		p.calm = 0
		return max(pace*0.6, minPace)
	case p.delay > overloadDelay: // one late answer, or a queue that is emptying
		return pace
	}
	return min(pace*(1.03+0.005*p.calm*p.calm), 1)
}

// isDetour tells a longer route from a queue of our own making. With a quarter of the states, a queue would have
// shrunk, grown or overflowed.
func (p *pacer) isDetour(pace float32, path transport.Path) bool {
	measured := path.RTT != p.rtt // a queue that grows fast holds the next answer back for seconds
	p.rtt = path.RTT
	switch {
	case p.delay <= overloadDelay:
		p.onsetDelay = 0
	case (p.delay - p.onsetDelay).Abs() >= p.onsetDelay/4:
		p.onsetDelay, p.onsetPace, p.level = p.delay, pace, 0
	case measured:
		p.level++
		return p.level >= levelSamples && pace <= max(p.onsetPace/4, minPace) && path.Loss < fullQueueLoss
	}
	return false
}
