package enet

import (
	"bytes"
	"testing"
	"time"
)

// checkDelivery holds what arrived against the promise of each mode. Packets are numbered
// by their place in sent. It returns how many that were not reliable arrived.
func checkDelivery(t *testing.T, sent, got []packet) (unreliable int) {
	t.Helper()
	seen := make([]bool, len(sent))
	last := map[uint8]int{}
	for _, p := range got {
		n := int(u32(p.data))
		if seen[n] || p.channel != sent[n].channel || !bytes.Equal(p.data, sent[n].data) {
			t.Fatalf("packet %d is doubled or changed", n)
		}
		seen[n] = true
		if p.mode != Unsequenced {
			if n < last[p.channel] {
				t.Fatalf("packet %d came after %d", n, last[p.channel])
			}
			last[p.channel] = n
		}
		if p.mode != Reliable {
			unreliable++
		}
	}
	for n, p := range sent {
		if p.mode == Reliable && !seen[n] {
			t.Fatalf("reliable packet %d is missing", n)
		}
	}
	return unreliable
}

func TestEveryModeKeepsItsPromise(t *testing.T) {
	for seed := range uint64(12) {
		w, cfg := stormy(), Config{Checksum: seed%2 == 0, AckDelay: 60 * time.Millisecond}
		if seed%3 == 0 {
			w = calm()
		}
		if seed%4 == 1 {
			cfg.MaxPending = 8000
		}
		s := connected(t, seed, w, cfg)
		sent := map[*end][]packet{}
		for range 600 {
			from := []*end{s.client, s.server}[s.random.IntN(2)]
			size := s.random.IntN([]int{20, 200, 1300, 7000}[s.random.IntN(4)])
			p := packet{uint8(s.random.IntN(4)), Mode(s.random.IntN(3)), numbered(len(sent[from]), size)}
			sent[from] = append(sent[from], p)
			s.send(from, p.channel, p.mode, p.data)
			if s.random.IntN(8) == 0 {
				s.run(50*time.Millisecond, nil)
			}
		}
		s.until("delivery", time.Minute, func() bool { return s.client.Backlog()+s.server.Backlog() == 0 })
		s.run(time.Second, nil)
		for from, to := range map[*end]*end{s.client: s.server, s.server: s.client} {
			if checkDelivery(t, sent[from], to.got) == 0 {
				t.Errorf("seed %d: no unreliable packet arrived", seed)
			}
			if w.loss == 0 && cfg.MaxPending == 0 && (len(to.got) != len(sent[from]) || from.Stats().Resent > 0) {
				t.Errorf("seed %d: %d of %d on a perfect link, %+v", seed, len(to.got), len(sent[from]), from.Stats())
			}
		}
	}
}

func TestSequenceNumbersWrap(t *testing.T) {
	const count = 70000
	for _, mode := range []Mode{Reliable, Unreliable, Unsequenced} {
		s := connected(t, 1, weather{0.1, 0.1, 5 * time.Millisecond, 5 * time.Millisecond}, Config{})
		var sent []packet
		for n := range count {
			sent = append(sent, packet{0, mode, numbered(n, 4)})
			s.send(s.client, 0, mode, sent[n].data)
			if n%80 == 0 {
				s.run(10*time.Millisecond, nil)
			}
		}
		s.until("delivery", time.Minute, func() bool { return s.client.Backlog() == 0 })
		s.run(time.Second, nil)
		checkDelivery(t, sent, s.server.got)
		if got := s.server.got; len(got) < count*3/4 || u32(got[len(got)-1].data) < count-1000 {
			t.Errorf("mode %d: %d packets arrived", mode, len(got))
		}
	}
}

func TestBulkKeepsMovingAtHeavyLoss(t *testing.T) {
	for seed := range uint64(4) {
		s := connected(t, seed, weather{loss: 0.25, delay: 25 * time.Millisecond}, Config{AckDelay: 60 * time.Millisecond})
		data, start := numbered(0, 1<<20), s.now
		s.send(s.server, 0, Reliable, data)
		s.until("1 MiB", 5*time.Second, func() bool { return len(s.client.got) == 1 })
		checkDelivery(t, []packet{{0, Reliable, data}}, s.client.got)
		t.Log(s.now.Sub(start), s.server.Stats())
	}
}

func TestPacketLargerThanMaxPendingLeavesRoomForEarlyFragments(t *testing.T) {
	for seed := range uint64(4) {
		s := connected(t, seed, weather{loss: 0.1, delay: 25 * time.Millisecond}, Config{MaxPacket: 1 << 20, MaxPending: 256 << 10})
		data := numbered(0, 1<<20)
		s.send(s.client, 0, Reliable, data)
		s.until("1 MiB", 3*time.Second, func() bool { return len(s.server.got) == 1 })
		checkDelivery(t, []packet{{0, Reliable, data}}, s.server.got)
		if s.client.sent > 3*len(data)/2 {
			t.Errorf("seed %d: it took %d bytes", seed, s.client.sent)
		}
	}
}
