//go:build outside

package languages_test

import (
	"bytes"
	"errors"
	"net"
	"net/netip"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/throng-relay/throng/internal/enet"
	"github.com/throng-relay/throng/internal/wire"
	"github.com/throng-relay/throng/test/internal/crig"
	"github.com/throng-relay/throng/test/internal/peers"
)

// A script is a relay that says only what the test tells it to, so that the test chooses the order of events.
type script struct {
	t       *testing.T
	socket  *net.UDPConn
	address netip.AddrPort

	mu       sync.Mutex
	acceptor *enet.Acceptor
	lines    map[netip.AddrPort]*line
	fresh    []*line // not yet returned by accept
}

// A line is one ENet connection to a script.
type line struct {
	*script
	peer    *enet.Peer
	packets [][]byte
	hello   wire.Hello
}

func startScript(t *testing.T) *script {
	t.Helper()
	socket, err := peers.ListenUDP(peers.Loopback(1, 0))
	crig.Must(t, err)
	t.Cleanup(func() { _ = socket.Close() })
	s := &script{
		t: t, socket: socket, address: netip.MustParseAddrPort(socket.LocalAddr().String()),
		acceptor: enet.NewAcceptor(&enet.Config{Timeout: peers.Patience}, 16, nil), lines: map[netip.AddrPort]*line{},
	}
	go s.run()
	return s
}

func (s *script) run() {
	for buffer := make([]byte, enet.MaxDatagram); ; {
		_ = s.socket.SetReadDeadline(time.Now().Add(5 * time.Millisecond))
		size, from, err := s.socket.ReadFromUDPAddrPort(buffer)
		if err != nil && !errors.Is(err, os.ErrDeadlineExceeded) {
			return
		}
		s.mu.Lock()
		if err == nil {
			s.receive(from, buffer[:size])
		}
		s.flush()
		s.mu.Unlock()
	}
}

func (s *script) Taken(from netip.AddrPort, _ uint16) bool { return s.lines[from] != nil }

func (s *script) receive(from netip.AddrPort, datagram []byte) {
	if s.lines[from] == nil {
		reply, peer, _ := s.acceptor.Receive(nil, s.address, from, datagram, time.Now(), s)
		if len(reply) > 0 {
			_, _ = s.socket.WriteToUDPAddrPort(reply, from)
		}
		if peer == nil {
			return
		}
		s.lines[from] = &line{script: s, peer: peer}
		s.fresh = append(s.fresh, s.lines[from])
	}
	_ = s.lines[from].peer.Receive(datagram, time.Now(), s.lines[from])
}

func (s *script) flush() {
	for to, l := range s.lines {
		var batch enet.Batch
		l.peer.Flush(&batch, time.Now())
		l.peer.Seal(&batch)
		for _, size := range batch.Sizes {
			_, _ = s.socket.WriteToUDPAddrPort(batch.Data[:size], to)
			batch.Data = batch.Data[size:]
		}
	}
}

func (s *script) await(what string, happened func() bool) {
	s.t.Helper()
	peers.Eventually(s.t, what, func() bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		return happened()
	})
}

// accept returns the next connection that has sent its Hello.
func (s *script) accept(purpose wire.Purpose) *line {
	s.t.Helper()
	var l *line
	s.await("a hello", func() bool {
		for i, candidate := range s.fresh {
			if len(candidate.packets) > 0 {
				l, s.fresh = candidate, s.fresh[i+1:]
				crig.Must(s.t, wire.ParseHello(l.packets[0], &l.hello))
				return true
			}
		}
		return false
	})
	if l.hello.Purpose != purpose {
		s.t.Fatalf("the hello's purpose is %v, not %v", l.hello.Purpose, purpose)
	}
	return l
}

func (l *line) Packet(_ uint8, _ enet.Mode, data []byte) {
	l.packets = append(l.packets, bytes.Clone(data))
}

// send returns once the player has acknowledged the packet, or has hung up.
func (l *line) send(packet []byte) *line {
	l.t.Helper()
	l.mu.Lock()
	err := l.peer.Send(0, enet.Reliable, packet)
	l.mu.Unlock()
	crig.Must(l.t, err)
	l.await("an acknowledgement", func() bool { return l.peer.UnconfirmedCount(0) == 0 || l.peer.State() == enet.Closed })
	return l
}

func (l *line) attach(from, received uint32) *line {
	l.t.Helper()
	return l.send(wire.AppendAttached(nil, wire.Attached{From: from, Received: received}))
}

func (l *line) stream(tick wire.Tick, records ...wire.Record) *line {
	l.t.Helper()
	packet := wire.AppendHeader(nil, wire.PacketStream, tick)
	for _, record := range records {
		packet = wire.AppendRecord(packet, &record)
	}
	return l.send(packet)
}

func (l *line) disconnect(code uint32) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.peer.Disconnect(code)
}

// request waits for the first record of a kind that the player sends on this line.
func (l *line) request(kind wire.RequestKind) (found wire.Request) {
	l.t.Helper()
	l.await("a record from the player", func() bool {
		for _, packet := range l.packets[1:] {
			for rest, err := packet[1:], error(nil); len(rest) > 0; {
				rest, err = wire.ParseRequest(rest, &found)
				if crig.Must(l.t, err); found.Kind == kind {
					return true
				}
			}
		}
		return false
	})
	return found
}

func welcome(data string) wire.Record {
	return wire.Record{Kind: wire.RecordWelcome, Player: 1, TimeoutMS: 30000, MaxInput: 1000, Data: []byte(data)}
}

func name(text string) wire.Record { return wire.Record{Kind: wire.RecordName, Text: []byte(text)} }

func call(payload string) wire.Record {
	return wire.Record{Kind: wire.RecordCall, Payload: []byte(payload)}
}

func closing(reason wire.Reason) wire.Record {
	return wire.Record{Kind: wire.RecordClose, Reason: reason}
}

func joinScript(t *testing.T, in peers.Language) (*peers.Process, *line) {
	t.Helper()
	s := startScript(t)
	player := kit.StartPlayer(t, in, s.address.String(), peers.Joining{})
	l := s.accept(wire.PurposeJoin).attach(0, 0).stream(1000, welcome("home"), name("Home"))
	l.request(wire.RequestReady)
	return player, l
}

func TestPlayersSkipRepeatsAndResendOnResume(t *testing.T) {
	inCAndCSharp(t, func(t *testing.T, in peers.Language) {
		player, old := joinScript(t, in)
		old.stream(1001, call("once"))
		player.Say("input jump high")
		sent := old.request(wire.RequestInput)
		old.disconnect(0)

		resumed := old.accept(wire.PurposeResume)
		if resumed.hello.Secret != old.hello.Secret || resumed.hello.Attempt <= old.hello.Attempt {
			t.Errorf("resumed with %+v after %+v", resumed.hello, old.hello)
		}
		resumed.attach(1, 1).stream(1001, call("once")).stream(1002, call("next"))
		player.Expect("call Home 0 next")
		player.ExpectCount("call Home 0 once", 1)
		if again := resumed.request(wire.RequestInput); string(again.Payload) != "high" || again.Tick != 1001 || sent.Tick != 1001 {
			t.Errorf("sent %+v and then %+v, which should both be of tick 1001", sent, again)
		}
	})
}

func TestPlayersEndOnAMalformedStream(t *testing.T) {
	inCAndCSharp(t, func(t *testing.T, in peers.Language) {
		player, l := joinScript(t, in)
		l.send([]byte{wire.PacketStream, 1, byte(wire.RecordSpawn), 0xff})
		player.Expect("closed protocol_error")
	})
}
