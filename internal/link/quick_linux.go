package link

import (
	"io"
	"net"
	"os"
	"syscall"
	"unsafe"
)

// Quick wraps a TCP or Unix connection so that its reads and writes, which never block in the
// kernel, are not announced to Go's scheduler. One that is, and lasts 20 µs, sets the scheduler
// polling for several milliseconds. The result is a TryWriter. Other connections come back as they are.
func Quick(conn net.Conn) net.Conn {
	system, ok := conn.(syscall.Conn)
	if !ok {
		return conn
	}
	raw, err := system.SyscallConn()
	if err != nil {
		return conn
	}
	q := &quick{Conn: conn, raw: raw, in: transfer{trap: syscall.SYS_READ}, out: transfer{trap: syscall.SYS_WRITE}}
	q.in.bound, q.out.bound = q.in.attempt, q.out.attempt
	return q
}

// A quick allows one reader and one writer at a time.
type quick struct {
	net.Conn
	raw     syscall.RawConn
	in, out transfer
}

type transfer struct {
	trap  uintptr
	bound func(fd uintptr) bool // attempt, without an allocation for each call

	bytes []byte
	wait  bool
	count int
	errno syscall.Errno
}

func (t *transfer) attempt(fd uintptr) (done bool) {
	count, _, errno := syscall.RawSyscall(t.trap, fd, uintptr(unsafe.Pointer(unsafe.SliceData(t.bytes))), uintptr(len(t.bytes)))
	if t.errno = errno; errno == 0 {
		t.count = int(count)
	}
	return errno != syscall.EAGAIN || !t.wait
}

func (t *transfer) run(poll func(func(uintptr) bool) error, name string, b []byte, wait bool) (int, error) {
	t.bytes, t.wait, t.count = b, wait, 0
	err := poll(t.bound)
	if t.bytes = nil; err == nil && t.errno != 0 {
		err = os.NewSyscallError(name, t.errno)
	}
	return t.count, err
}

func (q *quick) Read(b []byte) (int, error) {
	count, err := q.in.run(q.raw.Read, "read", b, true)
	if count == 0 && err == nil && len(b) > 0 {
		err = io.EOF
	}
	return count, err
}

func (q *quick) Write(b []byte) (written int, err error) {
	for count := 0; written < len(b) && err == nil; written += count {
		count, err = q.out.run(q.raw.Write, "write", b[written:], true)
	}
	return written, err
}

func (q *quick) TryWrite(b []byte) int {
	count, _ := q.out.run(q.raw.Write, "write", b, false)
	return count
}
