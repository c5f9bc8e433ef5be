package enet

import (
	"testing"
	"time"
)

func TestExcusedTimeIsNeitherSilenceNorLackOfProgress(t *testing.T) {
	const timeout, lost = 2 * time.Second, 5 * time.Second
	for _, silent := range []bool{true, false} {
		s := connected(t, 1, calm(), Config{Timeout: timeout})
		s.client.SetConfig(&Config{Timeout: time.Hour})
		s.client.SetPaused(true)
		s.drop = func(*end, []byte) bool { return silent }
		s.send(s.server, 0, Reliable, []byte("x"))
		s.run(time.Second, nil)
		s.now = s.now.Add(lost)
		s.air = nil
		s.server.Excuse(lost)
		closed := func() bool { return s.server.State() == Closed }
		if s.run(900*time.Millisecond, closed) {
			t.Errorf("silent %v: the lost time counted", silent)
		}
		s.until("the time-out", 200*time.Millisecond, closed)
	}
}

func TestFlushAcksSendsNothingElse(t *testing.T) {
	s := connected(t, 1, calm(), Config{AckDelay: time.Second, PingInterval: time.Minute})
	s.send(s.client, 0, Reliable, []byte("input"))
	s.until("the input", time.Second, func() bool { return len(s.server.got) == 1 })
	s.send(s.server, 0, Reliable, []byte("waits"))
	s.send(s.server, 0, Unsequenced, []byte("waits"))
	var b Batch
	for range 2 {
		s.server.FlushAcks(&b, s.now)
		s.server.Seal(&b)
	}
	if len(b.Sizes) != 1 {
		t.Fatalf("sizes %v", b.Sizes)
	}
	s.arrive(flying{to: s.client, data: b.Data})
	if s.client.Backlog() != 0 || len(s.client.got) != 0 {
		t.Errorf("a backlog of %d, and packets %v", s.client.Backlog(), s.client.got)
	}
}

func TestProgressFollowsTheOldestData(t *testing.T) {
	s := connected(t, 1, calm(), Config{})
	before := s.server.Progress()
	s.run(2*time.Second, nil)
	const stuck = 5
	s.drop = func(to *end, datagram []byte) bool {
		_, commands, _ := to.framing.parse(datagram)
		for c, rest, _ := nextCommand(commands); c != nil; c, rest, _ = nextCommand(rest) {
			if c.kind() == kindFragment && c.fragment().index == stuck {
				return true
			}
		}
		return false
	}
	if s.server.Progress() != before {
		t.Error("pings count as progress")
	}
	s.send(s.server, 0, Reliable, numbered(0, 20000))
	s.run(100*time.Millisecond, nil)
	partway := s.server.Progress()
	s.send(s.server, 0, Reliable, []byte("later"))
	s.run(100*time.Millisecond, nil)
	if partway == before || s.server.Progress() != partway {
		t.Errorf("progress went from %d to %d to %d", before, partway, s.server.Progress())
	}
	s.drop = nil
	s.until("progress", 2*time.Second, func() bool { return s.server.Progress() != partway })
}

func TestSetConfigLiftsTheLimits(t *testing.T) {
	s := connected(t, 1, calm(), Config{MaxPacket: 3000, MaxPending: 1})
	s.send(s.client, 0, Reliable, numbered(0, 3000))
	s.until("a small packet", time.Second, func() bool { return s.client.Backlog() == 0 })
	s.server.SetConfig(&Config{})
	s.drop = func(*end, []byte) bool { s.drop = nil; return true }
	s.send(s.client, 0, Reliable, numbered(1, 50000))
	s.until("a large packet", time.Second, func() bool { return len(s.server.got) == 2 })
	if resent := s.client.Stats().Resent; resent != 1 {
		t.Errorf("%d commands went again for one that was lost", resent)
	}
}

func TestPauseHoldsBackOnlyReliablePackets(t *testing.T) {
	s := connected(t, 1, calm(), Config{})
	s.server.SetPaused(true)
	sent := []packet{{0, Reliable, numbered(0, 5000)}, {0, Unsequenced, numbered(1, 4)}, {1, Unreliable, numbered(2, 4)}}
	for _, p := range sent {
		s.send(s.client, p.channel, p.mode, p.data)
	}
	if s.run(2*time.Second, nil); len(s.server.got) != 2 || s.client.UnconfirmedCount(0) != 1 {
		t.Fatalf("%d packets arrived", len(s.server.got))
	}
	s.server.SetPaused(false)
	s.until("the reliable packet", 2*time.Second, func() bool { return len(s.server.got) == 3 })
	checkDelivery(t, sent, s.server.got)
}
