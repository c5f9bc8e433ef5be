package udp

import (
	"encoding/binary"
	"os"
	"sync/atomic"

	"golang.org/x/sys/unix"
)

// contention keeps the loops out of a blocking epoll_wait while other goroutines want every core.
// Go takes up to 10 ms to notice a blocked thread, and until then its core runs nothing. So every
// loop also polls this descriptor, which is readable for as long as contention lasts.
type contention struct {
	fd int
	on atomic.Bool
}

func (c *contention) open() (err error) {
	c.fd, err = unix.Eventfd(0, unix.EFD_NONBLOCK|unix.EFD_CLOEXEC)
	return os.NewSyscallError("eventfd", err)
}

// set cannot fail, because the counter only goes between zero and one.
func (c *contention) set(on bool) {
	var counter [8]byte
	switch {
	case c.on.Swap(on) == on:
	case on:
		binary.NativeEndian.PutUint64(counter[:], 1)
		_, _ = unix.Write(c.fd, counter[:])
	default:
		_, _ = unix.Read(c.fd, counter[:])
	}
}

func (c *contention) close() error { return os.NewSyscallError("close", unix.Close(c.fd)) }
