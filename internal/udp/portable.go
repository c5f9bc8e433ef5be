package udp

import (
	"errors"
	"maps"
	"net"
	"net/netip"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

// rescanEvery is how soon a portable wildcard listener notices a new local address.
const rescanEvery = 5 * time.Second

// portable is the Network that needs nothing but package net.
type portable struct {
	options    Options
	done       chan struct{} // closed, under mu, by Close
	goroutines sync.WaitGroup
	read       atomic.Uint64
	oversized  atomic.Uint64

	mu          sync.Mutex
	sockets     map[*portableSocket]struct{} // nil once closed
	closedDrops uint64
}

func newPortable(options Options) *portable {
	return &portable{options: options, done: make(chan struct{}), sockets: map[*portableSocket]struct{}{}}
}

func (n *portable) Listen(address string, h Handler) (Listener, error) {
	hosts, port, err := resolve(address)
	if err != nil {
		return nil, err
	}
	l := &portableListener{network: n, hosts: hosts, handler: h, done: make(chan struct{})}
	if l.sockets, err = bindAll(expand(hosts), port, l.bind); err != nil {
		return nil, err
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.sockets != nil && slices.ContainsFunc(hosts, netip.Addr.IsUnspecified) {
		n.goroutines.Go(l.watchAddresses)
	}
	return l, nil
}

func (n *portable) OpenPort(local netip.AddrPort, h Handler) (Port, error) {
	if local = unmap(local); !isConcrete(local) {
		return nil, bindError(local, errWildcardPort)
	}
	s, err := n.open(local, h)
	if err != nil {
		return nil, err
	}
	return s, nil
}

func (n *portable) open(local netip.AddrPort, h Handler) (*portableSocket, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.sockets == nil {
		return nil, bindError(local, net.ErrClosed)
	}
	conn, err := net.ListenUDP("udp", net.UDPAddrFromAddrPort(local))
	if err != nil {
		return nil, bindError(local, err)
	}
	raw, err := conn.SyscallConn()
	if err != nil {
		return nil, bindError(local, errors.Join(err, conn.Close()))
	}
	s := &portableSocket{network: n, conn: conn, raw: raw, handler: h}
	s.local = unmap(conn.LocalAddr().(*net.UDPAddr).AddrPort())
	_ = raw.Control(func(fd uintptr) { allowFragments(int(fd), local.Addr()) })
	n.sockets[s] = struct{}{}
	n.goroutines.Go(s.read)
	return s, nil
}

func (n *portable) Stats() Stats {
	n.mu.Lock()
	defer n.mu.Unlock()
	stats := Stats{Read: n.read.Load(), KernelDrops: n.closedDrops, Oversized: n.oversized.Load()}
	for s := range n.sockets {
		stats.KernelDrops += s.drops()
	}
	return stats
}

func (n *portable) Close() error {
	n.mu.Lock()
	sockets := slices.Collect(maps.Keys(n.sockets))
	if n.sockets != nil {
		close(n.done)
	}
	n.sockets = nil
	n.mu.Unlock()
	err := closeAll(sockets)
	n.goroutines.Wait()
	return err
}

// A portableListener has a socket for each local address, so that answers leave from the right one.
type portableListener struct {
	network *portable
	hosts   []netip.Addr
	handler Handler
	done    chan struct{} // closed, under mu, by Close

	mu      sync.Mutex
	sockets []*portableSocket
	closed  bool
}

func (l *portableListener) bind(local netip.AddrPort) (*portableSocket, error) {
	s, err := l.network.open(local, l.handler)
	if err != nil {
		return nil, err
	}
	// The BSDs refuse a size above their limit, where Linux would round it down.
	for size := ListenBuffer; size >= 1<<16; size /= 2 {
		if s.conn.SetReadBuffer(size) == nil && s.conn.SetWriteBuffer(size) == nil {
			break
		}
	}
	return s, nil
}

func (l *portableListener) watchAddresses() {
	ticker := time.NewTicker(rescanEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			l.adopt(expand(l.hosts))
		case <-l.done:
			return
		case <-l.network.done:
			return
		}
	}
}

// adopt binds those of the hosts that have no socket yet.
func (l *portableListener) adopt(hosts []netip.Addr) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, host := range hosts {
		local := netip.AddrPortFrom(host, l.sockets[0].local.Port())
		if l.closed || slices.ContainsFunc(l.sockets, func(s *portableSocket) bool { return s.local == local }) {
			continue
		}
		if s, err := l.bind(local); err == nil {
			l.sockets = append(l.sockets, s)
			l.network.options.Log.Info().Stringer("address", local).Msg("listening on a new local address")
		}
	}
}

func (l *portableListener) Addrs() []netip.AddrPort {
	l.mu.Lock()
	defer l.mu.Unlock()
	addrs := make([]netip.AddrPort, len(l.sockets))
	for i, s := range l.sockets {
		addrs[i] = s.local
	}
	return addrs
}

func (l *portableListener) Close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed {
		return nil
	}
	l.closed = true
	close(l.done)
	return closeAll(l.sockets)
}

type portableSocket struct {
	network *portable
	conn    *net.UDPConn
	raw     syscall.RawConn
	local   netip.AddrPort
	handler Handler
	route   atomic.Pointer[route]
}

func (s *portableSocket) LocalAddr() netip.AddrPort { return s.local }

// Connect filters in the reader, because package net cannot connect a socket that is bound.
func (s *portableSocket) Connect(remote netip.AddrPort, h Handler) {
	s.route.Store(&route{unmap(remote), h})
}

func (s *portableSocket) read() {
	buffer := make([]byte, MaxDatagram+1)
	for {
		size, from, err := s.conn.ReadFromUDPAddrPort(buffer)
		switch {
		case errors.Is(err, net.ErrClosed):
			return
		case size > MaxDatagram:
			s.network.read.Add(1)
			s.network.oversized.Add(1)
		case err == nil: // any other error is about one datagram, or is an ICMP report
			s.network.read.Add(1)
			s.deliver(unmap(from), buffer[:size])
		}
	}
}

func (s *portableSocket) deliver(from netip.AddrPort, datagram []byte) {
	handler := s.handler
	if route := s.route.Load(); route != nil {
		if from != route.remote {
			return
		}
		handler = route.handler
	}
	handler.Receive(s, from, datagram, time.Now())
	s.network.options.AfterReads()
}

func (s *portableSocket) Send(to netip.AddrPort, data []byte, sizes []int) (dropped int) {
	to = unmap(to)
	for i, size := range sizes {
		if size < 0 || size > len(data) {
			return dropped + len(sizes) - i
		}
		if s.write(to, data[:size]) != nil {
			dropped++
		}
		data = data[size:]
	}
	return dropped
}

func (s *portableSocket) drops() (drops uint64) {
	_ = s.raw.Control(func(fd uintptr) { drops = kernelDrops(int(fd)) }) // fails only once closed
	return drops
}

func (s *portableSocket) Close() error {
	n := s.network
	n.mu.Lock()
	n.closedDrops += s.drops()
	delete(n.sockets, s)
	n.mu.Unlock()
	if err := s.conn.Close(); !errors.Is(err, net.ErrClosed) {
		return err
	}
	return nil
}
