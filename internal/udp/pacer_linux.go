package udp

import "time"

const (
	// worthBunching is how many datagrams a pause must be expected to gather to earn its delay.
	worthBunching = 3
	// savedPauses is how many empty pauses a busy spell can pay for. Players' inputs come in bursts.
	savedPauses = 64
)

// A pacer decides how long a loop rests between batches.
type pacer struct {
	longest time.Duration
	lastEnd time.Time
	earned  time.Duration // of pausing
}

// pause takes a batch that ran from start to end. The time that it took comes off the pause,
// because datagrams have been gathering meanwhile.
func (p *pacer) pause(start, end time.Time, reads int, behind bool) time.Duration {
	gathering := min(end.Sub(p.lastEnd), time.Hour)
	p.lastEnd = end
	p.earned = min(max(p.earned+p.longest*time.Duration(reads)/worthBunching-gathering, 0), savedPauses*p.longest)
	if behind || !p.polling() {
		return 0
	}
	return max(0, p.longest-end.Sub(start))
}

// polling says whether the next batch follows the pause, and does not wait for a datagram.
func (p *pacer) polling() bool { return p.earned > 0 && p.earned >= p.longest }
