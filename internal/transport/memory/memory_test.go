package memory

import (
	"encoding/binary"
	"errors"
	"net/netip"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/throng-relay/throng/internal/netsim"
	"github.com/throng-relay/throng/internal/transport"
)

const timeout = 10 * time.Second

func local(port uint16) netip.AddrPort {
	return netip.AddrPortFrom(netip.MustParseAddr("127.0.0.1"), port)
}

func awful() netsim.Link {
	return netsim.Link{Loss: 0.25, Duplicate: 0.25, Delay: 10 * time.Millisecond, Jitter: 100 * time.Millisecond}
}

// A pair is both ends of one connection. Each packet holds its mode and its number.
type pair struct {
	network  *Network
	endpoint *Endpoint
	player   transport.DialedConn
	accepted chan transport.Conn
	relay    transport.Conn
	scratch  transport.Scratch
	up, down []numbered // up is guarded by the relay's lock
}

type numbered struct {
	mode   transport.Mode
	number int
}

func (n numbered) bytes(size int) []byte {
	return append(binary.LittleEndian.AppendUint32([]byte{byte(n.mode)}, uint32(n.number)), make([]byte, size)...)
}

func parse(b []byte) numbered {
	return numbered{transport.Mode(b[0]), int(binary.LittleEndian.Uint32(b[1:]))}
}

func (p *pair) AfterReads()          {}
func (p *pair) Reschedule(time.Time) {}

func (p *pair) Accept(c transport.Conn, _ time.Time) transport.Handler {
	p.accepted <- c
	return p
}

func (p *pair) Packet(_ uint8, _ transport.Mode, data []byte, _ time.Time) {
	p.up = append(p.up, parse(data))
}

func connected(t *testing.T, seed uint64, link netsim.Link, test func(*testing.T, *pair)) {
	synctest.Test(t, func(t *testing.T) {
		p := &pair{network: New(Options{Seed: seed, Welcome: local(1), Timeout: timeout, MaxMessage: 10_000}), accepted: make(chan transport.Conn, 4)}
		if err := p.network.Listen(p); err != nil {
			t.Fatal(err)
		}
		defer p.network.Close()
		p.endpoint = p.network.Endpoint(local(9), link)
		p.player = p.endpoint.Dial(local(1), time.Now())
		p.player.Flush(time.Now())
		p.relay = <-p.accepted
		p.run(2 * time.Second)
		expect(t, "the player's stage", p.player.Stage(), transport.Connected)
		test(t, p)
	})
}

func (p *pair) locked(work func()) {
	p.relay.Lock()
	defer p.relay.Unlock()
	work()
}

func (p *pair) status() (status transport.Status) {
	p.locked(func() { status = p.relay.Status() })
	return status
}

func (p *pair) arrived() (up []numbered) {
	p.locked(func() { up = slices.Clone(p.up) })
	return up
}

func (p *pair) run(d time.Duration) {
	const step = 10 * time.Millisecond
	for range d / step {
		now := time.Now()
		p.player.Receive(now, func(b []byte) { p.down = append(p.down, parse(b)) })
		p.player.Flush(now)
		p.locked(func() { p.relay.Flush(&p.scratch, now) })
		p.relay.Write(&p.scratch)
		time.Sleep(step)
		synctest.Wait()
	}
}

func (p *pair) sendBothWays(n numbered, size int) {
	p.player.Send(n.mode, n.bytes(size))
	p.locked(func() { p.relay.Send(0, n.mode, n.bytes(size)) })
}

