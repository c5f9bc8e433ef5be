package polled

import (
	"encoding/binary"
	"net/netip"
	"os"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

type systemBatch struct {
	headers [BatchSize]mmsghdr
	vectors [BatchSize]unix.Iovec
	names   [BatchSize]rawAddr
}

type mmsghdr struct {
	unix.Msghdr
	size uint32
}

// A rawAddr is the kernel's form of an address of either family.
type rawAddr unix.RawSockaddrInet6

func (a *rawAddr) inet4() *unix.RawSockaddrInet4 { return (*unix.RawSockaddrInet4)(unsafe.Pointer(a)) }
func (a *rawAddr) port() []byte                  { return (*[2]byte)(unsafe.Pointer(&a.Port))[:] }

func (a *rawAddr) addrPort() netip.AddrPort {
	port := binary.BigEndian.Uint16(a.port())
	if a.Family == unix.AF_INET {
		return netip.AddrPortFrom(netip.AddrFrom4(a.inet4().Addr), port)
	}
	return netip.AddrPortFrom(netip.AddrFrom16(a.Addr).Unmap(), port)
}

type raw struct {
	file *os.File // owns fd, if it is set
	fd   int
	ipv4 bool // otherwise it takes both families
}

func openSystem(local netip.Addr) (Conn, error) {
	if local.IsValid() {
		return openRaw(local)
	}
	if conn, err := openRaw(netip.IPv6Unspecified()); err == nil {
		return conn, nil
	}
	return openRaw(netip.IPv4Unspecified())
}

func openRaw(local netip.Addr) (Conn, error) {
	family, address := unix.AF_INET6, unix.Sockaddr(&unix.SockaddrInet6{Addr: local.As16()})
	if local.Is4() {
		family, address = unix.AF_INET, &unix.SockaddrInet4{Addr: local.As4()}
	}
	fd, err := unix.Socket(family, unix.SOCK_DGRAM|unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, os.NewSyscallError("socket", err)
	}
	_ = unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_RCVBUF, receiveBuffer) // a smaller one only loses more in a burst
	if !local.Is4() {
		err = unix.SetsockoptInt(fd, unix.IPPROTO_IPV6, unix.IPV6_V6ONLY, 0)
	}
	if err == nil {
		err = unix.Bind(fd, address)
	}
	if err != nil {
		_ = unix.Close(fd)
		return nil, os.NewSyscallError("bind", err)
	}
	return &raw{fd: fd, ipv4: local.Is4()}, nil
}

func (b *Batch) prepare() {
	for i := range b.headers {
		b.vectors[i].Base = &b.data[i][0]
		b.vectors[i].SetLen(MaxDatagram)
		header := &b.headers[i]
		header.Name, header.Namelen = (*byte)(unsafe.Pointer(&b.names[i])), unix.SizeofSockaddrInet6
		header.Iov, header.Iovlen = &b.vectors[i], 1
	}
}

func (r *raw) Read(b *Batch) (int, error) {
	if b.headers[0].Iov == nil {
		b.prepare()
	}
	count, _, errno := unix.RawSyscall6(unix.SYS_RECVMMSG, uintptr(r.fd), uintptr(unsafe.Pointer(&b.headers)), BatchSize, 0, 0, 0)
	if errno == unix.EAGAIN || errno == unix.EINTR {
		return 0, nil
	}
	if errno != 0 {
		return 0, os.NewSyscallError("recvmmsg", errno)
	}
	for i := range int(count) {
		b.sizes[i], b.from[i] = int(b.headers[i].size), b.names[i].addrPort()
		b.headers[i].Namelen = unix.SizeofSockaddrInet6
	}
	return int(count), nil
}

func (r *raw) WriteTo(datagram []byte, to netip.AddrPort) error {
	name, size := rawAddr{Family: unix.AF_INET6, Addr: to.Addr().As16()}, unix.SizeofSockaddrInet6
	if r.ipv4 && to.Addr().Is4() {
		name, size = rawAddr{Family: unix.AF_INET}, unix.SizeofSockaddrInet4
		name.inet4().Addr = to.Addr().As4()
	}
	binary.BigEndian.PutUint16(name.port(), to.Port())
	_, _, errno := unix.RawSyscall6(unix.SYS_SENDTO, uintptr(r.fd), uintptr(unsafe.Pointer(unsafe.SliceData(datagram))),
		uintptr(len(datagram)), 0, uintptr(unsafe.Pointer(&name)), uintptr(size))
	if errno != 0 {
		return os.NewSyscallError("sendto", errno)
	}
	return nil
}

// Wait parks in Go's poller, which costs far less than to block a thread in the kernel. A socket
// is only made known to that poller once somebody waits for it, since each datagram then wakes it.
func (r *raw) Wait(timeout time.Duration) (ready bool) {
	if r.fd < 0 {
		return true
	}
	if r.file == nil {
		r.file = os.NewFile(uintptr(r.fd), "udp")
	}
	check := func(uintptr) bool {
		var now unix.Timespec
		fd := unix.PollFd{Fd: int32(r.fd), Events: unix.POLLIN}
		n, _, errno := unix.RawSyscall6(unix.SYS_PPOLL, uintptr(unsafe.Pointer(&fd)), 1, uintptr(unsafe.Pointer(&now)), 0, 0, 0)
		ready = errno == 0 && n > 0
		return ready
	}
	if conn, err := r.file.SyscallConn(); err == nil && r.file.SetReadDeadline(time.Now().Add(timeout)) == nil && conn.Read(check) == nil {
		return true
	}
	return check(0)
}

func (r *raw) Close() error {
	fd, file := r.fd, r.file
	if r.fd, r.file = -1, nil; file != nil { // the number may be reused at once
		return file.Close()
	}
	return os.NewSyscallError("close", unix.Close(fd))
}
