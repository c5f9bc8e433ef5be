//go:build outside

package cluster_test

import (
	"encoding/json"
	"os/exec"
	"slices"
	"testing"

	"github.com/throng-relay/throng/internal/loadtest/report"
	"github.com/throng-relay/throng/test/internal/stage"
)

// playTown sends every bot to the origin, which has room for only its share. It returns what the
// cell sent for each tick.
func playTown(t *testing.T, edges int, room string) (bytesPerTick float64) {
	t.Helper()
	settings := []string{startNATS(t, "").url(), "aoi.radius=50", "players.max=" + room}
	origin := startRelay(t, settings...)
	stage.Start(t, "cell", stage.Throng([]string{"sample-cell", "town", "--relay", origin.Cell[0]}))
	relays := []*relay{origin}
	for range edges {
		relays = append(relays, startRelay(t, append(slices.Clip(settings), "cluster.role=edge")...))
	}
	origin.awaitMembers(t, len(relays))

	argv := stage.Throng([]string{"bench", "town", "--json", "--quiet", "--target", origin.Welcome[0]},
		"duration=4s", "warmup=1s", "thresholds.min_tick_hz=0", "thresholds.min_delivered_ratio=0")
	bench := exec.Command(argv[0], argv[1:]...)
	var out []byte
	done := make(chan error, 1)
	go func() {
		var err error
		out, err = bench.Output()
		done <- err
	}()
	stage.Await(t, "every bot to be in", func() bool {
		return len(done) > 0 || !slices.ContainsFunc(relays, func(r *relay) bool { return r.Metric(t, "throng_joins_total") < 300/len(relays) })
	})
	sent := func() (bytes, ticks int) {
		return origin.Metric(t, "throng_cell_received_bytes_total"), origin.Metric(t, "throng_ticks_total")
	}
	bytesBefore, ticksBefore := sent()
	stage.Await(t, "some play", func() bool { return origin.Metric(t, "throng_ticks_total") >= ticksBefore+80 })
	bytes, ticks := sent()

	err := <-done
	var result report.Result
	must(t, json.Unmarshal(out, &result))
	t.Logf("the slowest join took %.0f ms", result.JoinMsMax)
	if err != nil || result.Violations > 0 || result.Disconnects > 0 || result.PlayersConnected != 300 || result.ViewsCompared != 300 {
		t.Errorf("%v: %.2000s", err, out)
	}
	for _, r := range relays {
		if got := r.Metric(t, "throng_joins_total"); got != 300/len(relays) {
			t.Errorf("a relay of %d had %d players", len(relays), got)
		}
	}
	return float64(bytes-bytesBefore) / float64(ticks-ticksBefore)
}

// It runs alone, since it is the one test that keeps two cores busy.
func TestTownThroughTwoEdges(t *testing.T) {
	var alone, spread float64
	t.Run("alone", func(t *testing.T) { alone = playTown(t, 0, "300") })
	t.Run("spread", func(t *testing.T) { spread = playTown(t, 2, "100") })
	if alone == 0 || spread == 0 {
		return // one has failed, or was not asked for
	}
	t.Logf("the cell sent %.0f bytes a tick alone, and %.0f with two edges", alone, spread)
	if spread > 1.5*alone { // the town is random; a copy for each edge would make it 3
		t.Error("the cell's bytes grew with the edges")
	}
}
