package check

import (
	"maps"
	"slices"
	"testing"

	"github.com/throng-relay/throng/bench/internal/samplewire"
	"github.com/throng-relay/throng/client"
)

const (
	me     = 7
	avatar = 1
	npc    = 2
	door   = 3
)

// A stream feeds a checker what a relay might send. An object's index is its id, and it stands at x = 10 × id.
type stream struct {
	*Checker
	truth samplewire.Truth
}

// newStream has the avatar, an NPC and a door in view as of tick 10.
func newStream(town bool, rules Rules) *stream {
	rules.Sight = func(radius float64) float64 { return 0.8 * radius }
	s := &stream{Checker: New(&Findings{Recording: true}, rules, me, samplewire.Welcome{Avatar: avatar, TickRate: 20, Town: town})}
	s.Tune(50, 60)
	s.truth.LastChange = 100
	for id := uint32(avatar); id <= door; id++ {
		s.add(id)
		s.appear(id, 10)
	}
	s.rpc(samplewire.CallBegin, 0, 0)
	return s
}

func ownerOf(id uint32) uint32 {
	if id == avatar {
		return me
	}
	return 0
}

func (s *stream) add(id uint32) *samplewire.Object {
	s.truth.Objects = append(s.truth.Objects, samplewire.Object{ID: id, Tick: 10, Owner: ownerOf(id), X: float32(10 * id), Known: id == door})
	return &s.truth.Objects[len(s.truth.Objects)-1]
}

func event(kind client.EventKind, id, tick, changed uint32) *client.Event {
	e := &client.Event{
		Kind: kind, Object: client.ObjectID(id), Index: int(id), Tick: client.Tick(tick), Owner: client.PlayerID(ownerOf(id)),
		State: samplewire.AppendState(nil, id, samplewire.State{Tick: changed, X: float32(10 * id), Owner: ownerOf(id)}, 30),
	}
	if id == door {
		e.Type = samplewire.TypeDoor
	}
	return e
}

func (s *stream) send(kind client.EventKind, id, tick, changed uint32) {
	s.Handle(event(kind, id, tick, changed))
}

func (s *stream) appear(id, tick uint32) {
	s.send(client.EventSpawn, id, tick, tick)
	s.send(client.EventEnter, id, tick, tick)
}

func (s *stream) destroy(id uint32) {
	e := event(client.EventRemove, id, 20, 20)
	e.Destroyed = true
	s.Handle(e)
}

func (s *stream) rpc(name string, id uint32, numbers ...uint32) {
	for _, n := range numbers {
		s.Handle(&client.Event{Kind: client.EventCall, Name: name, Object: client.ObjectID(id), Payload: samplewire.AppendNumbered(nil, n, 12)})
	}
}

func (s *stream) world() *World { return NewWorld(s.truth, s.welcome.Town) }

func (s *stream) compare() {
	if d := s.Compare(s.world()); d != nil {
		s.Report(d)
	}
}

func (s *stream) reconcile(first, last uint32) (int64, float64) {
	s.FinishAt(s.truth.LastChange)
	return s.findings.Reconcile(s.world(), first, last)
}

func tally(numbers ...uint32) (t samplewire.Tally) {
	for _, n := range numbers {
		t.Add(n)
	}
	return t
}

func TestSoundStreamHasNoViolation(t *testing.T) {
	s := newStream(true, Rules{Full: true})
	s.rpc(samplewire.CallNews, 0, 3, 9)
	s.rpc(samplewire.CallDoor, door, 4, 5)
	s.rpc(samplewire.CallHit, npc, 1)
	s.send(client.EventLeave, npc, 12, 0)
	s.send(client.EventEnter, npc, 14, 10)
	s.rpc(samplewire.CallHit, npc, 3)
	s.send(client.EventState, npc, 16, 15)
	s.appear(4, 17)
	s.rpc(samplewire.CallDie, 4, 1)
	s.destroy(4)
	s.truth.Objects[1].Tick, s.truth.Objects[1].Calls, s.truth.Objects[2].Calls = 15, 3, 5
	s.truth.Runs = []samplewire.Run{{Object: npc, First: 15, Last: 15}}
	s.add(6).X = 61 // between the radius and 1.05 times it, where it may be in or out
	s.Audit(samplewire.Audit{Inputs: 5, News: tally(3, 9)}, 5)
	s.compare()
	s.reconcile(11, 20)
	if len(s.findings.Samples) > 0 {
		t.Error(s.findings.Samples)
	}
}

