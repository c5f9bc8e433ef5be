package logging

import (
	"sync/atomic"

	"github.com/rs/zerolog"
	"golang.org/x/time/rate"
)

// The allowance of one limited logger.
const (
	burstLines     = 10
	linesPerSecond = 1
)

// Limited returns a logger for lines that a peer can cause. It writes a burst of ten and then one a second, and the
// first line after a gap says in left_out how many were dropped. Each call makes an allowance of its own, so keep the
// result, and use one for each kind of line.
func Limited(log zerolog.Logger) zerolog.Logger {
	return log.Hook(&allowance{limiter: rate.NewLimiter(linesPerSecond, burstLines)})
}

type allowance struct {
	limiter *rate.Limiter
	leftOut atomic.Uint64
}

func (a *allowance) Run(e *zerolog.Event, _ zerolog.Level, _ string) {
	if !a.limiter.Allow() {
		a.leftOut.Add(1)
		e.Discard()
	} else if n := a.leftOut.Swap(0); n > 0 {
		e.Uint64("left_out", n)
	}
}
