package udp

import (
	"errors"
	"fmt"
	"maps"
	"net"
	"net/netip"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/panjf2000/gnet/v2/pkg/logging"
	"github.com/rs/zerolog"
)

// tuned is the Network on gnet's event loops.
//
// It drives gnet's pollers directly, with sockets of its own. gnet's Engine and Client would set
// SO_REUSEPORT and so share a taken port silently, lose a wildcard's local address, allocate for
// each datagram, close a socket on an empty datagram or an ICMP error, and need two descriptors.
type tuned struct {
	options Options
	gso     bool
	loops   []*loop
	running sync.WaitGroup
	close   func() error

	contention contention

	fallbacks, read, oversized atomic.Uint64

	mu      sync.Mutex
	sockets map[*socket]uint32 // with the kernel's drops as last seen; nil once closed
	drops   uint64
	opened  int
}

func newTuned(options Options) (Network, error) {
	logging.SetDefaultLoggerAndFlusher(gnetLogger{options.Log}, nil)
	n := &tuned{options: options, gso: !options.NoGSO && detectGSO(), sockets: map[*socket]uint32{}}
	if err := n.contention.open(); err != nil {
		return nil, fmt.Errorf("cannot start the event loops: %w", err)
	}
	n.close = sync.OnceValue(n.shutDown)
	for range max(1, runtime.GOMAXPROCS(0)/2) {
		l, err := newLoop(n)
		if err != nil {
			return nil, errors.Join(fmt.Errorf("cannot start an event loop: %w", err), n.Close())
		}
		n.loops = append(n.loops, l)
		n.running.Go(l.run)
	}
	return n, nil
}

func (n *tuned) Listen(address string, h Handler) (Listener, error) {
	hosts, port, err := resolve(address)
	if err != nil {
		return nil, err
	}
	sockets, err := bindAll(hosts, port, func(local netip.AddrPort) (*socket, error) {
		return n.open(&socket{local: local, handler: h, shared: new(shared)})
	})
	if err != nil {
		return nil, err
	}
	return listener(sockets), nil
}

func (n *tuned) OpenPort(local netip.AddrPort, h Handler) (Port, error) {
	if local = unmap(local); !isConcrete(local) {
		return nil, bindError(local, errWildcardPort)
	}
	s, err := n.open(&socket{local: local, handler: h})
	if err != nil {
		return nil, err
	}
	return s, nil
}

// open binds a socket and gives it to the next loop in turn.
func (n *tuned) open(s *socket) (*socket, error) {
	s.network = n
	if err := s.bind(); err != nil {
		return nil, bindError(s.local, err)
	}
	if err := n.enrol(s); err != nil {
		return nil, bindError(s.local, errors.Join(err, s.closeDescriptor()))
	}
	return s, nil
}

func (n *tuned) enrol(s *socket) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.sockets == nil {
		return net.ErrClosed
	}
	s.loop = n.loops[n.opened%len(n.loops)]
	n.opened++
	if err := s.loop.add(s); err != nil {
		return err
	}
	n.sockets[s] = 0
	return nil
}

// withdraw reports whether the socket was open, and so is the caller's to close.
func (n *tuned) withdraw(s *socket) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	if !n.collectDrops(s) {
		return false
	}
	delete(n.sockets, s)
	s.loop.remove(s)
	return true
}

// collectDrops needs n.mu, which keeps the descriptor open. It reports whether the socket is open.
func (n *tuned) collectDrops(s *socket) bool {
	before, open := n.sockets[s]
	if open {
		now := uint32(kernelDrops(s.fd))
		n.drops += uint64(now - before)
		n.sockets[s] = now
	}
	return open
}

// Stats takes the lock for one socket at a time, so that a scrape never holds up a join.
func (n *tuned) Stats() Stats {
	n.mu.Lock()
	sockets, drops := slices.Collect(maps.Keys(n.sockets)), n.drops
	n.mu.Unlock()
	for _, s := range sockets {
		n.mu.Lock()
		n.collectDrops(s)
		drops = n.drops
		n.mu.Unlock()
	}
	return Stats{GSO: n.gso, GSOFallbacks: n.fallbacks.Load(), Read: n.read.Load(), KernelDrops: drops, Oversized: n.oversized.Load()}
}

func (n *tuned) SetContended(on bool) { n.contention.set(on) }

func (n *tuned) Close() error { return n.close() }

func (n *tuned) shutDown() (err error) {
	n.mu.Lock()
	sockets := n.sockets
	n.sockets = nil
	n.mu.Unlock()
	for _, l := range n.loops {
		err = errors.Join(err, l.stop())
	}
	n.running.Wait()
	for s := range sockets {
		err = errors.Join(err, s.closeDescriptor())
	}
	for _, l := range n.loops {
		err = errors.Join(err, l.poller.Close())
	}
	return errors.Join(err, n.contention.close())
}

// A listener has a socket for each address, or for a wildcard, one for each family.
type listener []*socket

func (l listener) Addrs() []netip.AddrPort {
	var addrs []netip.AddrPort
	for _, s := range l {
		for _, host := range expand([]netip.Addr{s.local.Addr()}) {
			addrs = append(addrs, netip.AddrPortFrom(host, s.local.Port()))
		}
	}
	return addrs
}

func (l listener) Close() error { return closeAll(l) }

// gnetLogger keeps gnet off standard output.
type gnetLogger struct{ log zerolog.Logger }

func (g gnetLogger) Debugf(format string, args ...any) { g.log.Debug().Msgf("gnet: "+format, args...) }
func (g gnetLogger) Infof(format string, args ...any)  { g.Debugf(format, args...) }
func (g gnetLogger) Warnf(format string, args ...any)  { g.log.Warn().Msgf("gnet: "+format, args...) }
func (g gnetLogger) Errorf(format string, args ...any) { g.log.Error().Msgf("gnet: "+format, args...) }
func (g gnetLogger) Fatalf(format string, args ...any) { g.Errorf(format, args...) }
