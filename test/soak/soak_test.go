//go:build soak

// Package soak plays a town for a long time:
//
//	go test -tags soak -timeout 20m ./test/soak
//
// SOAK_DURATION replaces the ten minutes.
package soak

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/throng-relay/throng/internal/loadtest"
	"github.com/throng-relay/throng/internal/loadtest/report"
	"github.com/throng-relay/throng/internal/scenario"
)

// allowedGrowth leaves room for the garbage collector's swings.
const allowedGrowth = 1.15

func TestTownWithChurnAndLossKeepsItsGuaranteesAndItsMemory(t *testing.T) {
	binary := filepath.Join(t.TempDir(), "throng.exe")
	if out, err := exec.Command("go", "build", "-o", binary, "../../cmd/throng").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	s, err := scenario.Load("town", []string{
		"duration=" + cmp.Or(os.Getenv("SOAK_DURATION"), "10m"), "churn=5",
		"network.loss=0.03", "network.delay=20ms", "network.jitter=20ms",
		"thresholds.min_tick_hz=0", "thresholds.min_delivered_ratio=0",
	})
	if err != nil {
		t.Fatal(err)
	}
	r, err := loadtest.Run(t.Context(), loadtest.Options{Scenario: s, Executable: binary})
	t.Log(r.Table())
	if err != nil || !r.Passed || r.ViewsCompared != s.Players || r.Joins <= s.Players {
		t.Fatalf("want a pass, with churn and every view compared; error: %v", err)
	}
	var rss []report.Figure
	for _, m := range r.Timeline {
		if m.Phase == report.PhaseMeasuring {
			rss = append(rss, m.RelayRSSBytes)
		}
	}
	quarter := len(rss) / 4
	if quarter == 0 {
		t.Fatal("too short to judge memory")
	}
	early, late := median(rss[quarter:2*quarter]), median(rss[len(rss)-quarter:])
	if !(late <= early*allowedGrowth) {
		t.Errorf("the relay's memory went from %.0f bytes in the second quarter to %.0f in the last", early, late)
	}
}

func median(figures []report.Figure) report.Figure {
	return slices.Sorted(slices.Values(figures))[len(figures)/2]
}
