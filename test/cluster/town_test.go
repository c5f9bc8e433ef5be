//go:build outside

package cluster_test

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"slices"
	"testing"
	"time"

	"github.com/throng-relay/throng/test/internal/stage"
)

const players = 300 // in the town

// playTown sends every bot to the origin, which has room for only its share. It returns what the
// cell sent for each tick.
func playTown(t *testing.T, edges int, room int) (bytesPerTick float64) {
	t.Helper()
	settings := []string{startNATS(t, "").Setting(), "aoi.radius=50", fmt.Sprint("players.max=", room)}
	origin := startRelay(t, settings...)
	stage.Start(t, "cell", stage.Throng([]string{"sample-cell", "town", "--relay", origin.Cell[0]}))
	relays := []*relay{origin}
	for range edges {
		relays = append(relays, startRelay(t, append(slices.Clip(settings), "cluster.role=edge")...))
	}
	origin.awaitMembers(t, len(relays))

	argv := stage.Throng([]string{"bench", "town", "--json", "--quiet", "--target", origin.Welcome[0]},
		`arrivals=[{share = 1, over = "2s"}]`, "duration=4s", "warmup=1s", "thresholds.min_tick_hz=0", "thresholds.min_delivered_ratio=0")
	bench := exec.CommandContext(t.Context(), argv[0], argv[1:]...)
	var out []byte
	done := make(chan error, 1)
	go func() {
		var err error
		out, err = bench.Output()
		done <- err
	}()
	joins := func() (each []int, all int) {
		for _, r := range relays {
			n := r.Metric(t, "throng_joins_total")
			each, all = append(each, n), all+n
		}
		return each, all
	}
	stage.Await(t, "every bot to be in", func() bool {
		time.Sleep(100 * time.Millisecond) // a page of metrics is not cheap
		_, all := joins()
		return all >= players || len(done) > 0
	})
	sent := func() (bytes, ticks int) {
		return origin.Metric(t, "throng_cell_received_bytes_total"), origin.Metric(t, "throng_ticks_total")
	}
	bytesBefore, ticksBefore := sent()
	var bytes, ticks int
	stage.Await(t, "some play", func() bool {
		time.Sleep(100 * time.Millisecond)
		bytes, ticks = sent()
		return ticks >= ticksBefore+80
	})

	err := <-done
	var result stage.BenchResult
	must(t, json.Unmarshal(out, &result))
	t.Logf("the slowest join took %.0f ms", result.JoinMsMax)
	if err != nil || result.Violations > 0 || result.Disconnects > 0 || result.PlayersConnected != players || result.ViewsCompared != players {
		t.Errorf("%v: %.2000s", err, out)
	}
	if each, all := joins(); all != players || slices.Max(each) > room || slices.Min(each) == 0 {
		t.Errorf("the relays had %v players", each)
	}
	return float64(bytes-bytesBefore) / float64(ticks-ticksBefore)
}

// It runs alone, since it is the one test that keeps two cores busy.
func TestTownThroughTwoEdges(t *testing.T) {
	var alone, spread float64
	t.Run("alone", func(t *testing.T) { alone = playTown(t, 0, players) })
	t.Run("spread", func(t *testing.T) { spread = playTown(t, 2, 120) })
	if alone == 0 || spread == 0 {
		return // one has failed, or was not asked for
	}
	t.Logf("the cell sent %.0f bytes a tick alone, and %.0f with two edges", alone, spread)
	if spread > 1.5*alone { // the town is random; a copy for each edge would make it 3
		t.Error("the cell's bytes grew with the edges")
	}
}
