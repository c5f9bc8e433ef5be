package enet

import (
	"net/netip"
	"testing"
	"time"
)

func (s *sim) dropAbove(size int) {
	s.drop = func(_ *end, datagram []byte) bool { return len(datagram) > size }
}

func TestWidePathIsProvedInOneRoundTripAndThenCostsNothing(t *testing.T) {
	s := newSim(t, 1, calm(), Config{Probe: true})
	probes := 0
	s.drop = func(_ *end, datagram []byte) bool {
		if len(datagram) > MinMTU {
			probes++
		}
		return false
	}
	s.until("the handshake", time.Second, func() bool { return s.server.Peer != nil })
	if s.server.MTU() != MinMTU {
		t.Errorf("an MTU of %d was taken on trust", s.server.MTU())
	}
	s.until("the proof", 2*s.delay+1, func() bool { return s.server.MTU() == 1200 && s.client.MTU() == 1200 })
	s.run(time.Minute, nil)
	if probes != 2 {
		t.Errorf("%d probes went, want one each way", probes)
	}
}

func TestNarrowPathGetsTheLargestSizeThatPasses(t *testing.T) {
	for limit, want := range map[int]int{1399: 1200, 1000: 1000, 999: 800, 600: MinMTU} {
		for seed, w := range []weather{calm(), stormy()} {
			s := newSim(t, uint64(seed), w, Config{MTU: 1400, Probe: true, Checksum: limit == 1000})
			s.dropAbove(limit)
			s.until("the handshake", 10*time.Second, func() bool { return s.server.Peer != nil })
			var sent []packet
			for n := range 100 {
				sent = append(sent, packet{0, Reliable, numbered(n, 37*n+4)})
				s.send(s.server, 0, Reliable, sent[n].data)
				s.send(s.client, 0, Reliable, sent[n].data)
				s.run(100*time.Millisecond, nil)
			}
			s.until("delivery", 10*time.Second, func() bool { return s.client.Backlog()+s.server.Backlog() == 0 })
			for _, e := range []*end{s.client, s.server} {
				checkDelivery(t, sent, e.got)
				if e.MTU() != want || e.NarrowedTo() != want {
					t.Errorf("limit %d, %+v: an MTU of %d, narrowed to %d", limit, w, e.MTU(), e.NarrowedTo())
				}
			}
		}
	}
}

func TestLossAndOutagesAreNotANarrowPath(t *testing.T) {
	for seed := range uint64(200) {
		s := connected(t, seed, stormy(), Config{Probe: true, Timeout: time.Minute, AckDelay: time.Duration(seed%2) * 60 * time.Millisecond})
		for second := range 30 {
			s.loss = 0.25
			if second%10 > 7 {
				s.loss = 1
			}
			s.send(s.server, 0, Reliable, numbered(0, 3000))
			s.run(time.Second, nil)
		}
		for _, e := range []*end{s.client, s.server} {
			if e.MTU() != 1200 || e.NarrowedTo() != 0 || e.Stuck() {
				t.Fatalf("seed %d: an MTU of %d, narrowed to %d", seed, e.MTU(), e.NarrowedTo())
			}
		}
	}
}

func TestPathThatShrinksIsFoundOut(t *testing.T) {
	for size, stuck := range map[int]bool{500: false, 5000: true} {
		s := connected(t, 1, calm(), Config{Probe: true})
		s.run(time.Minute, nil)
		s.dropAbove(1000)
		for n := range 10 {
			s.send(s.server, 0, Reliable, numbered(n, size))
		}
		s.until("the fallback", 2*time.Second, func() bool { return s.server.NarrowedTo() == 1000 })
		s.run(5*time.Second, nil)
		if s.server.Stuck() != stuck || (len(s.client.got) == 10) == stuck {
			t.Errorf("of %d bytes, %d packets arrived, and Stuck is %v", size, len(s.client.got), s.server.Stuck())
		}
	}
}

func TestSenderThatDoesNotProbeIsSeenToBeStuck(t *testing.T) {
	s := newSim(t, 1, calm(), Config{Probe: true})
	s.client.SetConfig(&Config{})
	s.dropAbove(1000)
	s.run(time.Minute, nil)
	if s.server.NarrowedTo() != 1000 || s.server.Stuck() {
		t.Fatalf("narrowed to %d, and Stuck is %v", s.server.NarrowedTo(), s.server.Stuck())
	}
	s.send(s.client, 0, Reliable, numbered(0, 1100))
	s.until("Stuck", stuckAfter+time.Second, s.server.Stuck)
}

func TestClientIsToldThePathLimit(t *testing.T) {
	s := newSim(t, 1, calm(), Config{})
	s.acceptor.PathLimit = func(netip.Addr, time.Time) int { return 800 }
	s.dropAbove(800)
	s.until("the handshake", time.Second, func() bool { return s.server.Peer != nil })
	s.send(s.client, 0, Reliable, numbered(0, 5000))
	s.until("the packet", time.Second, func() bool { return len(s.server.got) == 1 })
}
