//go:build unix

package process

import "syscall"

// Pause stops the process until resume. Pauses may overlap, and the last to end lets it go on.
func (p *Process) Pause() (resume func(), err error) {
	p.pauses.Lock()
	defer p.pauses.Unlock()
	if err := p.cmd.Process.Signal(syscall.SIGSTOP); err != nil {
		return nil, err
	}
	p.pauses.count++
	return func() {
		p.pauses.Lock()
		defer p.pauses.Unlock()
		p.pauses.count--
		if p.pauses.count == 0 {
			_ = p.cmd.Process.Signal(syscall.SIGCONT) // fails if it has ended, which Err tells
		}
	}, nil
}
