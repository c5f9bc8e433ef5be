package world_test

import (
	"bytes"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/throng-relay/throng/internal/wire"
	"github.com/throng-relay/throng/internal/world"
)

// A stream is a world too large for the model, in which work is counted.
type stream struct {
	t        *testing.T
	w        *world.World
	viewers  []*world.Viewer
	link     world.Link
	update   world.Update
	rounds   int
	most     int // items in one round, for all viewers
	mostPost int // units of work on the loop in one round
	got      map[world.Kind]int
	latest   map[wire.PlayerID]wire.ObjectID // spawned for each in this phase
	states   int
}

func newStream(t *testing.T, players int) *stream {
	s := &stream{t: t, w: world.New(defaults(), true), link: world.Link{MaxRecord: 1000, Pace: 1}}
	for id := range wire.PlayerID(players) {
		s.viewers = append(s.viewers, s.w.Add(id+1))
		s.apply(wire.Op{Kind: wire.OpFocus, Player: id + 1, Focus: wire.FocusPoint})
	}
	s.forgetCounts()
	return s
}

func (s *stream) forgetCounts() {
	s.most, s.mostPost, s.got, s.latest = 0, 0, map[world.Kind]int{}, map[wire.PlayerID]wire.ObjectID{}
}

func (s *stream) apply(op wire.Op) {
	if err := s.w.Apply(&op); err != nil {
		s.t.Fatal(err)
	}
}

// each applies an op to objects 1 to count.
func (s *stream) each(count int, op wire.Op) {
	for id := range wire.ObjectID(count) {
		op.Object = id + 1
		s.apply(op)
	}
}

func (s *stream) eachPlayer(op wire.Op) {
	for _, v := range s.viewers {
		op.Player = v.ID
		s.apply(op)
	}
}

func (s *stream) admitAll() {
	for _, v := range s.viewers {
		s.w.Admit(v)
	}
}

func (s *stream) round(ops func()) {
	s.rounds++
	s.w.Begin(time.Duration(s.rounds)*tick, tick)
	s.w.StartTick(wire.Tick(s.rounds))
	ops()
	posted, _ := s.w.LoopWork()
	woken := slices.DeleteFunc(slices.Clone(s.viewers), func(v *world.Viewer) bool { return !s.w.Prepare(v) })
	s.w.Seal()
	items := 0
	for _, v := range woken {
		s.update.Update(s.w, v, s.link)
		items += len(s.update.Items)
		s.states += len(s.update.States)
		latest := s.latest[v.ID]
		for _, item := range s.update.Items {
			s.got[item.Kind]++
			if item.Kind == world.Spawn {
				if item.Object.ID <= latest {
					s.t.Fatalf("player %d got object %d after %d", v.ID, item.Object.ID, latest)
				}
				latest = item.Object.ID
			}
		}
		s.latest[v.ID] = latest
	}
	s.w.Finish()
	s.most, s.mostPost = max(s.most, items), max(s.mostPost, posted)
}

func (s *stream) isBehind() bool { return slices.ContainsFunc(s.viewers, (*world.Viewer).CatchingUp) }

func (s *stream) catchUp(ops func()) {
	s.round(ops)
	for limit := s.rounds + 1000; s.isBehind(); s.round(func() {}) {
		if s.rounds > limit {
			s.t.Fatal("viewers stay behind")
		}
	}
}

var (
	farKnown  = wire.Op{Kind: wire.OpSpawn, Scope: wire.Known, At: at(9000, 0)}
	farLocal  = wire.Op{Kind: wire.OpSpawn, Scope: wire.Local, At: at(9000, 0)}
	farGlobal = wire.Op{Kind: wire.OpSpawn, Scope: wire.Global, At: at(9000, 0)}
	nearLocal = wire.Op{Kind: wire.OpSpawn, Scope: wire.Local}
)

