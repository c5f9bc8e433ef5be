package loadtest

import (
	"cmp"
	"slices"
	"time"

	"github.com/throng-relay/throng/bench/internal/loadtest/report"
	arenabot "github.com/throng-relay/throng/examples/arena/bot"
)

// durations are weighted measurements.
type durations []weighted

type weighted struct {
	value  time.Duration
	weight int64
}

func (d *durations) add(value time.Duration, weight int64) { *d = append(*d, weighted{value, weight}) }

// spread returns the median, the 99th percentile and the maximum, in milliseconds, after adding offset.
func (d durations) spread(offset time.Duration) (p50, p99, most report.Figure) {
	slices.SortFunc(d, func(a, b weighted) int { return cmp.Compare(a.value, b.value) })
	var total int64
	for _, s := range d {
		total += s.weight
	}
	percentile := func(p int64) report.Figure {
		var below int64
		for _, s := range d {
			below += s.weight
			if below*100 >= total*p {
				return report.Figure((s.value + offset).Seconds() * 1000)
			}
		}
		return report.Unknown()
	}
	return percentile(50), percentile(99), percentile(100)
}

type samples struct {
	joins, ages, roundTrips durations
	decodings               durations // each of a million states, so that its milliseconds are nanoseconds a state
}

func (s *samples) add(more samples) {
	s.joins = append(s.joins, more.joins...)
	s.ages = append(s.ages, more.ages...)
	s.roundTrips = append(s.roundTrips, more.roundTrips...)
	s.decodings = append(s.decodings, more.decodings...)
}

// totals only grow.
type totals struct {
	updates, calls, bytes, datagrams int64
	turns, lateTurns                 int64
	joins, cellChanges               int64
	brawl                            arenabot.Stats
}

func (t *totals) add(more totals) {
	t.updates += more.updates
	t.calls += more.calls
	t.bytes += more.bytes
	t.datagrams += more.datagrams
	t.turns += more.turns
	t.lateTurns += more.lateTurns
	t.joins += more.joins
	t.cellChanges += more.cellChanges
	t.brawl.Add(more.brawl)
}

// A skew bounds how far the cell's clock is ahead of the bots'.
type skew struct {
	least, most time.Duration
	known       bool
}

func (s *skew) narrow(by skew) {
	if !s.known {
		*s = by
	} else if by.known {
		s.least, s.most = max(s.least, by.least), min(s.most, by.most)
	}
}

// estimate is 0 if the clocks may agree, as they do on one machine.
func (s skew) estimate() time.Duration {
	if s.least <= 0 && s.most >= 0 {
		return 0
	}
	return (s.least + s.most) / 2
}
