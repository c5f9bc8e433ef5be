package world_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/throng-relay/throng/internal/wire"
	"github.com/throng-relay/throng/internal/world"
)

func at(x, y float32) wire.Position { return wire.Position{X: x, Y: y} }

// watching returns a sim with one ready player, who looks at the origin.
func watching(t testing.TB, settings world.Settings) (*sim, *player) {
	s := newSim(t, settings, true)
	p := s.join()
	s.round(func() { s.look(p, at(0, 0)) })
	return s, p
}

// wantItems compares the items of the latest update, calls being named by their payloads.
func (s *sim) wantItems(want string) {
	s.t.Helper()
	wantItems(s.t, &s.lanes[0], want)
}

func wantItems(t testing.TB, u *world.Update, want string) {
	t.Helper()
	if got := strings.Join(describe(u.Items), " "); got != want {
		t.Fatalf("got %q, want %q", got, want)
	}
}

func (s *sim) say(payload string, name uint32, on wire.ObjectID, flags wire.Flags) {
	s.do(wire.Op{Kind: wire.OpCall, Name: name, Object: on, Flags: flags, Payload: []byte(payload)})
}

func (s *sim) destroy(id wire.ObjectID) { s.do(wire.Op{Kind: wire.OpDestroy, Object: id}) }

func forEachScope(t *testing.T, test func(t *testing.T, scope wire.Scope)) {
	for _, scope := range []wire.Scope{wire.Known, wire.Local, wire.Global} {
		t.Run(fmt.Sprint("scope ", scope), func(t *testing.T) { test(t, scope) })
	}
}

func TestBorderDoesNotFlicker(t *testing.T) {
	s, p := watching(t, defaults())
	s.round(func() { s.spawn(1, wire.Known, 0, at(101, 0)) })
	s.wantItems("Spawn(1)")
	for i := range 200 {
		s.round(func() { s.move(1, at(99+2*float32(i%2), 0)) })
	}
	s.round(func() { s.move(1, at(150, 0)) })
	if p.counts[world.Enter] != 1 || p.counts[world.Leave] != 1 {
		t.Fatalf("%d enters and %d leaves, want one of each", p.counts[world.Enter], p.counts[world.Leave])
	}
}

func TestHiddenAtBirthIsNeverMentioned(t *testing.T) {
	forEachScope(t, func(t *testing.T, scope wire.Scope) {
		s, p := watching(t, defaults())
		s.round(func() {
			s.do(wire.Op{Kind: wire.OpMember, Player: p.id, Group: 1, On: true})
		}, func() {
			for id := wire.ObjectID(1); id <= 2; id++ {
				s.spawn(id, scope, 0, at(1, 1))
				s.do(wire.Op{Kind: wire.OpHide, Object: id, Player: p.id, FromGroup: id == 2, Group: 1, On: true})
				s.do(wire.Op{Kind: wire.OpOwner, Object: id, Owner: 77})
				s.say("buffered", 0, id, wire.FlagBuffered)
				s.say("near", nearName, id, 0)
			}
		})
		s.round(func() { s.move(1, at(2, 2)) }, func() {
			s.destroy(1)
			s.destroy(2)
			s.do(wire.Op{Kind: wire.OpMember, Player: p.id, Group: 1})
		})
		if s.settle(); p.bytes != 0 {
			t.Fatalf("the player got %d bytes: %v", p.bytes, p.counts)
		}
	})
}

func TestDeathAfterHidingIsNotTold(t *testing.T) {
	forEachScope(t, func(t *testing.T, scope wire.Scope) {
		s, p := watching(t, defaults())
		s.round(func() { s.spawn(1, scope, 0, at(1, 1)) })
		s.round(func() {
			s.do(wire.Op{Kind: wire.OpHide, Object: 1, Player: p.id, On: true})
			s.destroy(1)
		})
		s.wantItems("Remove(1)")
	})
}

func TestStatesOfAnyLengthAreKept(t *testing.T) {
	w := world.New(defaults(), true)
	if err := w.Apply(&wire.Op{Kind: wire.OpSpawn, Object: 1}); err != nil {
		t.Fatal(err)
	}
	for _, size := range []int{56, 57, 1, 16 << 10, 300, 0} {
		state := strings.Repeat("s", size)
		if err := w.SetState(1, at(0, 0), []byte(state)); err != nil || string(w.State(0)) != state {
			t.Errorf("a state of %d bytes: kept %d, error %v", size, len(w.State(0)), err)
		}
	}
}

