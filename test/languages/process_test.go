//go:build outside

package languages_test

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

const patience = 30 * time.Second

type language string

const (
	inGo     language = "go"
	inC      language = "c"
	inCSharp language = "csharp"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A process is a running program and the lines that it has printed.
type process struct {
	t      *testing.T
	cmd    *exec.Cmd
	stdin  io.WriteCloser
	exited chan struct{}
	killed bool
	read   int // the lines that expect has passed

	mu    sync.Mutex
	lines []string
}

// start runs a program, which must end cleanly when the test closes its input, unless it was killed.
func start(t *testing.T, env []string, name string, args ...string) *process {
	t.Helper()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(t.Context()), 4*patience)
	p := &process{t: t, cmd: exec.CommandContext(ctx, name, args...), exited: make(chan struct{})}
	p.cmd.Env = append(os.Environ(), env...)
	output, err := p.cmd.StdoutPipe()
	must(t, err)
	p.cmd.Stderr = p.cmd.Stdout
	p.stdin, err = p.cmd.StdinPipe()
	must(t, err)
	must(t, p.cmd.Start())
	go p.collect(output)
	t.Cleanup(func() {
		defer cancel()
		_ = p.stdin.Close()
		<-p.exited
		if err := p.cmd.Wait(); err != nil && !p.killed {
			t.Errorf("%s: %v", p.cmd, err)
		}
		if failures := p.matching("failed *"); len(failures) > 0 {
			t.Errorf("%s: %q", p.cmd, failures)
		}
		if t.Failed() {
			t.Logf("%s printed:\n%.6000s", p.cmd, strings.Join(p.all(), "\n"))
		}
	})
	return p
}

func (p *process) collect(output io.Reader) {
	defer close(p.exited)
	lines := bufio.NewScanner(output)
	lines.Buffer(nil, 1<<20)
	for lines.Scan() {
		p.mu.Lock()
		p.lines = append(p.lines, strings.Join(strings.Fields(lines.Text()), " "))
		p.mu.Unlock()
	}
}

func (p *process) kill() {
	p.killed = true
	_ = p.cmd.Process.Kill()
	<-p.exited
}

func (p *process) say(format string, args ...any) {
	p.t.Helper()
	_, err := fmt.Fprintf(p.stdin, format+"\n", args...)
	must(p.t, err)
}

func (p *process) all() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clip(p.lines)
}

// matches reports whether line fits a pattern, in which * stands for any text.
func matches(pattern, line string) bool {
	fits, _ := path.Match(pattern, strings.ReplaceAll(line, "/", "|"))
	return fits
}

func (p *process) matching(pattern string) []string {
	return slices.DeleteFunc(slices.Clone(p.all()), func(line string) bool { return !matches(pattern, line) })
}

func eventually(t *testing.T, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !happened(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited in vain for %.200s", what)
		}
	}
}

// expect waits for a line for each pattern, in any order, after those of the last expect.
func (p *process) expect(patterns ...string) {
	p.t.Helper()
	last := 0
	for _, pattern := range patterns {
		eventually(p.t, strconv.Quote(pattern), func() bool {
			at := slices.IndexFunc(p.all()[p.read:], func(line string) bool { return matches(pattern, line) })
			last = max(last, at)
			return at >= 0
		})
	}
	p.read += last + 1
}

func (p *process) expectInOrder(patterns ...string) {
	p.t.Helper()
	for _, pattern := range patterns {
		p.expect(pattern)
	}
}

func (p *process) expectCount(pattern string, want int) {
	p.t.Helper()
	if got := p.matching(pattern); len(got) != want {
		p.t.Fatalf("want %d lines like %q, got %q", want, pattern, got)
	}
}

func startMono(t *testing.T, program string, args ...string) *process {
	t.Helper()
	return start(t, []string{"LD_LIBRARY_PATH=" + built("plain")}, "mono", append([]string{built(program)}, args...)...)
}

func startPeer(t *testing.T, in language, role string, args ...string) *process {
	t.Helper()
	switch in {
	case inC:
		return start(t, nil, built(role), args...)
	case inCSharp:
		return startMono(t, "Peers.exe", append([]string{role}, args...)...)
	default:
		return start(t, []string{envRole + "=" + role}, os.Args[0], args...)
	}
}

type joining struct {
	name, token string
	timeout     time.Duration
	holdReady   bool
}

func startPlayer(t *testing.T, in language, address string, j joining) *process {
	t.Helper()
	timeout := strconv.FormatInt(cmp.Or(j.timeout, patience).Milliseconds(), 10)
	return startPeer(t, in, "player", address, cmp.Or(j.name, "ann"), j.token, timeout, strconv.FormatBool(j.holdReady))
}

// expectWorld waits until a player has all of the test cell's world that it should.
func (p *process) expectWorld() {
	p.t.Helper()
	p.expect("spawn 1 1 barrel", "enter 1 other whole", "spawn 2 2 tower", "enter * mine *", "owner_state * gold", "call Motd 0 hello")
}

func inEach(t *testing.T, languages []language, test func(*testing.T, language)) {
	t.Helper()
	t.Parallel()
	for _, in := range languages {
		t.Run(string(in), func(t *testing.T) {
			t.Parallel()
			test(t, in)
		})
	}
}

// inCAndCSharp runs a test for each of the players that are built on the C library.
func inCAndCSharp(t *testing.T, test func(*testing.T, language)) {
	t.Helper()
	inEach(t, []language{inC, inCSharp}, test)
}
