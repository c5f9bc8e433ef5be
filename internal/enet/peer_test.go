package enet

import (
	"bytes"
	"errors"
	"slices"
	"testing"
	"time"
)

func wantEnd(t *testing.T, e *end, cause Cause, code uint32) {
	t.Helper()
	if gotCause, gotCode := e.Cause(); e.State() != Closed || gotCause != cause || gotCode != code {
		t.Fatalf("%v with cause %v and code %d, want closed with %v and %d", e.State(), gotCause, gotCode, cause, code)
	}
}

func (s *sim) untilBothEnd() {
	s.t.Helper()
	s.until("closing", time.Minute, func() bool { return s.client.Deadline().IsZero() && s.server.Deadline().IsZero() })
}

func TestHandshakeSurvivesLoss(t *testing.T) {
	for seed := range uint64(100) {
		s := newSim(t, seed, stormy(), Config{MTU: 1000, Checksum: seed%2 == 0})
		early := numbered(0, 3000)
		s.send(s.client, 1, Reliable, early)
		s.until("the first packet", 10*time.Second, func() bool { return len(s.server.got) > 0 })
		checkDelivery(t, []packet{{1, Reliable, early}}, s.server.got)
		for _, e := range []*end{s.client, s.server} {
			if e.State() != Connected || e.ConnectData() != 42 || e.ConnectID() != 0xC0FFEE || e.Channels() != 4 || e.MTU() != 1000 {
				t.Fatalf("seed %d: %+v", seed, e.Peer)
			}
		}
	}
}

func TestDisconnectDeliversFirst(t *testing.T) {
	for seed := range uint64(20) {
		s := connected(t, seed, stormy(), Config{})
		last := numbered(0, 20000)
		s.send(s.server, 0, Reliable, last)
		s.server.Disconnect(9)
		if err := s.server.Send(0, Reliable, last); !errors.Is(err, ErrClosed) {
			t.Fatal(err)
		}
		s.untilBothEnd()
		checkDelivery(t, []packet{{0, Reliable, last}}, s.client.got)
		wantEnd(t, s.server, CauseLocal, 9)
		wantEnd(t, s.client, CauseRemote, 9)
	}
}

func TestHandlerMayDisconnectNow(t *testing.T) {
	s := connected(t, 1, calm(), Config{})
	s.server.onPacket = func() {
		s.send(s.server, 0, Reliable, []byte("dropped"))
		s.server.DisconnectNow(5)
	}
	s.send(s.client, 0, Reliable, []byte("first"))
	s.send(s.client, 0, Reliable, []byte("ignored"))
	repeats := 0
	s.drop = func(to *end, _ []byte) bool {
		if to == s.client {
			repeats++
		}
		return to == s.client
	}
	if s.run(3*time.Second, nil); repeats < 6 {
		t.Errorf("DISCONNECT went %d times in 3 s", repeats)
	}
	s.drop = nil
	s.untilBothEnd()
	wantEnd(t, s.client, CauseRemote, 5)
	if len(s.server.got) != 1 || len(s.client.got) != 0 {
		t.Error(s.server.got, s.client.got)
	}
}

func TestIdleConnectionLivesAndSilentOneTimesOut(t *testing.T) {
	s := connected(t, 1, calm(), Config{Timeout: 3 * time.Second})
	s.run(time.Minute, nil)
	if stats := s.client.Stats(); s.client.State() != Connected || stats.RTT != 2*s.delay || stats.Resent != 0 || stats.Sent > 250 {
		t.Fatalf("%v, %+v", s.client.State(), stats)
	}
	s.loss = 1
	s.until("the time-out", 3100*time.Millisecond, func() bool { return s.client.State() == Closed && s.server.State() == Closed })
	wantEnd(t, s.client, CauseTimeout, 0)
}

func TestPeerThatTalksButNeverAcknowledgesTimesOut(t *testing.T) {
	s := connected(t, 1, calm(), Config{})
	s.client.SetPaused(true)
	s.send(s.server, 0, Reliable, []byte("x"))
	s.until("the time-out", 11*time.Second, func() bool { return s.server.State() == Closed })
	wantEnd(t, s.server, CauseTimeout, 0)
	if s.now.Sub(s.server.LastHeard()) > time.Second {
		t.Error("the client was silent")
	}
}

func TestUnconfirmedIsCumulativeAndOutlivesTheConnection(t *testing.T) {
	s := connected(t, 1, calm(), Config{})
	packets := [][]byte{numbered(0, 2000), append(numbered(1, 3000), "lost"...), {}, numbered(3, 10)}
	s.drop = func(_ *end, datagram []byte) bool { return bytes.Contains(datagram, []byte("lost")) }
	s.send(s.server, 1, Reliable, []byte("lost on another channel"))
	for _, data := range packets {
		s.run(30*time.Millisecond, nil)
		s.send(s.server, 0, Reliable, data)
		s.send(s.server, 0, Unreliable, []byte("not counted"))
	}
	s.run(40*time.Millisecond, nil)
	s.loss = 1
	s.untilBothEnd()
	if got := slices.Collect(s.server.Unconfirmed(0)); !slices.EqualFunc(got, packets[1:], bytes.Equal) {
		t.Errorf("got %d packets", len(got))
	}
	for channel, want := range []int{3, 1, 0} {
		if got := s.server.UnconfirmedCount(uint8(channel)); got != want {
			t.Errorf("channel %d has %d, want %d", channel, got, want)
		}
	}
}

