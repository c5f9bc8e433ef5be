package client

import (
	"cmp"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/throng-relay/throng/internal/polled"
	"github.com/throng-relay/throng/internal/wire"
)

func TestStatesNeverGoBackwards(t *testing.T) {
	for _, onePoll := range []bool{false, true} {
		play(t, 1, Options{}, func(s *scene) {
			s.join()
			s.onePoll = onePoll
			const slot = 20_000
			r, long := s.near, strings.Repeat("x", 200)
			r.sendState(0, 9, slot, "before its spawn")
			r.send(10, wire.Record{Kind: wire.RecordSpawn, Slot: slot, Object: 1}, wire.Record{Kind: wire.RecordEnter, Slot: slot, State: []byte("a")})
			r.sendState(0, 10, slot, "no newer")
			r.sendState(0, 13, slot, long)
			r.sendState(1, 14, slot, "of another epoch")
			r.send(15, wire.Record{Kind: wire.RecordState, Slot: slot, Age: 3}, wire.Record{Kind: wire.RecordLeave, Slot: slot})
			r.sendState(0, 16, slot, "out of view")
			r.send(17, wire.Record{Kind: wire.RecordRemove, Slot: slot}, wire.Record{Kind: wire.RecordSpawn, Slot: slot, Object: 2}, wire.Record{Kind: wire.RecordEnter, Slot: slot})
			r.sendState(0, 16, slot, "of the slot's last object")
			s.expect(time.Second, "spawn 1#0", "enter 1@10 a", "state 1@13 "+long, "leave 1#0", "remove 1#0", "spawn 2#0", "enter 2@17 ")
			if stale := s.Stats().StaleStates; stale != 6 {
				t.Errorf("%d stale states, want 6", stale)
			}
		})
	}
}

func TestTableEqualsAMap(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var objects table
		indexes := map[wire.Slot]int{}
		for _, n := range rapid.SliceOfN(rapid.Uint32Range(0, 99), 200, 400).Draw(t, "slots") {
			slot := wire.Slot(n%10 + n/10<<12) // runs that collide
			if _, ok := indexes[slot]; ok {
				objects.remove(slot)
				delete(indexes, slot)
			} else {
				indexes[slot] = objects.add(slot, ObjectID(slot))
			}
			var taken [100]bool
			for slot, index := range indexes {
				if e, at := objects.find(slot); e == nil || e.id != ObjectID(slot) || at != index || taken[index] {
					t.Fatalf("slot %d with index %d is %+v", slot, index, e)
				}
				taken[index] = true
			}
			_, present := indexes[slot]
			if e, _ := objects.find(slot); !present && (e != nil || objects.guess(slot) != nil) {
				t.Fatalf("slot %d outlived its removal", slot)
			} else if present {
				e.key |= inView
				if cmp.Or(objects.guess(slot), objects.learn(slot)) != e || int(objects.last) != indexes[slot] {
					t.Fatalf("a state of slot %d went to index %d", slot, objects.last)
				}
			}
		}
	})
}

func TestSightDoesNotFlickerOrPassTheRadius(t *testing.T) {
	c := &Client{world: world{radius: 100}}
	var got []bool
	seen := false
	for _, x := range []float32{51, 49, 51, 49, 54, 56, 51} {
		seen = c.InSight(Position{}, Position{X: x}, 50, seen)
		got = append(got, seen)
	}
	if want := []bool{false, true, true, true, true, false, false}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if c.InSight(Position{}, Position{Height: 99}, 500, true) {
		t.Error("the line of sight reaches the edge of the radius")
	}
}

// crowd is a client that sees 1,000 objects, and the States packet of one tick without its header.
func crowd() (c *Client, states []byte) {
	c = &Client{network: network{socket: polled.Wrap(nil)}, session: &session{}}
	for slot := range wire.Slot(1000) {
		index := c.world.objects.add(slot, ObjectID(slot+1))
		c.world.objects.entries[index].key |= inView
		states = wire.AppendSlotState(states, slot, make([]byte, 20))
	}
	return c, states
}

func decode(c *Client, states []byte, stopAt int) (count int) {
	in := &c.session.inbox
	if in.empty() {
		in.kind, in.tick, in.unread = wire.PacketStates, in.tick+1, states
	}
	c.drain(time.Time{}, func(*Event) bool { count++; return count != stopAt })
	return count
}

func TestStatesCostNoAllocationAndSurviveABreak(t *testing.T) {
	c, states := crowd()
	allocations := testing.AllocsPerRun(10, func() {
		if first, rest := decode(c, states, 300), decode(c, states, 0); first != 300 || rest != 700 {
			t.Fatalf("%d states and then %d", first, rest)
		}
	})
	if allocations != 0 {
		t.Errorf("%v allocations", allocations)
	}
}

func BenchmarkThousandStates(b *testing.B) {
	c, states := crowd()
	for b.Loop() {
		decode(c, states, 0)
	}
}
