package enet

import (
	"testing"
	"time"
)

// A fuzz input is a script of records.
//
//	action:1 | length:1 | bytes
func script(input []byte, step func(action byte, data []byte)) {
	for len(input) >= 2 {
		end := min(len(input), 2+int(input[1]))
		step(input[0], input[2:end])
		input = input[end:]
	}
}

func record(action byte, data []byte) []byte { return append([]byte{action, byte(len(data))}, data...) }

// checkBooks recounts what the Peer keeps running totals of.
func checkBooks(t *testing.T, p *Peer) {
	s := &p.out
	want := sender{backlog: s.loose.len(), waiting: s.loose.len()}
	for _, o := range s.queue.all() {
		want.backlog += o.cost()
		switch o.progress {
		case unsent:
			want.waiting += o.cost()
		case inFlight:
			want.flight += o.wireSize()
		case lost:
			want.lost++
		case done:
		}
	}
	if s.backlog != want.backlog || s.waiting != want.waiting || s.flight != want.flight || s.lost != want.lost {
		t.Fatalf("the sender has %+v, want %+v", s, want)
	}
	packets := 0
	for range p.Unconfirmed(0) {
		packets++
	}
	if packets != p.UnconfirmedCount(0) {
		t.Fatalf("%d unconfirmed packets, counted as %d", packets, p.UnconfirmedCount(0))
	}
	if q := p.pending; q != nil && (q.size < 0 || q.assembled < 0 || q.size+q.assembled > q.limit+6*p.cfg.maxPacket()) {
		t.Fatalf("%d bytes are pending", q.size)
	}
}

func FuzzPeer(f *testing.F) {
	for k := kindAck; k <= kindUnreliableFragment; k++ {
		var seed []byte
		for _, i := range []uint16{1, 0} {
			o := outgoing{kind: k, seq: i + 1, subSeq: 1, index: i, count: 2, total: 4, offset: uint32(2 * i), length: 2}
			if k == kindUnreliableFragment {
				o.seq = 0
			}
			seed = append(seed, record(0, append(o.append(nil, []byte("abcd")), make([]byte, 44)...))...)
		}
		f.Add(false, append(record(2, []byte{0, 0, 200}), append(record(3, nil), seed...)...))
		f.Add(true, seed)
	}
	f.Fuzz(func(t *testing.T, dialing bool, input []byte) {
		cfg := Config{MaxPacket: 4000, MaxPending: 2000, Probe: len(input)%2 == 1}
		p, now := Dial(&cfg, epoch(), 0, 0, 0, 4), epoch()
		if !dialing {
			s := connected(t, 1, calm(), cfg)
			p, now = s.server.Peer, s.now
		}
		var b Batch
		script(input, func(action byte, data []byte) {
			switch action % 5 {
			case 0:
				_ = p.Receive(forge(p, data), now, &counter{})
			case 1:
				_ = p.Receive(data, now, &counter{})
			case 2:
				if len(data) >= 3 {
					_ = p.Send(data[0], Mode(data[1]%3), make([]byte, 20*int(data[2])))
				}
			case 3:
				now = now.Add(time.Duration(action) * 10 * time.Millisecond)
				b.Reset()
				p.Flush(&b, now)
				p.Seal(&b)
			default:
				[]func(uint32){p.Disconnect, p.DisconnectNow}[action%2](1)
			}
			checkBooks(t, p)
		})
	})
}

func FuzzAcceptor(f *testing.F) {
	for _, checksum := range []bool{false, true} {
		s := newSim(f, 0, calm(), Config{Checksum: checksum})
		var seed []byte
		s.drop = func(to *end, datagram []byte) bool {
			if to == s.server {
				seed = append(seed, record(0, datagram)...)
			}
			return false
		}
		s.run(time.Second, nil)
		f.Add(checksum, seed)
	}
	f.Fuzz(func(t *testing.T, checksum bool, input []byte) {
		s := newSim(t, 0, calm(), Config{Checksum: checksum})
		script(input, func(action byte, data []byte) {
			s.now = s.now.Add(time.Duration(action>>4) * time.Second)
			reply, p, verdict := s.acceptor.Receive(nil, addr(1), addr(int(action&15)), data, s.now, s.server)
			if len(reply) > len(data) || (p != nil) != (verdict == Accepted) || len(s.acceptor.index) > s.acceptor.capacity {
				t.Fatalf("%v, with %d bytes for %d", verdict, len(reply), len(data))
			}
			if p != nil {
				s.server.Peer = p
				_ = p.Receive(data, s.now, s.server)
			}
		})
	})
}
