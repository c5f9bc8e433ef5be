package sim

import (
	"errors"
	"testing"
	"time"

	"github.com/throng-relay/throng/cell"
	"github.com/throng-relay/throng/client"
	"github.com/throng-relay/throng/internal/wire"
)

// chatter has the cell move an object and make one reliable call in each tick, to all and to the player by turns.
func (r *rig) chatter(p *player) (calls *int) {
	calls = new(int)
	r.onTick = func() {
		r.cell.move(1, 0)
		if *calls%2 == 0 {
			r.must(r.cell.Call("Count", 0, numbered(*calls, 8)))
		} else {
			r.must(r.cell.CallTo(cell.ToPlayer(p.ID()), "Count", 1, numbered(*calls, 8), 0))
		}
		*calls++
	}
	return calls
}

func (r *rig) awaitAway(p *player, limit time.Duration) {
	r.t.Helper()
	r.within(limit, "the cell hears that the player is away", func() bool {
		return len(r.cell.told(cell.EventAway, p.ID())) > len(r.cell.told(cell.EventBack, p.ID()))
	})
}

// checkReturn stops the chatter, and checks that the player has all of it, and the world as it is.
func (r *rig) checkReturn(p *player, calls int) {
	r.t.Helper()
	r.onTick = nil
	r.untilAll("every call", []*player{p}, func(p *player) bool { return len(p.calls["Count"]) >= calls })
	r.awaitWorld(p)
	counting(r.t, "calls", p.calls["Count"], calls)
	equal(r.t, "joins", len(r.cell.told(cell.EventJoin, 0)), 1)
	equal(r.t, "returns", len(r.cell.told(cell.EventBack, p.ID())), 1)
	equal(r.t, "players away", r.relay.Status().Away, 0)
}

func TestPlayerAwayForAMinuteComesBackToTheWorldAsItIs(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		r.cell.spawnMany(5)
		r.must(r.cell.Subscribe(true, 0))
		p := r.join(clean())
		r.awaitOwnPort(p)
		equal(t, "Away without leave", errors.Is(p.Away(), client.ErrInvalid), true)
		r.must(r.cell.AllowAway(p.ID(), 2*time.Minute))
		calls := r.chatter(p)
		r.run(time.Second)
		equal(t, "the time allowed", p.AwayAllowed(), 2*time.Minute)
		r.must(p.Input("Count", numbered(0, 8)))
		r.must(p.Away())
		r.awaitAway(p, 5*tick)
		r.run(time.Second)

		before := p.socket.Traffic()
		r.must(p.Input("Count", numbered(1, 8)))
		r.cell.destroy(2)
		r.cell.spawn(9, cell.Known, 0)
		r.run(time.Minute)
		equal(t, "traffic", p.socket.Traffic(), before)
		equal(t, "sockets", r.net.Sockets(), 1)
		equal(t, "players away", r.relay.Status().Away, 1)
		equal(t, "phase", r.relay.Players()[0].Phase, "away")
		equal(t, "exits", len(r.cell.told(cell.EventExit, p.ID())), 5)

		p.Back()
		r.run(time.Second)
		r.checkReturn(p, *calls)
		counting(t, "inputs", r.cell.inputs(p.ID(), "Count"), 2)
		equal(t, "resets", p.seen[client.EventReset], 1)
		equal(t, "absences counted", value(r.count.Absences), 1)
		r.awaitOwnPort(p)
	})
}

func TestFrozenPlayerComesBackFromANewAddress(t *testing.T) {
	simulateSeeds(t, func(_ *testing.T, r *rig) {
		r.cell.spawnMany(5)
		p := r.join(awful())
		r.awaitWorld(p)
		calls := r.chatter(p)
		r.run(time.Second)
		p.frozen = true
		r.awaitAway(p, 12*time.Second)
		r.cell.destroy(2)
		r.run(50 * time.Second)
		p.socket.Rebind(r.newAddress())
		p.socket.SetLink(clean())
		p.frozen = false
		r.run(time.Second)
		r.checkReturn(p, *calls)
	}, set("players.away=90s"))
}