// A cell that merges ticks sends the last state of an object that has died as of a later tick.
func TestOutsideATownAnObjectChangesUntilItDies(t *testing.T) {
	for lastChange, want := range map[uint32]int{11: 0, 12: 1, 0: 1} {
		s := newStream(false, Rules{Full: true})
		s.send(client.EventState, npc, 12, 11)
		if lastChange > 0 {
			s.truth.Runs = []samplewire.Run{{Object: npc, Last: lastChange}}
		}
		if s.reconcile(11, 20); s.findings.Violations[WholeTicks] != want {
			t.Errorf("with a death in tick %d: %v", lastChange, s.findings.Samples)
		}
	}
}

func TestEachCheckFiresOnAFaultyStream(t *testing.T) {
	changedAt12 := []samplewire.Run{{Object: npc, First: 12, Last: 12}}
	for _, c := range []struct {
		name, want string
		fault      func(s *stream)
	}{
		{"call twice", OnceAndInOrder, func(s *stream) { s.rpc(samplewire.CallNews, 0, 1, 1) }},
		{"calls swapped", OnceAndInOrder, func(s *stream) { s.rpc(samplewire.CallNews, 0, 2, 1) }},
		{"unreliable call twice", OnceAndInOrder, func(s *stream) { s.rpc(samplewire.CallRumour, 0, 1, 1) }},
		{"begin twice", OnceAndInOrder, func(s *stream) { s.rpc(samplewire.CallBegin, 0, 0) }},
		{"call lost", OnceAndInOrder, func(s *stream) { s.rpc(samplewire.CallNews, 0, 1); s.Audit(samplewire.Audit{News: tally(1, 2)}, 0) }},
		{"another's call", OnceAndInOrder, func(s *stream) { s.rpc(samplewire.CallNews, 0, 1); s.Audit(samplewire.Audit{News: tally(2)}, 0) }},
		{"input lost", OnceAndInOrder, func(s *stream) { s.Audit(samplewire.Audit{Inputs: 4}, 5) }},
		{"hit lost", OnceAndInOrder, func(s *stream) { s.rpc(samplewire.CallHit, npc, 1, 3) }},
		{"buffered call lost", OnceAndInOrder, func(s *stream) { s.truth.Objects[2].Calls = 1; s.compare() }},
		{"spawn twice", OnceAndInOrder, func(s *stream) { s.send(client.EventSpawn, npc, 11, 11) }},
		{"enter twice", OnceAndInOrder, func(s *stream) { s.send(client.EventEnter, npc, 11, 11) }},
		{"leave twice", OnceAndInOrder, func(s *stream) { s.send(client.EventLeave, npc, 11, 0); s.send(client.EventLeave, npc, 12, 0) }},
		{"state before spawn", SpawnFirst, func(s *stream) { s.send(client.EventState, 4, 11, 11) }},
		{"state after leave", SpawnFirst, func(s *stream) { s.send(client.EventLeave, npc, 11, 0); s.send(client.EventState, npc, 12, 12) }},
		{"+ call before spawn", SpawnFirst, func(s *stream) { s.rpc(samplewire.CallHit, 4, 1) }},
		{"+ call after leave", SpawnFirst, func(s *stream) { s.send(client.EventLeave, npc, 11, 0); s.rpc(samplewire.CallSparkle, npc, 1) }},
		{"death without its call", SpawnFirst, func(s *stream) { s.destroy(npc) }},
		{"state goes back", Converges, func(s *stream) { s.send(client.EventState, npc, 11, 9) }},
		{"state twice", Converges, func(s *stream) { s.send(client.EventState, npc, 10, 10) }},
		{"last state lost", Converges, func(s *stream) { s.truth.Objects[1].Tick = 12; s.compare() }},
		{"new owner lost", Converges, func(s *stream) { s.truth.Objects[1].Owner = 9; s.compare() }},
		{"stale entry", FreshOnEntry, func(s *stream) {
			s.send(client.EventLeave, npc, 11, 0)
			s.send(client.EventEnter, npc, 13, 10)
			s.truth.Runs = changedAt12
		}},
		{"stale owner", FreshOnEntry, func(s *stream) {
			s.send(client.EventSpawn, 4, 11, 11)
			e := event(client.EventEnter, 4, 11, 11)
			e.Owner = 9
			s.Handle(e)
		}},
		{"part of the next tick", WholeTicks, func(s *stream) { s.send(client.EventState, npc, 11, 12) }},
		{"part of the last tick", WholeTicks, func(s *stream) { s.send(client.EventState, npc, 12, 11); s.truth.Runs = changedAt12 }},
		{"damaged state", Integrity, func(s *stream) { e := event(client.EventState, npc, 11, 11); e.State[25]++; s.Handle(e) }},
		{"another's state", Integrity, func(s *stream) {
			e := event(client.EventState, door, 11, 11)
			e.Object, e.Index = npc, npc
			s.Handle(e)
		}},
		{"damaged call", Integrity, func(s *stream) {
			s.Handle(&client.Event{Kind: client.EventCall, Name: samplewire.CallNews, Payload: []byte{1, 0, 0, 0, 0, 0}})
		}},
		{"dead object remains", WrongView, func(s *stream) { s.appear(4, 11); s.compare() }},
		{"near object missing", WrongView, func(s *stream) { s.add(4).X = 59.9; s.compare() }},
		{"far object in view", WrongView, func(s *stream) { s.truth.Objects[1].X = 62.6; s.compare() }},
		{"local object left spawned", WrongView, func(s *stream) { s.send(client.EventLeave, npc, 11, 0); s.truth.Objects[1].X = 99; s.compare() }},
		{"global object missing", WrongView, func(s *stream) { s.add(40).Global = true; s.compare() }},
		{"owned object missing", WrongView, func(s *stream) { s.add(40).Owner = me; s.compare() }},
		{"known object missing", WrongView, func(s *stream) { s.add(40).Known = true; s.compare() }},
		{"past the cap", WrongView, func(s *stream) { s.rules.MaxVisible, s.rules.Nearest = 1, 1; s.compare() }},
		{"nearest cut by the cap", WrongView, func(s *stream) { s.rules.MaxVisible, s.rules.Nearest = 2, 1; s.add(4).X = 11; s.compare() }},
		{"beyond the nearest 3N", WrongView, func(s *stream) {
			s.rules.MaxVisible, s.rules.Nearest = 2, 1
			for id := range uint32(5) {
				s.add(10 + id).X = 25
			}
			s.compare()
		}},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := newStream(true, Rules{Full: true})
			c.fault(s)
			s.reconcile(11, 20)
			if !maps.Equal(s.findings.Violations, map[string]int{c.want: 1}) {
				t.Errorf("got %q, want one violation of %s", s.findings.Samples, c.want)
			}
		})
	}
}

