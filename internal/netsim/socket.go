package netsim

import (
	"bytes"
	"fmt"
	"net"
	"net/netip"
	"strings"
	"time"

	"github.com/throng-relay/throng/internal/udp"
)

const firstFreePort = 49152

// A socket is a listener or a port of the relay's.
type socket struct {
	net   *Net
	local netip.AddrPort

	// Guarded by net.mu.
	handler udp.Handler
	remote  netip.AddrPort // valid once connected
}

// Listen binds a numeric address. The simulated host has one address for a wildcard: 127.0.0.1.
func (n *Net) Listen(address string, h udp.Handler) (udp.Listener, error) {
	if strings.HasPrefix(address, ":") {
		address = "0.0.0.0" + address
	}
	local, err := netip.ParseAddrPort(address)
	if err != nil {
		return nil, fmt.Errorf("%q is not a numeric address: %w", address, err)
	}
	if local.Addr().IsUnspecified() {
		local = netip.AddrPortFrom(netip.AddrFrom4([4]byte{127, 0, 0, 1}), local.Port())
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	s, err := n.bind(local, h)
	if err != nil {
		return nil, err
	}
	return s, nil
}

// OpenPort binds a port, unless FailOpenPort says otherwise.
func (n *Net) OpenPort(local netip.AddrPort, h udp.Handler) (udp.Port, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.openErr != nil {
		return nil, n.openErr
	}
	s, err := n.bind(local, h)
	if err != nil {
		return nil, err
	}
	return s, nil
}

// FailOpenPort makes every OpenPort return err, until it is called with nil.
func (n *Net) FailOpenPort(err error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.openErr = err
}

// Sockets is the number of listeners and ports that are open.
func (n *Net) Sockets() int {
	n.mu.Lock()
	defer n.mu.Unlock()
	return len(n.sockets)
}

// bind needs n.mu.
func (n *Net) bind(local netip.AddrPort, h udp.Handler) (*socket, error) {
	if n.closed {
		return nil, net.ErrClosed
	}
	local, err := n.claim(local)
	if err != nil {
		return nil, err
	}
	s := &socket{net: n, local: local, handler: h}
	n.sockets[local] = s
	return s, nil
}

// claim checks that an address is free, and picks a port in place of 0. It needs n.mu.
func (n *Net) claim(addr netip.AddrPort) (netip.AddrPort, error) {
	isFree := func(a netip.AddrPort) bool { return n.sockets[a] == nil && n.endpoints[a] == nil }
	if addr.Port() != 0 && isFree(addr) {
		return addr, nil
	}
	for try := firstFreePort; addr.Port() == 0 && try < 1<<16; try++ {
		n.lastPort = max(n.lastPort+1, firstFreePort)
		if picked := netip.AddrPortFrom(addr.Addr(), n.lastPort); isFree(picked) {
			return picked, nil
		}
	}
	return addr, fmt.Errorf("cannot bind UDP port %d on %s: %w", addr.Port(), addr.Addr(), udp.ErrInUse)
}

// receiver finds the socket that hears d, if one does. It needs n.mu.
func (n *Net) receiver(d Datagram) (udp.Socket, udp.Handler) {
	s := n.sockets[d.To]
	if s == nil || s.remote.IsValid() && s.remote != d.From {
		return nil, nil
	}
	if len(d.Data) > udp.MaxDatagram {
		n.oversized++
		return nil, nil
	}
	return s, s.handler
}

func (s *socket) LocalAddr() netip.AddrPort { return s.local }
func (s *socket) Addrs() []netip.AddrPort   { return []netip.AddrPort{s.local} }

func (s *socket) Connect(remote netip.AddrPort, h udp.Handler) {
	s.net.mu.Lock()
	defer s.net.mu.Unlock()
	s.remote, s.handler = remote, h
}

func (s *socket) Send(to netip.AddrPort, data []byte, sizes []int) (dropped int) {
	s.net.Spend(len(data))
	s.net.mu.Lock()
	defer s.net.mu.Unlock()
	if s.net.closed || s.net.sockets[s.local] != s {
		return len(sizes)
	}
	if s.net.failing[to] {
		s.net.failed += len(sizes)
		return len(sizes)
	}
	for _, size := range sizes {
		s.net.launch(flight{Datagram: Datagram{From: s.local, To: to, Data: bytes.Clone(data[:size])}, due: time.Now()})
		data = data[size:]
	}
	return 0
}

func (s *socket) Close() error {
	s.net.mu.Lock()
	defer s.net.mu.Unlock()
	if s.net.sockets[s.local] == s {
		delete(s.net.sockets, s.local)
	}
	return nil
}
