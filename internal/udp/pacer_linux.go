package udp

import "time"

// worthBunching is how many datagrams a pause must be expected to gather to earn its delay.
const worthBunching = 3

// A pacer decides how long a loop rests between batches.
type pacer struct {
	longest time.Duration
	lastEnd time.Time
}

// pause takes a batch that ran from start to end. The time that it took comes off the pause,
// because datagrams have been gathering meanwhile.
func (p *pacer) pause(start, end time.Time, reads int, behind, contended bool) time.Duration {
	gathering := end.Sub(p.lastEnd)
	p.lastEnd = end
	if busy := p.longest*time.Duration(reads)/worthBunching >= gathering; behind || !busy && !contended {
		return 0
	}
	return max(0, p.longest-end.Sub(start))
}
