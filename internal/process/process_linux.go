package process

import (
	"fmt"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// A group of its own keeps the terminal's Ctrl-C from the child, which the parent still needs for its results.
func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}

// Measure returns what a process has used so far.
func Measure(pid int) (Usage, error) {
	const schedulerClock = 2 // as clock_getcpuclockid builds it: nanoseconds, where /proc counts in 10 ms
	var cpu unix.Timespec
	if err := unix.ClockGettime(int32(^pid<<3|schedulerClock), &cpu); err != nil {
		return Usage{}, err
	}
	statm, err := os.ReadFile(fmt.Sprintf("/proc/%d/statm", pid))
	if err != nil {
		return Usage{}, err
	}
	var size, resident int64
	if _, err := fmt.Sscan(string(statm), &size, &resident); err != nil {
		return Usage{}, err
	}
	return Usage{CPU: time.Duration(cpu.Nano()), RSS: resident * int64(os.Getpagesize())}, nil
}