func TestResendsBackOffAndRecoverPromptly(t *testing.T) {
	s := connected(t, 1, calm(), Config{})
	s.loss = 1
	s.send(s.server, 0, Reliable, numbered(0, 200<<10))
	s.run(5*time.Second, nil)
	before := s.server.sent
	if s.run(3*time.Second, nil); s.server.sent-before > 16<<10 {
		t.Errorf("%d bytes went into a dead link in 3 s", s.server.sent-before)
	}
	s.loss = 0
	s.send(s.client, 0, Unsequenced, []byte("back"))
	s.until("recovery", 500*time.Millisecond, func() bool { return len(s.client.got) == 1 })
}

func TestThinLinkIsNotFlooded(t *testing.T) {
	const rate, seconds = 4000, 20
	s := connected(t, 1, calm(), Config{})
	var freeAt time.Time
	s.drop = func(to *end, datagram []byte) bool {
		if to == s.server || s.now.Before(freeAt) {
			return to == s.client
		}
		freeAt = s.now.Add(time.Duration(len(datagram)) * time.Second / rate)
		return false
	}
	s.send(s.server, 0, Reliable, numbered(0, 1<<20))
	s.run(5*time.Second, nil)
	before := s.server.sent
	s.run(seconds*time.Second, nil)
	if offered := (s.server.sent - before) / seconds; offered > 10*rate || s.server.State() != Connected {
		t.Errorf("%d bytes a second were offered, and the server is %v", offered, s.server.State())
	}
}

func TestOvertakenCommandGoesAgainBeforeItsTimeout(t *testing.T) {
	s := connected(t, 1, calm(), Config{AckDelay: 60 * time.Millisecond})
	s.drop = func(*end, []byte) bool { s.drop = nil; return true }
	s.send(s.server, 0, Reliable, numbered(0, 5000))
	s.until("the resend", pollAllowance, func() bool { return len(s.client.got) == 1 })
}

func TestAcknowledgementsWaitUnlessMany(t *testing.T) {
	const delay = 60 * time.Millisecond
	for size, want := range map[int]time.Duration{10: delay, 20000: 0} {
		s := connected(t, 1, calm(), Config{AckDelay: delay, PingInterval: 5 * time.Second})
		s.run(time.Second, nil)
		start := s.now
		s.send(s.server, 0, Reliable, numbered(0, size))
		s.until("the acknowledgement", time.Second, func() bool { return s.server.Backlog() == 0 })
		if got := s.now.Sub(start) - 2*s.delay; got != want {
			t.Errorf("%d bytes were acknowledged after %v, want %v", size, got, want)
		}
	}
}

func TestPacketPastTheLimitCloses(t *testing.T) {
	s := connected(t, 1, calm(), Config{MaxPacket: 5000})
	s.send(s.client, 0, Reliable, numbered(0, 5000))
	s.send(s.client, 0, Reliable, numbered(1, 5001))
	s.untilBothEnd()
	wantEnd(t, s.server, CauseTooLarge, 0)
	wantEnd(t, s.client, CauseRemote, 0)
	if len(s.server.got) != 1 {
		t.Errorf("%d packets arrived", len(s.server.got))
	}
}

func TestSendRefusals(t *testing.T) {
	p := Dial(&Config{}, epoch(), 0, 1, 0, 2)
	if err := p.Send(2, Reliable, nil); !errors.Is(err, ErrChannel) {
		t.Error(err)
	}
	if err := p.Send(0, Reliable, make([]byte, maxFragments*MinMTU)); !errors.Is(err, ErrTooLarge) || p.Backlog() != 0 {
		t.Error(err)
	}
}

func TestBatchIsShapedForSegmentation(t *testing.T) {
	for _, checksum := range []bool{false, true} {
		s := connected(t, 1, calm(), Config{Checksum: checksum, PingInterval: time.Minute})
		p, b := s.server.Peer, new(Batch)
		p.Flush(b, s.now)
		sizes := []int{1000, 900, 500, 100, p.MaxUnfragmented(), 0}
		for n, size := range sizes {
			room := p.BeginUnsequenced(b, 2, size)
			p.EndUnsequenced(b, copy(room[:size], numbered(n, size)))
		}
		p.Seal(b)
		overhead := p.framing.headerSize(false) + 8
		if want := []int{1200, 900 + overhead, 608 + overhead, 1200}; !slices.Equal(b.Sizes, want) {
			t.Errorf("sizes %v, want %v", b.Sizes, want)
		}
		for _, datagram := range datagrams(b) {
			s.arrive(flying{to: s.client, data: datagram})
		}
		for n, size := range sizes[:5] {
			if got := s.client.got[n]; got.channel != 2 || got.mode != Unsequenced || !bytes.Equal(got.data, numbered(n, size)) {
				t.Errorf("packet %d differs", n)
			}
		}
		if p.BeginUnsequenced(b, 0, p.MaxUnfragmented()+1) != nil {
			t.Error("got more room than a datagram has")
		}
	}
}
