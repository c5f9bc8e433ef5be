// The tests play small scenarios with the real binary. Only correctness decides.

package cli_test

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/throng-relay/throng/bench/internal/loadtest/report"
)

const patience = 2 * time.Minute

// binaryVariable carries the path of the built program from TestMain to the tests.
const binaryVariable = "SCENARIOS_TEST_BINARY"

func TestMain(m *testing.M) {
	if err := buildAndRun(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func buildAndRun(m *testing.M) error {
	dir, err := os.MkdirTemp("", "scenarios")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	binary := filepath.Join(dir, "throng.exe")
	build := exec.Command("go", "build", "-o", binary, "../../cmd/throng")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, out)
	}
	if err := os.Setenv(binaryVariable, binary); err != nil {
		return err
	}
	if m.Run() != 0 {
		return fmt.Errorf("tests failed")
	}
	return nil
}

func throng(t *testing.T, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	return exec.CommandContext(ctx, os.Getenv(binaryVariable), args...)
}

// small shrinks a scenario, and takes off the thresholds that depend on the machine's speed.
func small(set ...string) []string {
	var args []string
	for _, pair := range append([]string{
		"players=30", "npcs=300", "warmup=200ms", "duration=2s", "thresholds.min_tick_hz=0", "thresholds.min_delivered_ratio=0",
	}, set...) {
		args = append(args, "--set", pair)
	}
	return args
}

func runJSON(t *testing.T, into any, wantCode int, args ...string) {
	t.Helper()
	cmd := throng(t, append(args, "--json")...)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if cmd.ProcessState.ExitCode() != wantCode || json.Unmarshal(out, into) != nil {
		t.Fatalf("%v, want exit code %d and JSON:\n%s\n%s", err, wantCode, out, &stderr)
	}
}

func wantSound(t *testing.T, r report.Result) {
	t.Helper()
	if !r.Passed || r.Violations > 0 || r.Disconnects > 0 || r.PlayersConnected != r.Players || r.ViewsCompared != r.Players ||
		r.Updates == 0 || !(r.DeliveredRatio > 0 && r.DeliveredRatio <= 1) {
		t.Errorf("unsound:\n%s", r.Table())
	}
}

// start runs a command until the test ends, and returns the lines of one of its outputs.
func start(t *testing.T, cmd *exec.Cmd, pipe func() (io.ReadCloser, error)) *bufio.Scanner {
	t.Helper()
	output, err := pipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() }) // the test's context has ended it, or the test has waited
	return bufio.NewScanner(output)
}

func awaitLine(t *testing.T, lines *bufio.Scanner, text string) string {
	t.Helper()
	for lines.Scan() {
		if strings.Contains(lines.Text(), text) {
			return lines.Text()
		}
	}
	t.Fatalf("the output ended without %q", text)
	return ""
}