func TestCountingBotIsStillComparedWithTheTruth(t *testing.T) {
	s := newStream(false, Rules{})
	s.send(client.EventState, npc, 11, 11)
	s.truth.Objects[1].Tick = 11
	if d := s.Compare(s.world()); d != nil {
		t.Errorf("a sound view differs: %v", d)
	}
	s.truth.Objects[1].Tick = 12
	if d := s.Compare(s.world()); d == nil || d.Kind != Converges {
		t.Errorf("a stale view gave %v", d)
	}
}

func TestStatesDueDoNotDependOnWhatArrived(t *testing.T) {
	for _, town := range []bool{false, true} {
		for every, wantDecoded := range map[uint32]int64{1: 25, 2: 13} {
			s := newStream(town, Rules{Full: true})
			for id := uint32(avatar); id <= 4; id++ {
				s.truth.Runs = append(s.truth.Runs, samplewire.Run{Object: id, First: 1, Last: 100})
			}
			inView := []uint32{avatar, npc}
			s.send(client.EventLeave, door, 11, 0)
			for tick := uint32(11); tick <= 40; tick++ {
				if tick == 26 {
					s.send(client.EventRemove, npc, tick, 0)
					inView = slices.Delete(inView, 1, 2)
				}
				for _, id := range inView {
					if tick%every == 0 {
						s.send(client.EventState, id, tick, tick)
					}
				}
				if tick == 21 {
					s.appear(4, tick)
					inView = append(inView, 4)
				}
			}
			// In ticks 21 to 30: the avatar 10 times, the NPC 5 times, and the newcomer 10 times with its entry.
			if decoded, due := s.reconcile(21, 30); decoded != wantDecoded || due != 25 {
				t.Errorf("town %t, every %d ticks: %d of %g, want %d of 25", town, every, decoded, due, wantDecoded)
			}
		}
	}
}

func TestStatesDueFollowTheSendrate(t *testing.T) {
	s := newStream(false, Rules{})
	s.send(client.EventState, npc, 20, 20)
	s.Tune(50, 10)
	if _, due := s.reconcile(11, 30); due != 3*10+3*5 {
		t.Errorf("%g states due, want 45", due)
	}
}

func TestCensusShowsAThinView(t *testing.T) {
	s := newStream(false, Rules{Full: true})
	s.Handle(&client.Event{Kind: client.EventCall, Name: samplewire.CallCensus, Payload: samplewire.Append(nil, samplewire.Census{Radius: 50, Count: 6})})
	s.EndPoll()
	if s.findings.Seen != 3 || s.findings.Least != 6 {
		t.Errorf("%d of %d, want 3 of 6", s.findings.Seen, s.findings.Least)
	}
}

func TestOnlyLateEntriesInsideTheLineOfSightPopIn(t *testing.T) {
	s := newStream(false, Rules{Full: true})
	s.appear(6, 50) // 50 m away
	s.appear(4, 50) // 30 m away
	if s.findings.PopIns != 1 {
		t.Errorf("%d pop-ins, want 1", s.findings.PopIns)
	}
}
