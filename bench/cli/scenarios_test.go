package cli_test

import (
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/throng-relay/throng/bench/internal/loadtest/report"
	"github.com/throng-relay/throng/bench/internal/scenario"
	"github.com/throng-relay/throng/relay"
)

func TestScenariosKeepTheGuarantees(t *testing.T) {
	t.Parallel()
	for name, args := range map[string][]string{
		"town over udp":  append(small("link=udp"), "town"),
		"town over tcp":  append(small("link=tcp", "churn=5", "network.loss=0.05"), "town"),
		"town over unix": append(small("link=unix", "world.movement=travel"), "town"),
		"arena":          append(small("churn=5", "network.loss=0.05", "bots.check_every=2"), "arena"),
		"encrypted":      append(small("encrypted=true", "players.encryption=required", "churn=5", "network.loss=0.05"), "zone"),
		"broadcast":      append(small("npcs=0", "read_between_fanouts=true", "relay_cores=1"), "broadcast"),
		"siege":          append(small("npcs=50", "aoi.max_visible=10"), "siege"),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var r report.Result
			runJSON(t, &r, 0, append([]string{"bench"}, args...)...)
			wantSound(t, r)
			if r.PlayersOnOwnPort == 0 || !(r.RelayNsPerUpdate > 0) || !(r.StateAgeMsP50 > 0) {
				t.Errorf("want redirects, the relay's CPU and state age:\n%s", r.Table())
			}
		})
	}
}

func TestTownKeepsTheGuaranteesOnTheWeb(t *testing.T) {
	for _, transport := range []string{"websocket", "webtransport"} {
		t.Run(transport, func(t *testing.T) {
			t.Parallel()
			var r report.Result
			runJSON(t, &r, 0, append([]string{"bench", "town"}, small("transport="+transport, "stalled=2", "churn=5", "players.timeout=5m")...)...)
			wantSound(t, r)
			if r.PlayersOnOwnPort != 0 || !(r.BytesPerUpdate > 0) {
				t.Errorf("want traffic, and nobody on a UDP port of its own:\n%s", r.Table())
			}
		})
	}
}

func TestBenchProfilesTheRelayAndTimesThePlayers(t *testing.T) {
	t.Parallel()
	file := filepath.Join(t.TempDir(), "cpu.pprof")
	var r report.Result
	runJSON(t, &r, 0, append([]string{"bench", "arena", "--cpu-profile", file}, small()...)...)
	if profile, err := os.ReadFile(file); err != nil || !strings.HasPrefix(string(profile), "\x1f\x8b") || !(r.PlayerNsPerUpdate > 0) || !(r.WholeShare > 0 && r.WholeShare < 1) {
		t.Errorf("got a profile of %d bytes (%v), and:\n%s", len(profile), err, r.Table())
	}
}

func TestSweepAgreesWithTheEstimateAndMissedThresholdsExitWith3(t *testing.T) {
	t.Parallel()
	page := filepath.Join(t.TempDir(), "report.html")
	set := small("players=60", "npcs=440", "duration=1s", "idle_npcs=500", "thresholds.max_bandwidth=1")
	var series report.Series
	runJSON(t, &series, 3, append([]string{"bench", "zone", "--sweep", "aoi.radius=25,50", "--html", page}, set...)...)
	if len(series.Runs) != 2 {
		t.Fatalf("%d runs, want 2", len(series.Runs))
	}
	if series.LineOfSight != 40 {
		t.Errorf("the line of sight is %v, want 80%% of the scenario's radius", series.LineOfSight)
	}
	for _, run := range series.Runs {
		var e scenario.Estimate
		runJSON(t, &e, 0, append([]string{"estimate", "zone", "--set", "aoi.radius=" + run.Value}, set...)...)
		if r := run.Result; r.Violations > 0 || !(math.Abs(float64(r.Visible)/e.Visible-1) < 0.15) {
			t.Errorf("the estimate is %.1f objects in view:\n%s", e.Visible, r.Table())
		}
	}
	if text, err := os.ReadFile(page); err != nil || !strings.Contains(string(text), "<polyline") {
		t.Errorf("no plot: %v", err)
	}
}

func TestTargetWithASampleCellElsewhereCanBeMeasuredTwice(t *testing.T) {
	t.Parallel()
	r, err := relay.Start(relay.Options{Set: []string{
		"welcome.listen=127.0.0.1:0", "cell.listen=tcp://127.0.0.1:0", `admin.listen=""`, "redirect.enabled=false", "aoi.radius=30",
	}})
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	set := small("players=10", "duration=1s")
	cell := throng(t, append([]string{"sample-cell", "town", "--relay", r.Addrs().Cell[0]}, set...)...)
	awaitLine(t, start(t, cell, cell.StderrPipe), "attached")
	for range 2 {
		var result report.Result
		runJSON(t, &result, 0, append([]string{"bench", "town", "--target", r.Addrs().Welcome[0]}, set...)...)
		wantSound(t, result)
		if result.RelayCPUCores.Known() {
			t.Error("a target's CPU cannot be known")
		}
	}
}