func TestLargeWorkIsSpreadOverRounds(t *testing.T) {
	const players, size, budget, least = 20, 2000, 1000, 8
	type phase func(s *stream)
	each := func(op wire.Op) phase { return func(s *stream) { s.each(size, op) } }
	eachPlayer := func(op wire.Op) phase { return func(s *stream) { s.eachPlayer(op) } }
	calls := func(flags wire.Flags) phase {
		return func(s *stream) {
			for name := range uint32(size) {
				s.apply(wire.Op{Kind: wire.OpName, Name: name, Text: []byte("call")})
				s.apply(wire.Op{Kind: wire.OpCall, Name: name, Flags: flags})
			}
		}
	}
	admit, join := (*stream).admitAll, eachPlayer(wire.Op{Kind: wire.OpMember, Group: 1, On: true})
	hide, share := each(wire.Op{Kind: wire.OpHide, FromGroup: true, Group: 1, On: true}), each(wire.Op{Kind: wire.OpShare, Group: 1, On: true})
	for name, c := range map[string]struct {
		phases []phase // the last is measured
		want   world.Kind
	}{
		"joining known objects":    {[]phase{each(farKnown), admit}, world.Spawn},
		"joining global objects":   {[]phase{each(farGlobal), admit}, world.Enter},
		"joining objects in view":  {[]phase{each(nearLocal), admit}, world.Enter},
		"joining buffered calls":   {[]phase{calls(wire.FlagBuffered), admit}, world.Deliver},
		"resyncing":                {[]phase{each(farKnown), admit, admit}, world.Spawn},
		"leaving a room":           {[]phase{each(farKnown), admit, eachPlayer(wire.Op{Kind: wire.OpPlayerRoom, Room: 1})}, world.Remove},
		"entering a room":          {[]phase{eachPlayer(wire.Op{Kind: wire.OpPlayerRoom, Room: 1}), each(farKnown), admit, eachPlayer(wire.Op{Kind: wire.OpPlayerRoom})}, world.Spawn},
		"spawning known objects":   {[]phase{admit, each(farKnown)}, world.Spawn},
		"spawning global objects":  {[]phase{admit, each(farGlobal)}, world.Enter},
		"spawning objects in view": {[]phase{admit, each(nearLocal)}, world.Enter},
		"destroying":               {[]phase{admit, each(farKnown), each(wire.Op{Kind: wire.OpDestroy})}, world.Destroy},
		"changing owners":          {[]phase{admit, each(farKnown), each(wire.Op{Kind: wire.OpOwner, Owner: 999})}, world.NewOwner},
		"moving objects out":       {[]phase{admit, each(farKnown), each(wire.Op{Kind: wire.OpObjectRoom, Room: 1})}, world.Remove},
		"calling all":              {[]phase{admit, calls(0)}, world.Deliver},
		"hiding from a group":      {[]phase{admit, each(farKnown), join, hide}, world.Remove},
		"joining a blind group":    {[]phase{admit, each(farKnown), hide, join}, world.Remove},
		"sharing with a group":     {[]phase{admit, each(farLocal), join, share}, world.Enter},
		"joining a sharing group":  {[]phase{admit, each(farLocal), share, join}, world.Enter},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStream(t, players)
			s.w.SetBudgets(budget, budget/4, least)
			for _, phase := range c.phases {
				s.forgetCounts()
				s.catchUp(func() { phase(s) })
			}
			if s.got[c.want] != players*size {
				t.Errorf("got %v, want %d of kind %d", s.got, players*size, c.want)
			}
			// A candidate is two items. The loop's budget and the fan-out's may both be spent in the first round.
			if most := 2 * (budget + players*least); s.most > most || s.mostPost > 2*budget+players {
				t.Errorf("one round had %d items, want at most %d, and posted %d", s.most, most, s.mostPost)
			}
		})
	}
}

func TestManyJoinALargeWorldWithinTheBudgets(t *testing.T) {
	s := newStream(t, 200)
	s.round(func() { s.each(100_000, farKnown) })
	s.round(s.admitAll)
	for range 3 {
		s.round(func() {})
	}
	if s.most > 2*world.RoundBudget+200*64 || s.mostPost > world.RoundBudget || s.got[world.Spawn] < 4*world.RoundBudget {
		t.Fatalf("a round had %d items and posted %d; %d spawns in all", s.most, s.mostPost, s.got[world.Spawn])
	}
	if got := int(s.latest[1]); got > 5*world.ViewerBudget {
		t.Fatalf("one player got %d spawns in four rounds", got)
	}
}

func TestACongestedViewerWaitsAndItsStatesGoOn(t *testing.T) {
	const size = 20_000
	s := newStream(t, 1)
	s.round(func() {
		s.admitAll()
		s.each(1, nearLocal)
		s.apply(wire.Op{Kind: wire.OpName, Text: []byte("after")})
	})
	s.link.Congested = true
	s.round(func() {
		for id := range wire.ObjectID(size) {
			s.apply(wire.Op{Kind: wire.OpSpawn, Object: id + 2, At: at(9000, 0)})
		}
		s.apply(wire.Op{Kind: wire.OpCall, Payload: make([]byte, 100_000)})
	})
	before := s.got[world.Spawn]
	for i := range 10 {
		s.round(func() { s.apply(wire.Op{Kind: wire.OpState, Object: 1, State: []byte{byte(i)}}) })
	}
	if v := s.viewers[0]; s.got[world.Spawn] != before || s.got[world.Deliver] != 0 || s.states != 10 || v.Held() < 100_000 {
		t.Fatalf("congested: %v, %d states, %d bytes held", s.got, s.states, v.Held())
	}
	s.link.Congested = false
	s.catchUp(func() {})
	last := s.update.Items[len(s.update.Items)-2:] // the call, and then a final state
	if s.got[world.Spawn] != size+1 || last[0].Kind != world.Deliver || s.viewers[0].Held() != 0 {
		t.Fatalf("caught up: %v, and %d bytes held", s.got, s.viewers[0].Held())
	}
}

