package world_test

import (
	"cmp"
	"maps"
	"strings"
	"testing"

	"github.com/throng-relay/throng/internal/wire"
	"github.com/throng-relay/throng/internal/world"
)

func (s *sim) attach(child, parent wire.ObjectID) {
	s.do(wire.Op{Kind: wire.OpAttach, Object: child, Parent: parent})
}

func TestAParentEntersFirstAndLeavesLast(t *testing.T) {
	for scope, want := range map[wire.Scope][3]string{
		wire.Local: {"Spawn(3) Enter(3) Spawn(2) Enter(2) Spawn(1) Enter(1)", "Spawn(3) Enter(3) Spawn(2) Enter(2) Spawn(1) Enter(1)", "Remove(1) Remove(2) Remove(3)"},
		wire.Known: {"Enter(3) Enter(2) Enter(1)", "Spawn(1) Spawn(2) Spawn(3) Enter(3) Enter(2) Enter(1)", "Leave(1) Leave(2) Leave(3)"},
	} {
		s, p := watching(t, defaults())
		s.round(func() {
			s.spawn(1, scope, 0, at(1, 0))
			s.spawn(2, scope, 0, at(900, 0))
			s.spawn(3, scope, 0, at(200, 0))
			s.attach(1, 2)
			s.attach(2, 3)
		})
		s.wantWhy(p, 1, false, "rider", "rides on object 3, and for that one, the object is 200.0 away")
		s.round(func() { s.move(3, at(90, 0)) })
		s.wantItems(want[0])
		s.start(p)
		s.round()
		s.wantItems(want[1])
		s.round(func() { s.move(3, at(200, 0)) })
		s.wantItems(want[2])
	}
}

func TestRidersOutliveTheirParent(t *testing.T) {
	s, p := watching(t, defaults())
	s.round(func() {
		for id, x := range []float32{50, 60, 500, 500} {
			s.spawn(wire.ObjectID(id+1), wire.Local, 0, at(x, 0))
		}
		s.attach(2, 1)
		s.attach(3, 1)
		s.attach(4, 2)
	})
	s.round(func() { s.destroy(1) })
	s.wantItems("Destroy(1) Remove(3)")
	s.wantWhy(p, 2, true, "distance", "60.0 away")
	s.wantWhy(p, 4, true, "rider", "rides on object 2")
}

func TestAnOwnRiderBringsItsFamily(t *testing.T) {
	s, p := watching(t, defaults())
	s.round(func() {
		for id := range wire.ObjectID(3) {
			s.spawn(id+1, wire.Local, 0, at(5000, 0))
		}
		s.attach(2, 1)
		s.attach(3, 1)
	})
	s.round(func() { s.do(wire.Op{Kind: wire.OpOwner, Object: 3, Owner: p.id}) })
	s.wantItems("Spawn(1) Enter(1) Spawn(2) Enter(2) Spawn(3) Enter(3)")
	s.wantWhy(p, 1, true, "carrier", "carries a rider")
	s.round(func() { s.do(wire.Op{Kind: wire.OpHide, Object: 1, Player: p.id, On: true}) })
	s.wantItems("Remove(2) Remove(1)")
}

func TestAFamilyIsUpdatedAsOne(t *testing.T) {
	const carts, seats, rounds = 12, 4, 60
	ringed := defaults()
	ringed.Rings = []world.Ring{{Beyond: 0.1, Rate: 0.3}}
	for name, settings := range map[string]world.Settings{
		"rings": ringed, "budget": defaults().With(world.Budget, 6000), "all": ringed.With(world.Budget, 2000).With(world.MaxVisible, 6),
	} {
		s, p := watching(t, settings)
		place := func(id wire.ObjectID) wire.Position { return at(20+float32(id)+float32(id%seats)*300, 0) }
		s.round(func() {
			for id := wire.ObjectID(seats); id < seats*(carts+1); id++ {
				s.spawn(id, wire.Local, 0, place(id))
				if id%seats != 0 {
					s.attach(id, id-id%seats)
				}
			}
		})
		for range rounds {
			before := maps.Clone(p.states)
			s.round(func() {
				for id := range s.objects {
					s.move(id, place(id))
				}
			})
			for id := range s.objects {
				if cart := id - id%seats; p.states[id]-before[id] != p.states[cart]-before[cart] {
					t.Fatalf("%s: only one of rider %d and its cart was updated", name, id)
				}
			}
		}
		if want := seats * cmp.Or(settings.MaxVisible, carts); len(p.view) != want {
			t.Errorf("%s: %d are in view, want %d", name, len(p.view), want)
		}
		for o := range p.view {
			if got := p.states[o.id]; got < 3 || got > rounds*2/3 {
				t.Errorf("%s: object %d got %d states in %d rounds", name, o.id, got, rounds)
			}
		}
	}
}

func TestABadAttachIsRefused(t *testing.T) {
	s := newStream(t, 0)
	attach := func(child, parent wire.ObjectID) wire.Op {
		return wire.Op{Kind: wire.OpAttach, Object: child, Parent: parent}
	}
	refused := func(op wire.Op, words string) {
		t.Helper()
		if err := s.w.Apply(&op); err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("got %v, want %q", err, words)
		}
	}
	s.round(func() {
		s.each(wire.MaxRiders+2, wire.Op{Kind: wire.OpSpawn})
		for id := range wire.ObjectID(wire.MaxDepth) {
			s.apply(attach(id+2, id+1))
		}
		refused(attach(1, 5000), "object 5000 does not exist")
		refused(attach(1, 1), "ride on itself")
		refused(attach(1, 5), "ride on itself")
		refused(attach(10, 9), "8 parents")
		refused(attach(1, 10), "8 parents")
		for id := wire.ObjectID(10); id <= wire.MaxRiders+1; id++ {
			s.apply(attach(id, 2))
		}
		refused(attach(wire.MaxRiders+2, 3), "1024 riders")
		s.apply(attach(10, 3))
		s.apply(wire.Op{Kind: wire.OpDestroy, Object: 11})
		s.apply(attach(wire.MaxRiders+2, 3))
		s.apply(wire.Op{Kind: wire.OpObjectRoom, Object: 10, Room: 1})
		refused(attach(10, 1), "in room 1")
	})
}