func TestDismissedViewerGetsNoLaterCall(t *testing.T) {
	s, p := watching(t, defaults())
	s.round(func() {
		s.spawn(1, wire.Local, 0, at(1, 1))
		s.say("before", 0, 0, 0)
		s.say("+before", nearName, 1, 0)
		s.w.Dismiss(p.viewer)
		p.ready = false // the model then expects no more calls
		s.say("after", 0, 0, 0)
		s.say("+after", nearName, 1, 0)
		s.say("buffered", 0, 1, wire.FlagBuffered)
	})
	s.wantItems("Spawn(1) Enter(1) before(0) +before(1)")
	s.round(func() { s.say("+later", nearName, 1, 0) })
	s.wantItems("")
}

func TestNearCallsInTheTickOfADestroy(t *testing.T) {
	forEachScope(t, func(t *testing.T, scope wire.Scope) {
		s, _ := watching(t, defaults())
		s.round(func() {
			s.spawn(1, scope, 0, at(1, 1))
			s.say("flash", nearName, 1, 0)
			s.destroy(1)
			s.spawn(1, scope, 0, at(2, 2))
		})
		s.wantItems("Spawn(1) Enter(1) flash(1) Destroy(1) Spawn(1) Enter(1)")
		s.round(func() {
			s.say("first", 0, 1, 0)
			s.say("boom", nearName, 1, wire.FlagUnreliable)
			s.say("last", 0, 0, 0)
			s.destroy(1)
		})
		s.wantItems("first(1) boom(1) last(0) Destroy(1)")
	})
}

func TestBufferedCallsFollowEachSpawn(t *testing.T) {
	s, p := watching(t, defaults())
	s.round(func() {
		s.spawn(1, wire.Local, 0, at(1, 1))
		s.say("red", 0, 1, wire.FlagBuffered)
		s.say("open", 1, 1, wire.FlagBuffered)
		s.say("rain", 0, 0, wire.FlagBuffered)
	})
	s.wantItems("Spawn(1) Enter(1) red(1) open(1) rain(0)")
	s.round(func() { s.move(1, at(500, 0)) })
	s.round(func() { s.say("blue", 0, 1, wire.FlagBuffered) })
	s.round(func() { s.move(1, at(5, 0)) })
	s.wantItems("Spawn(1) Enter(1) open(1) blue(1)")
	s.round(func() { s.do(wire.Op{Kind: wire.OpUnbuffer, Name: 1, Object: 1}) })
	s.start(p)
	s.round()
	s.wantItems("Spawn(1) Enter(1) blue(1) rain(0)")
}

func TestHeldCallsComeAfterTheWorld(t *testing.T) {
	s := newSim(t, defaults(), false)
	p := s.add()
	s.accept(p)
	s.round(func() {
		s.spawn(1, wire.Local, p.id, at(0, 0))
		s.do(wire.Op{Kind: wire.OpCall, Object: 1, To: wire.Audience{Kind: wire.ToOwner}, Payload: []byte("yours")})
		s.say("all", 0, 0, 0)
	})
	held := p.viewer.Held()
	s.start(p)
	s.round()
	s.wantItems("Spawn(1) Enter(1) yours(1)")
	if held < len("yours") || p.viewer.Held() != 0 {
		t.Fatalf("Held was %d and is %d", held, p.viewer.Held())
	}
}

func TestSlotsWaitForReclaim(t *testing.T) {
	s, p := watching(t, defaults())
	slotOfNew := func(id wire.ObjectID) wire.Slot {
		s.round(func() { s.spawn(id, wire.Local, 0, at(0, 0)) })
		return s.lanes[0].Items[0].Object.Slot
	}
	first, died := slotOfNew(1), s.w.Round()
	s.round(func() { s.destroy(1) })
	if s.w.Reclaim(died); s.w.Retired() != 1 || slotOfNew(2) == first {
		t.Fatal("a slot was reused before the round of its death was confirmed")
	}
	if s.w.Reclaim(died + 1); s.w.Retired() != 0 || slotOfNew(3) != first {
		t.Fatal("a reclaimed slot was not reused")
	}
	s.round(func() { s.say("c", 0, 2, wire.FlagBuffered) }, func() { s.destroy(2) }, func() { s.destroy(3) })
	if s.forget(p); s.w.Bytes() != 0 || s.w.Objects() != 0 || len(s.w.Rooms()) != 0 {
		t.Fatalf("an empty world has %d bytes, %d objects and rooms %v", s.w.Bytes(), s.w.Objects(), s.w.Rooms())
	}
}

