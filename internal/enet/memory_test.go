package enet

import (
	"runtime"
	"testing"
	"time"
	"unsafe"
)

type counter struct{ packets int }

func (c *counter) Packet(uint8, Mode, []byte) { c.packets++ }

// ticker plays a game's tick between two peers, with nothing of its own on the heap.
type ticker struct {
	*sim
	counter
	data []byte
}

func (k *ticker) tick(reliable int, reverse bool) {
	k.now = k.now.Add(50 * time.Millisecond)
	_ = k.client.Send(0, Unreliable, k.data[:8])
	k.carry(k.client.Peer, k.server.Peer, 0, false)
	if reliable > 0 {
		_ = k.server.Send(0, Reliable, k.data[:reliable])
		_ = k.server.Send(1, Unreliable, k.data[:reliable])
	}
	k.carry(k.server.Peer, k.client.Peer, 2, reverse)
}

func (k *ticker) carry(from, to *Peer, states int, reverse bool) {
	b := &k.batch
	b.Reset()
	from.Flush(b, k.now)
	for range states {
		from.EndUnsequenced(b, copy(from.BeginUnsequenced(b, 0, 100), k.data))
	}
	from.Seal(b)
	data := b.Data
	for i, size := range b.Sizes {
		var datagram []byte
		if reverse {
			cut := len(data) - b.Sizes[len(b.Sizes)-1-i]
			data, datagram = data[:cut], data[cut:]
		} else {
			datagram, data = data[:size], data[size:]
		}
		_ = to.Receive(datagram, k.now, &k.counter)
	}
	_ = to.Deadline()
}

func TestNoAllocationOnceWarm(t *testing.T) {
	for _, reliable := range []int{0, 100, 20000} {
		for _, hard := range []bool{false, true} {
			k := &ticker{sim: connected(t, 1, calm(), Config{Checksum: hard}), data: make([]byte, 20000)}
			// One run is many ticks, so that a rare allocation is not rounded away.
			allocations := testing.AllocsPerRun(1, func() {
				for range 200 {
					k.tick(reliable, hard)
				}
			})
			if want := 400 * (3 + 2*min(reliable, 1)); allocations != 0 || k.packets != want {
				t.Errorf("%d reliable bytes, reordered %v: %v allocations, %d of %d packets", reliable, hard, allocations, k.packets, want)
			}
		}
	}
}

func footprint(p *Peer) int {
	return int(unsafe.Sizeof(*p)) + cap(p.acks.items)*int(unsafe.Sizeof(ack{})) + cap(p.out.loose.items) +
		cap(p.out.payloads.items) + cap(p.out.queue.items)*int(unsafe.Sizeof(outgoing{}))
}

func TestBurstLeavesNoMemoryBehind(t *testing.T) {
	s := connected(t, 1, stormy(), Config{})
	idle := footprint(s.server.Peer)
	s.send(s.server, 0, Reliable, numbered(0, 1<<20))
	s.send(s.server, 1, Unreliable, numbered(1, 100<<10))
	s.until("delivery", time.Minute, func() bool { return s.server.Backlog() == 0 })
	s.run(4*trimInterval, nil)
	for _, e := range []*end{s.server, s.client} {
		if after := footprint(e.Peer); idle > 1024 || after > 2048 || e.pending != nil || e.State() != Connected {
			t.Errorf("%d bytes before and %d after, pending %v", idle, after, e.pending != nil)
		}
	}
}

func liveHeap() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

// forge returns a datagram that p takes as its peer's.
func forge(p *Peer, commands []byte) []byte {
	datagram := append(p.framing.appendHeader(nil, header{p.inAddress, 0, true}), commands...)
	p.framing.sign(datagram)
	return datagram
}

func TestHeldDataIsBounded(t *testing.T) {
	cfg := Config{MaxPending: 64 << 10, MaxPacket: 256 << 10}
	payload := make([]byte, cfg.MaxPacket)
	for name, shape := range map[string]func(n int) outgoing{
		"early and empty": func(n int) outgoing {
			return outgoing{kind: kindReliable, channel: uint8(n % 255), seq: uint16(2 + n/255)}
		},
		"early unreliable": func(n int) outgoing { return outgoing{kind: kindUnreliable, seq: 9, subSeq: uint16(n), length: 500} },
		"unfinished unreliable": func(n int) outgoing {
			return outgoing{kind: kindUnreliableFragment, subSeq: uint16(1 + n%7), index: uint16(n / 7), count: 20000, total: 200000, length: 500}
		},
		"early fragments that catch up on every channel": func(n int) outgoing {
			const fragments = 50
			channel, i := uint8(n/(fragments+1)%255), n%(fragments+1)
			if i == fragments {
				return outgoing{kind: kindReliable, channel: channel, seq: 1}
			}
			return outgoing{
				kind: kindFragment, channel: channel, seq: uint16(2 + i),
				index: uint16(i), count: 200, total: 200000, offset: uint32(1000 * i), length: 1000,
			}
		},
		"unfinished on every channel": func(n int) outgoing {
			i := n / 255
			return outgoing{
				kind: kindFragment, channel: uint8(n % 255), seq: uint16(1 + i),
				index: uint16(i), count: 200, total: 200000, offset: uint32(1000 * i), length: 1000,
			}
		},
	} {
		s := connected(t, 1, calm(), cfg)
		p := s.server.Peer
		p.channels = MaxChannels
		before := liveHeap()
		for n := range 30000 {
			o := shape(n)
			if err := p.Receive(forge(p, o.append(nil, payload)), s.now, s.server); err != nil {
				t.Fatal(name, err)
			}
		}
		if grown := liveHeap() - before; grown > 1<<20 || p.pending.size+p.pending.assembled < cfg.MaxPending/4 {
			t.Errorf("%s: the heap grew by %d, with %d pending", name, grown, p.pending.size)
		}
		runtime.KeepAlive(s)
	}
}

// BenchmarkTick is one input and two datagrams of state, at both ends.
func BenchmarkTick(b *testing.B) {
	k := &ticker{sim: connected(b, 1, calm(), Config{}), data: make([]byte, 1200)}
	b.ReportAllocs()
	for b.Loop() {
		k.tick(0, false)
	}
}
