//go:build soak

// Package soak plays a town for a long time:
//
//	go test -tags soak -timeout 20m ./test/soak
//
// SOAK_DURATION replaces the ten minutes, and must be 2m or more: the relay's memory takes half a minute to level off.
package soak

import (
	"cmp"
	"encoding/json"
	"os"
	"os/exec"
	"slices"
	"testing"

	"github.com/throng-relay/throng/test/internal/stage"
)

func TestMain(m *testing.M) { stage.Main(m) }

// allowedGrowth leaves room for the garbage collector's swings.
const allowedGrowth = 1.15

// In each minute the relay is slow for ten seconds, is paused both then and later, and has half of its players come
// back at once while it is slow. Every quarter of the run has some of each, so their memory can be compared.
const spells = `spells=[
	{kind="leave", share=0.5, at="1s", for="4s", every="1m"},
	{kind="throttle", share=0.9, at="3s", for="10s", every="1m"},
	{kind="pause", at="8s", for="1500ms", every="30s"},
]`

func TestTownWithChurnLossAndOverloadKeepsItsGuaranteesAndItsMemory(t *testing.T) {
	argv := stage.Throng([]string{"bench", "town", "--json", "--quiet"},
		"duration="+cmp.Or(os.Getenv("SOAK_DURATION"), "10m"), "churn=5", spells, "world.layouts=true", "sync.deltas=true",
		"network.loss=0.03", "network.delay=20ms", "network.jitter=20ms",
		"thresholds.min_tick_hz=0", "thresholds.min_delivered_ratio=0",
	)
	bench := exec.CommandContext(t.Context(), argv[0], argv[1:]...)
	bench.Stderr = t.Output()
	out, ended := bench.Output()
	var r struct {
		stage.BenchResult
		WholeShare float64 `json:"whole_share"`
	}
	if err := json.Unmarshal(out, &r); err != nil {
		t.Fatalf("the bots ended with %v and no result: %v", ended, err)
	}
	if ended != nil || !r.Passed || r.ViewsCompared != r.Players || r.Joins <= r.Players {
		t.Fatalf("want a pass, with churn and every view compared; got %v: %.3000s", ended, out)
	}
	if r.ProbeGapMs < 1400 {
		t.Errorf("the relay was never paused: the longest gap was %.0f ms", r.ProbeGapMs)
	}
	// Much of a town's states is noise, which goes whole.
	if r.WholeShare == 0 || r.WholeShare > 0.95 {
		t.Errorf("want deltas among the states; the share that went whole is %.3f", r.WholeShare)
	}
	t.Logf("the longest gap was %.0f ms, and %.3f of the states came; warnings: %q", r.ProbeGapMs, r.DeliveredRatio, r.Warnings)
	var rss []float64
	for _, m := range r.Timeline {
		if m.Phase == "measuring" {
			rss = append(rss, m.RelayRSSBytes)
		}
	}
	quarter := len(rss) / 4
	if quarter == 0 {
		t.Fatal("too short to judge memory")
	}
	early, late := median(rss[quarter:2*quarter]), median(rss[len(rss)-quarter:])
	if early == 0 || late > early*allowedGrowth {
		t.Errorf("the relay's memory went from %.0f bytes in the second quarter to %.0f in the last", early, late)
	}
}

func median(figures []float64) float64 {
	return slices.Sorted(slices.Values(figures))[len(figures)/2]
}
