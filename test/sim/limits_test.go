package sim

import (
	"testing"
	"time"

	"github.com/throng-relay/throng/cell"
	"github.com/throng-relay/throng/client"
	"github.com/throng-relay/throng/internal/engine"
	"github.com/throng-relay/throng/internal/wire"
)

func TestInputRate(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		const n, burst = 500, 10 * 10
		loose, firm := r.join(clean()), r.join(clean())
		r.awaitOwnPort(loose, firm)
		for i := range n {
			r.must(loose.InputUnreliable("Count", numbered(i, 0)))
			r.must(firm.Input("Count", numbered(i, 0)))
		}
		r.awaitLeave(firm, client.ReasonRateLimited)
		r.alive(loose)
		passed := len(r.cell.inputs(loose.ID(), "Count"))
		between(t, "unreliable inputs", passed, burst-5, burst+5)
		equal(t, "drops", r.drops("input_rate"), n-passed)
	}, set("players.input_rate=10"))
}

func TestInputBytes(t *testing.T) {
	simulate(t, func(_ *testing.T, r *rig) {
		p := r.join(clean())
		for range 10 {
			r.must(p.Input("Big", make([]byte, 1000)))
		}
		r.awaitLeave(p, client.ReasonRateLimited)
	}, set("players.input_bytes=1KiB", "players.max_message=1KiB"))
}

func TestLargestMessagesPass(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		p := r.dial(clean(), client.Options{Data: numbered(7, 16<<10)})
		r.awaitReady(p)
		r.must(p.Input("Big", numbered(0, 1<<20)))
		r.must(r.cell.Call("Big", 0, numbered(0, 1<<20)))
		r.cell.spawn(1, cell.Local, 0)
		r.ticks(5, func(i int) { r.must(r.cell.SetState(1, at(0), numbered(i+1, 16<<10))) })
		r.untilAll("all of it", []*player{p}, func(p *player) bool {
			return len(p.calls["Big"]) == 1 && len(r.cell.inputs(p.ID(), "Big")) == 1 && p.sees(1) && p.objects[1].state == 5
		})
		counting(t, "whole calls", p.calls["Big"], 1)
		counting(t, "whole inputs", r.cell.inputs(p.ID(), "Big"), 1)
		equal(t, "the welcome's number", number([]byte(p.welcome)), 7)
	})
}

func TestPlayerThatBreaksTheProtocolIsEnded(t *testing.T) {
	stream := func(requests ...wire.Request) []byte {
		b := []byte{wire.PacketStream}
		for i := range requests {
			b = wire.AppendRequest(b, &requests[i])
		}
		return b
	}
	name := wire.Request{Kind: wire.RequestName, Text: []byte("Jump")}
	simulate(t, func(t *testing.T, r *rig) {
		for i, try := range []struct {
			what   string
			packet []byte
			reason wire.Reason
		}{
			{"an input past the limit", stream(name, wire.Request{Kind: wire.RequestInput, Payload: make([]byte, 1025)}), wire.ReasonTooLarge},
			{"a packet far past the limit", make([]byte, 100<<10), wire.ReasonTooLarge},
			{"an input with no name", stream(wire.Request{Kind: wire.RequestInput}), wire.ReasonProtocolError},
			{"a name given twice", stream(name, name), wire.ReasonProtocolError},
			{"an unknown kind", []byte{99}, wire.ReasonProtocolError},
			{"an empty packet", nil, wire.ReasonProtocolError},
			{"an unreliable Ready", []byte{wire.PacketLoose, byte(wire.RequestReady)}, wire.ReasonProtocolError},
		} {
			p := r.greet(welcome(), wire.Hello{Attempt: 1, Secret: secret(byte(i))})
			id := p.awaitRecord(wire.RecordWelcome).Player
			p.send(try.packet)
			r.until(try.what+" ends the player", func() bool { return !r.cell.present[id] })
			equal(t, try.what, r.cell.told(cell.EventLeave, id)[0].Reason, try.reason)
		}
		equal(t, "inputs", len(r.cell.told(cell.EventInput, 0)), 0)
	}, set("players.max_message=1KiB"))
}

func TestStalledCellGetsItsInputsLater(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		const n = 400 // 20 s, which is longer than the time-out
		players := r.joinMany(3, clean())
		r.cell.stalled = true
		r.ticks(n, func(i int) {
			for _, p := range players {
				r.must(p.Input("Count", numbered(i, 0)))
			}
		})
		r.cell.stalled = false
		r.run(time.Second)
		r.alive(players...)
		for _, p := range players {
			counting(t, "inputs", r.cell.inputs(p.ID(), "Count"), n)
		}
		equal(t, "resumes", value(r.count.Resumes), 0)
	})
}

// clog stalls the cell, and has a player fill the link's buffers until it is ended for it.
func (r *rig) clog() *player {
	hog := r.join(clean())
	r.cell.stalled = true
	for i := 0; hog.ending == nil && i < 2000; i++ {
		_ = hog.Input("Bulk", numbered(i, 30<<10)) // it may be refused while the last ones are on their way
		r.step()
	}
	r.awaitEnd(hog, client.ReasonInputOverflow)
	return hog
}

func TestInputsForAStalledCellAreBounded(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		const n = 100
		modest, loose := r.join(clean()), r.join(clean())
		hog := r.clog()
		r.ticks(n, func(i int) {
			r.must(modest.Input("Count", numbered(i, 0)))
			r.must(loose.InputUnreliable("Count", numbered(i, 1000)))
		})
		r.cell.stalled = false
		r.awaitLeave(hog, client.ReasonInputOverflow)
		r.run(time.Second)
		r.alive(modest, loose)
		counting(t, "the modest player's inputs", r.cell.inputs(modest.ID(), "Count"), n)
		between(t, "drops", r.drops("input_backlog"), n/2, n-1)
		counting(t, "unreliable inputs", r.cell.inputs(loose.ID(), "Count"), n-r.drops("input_backlog"))
	}, set("players.max_message=32KiB", "players.input_backlog=128KiB", "players.input_bytes=8MiB"))
}

func TestUrgentInputsGoFirst(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		walkers, shooter := r.joinMany(5, clean()), r.join(clean())
		r.clog()
		for _, p := range append(walkers, shooter) {
			r.must(p.Input("Walk", nil))
			r.run(tick)
		}
		r.must(shooter.Input("Fire", nil))
		r.run(tick)
		r.cell.stalled = false
		r.run(time.Second)
		var order []cell.Event
		for _, e := range r.cell.told(cell.EventInput, 0) {
			if e.Name != "Bulk" {
				order = append(order, e)
			}
		}
		equal(t, "inputs", len(order), 7)
		equal(t, "the first", order[0].Player, shooter.ID())
		equal(t, "the first two", order[0].Name+order[1].Name, "WalkFire")
	}, set("players.max_message=32KiB", "players.input_backlog=128KiB", "players.input_bytes=8MiB"),
		func(o *engine.Options) { o.Config.Players.Urgent = []string{"Fire"} })
}

// In fragments, one lost datagram would lose the whole call.
func TestLargeUnreliableCallsGoReliably(t *testing.T) {
	simulateBoth(t, func(t *testing.T, r *rig) {
		const n = 15 // too few to congest the stream
		p := r.join(awful())
		r.run(time.Second)
		r.ticks(n, func(i int) { r.must(r.cell.CallTo(cell.ToAll(0), "Large", 0, numbered(i, 3000), cell.Unreliable)) })
		r.untilAll("all calls", []*player{p}, func(p *player) bool { return len(p.calls["Large"]) >= n })
		counting(t, "calls", p.calls["Large"], n)
	})
}