func TestADismissedViewerThatIsBehindGetsItsCalls(t *testing.T) {
	s := newStream(t, 1)
	s.round(func() { s.each(20_000, farKnown) })
	s.round(s.admitAll)
	s.round(func() {
		s.apply(wire.Op{Kind: wire.OpName, Text: []byte("goodbye")})
		s.apply(wire.Op{Kind: wire.OpCall})
		s.w.Dismiss(s.viewers[0])
		s.apply(wire.Op{Kind: wire.OpCall})
	})
	s.update.RemainingCalls(s.viewers[0])
	if len(s.update.Items) != 1 || s.update.Items[0].Kind != world.Deliver || s.got[world.Deliver] != 0 {
		t.Fatalf("%d items remained, after %v", len(s.update.Items), s.got)
	}
}

func TestASteadyExcessIsKeptUpWith(t *testing.T) {
	const players, perTick = 10, 100
	s := newStream(t, players)
	s.w.SetBudgets(50, 20, 2)
	s.round(s.admitAll)
	for round := range wire.ObjectID(100) {
		s.round(func() {
			for id := range wire.ObjectID(perTick) {
				s.apply(wire.Op{Kind: wire.OpSpawn, Object: 1 + round*perTick + id, At: at(9000, 0)})
			}
		})
	}
	if lag := 100 - s.got[world.Spawn]/(players*perTick); lag > 8 {
		t.Fatalf("the players are %d ticks behind", lag)
	}
}

func TestMergedTicksIndexEachMoverOnce(t *testing.T) {
	const size = 500
	s := newStream(t, 1)
	s.round(func() { s.admitAll(); s.each(size, farLocal) })
	s.round(func() {
		for i := range 20 {
			s.each(size, wire.Op{Kind: wire.OpState, At: at(float32(19-i)*1000, 0)})
		}
		if _, moved := s.w.LoopWork(); moved != size {
			t.Errorf("%d moves wait for the index, want %d", moved, size)
		}
	})
	if s.viewers[0].Visible() != size {
		t.Fatalf("%d objects are in view", s.viewers[0].Visible())
	}
}

func TestHidesOfForgottenPlayersAreClearedOverRounds(t *testing.T) {
	const size = 1000
	s, bare := newStream(t, 0), newStream(t, 0)
	s.w.SetBudgets(800, 100, 1)
	bare.round(func() { bare.each(size, farKnown) })
	s.round(func() {
		s.each(size, farKnown)
		s.each(size, wire.Op{Kind: wire.OpHide, Player: 7, On: true})
	})
	rounds, unhides := 0, 0
	for s.w.Forget(7); s.w.Busy(); rounds++ {
		s.round(func() {})
		unhides += len(parseOps(t, s.w.Unhides()))
	}
	if rounds != 10 || unhides != size || !bytes.Equal(s.snapshot(), bare.snapshot()) {
		t.Fatalf("%d hides were cleared in %d rounds, or some are left", unhides, rounds)
	}
}

func (s *stream) snapshot() []byte {
	snapshot := s.w.BeginSnapshot()
	for s.w.Busy() {
		s.round(func() {})
	}
	<-snapshot.Done()
	return snapshot.Ops()
}

func parseOps(t *testing.T, stream []byte) (ops []wire.Op) {
	for len(stream) > 0 {
		var op wire.Op
		body, rest, err := wire.NextMessage(stream)
		if err != nil || wire.ParseOp(body, &op) != nil {
			t.Fatalf("malformed ops: %v", err)
		}
		ops, stream = append(ops, op), rest
	}
	return ops
}

func TestSampleVisitsNoMoreThanItsLimit(t *testing.T) {
	s := newStream(t, 0)
	s.round(func() { s.each(1000, farKnown) })
	total, sample := s.w.Sample(0, 4)
	var ids []wire.ObjectID
	for o := range sample {
		ids = append(ids, o.ID)
	}
	if got := fmt.Sprint(total, ids); got != "1000 [1 251 501 751]" {
		t.Fatal(got)
	}
}
