package link

import (
	"errors"
	"syscall"

	"golang.org/x/sys/unix"
)

// limitUnacknowledged covers what keep-alive does not: it sends no probes while data is
// unacknowledged, and a busy link would otherwise retry for a quarter of an hour. The limit
// also ends a link whose reader is paused, so loopback, where no host can vanish, has none.
func limitUnacknowledged(_, target string, raw syscall.RawConn) error {
	if (Address{TCP, target}).IsLocal() {
		return nil
	}
	var err error
	controlErr := raw.Control(func(fd uintptr) {
		err = unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_USER_TIMEOUT, int(deadHostTime.Milliseconds()))
	})
	if errors.Is(err, unix.EOPNOTSUPP) || errors.Is(err, unix.ENOPROTOOPT) {
		err = nil // keep-alive remains
	}
	return errors.Join(controlErr, err)
}
