package world_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/throng-relay/throng/internal/wire"
	"github.com/throng-relay/throng/internal/world"
)

func (s *sim) set(kind wire.OpKind, id wire.ObjectID, value float32) {
	s.do(wire.Op{Kind: kind, Object: id, Value: value})
}

func (s *sim) wantWhy(p *player, id wire.ObjectID, visible bool, rule, words string) {
	s.t.Helper()
	gotVisible, gotRule, text, err := s.w.Why(p.viewer, id)
	if err != nil || gotVisible != visible || p.view[s.objects[id]] != visible || gotRule != rule || !strings.Contains(text, words) {
		s.t.Fatalf("object %d: got %t, %s, %q, %v; want %t, %s, %q", id, gotVisible, gotRule, text, err, visible, rule, words)
	}
}

func TestAnObjectIsSeenByItsEdgeAndFromItsRange(t *testing.T) {
	for _, c := range []struct {
		size, sight, x float32
		visible        bool
		rule, words    string
	}{
		{60, 0, 140, true, "distance", "edge is 80.0 away, within the radius of 100"},
		{60, 0, 160, true, "distance", "edge is 100.0 away"},
		{60, 0, 200, false, "distance", "edge is 140.0 away, beyond the radius"},
		{0, 1000, 1000, true, "range", "within its range of 1000"},
		{0, 1000, 1001, false, "range", "beyond its range of 1000"},
		{0, 10, 10, true, "range", "within its range of 10"},
		{0, 10, 11, false, "range", "beyond its range of 10"},
		{60, 10, 70, true, "range", "edge is 10.0 away"},
	} {
		for _, radius := range []float32{100, 0} {
			if radius == 0 && c.sight == 0 {
				continue
			}
			s, p := watching(t, defaults().With(world.Radius, radius))
			s.round(func() {
				s.spawn(1, wire.Local, 0, at(c.x, 0))
				s.set(wire.OpSize, 1, c.size)
				s.set(wire.OpRange, 1, c.sight)
			})
			s.wantWhy(p, 1, c.visible, c.rule, c.words)
		}
	}
}

func TestFarSeenObjectsMakeNoSearchLarger(t *testing.T) {
	s, p := watching(t, defaults())
	s.round(func() {
		for id := range wire.ObjectID(900) {
			s.spawn(id+1, wire.Local, 0, at(200+float32(id%30)*20, float32(id/30)*20))
		}
		for id := range wire.ObjectID(3) {
			s.set(wire.OpRange, 900-id, 5000)
		}
	})
	s.round(func() { s.look(p, at(-50, 0)) })
	if got := p.viewer.Candidates(); got != 3 || len(p.view) != 3 {
		t.Fatalf("%d candidates for a view of %d, want the 3 towers", got, len(p.view))
	}
}

func TestAPlayerSeesFromEachFocus(t *testing.T) {
	s, p := watching(t, defaults())
	s.round(func() {
		for id, x := range []float32{50, 1000, 1090, 2000, 500} {
			s.spawn(wire.ObjectID(id+1), wire.Local, 0, at(x, 0))
		}
		s.do(wire.Op{Kind: wire.OpNthFocus, Player: p.id, Nth: 7, Focus: wire.FocusObject, Object: 2})
		s.do(wire.Op{Kind: wire.OpNthFocus, Player: p.id, Nth: 1, Focus: wire.FocusPoint, At: at(2000, 0)})
	})
	s.wantWhy(p, 3, true, "distance", "90.0 away from the nearest of 3 foci")
	s.wantWhy(p, 5, false, "distance", "500.0 away")
	s.round(func() { s.move(2, at(550, 0)) })
	s.wantItems("Spawn(5) Enter(5) Remove(3)")
	s.round(func() { s.do(wire.Op{Kind: wire.OpFocus, Player: p.id}) })
	s.wantItems("Remove(1)")
}

