package udp

import (
	"net/netip"
	"unsafe"

	"golang.org/x/sys/unix"
)

const readAtOnce = 32

// A reader is a loop's buffers. What it returns is valid until its next read.
type reader struct {
	headers  [readAtOnce]mmsghdr
	messages [readAtOnce]message
	used     int // headers whose lengths the kernel has overwritten
}

type mmsghdr struct {
	unix.Msghdr
	size uint32
}

type message struct {
	vector  unix.Iovec
	from    rawAddr
	control control
	data    [MaxDatagram + 1]byte // one more, to tell a datagram that was cut short
}

func newReader() *reader {
	r := &reader{used: readAtOnce}
	for i := range r.headers {
		header, m := &r.headers[i], &r.messages[i]
		m.vector.Base = &m.data[0]
		m.vector.SetLen(len(m.data))
		header.Name, header.Control = (*byte)(unsafe.Pointer(&m.from)), m.control.start()
		header.Iov, header.Iovlen = &m.vector, 1
	}
	return r
}

// readOne fails when nothing waits, and once for each ICMP error, which reading clears.
func (r *reader) readOne(s *socket) (from netip.AddrPort, datagram []byte, ok bool) {
	if !s.guard.TryRLock() {
		return from, nil, false
	}
	m := &r.messages[0]
	fromSize := uint32(unsafe.Sizeof(m.from))
	size, _, errno := unix.RawSyscall6(unix.SYS_RECVFROM, uintptr(s.fd),
		uintptr(unsafe.Pointer(&m.data)), uintptr(len(m.data)), 0,
		uintptr(unsafe.Pointer(&m.from)), uintptr(unsafe.Pointer(&fromSize)))
	s.guard.RUnlock()
	if errno != 0 {
		return from, nil, false
	}
	return m.from.addrPort(), m.data[:size], true
}

// readMany returns how many of r.messages it has filled.
func (r *reader) readMany(s *socket) int {
	for i := range r.used {
		r.headers[i].Namelen = uint32(unsafe.Sizeof(rawAddr{}))
		r.headers[i].SetControllen(len(r.messages[i].control.bytes))
		r.messages[i].control.size = 0
	}
	r.used = 0
	if !s.guard.TryRLock() {
		return 0
	}
	count, _, errno := unix.RawSyscall6(unix.SYS_RECVMMSG, uintptr(s.fd),
		uintptr(unsafe.Pointer(&r.headers)), readAtOnce, 0, 0, 0)
	s.guard.RUnlock()
	if errno != 0 {
		return 0
	}
	r.used = int(count)
	for i := range r.used {
		r.messages[i].control.size = int(r.headers[i].Controllen)
	}
	return r.used
}

func (r *reader) datagram(i int) []byte { return r.messages[i].data[:r.headers[i].size] }