func TestBadOpsNameTheirFault(t *testing.T) {
	s, _ := watching(t, defaults())
	s.round(func() {
		s.spawn(1, wire.Local, 0, at(0, 0))
		for want, op := range map[string]wire.Op{
			"id 1 is not free":     {Kind: wire.OpSpawn, Object: 1},
			"2 does not exist":     {Kind: wire.OpState, Object: 2},
			"3 does not exist":     {Kind: wire.OpFocus, Player: 1, Focus: wire.FocusObject, Object: 3},
			"the next id is 4":     {Kind: wire.OpName, Name: 9},
			"has not been defined": {Kind: wire.OpCall, Name: 9},
			"cannot be buffered":   {Kind: wire.OpCall, Name: nearName, Object: 1, Flags: wire.FlagBuffered},
			"needs an object":      {Kind: wire.OpCall, Name: nearName},
		} {
			if err := s.w.Apply(&op); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %q", err, want)
			}
		}
	})
	s.wantItems("Spawn(1) Enter(1)")
}

func TestWhyNamesTheRule(t *testing.T) {
	s, p := watching(t, defaults().With(world.MaxVisible, 1))
	blind, waiting := s.join(), s.add()
	s.round(func() {
		for id, x := range []float32{1, 900, 1, 900, 900, 900, 1, 50} {
			s.spawn(wire.ObjectID(id+1), []wire.Scope{wire.Local, wire.Global}[map[int]int{2: 1, 3: 1}[id]], 0, at(x, 0))
		}
		s.do(wire.Op{Kind: wire.OpMember, Player: p.id, Group: 1, On: true})
		s.do(wire.Op{Kind: wire.OpObjectRoom, Object: 1, Room: 1})
		for id := wire.ObjectID(1); id <= 5; id++ { // each has its own rule and the weaker ones
			s.do(wire.Op{Kind: wire.OpShare, Object: id, Group: 1, On: true})
			s.do(wire.Op{Kind: wire.OpHide, Object: id, Player: p.id, On: id <= 3})
			if id <= 2 {
				s.do(wire.Op{Kind: wire.OpOwner, Object: id, Owner: p.id})
			}
		}
	})
	why := func(p *player, id wire.ObjectID) string {
		visible, rule, text, err := s.w.Why(p.viewer, id)
		if err != nil || text == "" {
			return "error"
		}
		return fmt.Sprint(rule, " ", visible)
	}
	got := []string{why(blind, 7), why(waiting, 7)}
	for id := range wire.ObjectID(9) {
		got = append(got, why(p, id+1))
	}
	want := []string{
		"no_focus false", "not_ready false", "room false", "owner true", "hidden false", "global true", "group true",
		"distance false", "distance true", "max_visible false", "error",
	}
	if !slices.Equal(got, want) {
		t.Fatalf("got %q, want %q", got, want)
	}
}

func TestDenseSpotsAreFullestFirst(t *testing.T) {
	s := newSim(t, defaults(), true)
	foci := []wire.Position{at(-10, 10), at(-30, 30), at(-50, 50), at(310, 0), at(390, 20)}
	for i := range 20 {
		foci = append(foci, at(1000*float32(i+1), 0))
	}
	for range foci {
		s.join()
	}
	s.round(func() {
		for i, focus := range foci {
			s.look(s.players[i], focus)
		}
		for i, place := range []wire.Position{at(-100, 99), at(-1, 0), at(0, 50), at(350, 50)} {
			s.spawn(wire.ObjectID(i+1), wire.Local, 0, place)
		}
	})
	want := []wire.Spot{{X: -30, Y: 30, Players: 3, Objects: 2}, {X: 350, Y: 10, Players: 2, Objects: 1}, {X: 1000, Players: 1}}
	if got := s.w.DenseSpots(); len(got) != wire.MaxSpots || !slices.Equal(got[:3], want) {
		t.Fatalf("got %v, want 16 that start with %v", got, want)
	}
}