func expect[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func (p *pair) sendMixed(n int) {
	for i := range n {
		p.sendBothWays(numbered{transport.Mode(i % 3), i}, 500)
		p.run(10 * time.Millisecond)
	}
	p.run(5 * time.Second)
}

func TestEachModeKeepsItsPromise(t *testing.T) {
	for seed := range uint64(5) {
		connected(t, seed, awful(), func(t *testing.T, p *pair) {
			const each = 300
			p.sendMixed(3 * each)
			for _, got := range [][]numbered{p.arrived(), p.down} {
				var ordered, unsequenced []int
				var counts [3]int
				for _, n := range got {
					counts[n.mode]++
					if n.mode == transport.Unsequenced {
						unsequenced = append(unsequenced, n.number)
					} else {
						ordered = append(ordered, n.number)
					}
				}
				expect(t, "reliable packets", counts[transport.Reliable], each)
				expect(t, "reliable and unreliable packets are in order", slices.IsSorted(ordered), true)
				expect(t, "unsequenced packets are in order", slices.IsSorted(unsequenced), false)
				all := append(ordered, unsequenced...)
				slices.Sort(all)
				expect(t, "packets, less repeats", len(slices.Compact(all)), len(got))
				for _, count := range counts[1:] {
					expect(t, "some are lost, and not all", count > each/4 && count < each*9/10, true)
				}
			}
			expect(t, "backlog", p.status().Backlog, 0)
		})
	}
}

func TestSeedDecidesWhatArrives(t *testing.T) {
	play := func(seed uint64) (down []numbered) {
		connected(t, seed, awful(), func(_ *testing.T, p *pair) {
			p.sendMixed(100)
			down = p.down
		})
		return down
	}
	expect(t, "the same seed gives the same", slices.Equal(play(1), play(1)), true)
	expect(t, "another seed gives the same", slices.Equal(play(1), play(2)), false)
}

func TestStallHoldsOnlyReliablePackets(t *testing.T) {
	connected(t, 1, netsim.Link{}, func(t *testing.T, p *pair) {
		p.endpoint.StallStreams(true)
		for i := range 100 {
			p.sendBothWays(numbered{transport.Unreliable, i}, 2000) // too large to go unreliably
		}
		p.locked(func() {
			p.relay.Commit(&p.scratch, copy(p.relay.Reserve(&p.scratch, 5), numbered{transport.Unsequenced, 7}.bytes(0)))
		})
		p.run(2 * timeout)
		stalled := p.status()
		expect(t, "packets", len(p.down)+len(p.arrived()), 1)
		expect(t, "unconfirmed", stalled.Unconfirmed, 100)
		expect(t, "the window holds some back", stalled.Unsent > 100_000 && stalled.Unsent < stalled.Backlog, true)
		p.endpoint.StallStreams(false)
		p.run(time.Second)
		expect(t, "packets", len(p.down)+len(p.arrived()), 201)
		expect(t, "progress", p.status().Progress-stalled.Progress, 100)
	})
}

func TestPauseLeavesPacketsWithTheSender(t *testing.T) {
	connected(t, 1, netsim.Link{}, func(t *testing.T, p *pair) {
		p.locked(func() { p.relay.Pause(true) })
		p.player.Send(transport.Reliable, numbered{}.bytes(0))
		p.run(2 * timeout)
		expect(t, "unconfirmed", p.player.Unconfirmed(), 1)
		expect(t, "packets", len(p.arrived()), 0)
		p.locked(func() { p.relay.Pause(false) })
		p.run(time.Second)
		expect(t, "unconfirmed", p.player.Unconfirmed(), 0)
		expect(t, "packets", len(p.arrived()), 1)
	})
}

func TestDisconnectFollowsReliablePackets(t *testing.T) {
	connected(t, 1, awful(), func(t *testing.T, p *pair) {
		for i := range 200 {
			p.sendBothWays(numbered{transport.Reliable, i}, 1000)
		}
		p.locked(func() { p.relay.Disconnect(42, false) })
		p.run(8 * time.Second)
		why, code := p.player.End()
		expect(t, "packets", len(p.down), 200)
		expect(t, "the player's end", why, transport.Left)
		expect(t, "the code", code, 42)
		expect(t, "the relay's end", p.status().End, transport.Disconnected)
	})
}

func TestSilenceEndsAConnectionUnlessExcused(t *testing.T) {
	connected(t, 1, netsim.Link{}, func(t *testing.T, p *pair) {
		p.endpoint.SetLink(netsim.Link{Loss: 1})
		p.run(timeout / 2)
		p.locked(func() { p.relay.Excuse(timeout / 2) })
		p.run(timeout - time.Second)
		expect(t, "the end", p.status().End, transport.Open)
		p.run(2 * time.Second)
		expect(t, "the end", p.status().End, transport.TimedOut)
	})
}

func TestPacketPastTheLimitEndsAConnection(t *testing.T) {
	connected(t, 1, netsim.Link{}, func(t *testing.T, p *pair) {
		p.player.Send(transport.Reliable, numbered{}.bytes(10_000))
		p.run(time.Second)
		expect(t, "the end", p.status().End, transport.TooLarge)
		expect(t, "packets", len(p.arrived()), 0)
	})
}

func TestPortTakesConnectionsUntilItIsDedicated(t *testing.T) {
	connected(t, 1, netsim.Link{}, func(t *testing.T, p *pair) {
		answered := func() bool {
			p.endpoint.Dial(local(2), time.Now()).Flush(time.Now())
			synctest.Wait()
			return len(p.accepted) > 0
		}
		expect(t, "a port that is not open answers", answered(), false)
		port, err := p.network.OpenPort(local(2))
		expect(t, "the error", err, nil)
		_, err = p.network.OpenPort(local(2))
		expect(t, "it is in use", errors.Is(err, transport.ErrInUse), true)
		expect(t, "an open port answers", answered(), true)
		port.Dedicate(<-p.accepted)
		expect(t, "a dedicated port answers", answered(), false)
		port.Close()
		expect(t, "ports", p.network.Ports(), 1)
	})
}