func TestPlayerPlaysOnThroughALongOutage(t *testing.T) {
	simulateBoth(t, func(t *testing.T, r *rig) {
		r.must(r.cell.AllowAwayAll(time.Minute))
		r.cell.spawnMany(1)
		p := r.join(clean())
		calls := r.chatter(p)
		r.run(time.Second)
		p.path.SetLink(cut())
		r.ticks(800, func(i int) { r.must(p.Input("Count", numbered(i, 8))) })
		p.path.SetLink(clean())
		r.run(5 * time.Second)
		r.checkReturn(p, *calls)
		counting(t, "inputs", r.cell.inputs(p.ID(), "Count"), 800)
	}, set("players.input_rate=25"))
}

func TestBackBeforeTheRelayHasHeardOfAway(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		r.cell.spawnMany(1)
		p := r.join(clean())
		calls := r.chatter(p)
		r.run(time.Second)
		p.socket.SetLink(cut())
		r.must(p.Away())
		r.run(time.Second)
		p.socket.SetLink(clean())
		p.Back()
		r.run(3 * time.Second)
		r.onTick = nil
		r.awaitWorld(p)
		counting(t, "calls", p.calls["Count"], *calls)
		equal(t, "absences", len(r.cell.told(cell.EventAway, 0)), 0)
	}, set("players.away=1m"))
}

func (r *rig) joinAndGoAway() *player {
	r.t.Helper()
	p := r.join(clean())
	r.run(time.Second)
	r.must(p.Away())
	r.awaitAway(p, time.Second)
	return p
}

func TestAbsencePastItsTimeEndsWithAReason(t *testing.T) {
	simulateBoth(t, func(t *testing.T, r *rig) {
		p := r.joinAndGoAway()
		r.run(19 * time.Second)
		equal(t, "present within the time", r.cell.present[p.ID()], true)
		r.run(3 * time.Second)
		equal(t, "present after it", r.cell.present[p.ID()], false)
		p.Back()
		r.awaitLeave(p, client.ReasonAway)
		equal(t, "players away", r.relay.Status().Away, 0)
	}, set("players.away=20s"))
}

func TestCellOverridesTheOperatorsTimeAway(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		p := r.join(clean())
		check := func(err error, want time.Duration) {
			t.Helper()
			r.must(err)
			r.run(2 * time.Second)
			equal(t, "the time allowed", p.AwayAllowed(), want)
		}
		check(r.cell.AllowAwayAll(time.Hour), time.Hour)
		check(r.cell.AllowAway(p.ID(), time.Second), time.Second)
		check(r.cell.AllowAway(p.ID(), -1), time.Hour)
		check(r.cell.AllowAwayAll(-1), time.Minute)
		r.apply("players.away=0s")
		check(nil, 0)
		equal(t, "more than a day", errors.Is(r.cell.AllowAwayAll(25*time.Hour), cell.ErrInvalid), true)
		p.socket.SetLink(cut())
		r.awaitLeave(p, client.ReasonTimeout)
	}, set("players.away=1m"))
}

func TestWhatWaitsForAPlayerAwayIsBounded(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		p := r.joinAndGoAway()
		r.ticks(100, func(int) {
			r.must(r.cell.CallTo(cell.ToPlayer(p.ID()), "Loose", 0, make([]byte, 1000), cell.Unreliable))
		})
		r.ticks(50, func(int) { r.must(r.cell.Call("News", 0, make([]byte, 1000))) })
		r.run(2 * time.Second)
		equal(t, "present within the bound", r.cell.present[p.ID()], true)
		r.ticks(50, func(int) { r.must(r.cell.Call("News", 0, make([]byte, 1000))) })
		p.Back()
		r.awaitLeave(p, client.ReasonTooSlow)
	}, set("players.away=1h", "players.backlog=64KiB"))
}

func TestPlayerAwayKeepsItsCallsAcrossAChangeOfCell(t *testing.T) {
	simulateBoth(t, func(t *testing.T, r *rig) {
		r.cell.spawnMany(1)
		p := r.joinAndGoAway()
		calls := r.chatter(p)
		r.run(time.Second)
		r.onTick = nil
		r.run(time.Second)
		r.loseCell()
		r.run(time.Second)
		r.attach(nil)
		r.awaitAway(p, time.Second)
		r.cell.spawnMany(3)
		r.run(time.Second)
		p.Back()
		r.checkReturn(p, *calls)
		equal(t, "cells lost", p.seen[client.EventCellLost], 1)
	}, set("players.away=1m"))
}

