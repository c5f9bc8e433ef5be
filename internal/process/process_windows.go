package process

import (
	"errors"
	"syscall"
	"time"

	"golang.org/x/sys/windows"
)

func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}

// Measure returns the CPU time that a process has used so far. RSS is left 0.
func Measure(pid int) (Usage, error) {
	handle, err := windows.OpenProcess(windows.PROCESS_QUERY_LIMITED_INFORMATION, false, uint32(pid))
	if err != nil {
		return Usage{}, err
	}
	defer windows.CloseHandle(handle)
	var created, ended, kernel, user windows.Filetime
	if err := windows.GetProcessTimes(handle, &created, &ended, &kernel, &user); err != nil {
		return Usage{}, err
	}
	return Usage{CPU: span(kernel) + span(user)}, nil
}

func span(t windows.Filetime) time.Duration {
	return time.Duration(int64(t.HighDateTime)<<32|int64(t.LowDateTime)) * 100
}

// Pause needs signals that Windows lacks.
func (p *Process) Pause() (resume func(), err error) { return nil, errors.ErrUnsupported }
