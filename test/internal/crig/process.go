package crig

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"
)

// Patience bounds every wait. It is long because other tests share the cores.
const Patience = 90 * time.Second

// A Process is a running program whose output is kept.
type Process struct {
	cmd         *exec.Cmd
	out, errOut transcript
	done        chan struct{}
	err         error // set before done is closed
}

type transcript struct {
	mu   sync.Mutex
	text strings.Builder
}

func (t *transcript) Write(b []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.Write(b)
}

func (t *transcript) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.String()
}

// Start runs a program with env added to the environment, until it ends or ctx does.
func Start(ctx context.Context, env []string, args ...string) (*Process, error) {
	p := &Process{cmd: exec.CommandContext(ctx, args[0], args[1:]...), done: make(chan struct{})}
	p.cmd.Env = append(os.Environ(), env...)
	p.cmd.Stdout, p.cmd.Stderr = &p.out, &p.errOut
	if err := p.cmd.Start(); err != nil {
		return nil, err
	}
	go func() {
		p.err = p.cmd.Wait()
		close(p.done)
	}()
	return p, nil
}

// Output is the standard output so far.
func (p *Process) Output() string { return p.out.String() }

// Errors is the standard error so far.
func (p *Process) Errors() string { return p.errOut.String() }

func (p *Process) failure(what string) error {
	return fmt.Errorf("%s %s\n--- its output:\n%s--- its errors:\n%s", p.cmd.Args[0], what, p.Output(), p.Errors())
}

// Await waits until the output and the errors hold text count times.
func (p *Process) Await(text string, count int) error {
	return p.until(fmt.Sprintf("print %q %d times", text, count), func() bool {
		return strings.Count(p.Output()+p.Errors(), text) >= count
	})
}

func (p *Process) until(what string, holds func() bool) error {
	timeout := time.After(Patience)
	for !holds() {
		select {
		case <-p.done:
			if holds() {
				return nil
			}
			return p.failure(fmt.Sprintf("ended (%v) and did not %s", p.err, what))
		case <-timeout:
			return p.failure("did not " + what)
		case <-time.After(5 * time.Millisecond):
		}
	}
	return nil
}

// Wait waits for the program to end by itself, and fails unless it succeeded.
func (p *Process) Wait() error {
	select {
	case <-p.done:
	case <-time.After(Patience):
		return p.failure("did not end")
	}
	if p.err != nil {
		return p.failure(p.err.Error())
	}
	return nil
}

// Signal sends a signal.
func (p *Process) Signal(signal os.Signal) error { return p.cmd.Process.Signal(signal) }

// Kill ends the program, if it still runs, and waits for that.
func (p *Process) Kill() {
	_ = p.cmd.Process.Kill() // it may have ended
	<-p.done
}