func TestBufferedCallsComeOnceToAPlayerThatWasAway(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		r.cell.spawnMany(1)
		p := r.joinAndGoAway()
		r.ticks(6, func(i int) {
			r.must(r.cell.CallTo(cell.ToAll(0), "Count", cell.ObjectID(i%2), numbered(i, 8), cell.Buffered))
		})
		p.Back()
		r.run(time.Second)
		r.checkReturn(p, 6)
	}, set("players.away=1m"))
}

func TestPlayerAwayCanLeaveBeKickedOrBeReplaced(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		leaver, kicked, replaced := r.joinAs("ann"), r.joinAs("bob"), r.joinAs("eve")
		r.run(time.Second)
		for _, p := range r.players {
			r.must(p.Away())
		}
		r.run(30 * time.Second)
		r.must(r.cell.Transfer(kicked.ID(), "elsewhere", nil))
		r.must(r.cell.Kick(kicked.ID(), 0, ""))
		r.joinAs("eve")
		leaver.Leave()
		kicked.Back()
		replaced.Back()
		r.awaitLeave(leaver, client.ReasonLeft)
		r.awaitLeave(kicked, client.ReasonKicked)
		r.awaitLeave(replaced, client.ReasonReplaced)
		equal(t, "why the portal failed", r.cell.told(cell.EventTransferFailed, kicked.ID())[0].Reason, cell.ReasonAway)
	}, withTokens, set("players.away=1m", "token.one_session=true"))
}

func TestDrainDoesNotWaitForAPlayerAway(t *testing.T) {
	simulate(t, func(_ *testing.T, r *rig) {
		p := r.joinAndGoAway()
		drained := make(chan error, 1)
		go func() { drained <- r.relay.Drain(r.t.Context()) }()
		r.within(time.Second, "the drain", func() bool { return len(drained) > 0 })
		r.must(<-drained)
		p.Back()
		r.awaitLeave(p, client.ReasonDraining)
	}, set("players.away=1m"))
}

func TestPlayerAwayHoldsBackNoSlots(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		r.cell.spawnMany(1)
		r.joinAndGoAway()
		r.ticks(600, func(i int) {
			r.cell.destroy(cell.ObjectID(i + 1))
			r.cell.spawn(cell.ObjectID(i+2), cell.Known, 0)
		})
		watcher := r.greet(welcome(), wire.Hello{Attempt: 1, Secret: secret(1)})
		watcher.awaitRecord(wire.RecordWelcome)
		watcher.send([]byte{wire.PacketStream, byte(wire.RequestReady)})
		between(t, "the slot of the 601st object", int(watcher.awaitRecord(wire.RecordSpawn).Slot), 0, 60)
	}, set("players.away=1m"))
}

func TestCommandsGoOnAfterAnAbsence(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		p := r.fly(r.join(clean()))[0]
		r.run(2 * time.Second)
		r.must(p.Away())
		r.run(30 * time.Second)
		before := p.checked
		p.Back()
		r.run(5 * time.Second)
		between(t, "predictions that came true", p.checked-before, 70, 100)
		between(t, "commands not yet applied", p.made-p.applied, 0, 10)
	}, set("players.away=1m"))
}

func TestFrozenPlayerGoesAwayBeforeItsBacklogEndsIt(t *testing.T) {
	simulate(t, func(_ *testing.T, r *rig) {
		r.cell.spawnMany(1)
		p := r.join(clean())
		r.awaitOwnPort(p)
		r.run(time.Second)
		p.frozen = true
		r.ticks(300, func(i int) { // 20 KB a second, which only those who see the object get
			r.must(r.cell.Call("+Noise", 1, make([]byte, 1000)))
			r.must(r.cell.Call("Count", 0, numbered(i, 8)))
		})
		p.frozen = false
		r.checkReturn(p, 300)
	}, set("players.away=1m", "players.backlog=128KiB"))
}

func TestPlayerThatGoesAwayWhileCatchingUpLosesNoCall(t *testing.T) {
	simulate(t, func(_ *testing.T, r *rig) {
		r.cell.spawnMany(1)
		p := r.join(clean())
		calls := r.chatter(p)
		r.run(time.Second)
		for i := range 20000 {
			r.cell.spawn(cell.ObjectID(i+2), cell.Known, 0)
		}
		r.run(2 * tick)
		r.must(p.Away())
		r.awaitAway(p, time.Second)
		between(r.t, "objects that it had", len(p.objects), 1, 15000)
		r.run(5 * time.Second)
		p.Back()
		r.checkReturn(p, *calls)
	}, set("players.away=1m"))
}
