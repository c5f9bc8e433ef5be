package udp

import (
	"net/netip"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

// The limits of one GSO write.
const (
	maxSegments = 64
	maxGSOBytes = 65507
)

// A writer is the state of one Send. It lives on the stack.
type writer struct {
	socket *socket
	source netip.Addr // valid on a wildcard socket
	to     rawAddr
	toSize uint32 // 0 when the socket is connected to the destination
}

func (s *socket) Send(to netip.AddrPort, data []byte, sizes []int) (dropped int) {
	return s.send(netip.Addr{}, to, data, sizes)
}

func (s *socket) send(source netip.Addr, to netip.AddrPort, data []byte, sizes []int) (dropped int) {
	guard := s.guardFor(to)
	if !to.IsValid() || !guard.TryRLock() {
		return len(sizes)
	}
	defer guard.RUnlock()

	w := writer{socket: s, source: source}
	if !s.connected.Load() || s.route.Load().remote != to {
		w.toSize = w.to.set(unmap(to))
	}
	for len(sizes) > 0 {
		count, total := 1, sizes[0]
		if s.network.gso && !s.noGSO.Load() {
			count, total = nextRun(sizes)
		}
		if total < 0 || total > len(data) {
			return dropped + len(sizes)
		}
		dropped += w.writeRun(data[:total], sizes[:count])
		data, sizes = data[total:], sizes[count:]
	}
	return dropped
}

func (s *socket) guardFor(to netip.AddrPort) *sync.RWMutex {
	if s.shared == nil {
		return &s.guard
	}
	spread := int(to.Port()) + int(to.Addr().As16()[15])
	return &s.shared.guards[spread%len(s.shared.guards)].RWMutex
}

// nextRun measures the longest start of sizes that one GSO write can carry.
func nextRun(sizes []int) (count, total int) {
	segment := sizes[0]
	count, total = 1, segment
	for _, size := range sizes[1:min(len(sizes), maxSegments)] {
		if size <= 0 || size > segment || total+size > maxGSOBytes {
			break
		}
		count, total = count+1, total+size
		if size < segment {
			break
		}
	}
	return count, total
}

func (w *writer) writeRun(data []byte, sizes []int) (dropped int) {
	if len(sizes) == 1 {
		return w.writeEach(data, sizes)
	}
	switch errno := w.write(data, sizes[0]); {
	case errno == 0:
		return 0
	case refusesGSO(errno):
		w.socket.network.fallbacks.Add(1)
		dropped = w.writeEach(data, sizes)
		// The fault is one path's, so a listener goes on trying for the sake of its other peers.
		if dropped == 0 && w.socket.shared == nil {
			w.socket.noGSO.Store(true)
		}
		return dropped
	default:
		return len(sizes)
	}
}

// refusesGSO reports whether the error means that the device cannot segment, or that a segment needs fragmenting.
func refusesGSO(errno unix.Errno) bool {
	return errno == unix.EIO || errno == unix.EINVAL || errno == unix.EMSGSIZE
}

func (w *writer) writeEach(data []byte, sizes []int) (dropped int) {
	for _, size := range sizes {
		if w.write(data[:size], 0) != 0 {
			dropped++
		}
		data = data[size:]
	}
	return dropped
}

// write tries twice on a connected socket, where a write can fail only to report the ICMP error
// that an earlier one drew.
func (w *writer) write(data []byte, segment int) unix.Errno {
	errno := w.call(data, segment)
	if errno != 0 && errno != unix.EAGAIN && w.socket.connected.Load() {
		errno = w.call(data, segment)
	}
	return errno
}

// call does not tell the scheduler of the system call, which cannot block.
func (w *writer) call(data []byte, segment int) unix.Errno {
	var to *byte
	if w.toSize > 0 {
		to = (*byte)(unsafe.Pointer(&w.to))
	}
	if segment == 0 && !w.source.IsValid() {
		_, _, errno := unix.RawSyscall6(unix.SYS_SENDTO, uintptr(w.socket.fd),
			uintptr(unsafe.Pointer(unsafe.SliceData(data))), uintptr(len(data)), 0,
			uintptr(unsafe.Pointer(to)), uintptr(w.toSize))
		return errno
	}
	var control control
	if w.source.IsValid() {
		control.addSource(w.source)
	}
	if segment > 0 {
		control.addSegmentSize(segment)
	}
	vector := unix.Iovec{Base: unsafe.SliceData(data)}
	vector.SetLen(len(data))
	header := unix.Msghdr{Name: to, Namelen: w.toSize, Iov: &vector, Iovlen: 1, Control: control.start()}
	header.SetControllen(control.size)
	_, _, errno := unix.RawSyscall(unix.SYS_SENDMSG, uintptr(w.socket.fd), uintptr(unsafe.Pointer(&header)), 0)
	return errno
}
