package loadtest

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"net"
	"net/netip"
	"sync"
	"time"

	"github.com/throng-relay/throng/bench/internal/scenario"
	"github.com/throng-relay/throng/internal/enet"
)

// socketQueue is how many datagrams may wait for a bot. More are lost, as in a kernel's buffer.
const socketQueue = 4096

// A socket is a UDP socket behind a simulated path.
type socket struct {
	conn *net.UDPConn
	path scenario.Network

	mu    sync.Mutex
	rand  *rand.Rand
	queue []datagram
}

type datagram struct {
	data []byte
	from netip.AddrPort
}

func openSocket(path scenario.Network, seed uint64) (*socket, error) {
	conn, err := net.ListenUDP("udp", nil)
	if err != nil {
		return nil, err
	}
	s := &socket{conn: conn, path: path, rand: rand.New(rand.NewPCG(seed, 0))}
	go s.read()
	return s, nil
}

func (s *socket) read() {
	buffer := make([]byte, enet.MaxDatagram)
	for {
		n, from, err := s.conn.ReadFromUDPAddrPort(buffer)
		if errors.Is(err, net.ErrClosed) {
			return
		} else if err != nil || n == 0 {
			continue
		}
		d := datagram{bytes.Clone(buffer[:n]), netip.AddrPortFrom(from.Addr().Unmap(), from.Port())}
		s.travel(func() {
			s.mu.Lock()
			defer s.mu.Unlock()
			if len(s.queue) < socketQueue {
				s.queue = append(s.queue, d)
			}
		})
	}
}

// travel calls arrive now, later or never.
func (s *socket) travel(arrive func()) {
	s.mu.Lock()
	lost := s.rand.Float64() < s.path.Loss
	delay := s.path.Delay + time.Duration(s.rand.Float64()*float64(s.path.Jitter))
	s.mu.Unlock()
	switch {
	case lost:
	case delay == 0:
		arrive()
	default:
		time.AfterFunc(delay, arrive)
	}
}

func (s *socket) ReadFrom(b []byte) (int, netip.AddrPort, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.queue) == 0 {
		return 0, netip.AddrPort{}, nil
	}
	d := s.queue[0]
	s.queue[0], s.queue = datagram{}, s.queue[1:]
	return copy(b, d.data), d.from, nil
}

func (s *socket) WriteTo(b []byte, to netip.AddrPort) error {
	b = bytes.Clone(b)
	s.travel(func() { _, _ = s.conn.WriteToUDPAddrPort(b, to) }) // a failed write is one more loss
	return nil
}

func (s *socket) Close() error { return s.conn.Close() }
