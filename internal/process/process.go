// Package process starts child processes that do not outlive their parent, and measures what processes use.
package process

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"time"
)

const (
	stopTimeout = 3 * time.Second
	tailSize    = 8 << 10
)

// A Process is a running child.
type Process struct {
	name   string
	cmd    *exec.Cmd
	output tail
	done   chan struct{}
	err    error // set before done is closed
	pauses struct {
		sync.Mutex
		count int
	}
}

// Start runs argv with the environment env. Errors call the process name.
func Start(name string, argv, env []string) (*Process, error) {
	p := &Process{name: name, cmd: exec.Command(argv[0], argv[1:]...), done: make(chan struct{})}
	p.cmd.Env = env
	p.cmd.Stdout, p.cmd.Stderr = &p.output, &p.output
	p.cmd.SysProcAttr = childAttributes()
	p.cmd.WaitDelay = time.Second // a grandchild may hold the pipe
	started := make(chan error)
	go func() {
		// Linux signals the child when the thread that started it ends, so that thread must stay.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := p.cmd.Start()
		started <- err
		if err == nil {
			p.err = p.cmd.Wait()
			close(p.done)
		}
	}()
	if err := <-started; err != nil {
		return nil, fmt.Errorf("start the %s: %w", name, err)
	}
	return p, nil
}

// PID returns the process's id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Done is closed when the process has ended.
func (p *Process) Done() <-chan struct{} { return p.done }

// Err returns nil while the process runs, and then how it ended with the last that it wrote.
func (p *Process) Err() error {
	select {
	case <-p.done:
		return fmt.Errorf("the %s ended (%s):\n%s", p.name, p.cmd.ProcessState, p.Output())
	default:
		return nil
	}
}

// Output returns the last that the process wrote.
func (p *Process) Output() string { return p.output.String() }

// Stop asks the process to end, kills it if it does not, and waits.
func (p *Process) Stop() {
	if p.cmd.Process.Signal(os.Interrupt) == nil {
		select {
		case <-p.done:
		case <-time.After(stopTimeout):
		}
	}
	_ = p.cmd.Process.Kill() // fails if it has ended
	<-p.done
}

// Usage is what a process has used.
type Usage struct {
	CPU time.Duration // user and system
	RSS int64
}

type tail struct {
	blocked sync.RWMutex // each BlockOutput holds it for reading, which keeps Write out

	mu   sync.Mutex
	text []byte
}

func (t *tail) Write(b []byte) (int, error) {
	t.blocked.Lock()
	defer t.blocked.Unlock()
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = append(t.text, b...)
	if extra := len(t.text) - tailSize; extra > 0 {
		t.text = t.text[:copy(t.text, t.text[extra:])]
	}
	return len(b), nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return strings.TrimSpace(string(t.text))
}
