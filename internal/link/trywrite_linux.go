package link

import (
	"net"
	"syscall"
	"unsafe"
)

// TryWriter returns a function that writes as much to conn as it can without waiting, and leaves errors for
// conn.Write to report. One goroutine may call it at a time. It is nil unless conn is a bare TCP or Unix socket,
// since it would bypass the Write of a wrapper.
func TryWriter(conn net.Conn) func([]byte) int {
	var socket syscall.Conn
	switch bare := conn.(type) {
	case *net.TCPConn:
		socket = bare
	case *net.UnixConn:
		socket = bare
	default:
		return nil
	}
	raw, err := socket.SyscallConn()
	if err != nil {
		return nil
	}
	var pending []byte
	var written int
	// The call cannot block, so the scheduler is not told of it, and the socket loop that makes it keeps its core.
	attempt := func(fd uintptr) (done bool) {
		count, _, errno := syscall.RawSyscall(syscall.SYS_WRITE, fd, uintptr(unsafe.Pointer(unsafe.SliceData(pending))), uintptr(len(pending)))
		if errno == 0 {
			written = int(count)
		}
		return true
	}
	return func(b []byte) int {
		pending, written = b, 0
		_ = raw.Write(attempt) // conn.Write reports a closed socket
		pending = nil
		return written
	}
}