func TestAPrivateObjectIsForItsOwnerAndItsGroup(t *testing.T) {
	forEachScope(t, func(t *testing.T, scope wire.Scope) {
		s, stranger := watching(t, defaults())
		owner := s.join()
		s.round(func() {
			s.spawn(1, scope, owner.id, at(1, 1))
			s.do(wire.Op{Kind: wire.OpPrivate, Object: 1, Group: 5, On: true})
			s.say("secret", 0, 1, wire.FlagBuffered)
		})
		late, member := s.join(), s.join()
		s.round(func() {
			s.look(late, at(0, 0))
			s.look(member, at(0, 0))
			s.do(wire.Op{Kind: wire.OpMember, Player: member.id, Group: 5, On: true})
		})
		for _, p := range []*player{stranger, late} {
			s.wantWhy(p, 1, false, "private", "its owner and group 5")
			if len(p.counts) > 0 {
				t.Errorf("player %d heard of it: %v", p.id, p.counts)
			}
		}
		if len(owner.view) != 1 || len(member.view) != 1 || member.counts[world.Deliver] != 1 {
			t.Errorf("its owner got %v, and the member %v", owner.counts, member.counts)
		}
		s.round(func() { s.do(wire.Op{Kind: wire.OpPrivate, Object: 1, On: true}) })
		s.wantWhy(member, 1, false, "private", "private to its owner")
	})
}

func TestCoinsDoNotPushOutTheBoss(t *testing.T) {
	for _, bossFirst := range []bool{true, false} {
		s, p := watching(t, defaults().With(world.MaxVisible, 10))
		steps := []func(){
			func() {
				s.spawn(1000, wire.Local, 0, at(99, 0))
				s.set(wire.OpImportance, 1000, 6)
			},
			func() {
				for id := range wire.ObjectID(100) {
					s.spawn(id+1, wire.Local, 0, at(float32(id)/10, 0))
				}
			},
		}
		if !bossFirst {
			slices.Reverse(steps)
		}
		for _, step := range steps {
			s.round(step)
			s.settle()
		}
		s.wantWhy(p, 1000, true, "distance", "99.0 away")
		s.wantWhy(p, 100, false, "max_visible", "nearest and most important 10")
	}
}

func TestALateJoinerGetsEveryScopeInTheOrderOfBirth(t *testing.T) {
	s, p := watching(t, defaults())
	scopes := []wire.Scope{wire.Local, wire.Known, wire.Global, wire.Known, wire.Local}
	for range 2 { // the second time, in slots that run backwards
		s.round(func() {
			for id := range wire.ObjectID(len(s.objects)) {
				s.destroy(id + 1)
			}
		})
		s.w.Reclaim(s.w.Round())
		s.round(func() {
			for i, scope := range scopes {
				s.spawn(wire.ObjectID(i+1), scope, 0, at(1, 1))
			}
		})
	}
	s.round(func() { s.do(wire.Op{Kind: wire.OpObjectRoom, Object: 2, Room: 1}) }, func() { s.do(wire.Op{Kind: wire.OpObjectRoom, Object: 2}) })
	s.start(p)
	s.round()
	s.wantItems("Spawn(1) Enter(1) Spawn(2) Enter(2) Spawn(3) Enter(3) Spawn(4) Enter(4) Spawn(5) Enter(5)")
}

// The stream fails the test at a Spawn that is out of order.
func TestAStreamedWorldComesInTheOrderOfBirth(t *testing.T) {
	const objects = 10000
	forEachScope(t, func(t *testing.T, scope wire.Scope) {
		s := newStream(t, 1)
		s.round(func() { s.each(objects, wire.Op{Kind: wire.OpSpawn, Scope: scope}) })
		s.round(func() { s.each(objects, wire.Op{Kind: wire.OpDestroy}) })
		s.w.Reclaim(s.w.Round())
		s.round(func() { s.each(objects, wire.Op{Kind: wire.OpSpawn, Scope: scope}) })
		s.round(s.admitAll)
		for range 5 {
			s.round(func() {})
		}
		if s.got[world.Enter] != objects || s.most >= 2*objects {
			t.Fatalf("%d entered, with up to %d items in a round", s.got[world.Enter], s.most)
		}
	})
}
