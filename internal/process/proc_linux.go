package process

import (
	"bytes"
	"fmt"
	"os"

	"github.com/prometheus/procfs"
)

// BlockOutput stops reading what the process writes, and fills the pipe, so that its next write blocks until release.
func (p *Process) BlockOutput() (release func(), err error) {
	pipe, err := os.OpenFile(fmt.Sprintf("/proc/%d/fd/2", p.PID()), os.O_WRONLY, 0)
	if err != nil {
		return nil, err
	}
	p.output.blocked.RLock()
	go func() {
		page := bytes.Repeat([]byte{'\n'}, os.Getpagesize()) // whole pages leave no room for a short line
		for err := error(nil); err == nil; {
			_, err = pipe.Write(page)
		}
	}()
	return func() {
		pipe.Close()
		p.output.blocked.RUnlock()
	}, nil
}

// PeakRSS returns the most memory that the process has had resident.
func (p *Process) PeakRSS() (int64, error) {
	proc, err := procfs.NewProc(p.PID())
	if err != nil {
		return 0, err
	}
	status, err := proc.NewStatus()
	return int64(status.VmHWM), err
}
