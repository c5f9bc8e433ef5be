package loadtest

import (
	"math/rand/v2"
	"strconv"
	"testing"
	"time"

	"github.com/throng-relay/throng/bench/internal/loadtest/report"
	"github.com/throng-relay/throng/bench/internal/samplewire"
	"github.com/throng-relay/throng/bench/internal/scenario"
)

func TestFindMaxEndsWithinFivePercent(t *testing.T) {
	for _, capacity := range []int{0, 1, 37, 100, 777, 4999, 5000, 9000} {
		series, err := FindMax(100, 5000, func(value string) (report.Result, error) {
			players, err := strconv.Atoi(value)
			return report.Result{Players: players, Passed: players <= capacity}, err
		})
		want := min(capacity, 5000)
		if got := *series.MaxPlayers; err != nil || got > want || got*105 < want*100 || len(series.Runs) > 14 {
			t.Errorf("capacity %d: found %d in %d runs, %v", capacity, got, len(series.Runs), err)
		}
	}
}

func TestInputsKeepTheirScheduleThroughAStall(t *testing.T) {
	start := time.Unix(0, 0)
	s := newScript([]scenario.Input{{Rate: 20}}, start, rand.New(rand.NewPCG(1, 1)))
	sent := 0
	for _, ms := range []int{50, 100, 900, 1000} {
		for range s.due(start.Add(time.Duration(ms) * time.Millisecond)) {
			sent++
		}
	}
	if sent != 20 {
		t.Errorf("%d inputs in a second, want 20", sent)
	}
}

func TestPercentilesAreWeighted(t *testing.T) {
	d := durations{{9 * time.Millisecond, 1}, {time.Millisecond, 98}, {5 * time.Millisecond, 1}}
	if p50, p99, most := d.spread(time.Millisecond); p50 != 2 || p99 != 6 || most != 10 {
		t.Errorf("got %g, %g, %g", p50, p99, most)
	}
	if p50, _, _ := (durations{}).spread(0); p50.Known() {
		t.Error("no samples gave a median")
	}
}

func TestStateThatOvertakesItsClockGetsAnAge(t *testing.T) {
	var clock ageMeter
	var ages durations
	clock.state(5)
	clock.state(5)
	clock.endPoll(&ages)
	clock.clock(samplewire.Clock{Tick: 5, UnixNano: clock.pending[0].unixNano - 700})
	clock.endPoll(&ages)
	if len(ages) != 1 || ages[0] != (weighted{700, 2}) || len(clock.pending) != 0 {
		t.Errorf("got %v", ages)
	}
}

func TestSkewIsCorrectedOnlyWhenClocksMustDiffer(t *testing.T) {
	var s skew
	s.narrow(skew{-5, 40, true})
	if s.estimate() != 0 {
		t.Errorf("got %d, want 0", s.estimate())
	}
	s.narrow(skew{20, 90, true})
	if s.estimate() != 30 {
		t.Errorf("got %d, want 30", s.estimate())
	}
}

func TestGapsCountWhileABotPlays(t *testing.T) {
	var g gapMeter
	for _, turn := range []struct {
		second           int64
		playing, updated bool
		want             float64
	}{
		{10, true, false, 0}, // the wait for the first update is join time
		{20, true, true, 0},
		{21, true, false, 1},
		{23, true, true, 3},
		{24, false, false, 3},
		{50, true, true, 3}, // a new session
		{55, true, false, 5},
		{57, false, false, 7}, // it ended without another update
	} {
		g.observe(time.Unix(turn.second, 0), turn.playing, turn.updated)
		if g.longest.Seconds() != turn.want {
			t.Fatalf("at %d s the longest gap is %s, want %g s", turn.second, g.longest, turn.want)
		}
	}
}
