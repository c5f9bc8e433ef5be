package udp

import (
	"errors"
	"net/netip"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"github.com/throng-relay/throng/internal/memory"
)

// maxSources bounds a cache: a host may answer on a whole network's addresses.
const maxSources = 256

// A socket is a port, or one of a listener's sockets.
type socket struct {
	// Fixed once open.
	network *tuned
	loop    *loop
	fd      int
	local   netip.AddrPort
	handler Handler
	shared  *shared // nil for a port

	// A system call holds guard for reading. Closing takes it for good, so that no call can reach
	// a descriptor whose number has been reused.
	guard sync.RWMutex

	route     atomic.Pointer[route]
	connected atomic.Bool // the kernel knows the route too
	noGSO     atomic.Bool

	// The loop only.
	lastBatch uint64
	reads     uint8
	trail     memory.Trail
}

// shared is what a socket needs in addition when many players use it.
type shared struct {
	// Senders take one of these in place of socket.guard, so that cores do not fight over one.
	guards [32]struct {
		sync.RWMutex
		_ [128]byte
	}
	sources map[netip.Addr]Socket // the loop only
}

// bind sets neither SO_REUSEPORT nor SO_REUSEADDR, so the kernel gives a port to one claimant only.
func (s *socket) bind() (err error) {
	family := unix.AF_INET6
	if s.local.Addr().Is4() {
		family = unix.AF_INET
	}
	if s.fd, err = unix.Socket(family, unix.SOCK_DGRAM|unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC, 0); err != nil {
		return err
	}
	if err = s.configure(); err == nil {
		err = unix.Bind(s.fd, sockaddr(s.local))
	}
	if err == nil && s.local.Port() == 0 {
		err = s.learnPort()
	}
	if err != nil {
		_ = unix.Close(s.fd)
	}
	return err
}

func (s *socket) configure() error {
	allowFragments(s.fd, s.local.Addr())
	if s.shared != nil {
		growBuffers(s.fd)
	}
	switch s.local.Addr() {
	case netip.IPv4Unspecified():
		return unix.SetsockoptInt(s.fd, unix.IPPROTO_IP, unix.IP_PKTINFO, 1)
	case netip.IPv6Unspecified():
		return errors.Join(
			unix.SetsockoptInt(s.fd, unix.IPPROTO_IPV6, unix.IPV6_V6ONLY, 1),
			unix.SetsockoptInt(s.fd, unix.IPPROTO_IPV6, unix.IPV6_RECVPKTINFO, 1))
	}
	return nil
}

func (s *socket) learnPort() error {
	name, err := unix.Getsockname(s.fd)
	switch name := name.(type) {
	case *unix.SockaddrInet4:
		s.local = netip.AddrPortFrom(s.local.Addr(), uint16(name.Port))
	case *unix.SockaddrInet6:
		s.local = netip.AddrPortFrom(s.local.Addr(), uint16(name.Port))
	}
	return err
}

// Mark implements memory.Marker, for Send.
func (s *socket) Mark(t *memory.Trail) {
	memory.Mark(t, s)
	memory.Mark(t, s.route.Load())
}

func (s *socket) LocalAddr() netip.AddrPort { return s.local }

// Connect survives a refusal by the kernel: the port then names the peer in each write.
func (s *socket) Connect(remote netip.AddrPort, h Handler) {
	if !s.guard.TryRLock() {
		return
	}
	defer s.guard.RUnlock()
	remote = unmap(remote)
	s.connected.Store(false)
	s.route.Store(&route{remote, h})
	s.connected.Store(unix.Connect(s.fd, sockaddr(remote)) == nil)
}

func (s *socket) Close() error {
	if !s.network.withdraw(s) {
		return nil
	}
	return s.closeDescriptor()
}

func (s *socket) closeDescriptor() error {
	s.guard.Lock()
	if s.shared != nil {
		for i := range s.shared.guards {
			s.shared.guards[i].Lock()
		}
	}
	return unix.Close(s.fd)
}

// via is the Socket that answers a message from the address it came to, or nil if none can.
func (s *socket) via(m *message) Socket {
	if !s.local.Addr().IsUnspecified() {
		return s
	}
	local, ok := m.control.destination()
	if !ok {
		return nil
	}
	via, ok := s.shared.sources[local]
	if !ok {
		if s.shared.sources == nil || len(s.shared.sources) == maxSources {
			s.shared.sources = map[netip.Addr]Socket{}
		}
		via = source{s, local}
		s.shared.sources[local] = via
	}
	return via
}

// A source is a wildcard socket seen from one local address. Equal sources are interchangeable.
type source struct {
	socket *socket
	addr   netip.Addr
}

func (s source) LocalAddr() netip.AddrPort { return netip.AddrPortFrom(s.addr, s.socket.local.Port()) }

func (s source) Send(to netip.AddrPort, data []byte, sizes []int) (dropped int) {
	return s.socket.send(s.addr, to, data, sizes)
}
