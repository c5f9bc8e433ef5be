// Package stage builds the throng binary for a package's tests, and runs it as real processes.
package stage

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/throng-relay/throng/internal/process"
	"github.com/throng-relay/throng/internal/scrape"
)

const (
	// Patience bounds every wait.
	Patience  = time.Minute
	pollEvery = 20 * time.Millisecond
	// binaryVariable hands the path of the built binary from Main to the tests.
	binaryVariable = "STAGE_BINARY"
)

// Main is a package's TestMain.
func Main(m *testing.M) {
	if err := buildAndRun(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func buildAndRun(m *testing.M) error {
	dir, err := os.MkdirTemp("", "throng-stage")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	build := exec.Command("go", "build", "-o", dir, "github.com/throng-relay/throng/cmd/throng")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, out)
	}
	if err := os.Setenv(binaryVariable, filepath.Join(dir, "throng")); err != nil {
		return err
	}
	m.Run()
	return nil
}

// Throng returns a command line of the built binary, with a --set for each setting.
func Throng(command []string, settings ...string) []string {
	argv := append([]string{os.Getenv(binaryVariable)}, command...)
	for _, setting := range settings {
		argv = append(argv, "--set", setting)
	}
	return argv
}

// Environment leaves out the developer's own settings for a relay.
func Environment() []string {
	return slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "THRONG_") })
}

// Start runs a process until the test ends, and shows its output if the test fails.
func Start(t *testing.T, name string, argv []string) *process.Process {
	t.Helper()
	p, err := process.Start(name, argv, Environment())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		Kill(p)
		if t.Failed() {
			t.Logf("the %s wrote:\n%s", name, p.Output())
		}
	})
	return p
}

// Kill is kill -9, and waits for the end.
func Kill(p *process.Process) {
	if p.Err() == nil {
		if running, err := os.FindProcess(p.PID()); err == nil {
			_ = running.Kill() // fails if it has just ended
		}
	}
	<-p.Done()
}

// Await calls happened until it is true.
func Await(t *testing.T, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(Patience); !happened(); time.Sleep(pollEvery) {
		if time.Now().After(deadline) {
			t.Fatalf("waited %s for %s", Patience, what)
		}
	}
}

// A Relay is a running `throng run`, and the addresses that it bound.
type Relay struct {
	*process.Process `json:"-"`
	Welcome, Cell    []string
	Admin            string
	HTTP             http.Client `json:"-"`
}

// StartRelay returns once the relay serves.
func StartRelay(t *testing.T, argv []string) *Relay {
	t.Helper()
	r := &Relay{Process: Start(t, "relay", argv), HTTP: http.Client{Timeout: Patience, Transport: &http.Transport{}}}
	Await(t, "the relay's start", func() bool {
		if err := r.Err(); err != nil {
			t.Fatal(err)
		}
		for line := range strings.Lines(r.Output()) {
			if strings.Contains(line, `"relay started"`) {
				return json.Unmarshal([]byte(line), r) == nil
			}
		}
		return false
	})
	return r
}

func (r *Relay) get(t *testing.T, path string) (status int, body string) {
	t.Helper()
	response, err := r.HTTP.Get("http://" + r.Admin + path)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	return response.StatusCode, string(page)
}

// Ready asks /readyz.
func (r *Relay) Ready(t *testing.T) bool {
	t.Helper()
	status, _ := r.get(t, "/readyz")
	return status == http.StatusOK
}

// Metric returns one series, named with its labels.
func (r *Relay) Metric(t *testing.T, series string) int {
	t.Helper()
	value, err := scrape.Value(context.Background(), &r.HTTP, r.Admin, series)
	if err != nil {
		t.Fatal(err)
	}
	return int(value)
}
