package enet

import (
	"bytes"
	"math/rand/v2"
	"net/netip"
	"slices"
	"testing"
	"time"
)

type packet struct {
	channel uint8
	mode    Mode
	data    []byte
}

// end is one side of a simulated connection, and records what it is given.
type end struct {
	*Peer
	got      []packet
	sent     int // bytes
	onPacket func()
}

func (e *end) Packet(channel uint8, mode Mode, data []byte) {
	e.got = append(e.got, packet{channel, mode, bytes.Clone(data)})
	if e.onPacket != nil {
		e.onPacket()
	}
}

func (e *end) Taken(_ netip.AddrPort, id uint16) bool { return e.Peer != nil && e.LocalID() == id }

type weather struct {
	loss, duplicate float64
	delay, jitter   time.Duration
}

func stormy() weather { return weather{0.25, 0.25, 20 * time.Millisecond, 100 * time.Millisecond} }
func calm() weather   { return weather{delay: 10 * time.Millisecond} }

type flying struct {
	at   time.Time
	to   *end
	data []byte
}

// sim joins a client and a server in virtual time. It calls Flush only when Deadline asks.
type sim struct {
	weather
	t              testing.TB
	random         *rand.Rand
	now            time.Time
	client, server *end
	acceptor       *Acceptor
	air            []flying
	batch          Batch
	drop           func(to *end, datagram []byte) bool
}

func epoch() time.Time { return time.Unix(1e9, 0) }

func addr(port int) netip.AddrPort {
	return netip.AddrPortFrom(netip.AddrFrom4([4]byte{127, 0, 0, 1}), uint16(port))
}

func newSim(t testing.TB, seed uint64, w weather, cfg Config) *sim {
	return &sim{
		weather: w, t: t, random: rand.New(rand.NewPCG(seed, 0)), now: epoch(),
		client: &end{Peer: Dial(&cfg, epoch(), 7, 0xC0FFEE, 42, 4)}, server: &end{},
		acceptor: NewAcceptor(&cfg, 16, rand.NewChaCha8([32]byte{byte(seed)})),
	}
}

func connected(t testing.TB, seed uint64, w weather, cfg Config) *sim {
	s := newSim(t, seed, w, cfg)
	s.until("the handshake", 10*time.Second, func() bool {
		return s.server.Peer != nil && s.server.out.queue.len() == 0 && s.client.out.queue.len() == 0
	})
	return s
}

func (s *sim) post(to *end, datagram []byte) {
	if s.drop != nil && s.drop(to, datagram) || s.random.Float64() < s.loss {
		return
	}
	copies := 1
	if s.random.Float64() < s.duplicate {
		copies++
	}
	for range copies {
		at := s.now.Add(s.delay + time.Duration(s.random.Int64N(int64(s.jitter)+1)))
		i, _ := slices.BinarySearchFunc(s.air, at.Add(1), func(f flying, at time.Time) int { return f.at.Compare(at) })
		s.air = slices.Insert(s.air, i, flying{at, to, bytes.Clone(datagram)})
	}
}

func datagrams(b *Batch) (all [][]byte) {
	data := b.Data
	for _, size := range b.Sizes {
		all, data = append(all, data[:size]), data[size:]
	}
	return all
}

// flushIfDue returns the earlier of next and the end's deadline.
func (s *sim) flushIfDue(from, to *end, next time.Time) time.Time {
	for round := 0; from.Peer != nil && !from.Deadline().IsZero(); round++ {
		if at := from.Deadline(); at.After(s.now) {
			return earlier(at, next)
		}
		if round > 2 {
			s.t.Fatal("Flush does not move Deadline")
		}
		s.batch.Reset()
		from.Flush(&s.batch, s.now)
		from.Seal(&s.batch)
		if from.out.flight > maxWindow {
			s.t.Fatalf("%d bytes in flight", from.out.flight)
		}
		for _, datagram := range datagrams(&s.batch) {
			if len(datagram) > int(from.agreedMTU) {
				s.t.Fatalf("datagram of %d bytes with an MTU of %d", len(datagram), from.agreedMTU)
			}
			from.sent += len(datagram)
			s.post(to, datagram)
		}
	}
	return next
}

func earlier(a, b time.Time) time.Time {
	if a.Before(b) {
		return a
	}
	return b
}

func (s *sim) arrive(f flying) {
	if id, _ := PeerID(f.data); f.to == s.server && !s.server.Taken(addr(2), id) {
		reply, p, _ := s.acceptor.Receive(nil, addr(1), addr(2), f.data, s.now, s.server)
		if len(reply) > 0 {
			s.post(s.client, reply)
		}
		if p == nil {
			return
		}
		if s.server.Peer != nil {
			s.t.Fatal("accepted twice")
		}
		s.server.Peer = p
	}
	if err := f.to.Receive(f.data, s.now, f.to); err != nil {
		s.t.Fatalf("Receive(% x): %v", f.data, err)
	}
}

func (s *sim) run(d time.Duration, stop func() bool) bool {
	for limit := s.now.Add(d); stop == nil || !stop(); {
		next := s.flushIfDue(s.server, s.client, s.flushIfDue(s.client, s.server, limit))
		if stop != nil && stop() {
			break
		}
		if !s.now.Before(limit) {
			return false
		}
		if len(s.air) > 0 {
			next = earlier(next, s.air[0].at)
		}
		for s.now = next; len(s.air) > 0 && !s.air[0].at.After(s.now); {
			f := s.air[0]
			s.air = s.air[1:]
			s.arrive(f)
		}
	}
	return true
}

func (s *sim) until(what string, d time.Duration, stop func() bool) {
	s.t.Helper()
	if !s.run(d, stop) {
		s.t.Fatalf("%s took more than %v", what, d)
	}
}

func (s *sim) send(from *end, channel uint8, mode Mode, data []byte) {
	s.t.Helper()
	if err := from.Send(channel, mode, data); err != nil {
		s.t.Fatal(err)
	}
}

// numbered returns a packet of at least four bytes that only n and size can give.
func numbered(n, size int) []byte {
	data := append32(make([]byte, 0, size+4), uint32(n))
	for i := 4; i < size; i++ {
		data = append(data, byte(n+i+i>>8))
	}
	return data
}
