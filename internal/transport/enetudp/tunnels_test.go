package enetudp

import (
	"bytes"
	"crypto/rand"
	"net/netip"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rs/zerolog"

	"github.com/throng-relay/throng/internal/enet"
	"github.com/throng-relay/throng/internal/seal"
	"github.com/throng-relay/throng/internal/telemetry"
)

// A bench is a demux with a key, and the socket that it answers on.
type bench struct {
	*demux
	t   *testing.T
	key *seal.PrivateKey

	mu   sync.Mutex
	last []byte
	sent int // bytes
}

func newBench(t *testing.T) *bench {
	b := &bench{demux: newDemux(enet.Config{}, false, telemetry.New(zerolog.Nop(), nil)), t: t, key: seal.GenerateKey()}
	b.tunnels.keys.set([]*seal.PrivateKey{b.key}, time.Now())
	t.Cleanup(b.tunnels.queue.close)
	return b
}

func (b *bench) LocalAddr() netip.AddrPort { return netip.MustParseAddrPort("192.0.2.1:4001") }

func (b *bench) Send(_ netip.AddrPort, data []byte, _ []int) int {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.last, b.sent = bytes.Clone(data), b.sent+len(data)
	return 0
}

func host(n int) netip.AddrPort {
	return netip.AddrPortFrom(netip.AddrFrom4([4]byte{10, 0, byte(n >> 8), byte(n)}), 5000)
}

// prove returns a Request that has its cookie.
func (b *bench) prove(from netip.AddrPort) []byte {
	now := time.Now()
	i, err := seal.NewInitiator(b.key.Public(), 1, rand.Reader, now)
	if err == nil {
		b.Receive(b, from, i.Request(now), now)
		_, err = i.Receive(b.last, now)
	}
	if err != nil {
		b.t.Fatal(err)
	}
	return i.Request(now)
}

func TestAnUnprovedAddressCostsNoStateAndNoExchange(t *testing.T) {
	b := newBench(t)
	request := b.prove(host(0))
	b.tunnels.queue.answer = func(*tunnel) { t.Error("a Diffie-Hellman was done") }
	for n := 1; n < 1000; n++ {
		b.sent = 0
		if b.Receive(b, host(n), request, time.Now()); b.sent == 0 || b.sent > len(request) || len(b.tunnels.byKey) > 0 {
			t.Fatalf("%d bytes answer %d, and %d tunnels are kept", b.sent, len(request), len(b.tunnels.byKey))
		}
	}
}

func TestARepeatedRequestGetsTheSameReplyUntilItsTunnelExpires(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBench(t)
		request := b.prove(host(0))
		ask := func(from netip.AddrPort, request []byte) []byte {
			b.last = nil
			b.Receive(b, from, request, time.Now())
			synctest.Wait()
			return b.last
		}
		if first := ask(host(0), request); seal.Kind(first[0]) != seal.KindReply || !bytes.Equal(first, ask(host(0), request)) {
			t.Errorf("the answers are %x and %x", first, b.last)
		}
		time.Sleep(emptyLife + time.Second)
		if ask(host(1), b.prove(host(1))); len(b.tunnels.byKey) != 1 {
			t.Errorf("%d tunnels are kept", len(b.tunnels.byKey))
		}
	})
}

// Each handshake takes 200 µs of virtual time.
func TestAFloodOfHandshakesWaitsItsTurnAndLeavesTheCoresAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const cost = 200 * time.Microsecond
		var mu sync.Mutex
		var order []netip.AddrPort
		q := &newBench(t).tunnels.queue
		q.contended.Store(true)
		q.answer = func(t *tunnel) {
			time.Sleep(cost)
			mu.Lock()
			defer mu.Unlock()
			order = append(order, t.key.remote)
		}
		flooders := []netip.AddrPort{host(1), netip.MustParseAddrPort("[2001:db8:0:1::1]:1"), netip.MustParseAddrPort("[2001:db8:0:2::1]:1")}
		taken := 0
		for n := range 30000 {
			if q.push(&tunnel{key: tunnelKey{remote: flooders[n%3]}}) {
				taken++
			}
		}
		if !q.push(&tunnel{key: tunnelKey{remote: host(2)}}) {
			t.Error("a flood keeps another source out")
		}
		synctest.Wait()
		workers := q.workers
		time.Sleep(20 * time.Millisecond)
		q.close()
		if taken > sharedHandshakes+workers {
			t.Errorf("%d handshakes were taken", taken)
		}
		if place := slices.Index(order, host(2)); place < 0 || place > 2*workers+2 {
			t.Errorf("the other source had place %d", place)
		}
		if busy := time.Duration(len(order)/workers) * cost; busy < 4*time.Millisecond || busy > 6*time.Millisecond {
			t.Errorf("during 20 ms of fan-out, a worker was busy for %v", busy)
		}
	})
}

func FuzzStrangersDatagrams(f *testing.F) {
	i, _ := seal.NewInitiator(seal.PublicKey{9}, 1, rand.Reader, time.Now())
	f.Add(i.Request(time.Now()))
	f.Add(append([]byte{byte(seal.KindRequest), 1, 0, 0, 2}, make([]byte, 80)...))
	f.Add(append([]byte{byte(seal.KindData), 1, 0, 0}, make([]byte, 40)...))
	f.Fuzz(func(t *testing.T, datagram []byte) {
		b := newBench(t)
		if b.Receive(b, host(0), datagram, time.Now()); b.sent > len(datagram) || len(b.tunnels.byKey) > 0 {
			t.Errorf("%d bytes answer %d, and %d tunnels are kept", b.sent, len(datagram), len(b.tunnels.byKey))
		}
		b.Receive(b, host(0), b.prove(host(0)), time.Now())
		b.Receive(b, host(0), datagram, time.Now()) // now it may find a tunnel
	})
}
