package cli_test

import (
	"strings"
	"testing"

	"github.com/throng-relay/throng/bench/internal/loadtest/report"
)

// The figures depend on the machine's speed, so test/sim holds the game to them in virtual time.
func TestBrawlIsPlayedAndJudged(t *testing.T) {
	t.Parallel()
	var r report.Result
	set := small("players=12", "npcs=0", "warmup=2s", "duration=3s", "thresholds.max_bandwidth=1", "thresholds.max_starved_share=0")
	runJSON(t, &r, 3, append([]string{"bench", "brawl"}, set...)...)
	if r.PlayersConnected != 12 || !(r.HitShare > 0) || !r.MissedShare.Known() || !r.StarvedShare.Known() || !strings.Contains(r.Table(), "without rewind") {
		t.Error(r.Table())
	}
	if judged := strings.Contains(strings.Join(r.Failures, " "), "min_hit_share"); judged != (r.HitShare < 0.95) {
		t.Error(r.Table())
	}
}
