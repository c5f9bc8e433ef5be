//go:build unix

package limits

import (
	"math"

	"golang.org/x/sys/unix"
)

// Descriptors is the soft limit on open files, which Go has raised as far as it may, or 0 for none.
func Descriptors() int {
	var limit unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_NOFILE, &limit) != nil || limit.Cur > math.MaxInt32 {
		return 0
	}
	return int(limit.Cur)
}
