//go:build unix && !linux

package process

import (
	"fmt"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"time"
)

func childAttributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

// Measure returns what a process has used so far, as finely as ps tells it.
func Measure(pid int) (Usage, error) {
	out, err := exec.Command("ps", "-o", "time=", "-o", "rss=", "-p", strconv.Itoa(pid)).Output()
	if err != nil {
		return Usage{}, err
	}
	var clock string
	var kiB int64
	if _, err := fmt.Sscan(string(out), &clock, &kiB); err != nil {
		return Usage{}, err
	}
	seconds := 0.0
	for part := range strings.SplitSeq(clock, ":") {
		n, err := strconv.ParseFloat(part, 64)
		if err != nil {
			return Usage{}, err
		}
		seconds = seconds*60 + n
	}
	return Usage{CPU: time.Duration(seconds * float64(time.Second)), RSS: kiB << 10}, nil
}
