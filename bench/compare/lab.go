//go:build linux

package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const (
	runTimeout = 5 * time.Minute
	stopGrace  = 5 * time.Second
	// exitThresholds is how `throng bench` ends when it has results that miss the scenario's thresholds.
	exitThresholds = 3
)

// A lab holds the built programs, and makes runs with them.
type lab struct {
	options
	dir string
}

func (l lab) program(name string) string { return filepath.Join(l.dir, name) }

// build makes only the programs that the rows need.
func (l lab) build(ctx context.Context, rows []row) error {
	module, err := output(ctx, "go", "list", "-m", "-f", "{{.Dir}}", "github.com/throng-relay/throng")
	if err != nil {
		return fmt.Errorf("run this inside Throng's repository: %w", err)
	}
	root := strings.TrimSpace(string(module))
	if _, err := output(ctx, "go", "build", "-C", root, "-o", l.dir, "./cmd/throng"); err != nil {
		return err
	}
	runs := runsOf(rows)
	if l.overloadRelease || slices.ContainsFunc(runs, func(run string) bool { return strings.HasSuffix(run, "-release") }) {
		if err := l.buildRelease(ctx, root); err != nil {
			return err
		}
	}
	return l.buildBaselines(ctx, root, runs)
}

func (l lab) buildBaselines(ctx context.Context, root string, runs []string) error {
	cc := func(name, source string, more ...string) []string {
		source = filepath.Join(root, "bench", "baseline", source)
		return slices.Concat([]string{cmp.Or(os.Getenv("CC"), "cc"), "-O2", "-Wall", "-o", l.program(name), source}, more, []string{"-lm"})
	}
	var commands [][]string
	if slices.ContainsFunc(runs, func(run string) bool { return strings.HasSuffix(run, "-c") }) {
		commands = append(commands, cc("enetbench", "enetbench.c", "-lenet"), cc("enetbench-arena", "enetbench.c", "-DARENA", "-lenet"))
	}
	if slices.Contains(runs, "cellcost") {
		// The cell library is built as `make sdk` builds it, and linked as a game links it.
		sdk := filepath.Join(root, "sdk", "c")
		commands = append(commands,
			[]string{"make", "-C", sdk, "BIN=" + l.dir, "BUILD=" + l.program("objects"), l.program("libthrong.so")},
			cc("cellcost", "cellcost.c", "-I"+filepath.Join(sdk, "include"), "-L"+l.dir, "-Wl,-rpath,"+l.dir, "-lthrong"))
	}
	if err := runAll(ctx, commands...); err != nil {
		return fmt.Errorf("the baselines need make, a C compiler and libenet: %w", err)
	}
	return nil
}

// runAll stops at the first command that fails.
func runAll(ctx context.Context, commands ...[]string) error {
	for _, argv := range commands {
		if _, err := output(ctx, argv...); err != nil {
			return err
		}
	}
	return nil
}

// environment leaves out the user's own settings for a relay.
func environment() []string {
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "THRONG_") })
	return append(env, "CGO_ENABLED=0")
}

// output runs a program to its end, and returns its standard output even if it fails.
func output(ctx context.Context, argv ...string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, runTimeout)
	defer cancel()
	var complaints bytes.Buffer
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Env, cmd.Stderr, cmd.WaitDelay = environment(), &complaints, stopGrace
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	out, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s: %w: %s", filepath.Base(argv[0]), err, bytes.TrimSpace(complaints.Bytes()))
	}
	return out, err
}

// measure runs a program that prints its figures as JSON.
func measure(ctx context.Context, argv ...string) (result, error) {
	out, err := output(ctx, argv...)
	if exit, ok := errors.AsType[*exec.ExitError](err); err != nil && (!ok || exit.ExitCode() != exitThresholds) {
		return result{}, err
	}
	return parseResult(out)
}

func setFlags(pairs ...string) (flags []string) {
	for _, pair := range pairs {
		flags = append(flags, "--set", pair)
	}
	return flags
}

func pair(key string, value any) string { return fmt.Sprint(key, "=", value) }

func seconds(s float64) time.Duration { return time.Duration(s * float64(time.Second)) }

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
