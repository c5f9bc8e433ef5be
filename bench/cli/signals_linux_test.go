package cli_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/throng-relay/throng/bench/internal/loadtest/report"
)

func childrenOf(t *testing.T, parent int) (pids []string) {
	lists, err := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", parent))
	if err != nil {
		t.Fatal(err)
	}
	for _, list := range lists {
		text, _ := os.ReadFile(list) // a thread may have ended
		pids = append(pids, strings.Fields(string(text))...)
	}
	return pids
}

func running(pid string) bool {
	stat, err := os.ReadFile("/proc/" + pid + "/stat")
	return err == nil && !bytes.Contains(stat, []byte(") Z "))
}

func TestDemoLeavesNothingRunning(t *testing.T) {
	t.Parallel()
	for _, signal := range []os.Signal{os.Interrupt, os.Kill} {

		demo := throng(t, "demo", "--set", "players=5", "--set", "npcs=100")
		demo.Env = append(os.Environ(), "TMPDIR="+t.TempDir()) // a kill leaves files behind
		lines := start(t, demo, demo.StdoutPipe)
		awaitLine(t, lines, "http://127.0.0.1:")
		awaitLine(t, lines, " 5 players")
		children := childrenOf(t, demo.Process.Pid)
		if len(children) != 2 {
			t.Fatalf("children %v, want a relay and a cell", children)
		}
		if err := demo.Process.Signal(signal); err != nil {
			t.Fatal(err)
		}
		if err := demo.Wait(); err != nil && signal == os.Interrupt {
			t.Error(err)
		}
		for deadline := time.Now().Add(patience); running(children[0]) || running(children[1]); time.Sleep(10 * time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatalf("%v outlived %s", children, signal)
			}
		}
	}
}

func TestInterruptedBenchPrintsItsResultsSoFar(t *testing.T) {
	t.Parallel()
	bench := throng(t, append([]string{"bench", "zone", "--json"}, small("players=10", "duration=1h")...)...)
	var out bytes.Buffer
	bench.Stdout = &out
	lines := start(t, bench, bench.StderrPipe)
	awaitLine(t, lines, report.PhaseMeasuring)
	if err := bench.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	awaitLine(t, lines, "interrupted")
	var r report.Result
	if err := bench.Wait(); bench.ProcessState.ExitCode() != 1 || json.Unmarshal(out.Bytes(), &r) != nil || !r.Interrupted || r.Updates == 0 {
		t.Errorf("%v:\n%s", err, &out)
	}
}
