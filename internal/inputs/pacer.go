package inputs

import "math"

const (
	// The player aims for a depth of leastDepth, which covers one lost datagram, plus twice the depth's spread.
	leastDepth = 2
	// gain is how much faster it goes for each command that the depth lacks.
	gain             = 1.0 / 32
	minRate, maxRate = 0.5, 1.125
	// The trim slowly takes up the error of the tick interval that the player was told.
	trimGain, maxTrim = 1.0 / 4096, 1.0 / 16
	// maxOwed is how many commands a long frame may catch up.
	maxOwed = 8
)

// A Pacer says when a player's commands are due: one a tick, a little faster or slower so that the cell's buffer is
// just deep enough for the path's jitter.
type Pacer struct {
	mean, spread float64 // of the depth
	trim, owed   float64
}

// NewPacer returns a Pacer whose first commands are due together, and fill the buffer.
func NewPacer() Pacer { return Pacer{mean: 3, spread: 0.5, owed: 3} }

// Observe takes the depth of an Applied packet.
func (p *Pacer) Observe(depth uint32) {
	change := float64(depth) - p.mean
	p.mean += change / 8
	p.spread += (min(math.Abs(change), 2) - p.spread) / 32
	p.trim = clamp(p.trim+trimGain*clamp(p.lack(), -1, 1), -maxTrim, maxTrim)
}

func (p *Pacer) lack() float64 { return leastDepth + 2*p.spread - p.mean }

func clamp(x, least, most float64) float64 { return min(max(x, least), most) }

// Due returns how many commands have become due in so many ticks, since it was last called.
func (p *Pacer) Due(ticks float64) int {
	rate := clamp(1+p.trim+gain*p.lack(), minRate, maxRate)
	whole, part := math.Modf(min(p.owed+ticks*rate, maxOwed))
	p.owed = part
	return int(whole)
}
