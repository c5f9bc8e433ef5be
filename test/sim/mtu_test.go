package sim

import (
	"strings"
	"testing"
	"time"

	"github.com/throng-relay/throng/cell"
	"github.com/throng-relay/throng/client"
	"github.com/throng-relay/throng/internal/enet"
	"github.com/throng-relay/throng/internal/netsim"
	"github.com/throng-relay/throng/internal/wire"
)

// These tests are of a path that silently drops large datagrams. A peer does not probe, and nor does libenet.

const pathLimit = 1000

func narrow(d netsim.Datagram) bool { return len(d.Data) <= pathLimit }

func (r *rig) checkOperatorWasTold() {
	r.t.Helper()
	equal(r.t, "narrow paths counted", value(r.count.NarrowPaths), 1)
	equal(r.t, "lines in the log", strings.Count(r.log.String(), `"bytes":1000,"message":"a player's path drops large datagrams`), 1)
}

// checkLargeMessagesPass also moves the objects.
func (r *rig) checkLargeMessagesPass(p *player) {
	r.t.Helper()
	const n = 40
	r.ticks(n, func(i int) {
		r.cell.moveMany(len(r.cell.states))
		r.must(r.cell.Call("Large", 0, numbered(i, 3000)))
		r.must(p.Input("Large", numbered(i, 3000)))
	})
	r.untilAll("all calls and inputs", []*player{p}, func(p *player) bool {
		return len(p.calls["Large"]) >= n && len(r.cell.inputs(p.ID(), "Large")) >= n
	})
	counting(r.t, "calls", p.calls["Large"], n)
	counting(r.t, "inputs", r.cell.inputs(p.ID(), "Large"), n)
	r.awaitWorld(p)
}

func TestPlayerOnANarrowPathGetsTheWorld(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		r.cell.spawnMany(300)
		p := r.dial(clean(), client.Options{Data: numbered(0, 2000)})
		p.socket.SetFilter(narrow)
		r.within(time.Second, "the world", p.hasWorld)
		r.checkLargeMessagesPass(p)
		equal(t, "resumes", value(r.count.Resumes), 0)
		r.checkOperatorWasTold()
	})
}

func TestSessionOutlivesAPathThatShrinks(t *testing.T) {
	simulate(t, func(_ *testing.T, r *rig) {
		r.cell.spawnMany(300)
		p := r.join(clean())
		r.run(10 * time.Second)
		p.socket.SetFilter(narrow)
		r.checkLargeMessagesPass(p)
		r.checkOperatorWasTold()
	})
}

// Only the relay can see this one, since the player's own probes pass.
func TestSessionOutlivesADownlinkThatShrinks(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		r.cell.spawnMany(300)
		p := r.join(clean())
		r.run(10 * time.Second)
		p.socket.SetFilter(func(d netsim.Datagram) bool { return d.Outbound || narrow(d) })
		r.checkLargeMessagesPass(p)
		equal(t, "resumes", value(r.count.Resumes), 1)
		r.checkOperatorWasTold()
	})
}

func TestLossIsNotANarrowPath(t *testing.T) {
	simulateSeeds(t, func(t *testing.T, r *rig) {
		r.cell.spawnMany(300)
		r.checkLargeMessagesPass(r.join(awful()))
		equal(t, "narrow paths counted", value(r.count.NarrowPaths), 0)
	})
}

// reconnect opens another connection from a peer's host, over the same narrow path.
func (p *peer) reconnect() *peer {
	r := p.rig
	r.hosts++ // gives the connection another id
	p.frozen = true
	r.must(p.socket.Close())
	next := r.connectFrom(p.socket.LocalAddr(), welcome(), enet.Config{})
	next.socket.SetFilter(narrow)
	return next
}

func TestStuckNativePlayerIsMadeToResumeWithSmallerDatagrams(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		hello := wire.Hello{Purpose: wire.PurposeJoin, Attempt: 1, Secret: secret(1)}
		p := r.greet(welcome(), hello)
		p.socket.SetFilter(narrow)
		p.awaitRecord(wire.RecordWelcome)
		p.send(make([]byte, 3000))
		r.within(6*time.Second, "the silence after which a player resumes", func() bool { return time.Since(p.LastHeard()) > time.Second })

		p, hello.Purpose, hello.Attempt = p.reconnect(), wire.PurposeResume, 2
		p.send(wire.AppendHello(nil, &hello))
		r.within(time.Second, "the resume", func() bool { return value(r.count.Resumes) == 1 })
		equal(t, "the MTU that it is told", p.MTU(), pathLimit)
		r.checkOperatorWasTold()
	})
}

func (r *rig) joinPlainNarrowly() *peer {
	p, ready := r.connect(welcome(), enet.Config{}), len(r.cell.ready)
	p.socket.SetFilter(narrow)
	r.until("the player is ready", func() bool { return len(r.cell.ready) > ready })
	return p
}

func TestPlainPlayerOnANarrowPathGetsTheWorld(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		p := r.joinPlainNarrowly()
		sizes := []int{50_000, 1100, 990, 8}
		for _, flags := range []cell.Flags{0, cell.Unreliable} {
			for i, size := range sizes {
				r.must(r.cell.Send(cell.ToAll(0), 0, 0, numbered(i, size), flags))
			}
			r.run(2 * time.Second)
			var got []int
			for _, packet := range p.packets {
				got = append(got, number([]byte(packet.data)))
			}
			counting(t, "packets", got, len(sizes))
			p.packets = nil
		}
		r.checkOperatorWasTold()

		p.frozen = true // as when it loads a level
		r.run(5 * time.Second)
		p.frozen = false
		r.run(5 * time.Second)
		equal(t, "leaves", len(r.cell.told(cell.EventLeave, 0)), 0)
	}, plain())
}

func TestStuckPlainPlayerEndsWithAReasonAndItsNextConnectionWorks(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		p := r.joinPlainNarrowly()
		p.send(numbered(0, 3000))
		r.within(4*time.Second, "it is ended", func() bool { return len(r.cell.present) == 0 }) // libenet may give up after 5 s
		equal(t, "the cell's reason", r.cell.told(cell.EventLeave, 0)[0].Reason, client.ReasonTooLarge)
		p.awaitCode(wire.ReasonTooLarge.Code())

		p = p.reconnect()
		r.until("it connects", func() bool { return p.State() == enet.Connected })
		p.send(numbered(7, 3000))
		r.within(time.Second, "its packet", func() bool { return len(r.cell.told(cell.EventPacket, 0)) == 1 })
		equal(t, "the packet", number(r.cell.told(cell.EventPacket, 0)[0].Payload), 7)
		r.checkOperatorWasTold()
	}, plain())
}
