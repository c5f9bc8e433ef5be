package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/throng-relay/throng/bench/internal/scenario"
	"github.com/throng-relay/throng/internal/config"
	"github.com/throng-relay/throng/internal/process"
)

const patience = time.Minute

// A lab has the binaries, and the processes of the current run.
type lab struct {
	dir     string
	zone    scenario.Scenario
	running []*process.Process
}

func newLab(ctx context.Context, zone scenario.Scenario) (*lab, error) {
	dir, err := os.MkdirTemp("", "throng-edge")
	if err != nil {
		return nil, err
	}
	l := &lab{dir: dir, zone: zone}
	build := exec.CommandContext(ctx, "go", "build", "-o", dir, "github.com/throng-relay/throng/cmd/throng", "github.com/nats-io/nats-server/v2")
	build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
	if err = build.Run(); err == nil {
		err = os.WriteFile(l.path("zone.toml"), []byte(zone.TOML()), 0o600)
	}
	if err != nil {
		l.close()
		return nil, err
	}
	return l, nil
}

func (l *lab) path(name string) string { return filepath.Join(l.dir, name) }

func (l *lab) close() { _ = os.RemoveAll(l.dir) }

func (l *lab) stopAll() {
	for _, p := range slices.Backward(l.running) {
		p.Stop()
	}
	l.running = nil
}

// start returns once the program has written a match of pattern, and the match's first group.
func (l *lab) start(ctx context.Context, pattern, program string, args ...string) (*process.Process, string, error) {
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, config.EnvPrefix) })
	p, err := process.Start(program, append([]string{l.path(program)}, args...), env)
	if err != nil {
		return nil, "", err
	}
	l.running = append(l.running, p)
	var match []string
	if err := await(ctx, p, func() bool {
		match = regexp.MustCompile(pattern).FindStringSubmatch(p.Output())
		return match != nil
	}); err != nil {
		return nil, "", err
	}
	return p, match[1], nil
}

func await(ctx context.Context, p *process.Process, happened func() bool) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for !happened() {
		select {
		case <-p.Done():
			return p.Err()
		case <-ctx.Done():
			return fmt.Errorf("%w, while waiting for:\n%s", ctx.Err(), p.Output())
		case <-time.After(20 * time.Millisecond):
		}
	}
	return nil
}

type relay struct {
	process       *process.Process
	Welcome, Cell []string
	Admin         string
}

func (l *lab) startRelay(ctx context.Context, settings ...string) (r relay, err error) {
	args := []string{"run"}
	for _, setting := range append(settings, "welcome.listen=127.0.0.1:0", "cell.listen=tcp://127.0.0.1:0", "admin.listen=127.0.0.1:0",
		"log.format=json", fmt.Sprint("aoi.radius=", l.zone.Relay.AOI.Radius)) {
		args = append(args, "--set", setting)
	}
	var line string
	if r.process, line, err = l.start(ctx, `(\{.*"relay started".*\})`, "throng", args...); err == nil {
		err = json.Unmarshal([]byte(line), &r)
	}
	return r, err
}

// get returns a page of the admin port, or "" for any failure.
func (r relay) get(path string) string {
	response, err := (&http.Client{Timeout: patience}).Get("http://" + r.Admin + path)
	if err != nil {
		return ""
	}
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		return ""
	}
	return string(page)
}

// build starts all but the bots. It returns their relay, and the processes to measure: that relay,
// and then any origin and NATS.
func (l *lab) build(ctx context.Context, withEdge bool) (front relay, measured []*process.Process, err error) {
	var cluster []string
	if withEdge {
		nats, address, err := l.start(ctx, `client connections on (\S+)\n`, "nats-server", "--jetstream", "--store_dir", l.dir, "--addr", "127.0.0.1", "--port", "-1")
		if err != nil {
			return front, nil, err
		}
		cluster, measured = []string{"cluster.url=nats://" + address}, append(measured, nats)
	}
	if front, err = l.startRelay(ctx, cluster...); err != nil {
		return front, nil, err
	}
	measured = append(measured, front.process)
	if _, _, err = l.start(ctx, `(attached)`, "throng", "sample-cell", l.path("zone.toml"), "--relay", front.Cell[0]); err != nil {
		return front, nil, err
	}
	if withEdge {
		if front, err = l.startRelay(ctx, append(cluster, "cluster.role=edge")...); err != nil {
			return front, nil, err
		}
		measured = append(measured, front.process)
	}
	slices.Reverse(measured)
	return front, measured, await(ctx, front.process, func() bool { return front.get("/readyz") != "" })
}
