package engine

import (
	"errors"
	"io"
	"net"
	"net/netip"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
	"github.com/rs/zerolog"

	"github.com/throng-relay/throng/internal/config"
	"github.com/throng-relay/throng/internal/enet"
	"github.com/throng-relay/throng/internal/netsim"
	"github.com/throng-relay/throng/internal/telemetry"
	"github.com/throng-relay/throng/internal/transport/enetudp"
	"github.com/throng-relay/throng/internal/udp"
	"github.com/throng-relay/throng/internal/wire"
)

// A stage runs an Engine in a bubble, between bare ENet peers and a cell that writes raw bytes. It
// is also the Engine's network and its one socket, and allocates nothing for a datagram.
type stage struct {
	t        *testing.T
	e        *Engine
	plain    bool
	listener *netsim.StreamListener
	cell     net.Conn
	demux    udp.Handler
	tick     wire.Tick
	batch    enet.Batch

	mu    sync.Mutex
	peers []*enet.Peer // by port
}

const testTick = 50 * time.Millisecond

func onStage(t *testing.T, plain bool, test func(*stage)) {
	synctest.Test(t, func(t *testing.T) {
		cfg, streams := config.Default(), netsim.New(1)
		defer streams.Close()
		if cfg.Redirect.Enabled = false; plain {
			cfg.Players.Protocol = config.ProtocolPlain
		}
		s := &stage{t: t, plain: plain, listener: streams.StreamListener()}
		var err error
		monitor := telemetry.New(zerolog.Nop(), nil)
		network := enetudp.New(cfg, monitor, func(func()) (udp.Network, error) { return s, nil })
		s.e, err = Start(Options{Config: cfg, Monitor: monitor, Network: network, CellListeners: []net.Listener{s.listener}})
		must(t, err)
		defer func() { must(t, s.e.Close()) }()
		test(s)
		if panics := total(s.e.monitor.Panics); panics > 0 {
			t.Errorf("the relay panicked %d times", panics)
		}
	})
}

func (s *stage) Listen(_ string, h udp.Handler) (udp.Listener, error) { s.demux = h; return s, nil }
func (s *stage) Stats() udp.Stats                                     { return udp.Stats{} }
func (s *stage) Close() error                                         { return nil }
func (s *stage) Addrs() []netip.AddrPort                              { return nil }
func (s *stage) LocalAddr() netip.AddrPort                            { return loopback(4001) }
func (s *stage) Packet(uint8, enet.Mode, []byte)                      {}

func (s *stage) OpenPort(netip.AddrPort, udp.Handler) (udp.Port, error) {
	return nil, errors.ErrUnsupported
}

func (s *stage) Send(to netip.AddrPort, data []byte, sizes []int) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, size := range sizes {
		if err := s.peers[to.Port()].Receive(data[:size], time.Now(), s); errors.Is(err, enet.ErrMalformed) {
			s.t.Errorf("the relay sent a malformed datagram: %x", data[:size])
		}
		data = data[size:]
	}
	return 0
}

// dial opens a cell link whose answers are thrown away.
func (s *stage) dial() {
	conn, err := s.listener.Dial(s.t.Context())
	must(s.t, err)
	s.cell = conn
	go func() {
		_, _ = io.Copy(io.Discard, conn)
		_ = conn.Close()
	}()
}

func cellHandshake() []byte { return wire.AppendProof(wire.AppendLinkHello(nil, wire.Greeting{}), nil) }

func (s *stage) attach() {
	s.dial()
	s.write(cellHandshake())
}

func (s *stage) write(stream []byte) {
	_, _ = s.cell.Write(stream) // the relay may have ended the link
	synctest.Wait()
}

// endTick ends a tick of these ops, and lets its time pass.
func (s *stage) endTick(stream []byte) {
	s.tick++
	s.write(wire.AppendOp(stream, &wire.Op{Kind: wire.OpEndTick, Tick: s.tick}))
	s.exchange()
	time.Sleep(testTick)
	synctest.Wait()
}

// exchange gives the relay what the peers have to say.
func (s *stage) exchange() {
	for port, p := range s.peers {
		s.mu.Lock()
		s.batch.Reset()
		p.Flush(&s.batch, time.Now())
		p.Seal(&s.batch)
		s.mu.Unlock()
		data := s.batch.Data
		for _, size := range s.batch.Sizes {
			s.demux.Receive(s, loopback(port), data[:size], time.Now())
			data = data[size:]
		}
	}
	synctest.Wait()
}

func (s *stage) send(peer int, mode enet.Mode, packet []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	_ = s.peers[peer].Send(0, mode, packet) // the relay may have ended the connection
}

func (s *stage) connect() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.peers = append(s.peers, enet.Dial(&enet.Config{}, time.Now(), 1, 1, 0, 1))
	return len(s.peers) - 1
}

// seat brings in the players 1 to n, ready, looking at the origin, and with an input named 0.
func (s *stage) seat(n int) {
	var answers []byte
	for i := range n {
		if peer := s.connect(); !s.plain {
			s.send(peer, enet.Reliable, wire.AppendHello(nil, &wire.Hello{Attempt: 1, Secret: wire.Secret{1, byte(i), byte(i >> 8)}}))
		}
		id := wire.PlayerID(i + 1)
		answers = append(answers, ops(wire.Op{Kind: wire.OpAccept, Player: id}, wire.Op{Kind: wire.OpFocus, Player: id, Focus: wire.FocusPoint})...)
	}
	for s.e.Status().Players < n {
		s.endTick(nil)
	}
	s.endTick(answers)
	for i := range n {
		s.send(i, enet.Reliable, requests(wire.PacketStream, wire.Request{Kind: wire.RequestReady}, wire.Request{Kind: wire.RequestName, Text: []byte("Move")}))
	}
	s.endTick(nil)
}

func ops(list ...wire.Op) (stream []byte) {
	for i := range list {
		stream = wire.AppendOp(stream, &list[i])
	}
	return stream
}

func requests(kind uint8, list ...wire.Request) []byte {
	packet := []byte{kind}
	for i := range list {
		packet = wire.AppendRequest(packet, &list[i])
	}
	return packet
}

func loopback(port int) netip.AddrPort {
	return netip.AddrPortFrom(netip.AddrFrom4([4]byte{127, 0, 0, 1}), uint16(port))
}

func total(counter prometheus.Counter) int {
	var m dto.Metric
	_ = counter.Write(&m) // a counter cannot fail
	return int(m.GetCounter().GetValue())
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
