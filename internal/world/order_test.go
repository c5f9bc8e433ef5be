package world_test

import (
	"testing"
	"time"

	"github.com/throng-relay/throng/internal/wire"
	"github.com/throng-relay/throng/internal/world"
)

func TestTheLastStateComesBeforeTheRemove(t *testing.T) {
	ringed := defaults()
	ringed.Rings = []world.Ring{{Beyond: 0.1, Rate: 0.05}}
	forEachScope(t, func(t *testing.T, scope wire.Scope) {
		for _, settings := range []world.Settings{defaults(), defaults().With(world.Sendrate, 5), defaults().With(world.Budget, 1), ringed} {
			for _, sameTick := range []bool{true, false} {
				s, p := watching(t, settings)
				s.round(func() { s.spawn(1, scope, 0, at(50, 0)) })
				replica, die := p.ids[1], func() { s.move(1, at(50, 0)) }
				if sameTick {
					s.round(func() { die(); s.destroy(1) })
				} else {
					s.round(die)
					s.round(func() { s.destroy(1) })
				}
				if replica.toldState != replica.state || !replica.final || p.counts[world.Destroy] != 1 {
					t.Errorf("%+v: the last state is %q, want %q reliably", settings, replica.toldState, replica.state)
				}
			}
		}
	})
}

func TestHeldAndBufferedCallsKeepTheirOrder(t *testing.T) {
	forEachScope(t, func(t *testing.T, scope wire.Scope) {
		for _, c := range []struct {
			on   wire.ObjectID
			to   wire.AudienceKind
			want string
		}{
			{0, wire.ToPlayer, "1(0) 2(0) 3(0)"}, {1, wire.ToPlayer, "1(0) 2(1) 3(0)"},
			{0, wire.ToAll, "1(0) 2(0) 3(0)"}, {1, wire.ToAll, "1(0) 2(1) 3(0)"},
		} {
			s := newStream(t, 2)
			s.round(func() {
				s.apply(wire.Op{Kind: wire.OpName, Text: []byte("step")})
				s.each(1, wire.Op{Kind: wire.OpSpawn, Scope: scope})
				for step := range byte(3) {
					for _, v := range s.viewers {
						v.Accept()
						op := wire.Op{Kind: wire.OpCall, To: wire.Audience{Kind: wire.ToPlayer, Player: v.ID}, Payload: []byte{'1' + step}}
						if step == 1 {
							op.Flags, op.Object, op.To.Kind = wire.FlagBuffered, c.on, c.to
						}
						s.apply(op)
					}
				}
			})
			for _, v := range s.viewers {
				s.round(func() { s.w.Admit(v) })
				s.viewers = s.viewers[1:]
				wantItems(t, &s.update, "Spawn(1) Enter(1) "+c.want)
			}
		}
	})
}

func TestStatesGoReliablyUntilAnExitIsConfirmed(t *testing.T) {
	forEachScope(t, func(t *testing.T, scope wire.Scope) {
		s, p := watching(t, defaults())
		p.link.ConfirmedRound = s.w.Round()
		hide := func(on bool) { s.round(func() { s.do(wire.Op{Kind: wire.OpHide, Object: 1, Player: p.id, On: on}) }) }
		move := func() { s.round(func() { s.move(1, at(1, 1)) }) }
		s.round(func() { s.spawn(1, scope, 0, at(1, 1)) })
		move()
		left := s.w.Round()
		hide(true)
		hide(false)
		move()
		p.link.ConfirmedRound = left
		move()
		if p.states[1] != 1 || p.counts[world.FinalState] != 2 {
			t.Fatalf("unconfirmed: %d unreliable states and %d reliable ones, want 1 and 2", p.states[1], p.counts[world.FinalState])
		}
		p.link.ConfirmedRound = left + 1
		move()
		if p.states[1] != 2 {
			t.Fatal("states stay reliable once the exit is confirmed")
		}
	})
}

// A player takes a state only if its tick is newer than that of the state before.
func TestAStillObjectCanChangeAfterAnyNumberOfTicks(t *testing.T) {
	s, p := watching(t, defaults())
	s.round(func() { s.spawn(1, wire.Local, 0, at(1, 1)) })
	latest := s.tick
	for step := range 50 {
		s.tick += 1 << 27
		s.roundAfter(1<<27*tick, func() {})
		for _, item := range s.lanes[0].Items {
			if sent := s.tick - wire.Tick(s.w.Age(item.Object)); sent.After(latest) {
				latest = sent
			}
		}
		if !(s.tick + 1).After(latest) {
			t.Fatalf("after %d steps the player would refuse a new state", step)
		}
	}
	s.round(func() { s.move(1, at(2, 2)) })
	s.roundAfter(time.Second)
	if p.states[1] != 1 || p.counts[world.FinalState] != 25+1 || !p.ids[1].final {
		t.Fatalf("%d states, and %d reliable ones", p.states[1], p.counts[world.FinalState])
	}
}

func TestObjectsEnterInTheOrderOfTheirBirth(t *testing.T) {
	s, p := watching(t, defaults())
	s.round(func() { s.spawn(1, wire.Local, 0, at(1, 1)) }, func() { s.spawn(2, wire.Local, 0, at(1, 1)) }, func() { s.destroy(1) })
	s.w.Reclaim(s.w.Round())
	s.round(func() { s.spawn(3, wire.Local, 0, at(1, 1)) })
	s.start(p)
	s.round()
	s.wantItems("Spawn(2) Enter(2) Spawn(3) Enter(3)")
}

func TestNearCallsOfMergedTicksReachThoseWhoSeeTheObjectAtEitherEnd(t *testing.T) {
	for _, c := range []struct {
		path [3]float32 // the call is made at the second place
		want string
	}{
		{[3]float32{1, 500, 500}, "boom(1) Leave(1)"},
		{[3]float32{500, 500, 1}, "Enter(1) boom(1)"},
		{[3]float32{500, 1, 500}, ""},
	} {
		s, _ := watching(t, defaults())
		s.round(func() { s.spawn(1, wire.Known, 0, at(c.path[0], 0)) })
		s.round(func() {
			s.move(1, at(c.path[1], 0))
			s.say("boom", nearName, 1, 0)
		}, func() { s.move(1, at(c.path[2], 0)) })
		s.wantItems(c.want)
	}
}

func TestAKnownObjectThatIsRemovedEntersOnlyAfterItsNextSpawn(t *testing.T) {
	s, p := watching(t, defaults())
	hide := func(on bool) { s.do(wire.Op{Kind: wire.OpHide, Object: 1, Player: p.id, On: on}) }
	move := func(room wire.RoomID) { s.do(wire.Op{Kind: wire.OpPlayerRoom, Player: p.id, Room: room}) }
	s.round(func() { s.spawn(1, wire.Known, 0, at(1, 1)) })
	s.round(func() { move(1) })
	s.round(func() {
		move(0)
		move(1)
		hide(true)
		move(0)
		hide(false)
	})
	s.wantItems("Spawn(1) Enter(1) Remove(1) Spawn(1) Enter(1)")
}
