package peers

import (
	"bufio"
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

	"github.com/throng-relay/throng/test/internal/crig"
)

// Patience bounds every wait.
const Patience = 30 * time.Second

// A Process is a running program and the lines that it has printed.
type Process struct {
	t      *testing.T
	cmd    *exec.Cmd
	stdin  io.WriteCloser
	exited chan struct{}
	killed bool
	read   int // the lines that Expect has passed

	mu    sync.Mutex
	lines []string
}

// Start runs a program, which must end cleanly when the test closes its input, unless it was killed.
func Start(t *testing.T, env []string, name string, args ...string) *Process {
	t.Helper()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(t.Context()), 4*Patience)
	p := &Process{t: t, cmd: exec.CommandContext(ctx, name, args...), exited: make(chan struct{})}
	p.cmd.Env = append(os.Environ(), env...)
	output, err := p.cmd.StdoutPipe()
	crig.Must(t, err)
	p.cmd.Stderr = p.cmd.Stdout
	p.stdin, err = p.cmd.StdinPipe()
	crig.Must(t, err)
	crig.Must(t, p.cmd.Start())
	go p.collect(output)
	t.Cleanup(func() {
		defer cancel()
		_ = p.stdin.Close()
		<-p.exited
		if err := p.cmd.Wait(); err != nil && !p.killed {
			t.Errorf("%s: %v", p.cmd, err)
		}
		if failures := p.Matching("failed *"); len(failures) > 0 {
			t.Errorf("%s: %q", p.cmd, failures)
		}
		if t.Failed() {
			t.Logf("%s printed:\n%.6000s", p.cmd, strings.Join(p.all(), "\n"))
		}
	})
	return p
}

func (p *Process) collect(output io.Reader) {
	defer close(p.exited)
	lines := bufio.NewScanner(output)
	lines.Buffer(nil, 1<<20)
	for lines.Scan() {
		p.mu.Lock()
		p.lines = append(p.lines, strings.Join(strings.Fields(lines.Text()), " "))
		p.mu.Unlock()
	}
}

func (p *Process) Kill() {
	p.killed = true
	_ = p.cmd.Process.Kill()
	<-p.exited
}

func (p *Process) Say(format string, args ...any) {
	p.t.Helper()
	_, err := fmt.Fprintf(p.stdin, format+"\n", args...)
	crig.Must(p.t, err)
}

func (p *Process) all() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clip(p.lines)
}

// matches reports whether line fits a pattern, in which * stands for any text.
func matches(pattern, line string) bool {
	fits, _ := path.Match(pattern, strings.ReplaceAll(line, "/", "|"))
	return fits
}

func (p *Process) Matching(pattern string) []string {
	return slices.DeleteFunc(slices.Clone(p.all()), func(line string) bool { return !matches(pattern, line) })
}

func Eventually(t *testing.T, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(Patience); !happened(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited in vain for %.200s", what)
		}
	}
}

// Expect waits for a line for each pattern, in any order, after those of the last Expect.
func (p *Process) Expect(patterns ...string) {
	p.t.Helper()
	last := 0
	for _, pattern := range patterns {
		Eventually(p.t, strconv.Quote(pattern), func() bool {
			at := slices.IndexFunc(p.all()[p.read:], func(line string) bool { return matches(pattern, line) })
			last = max(last, at)
			return at >= 0
		})
	}
	p.read += last + 1
}

func (p *Process) ExpectInOrder(patterns ...string) {
	p.t.Helper()
	for _, pattern := range patterns {
		p.Expect(pattern)
	}
}

func (p *Process) ExpectCount(pattern string, want int) {
	p.t.Helper()
	if got := p.Matching(pattern); len(got) != want {
		p.t.Fatalf("want %d lines like %q, got %q", want, pattern, got)
	}
}
