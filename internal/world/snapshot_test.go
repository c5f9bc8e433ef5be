package world_test

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/throng-relay/throng/internal/wire"
	"github.com/throng-relay/throng/internal/world"
)

func isDone(s *world.Snapshot) bool {
	select {
	case <-s.Done():
		return true
	default:
		return false
	}
}

// One snapshot is captured in a still world, and the next of the same world while the game goes on.
func TestASnapshotIsOfItsFirstMoment(t *testing.T) {
	for seed := range uint64(10) {
		g := game{newSim(t, defaults(), true), rand.New(rand.NewPCG(seed, 2)), gameKind{ids: 40, size: 300, ruleOps: 30, rooms: 2, traits: seed%2 == 1}}
		g.tight = true
		g.w.SetBudgets(16, 8, 1)
		g.join()
		for range 20 {
			g.round(g.step)
		}
		still := g.w.BeginSnapshot()
		for g.w.Busy() {
			g.round()
		}
		moving, rounds := g.w.BeginSnapshot(), 0
		for ; !isDone(moving); rounds++ {
			g.round(g.step)
			g.w.Reclaim(g.w.Round())
		}
		if !isDone(still) || rounds < 5 || !bytes.Equal(still.Ops(), moving.Ops()) {
			t.Fatalf("seed %d: the snapshots differ, or one took only %d rounds", seed, rounds)
		}
		twin := newStream(t, 0)
		twin.round(func() {
			for _, op := range parseOps(t, moving.Ops()) {
				twin.apply(op)
			}
		})
		if twin.w.Objects() == 0 || !bytes.Equal(twin.snapshot(), still.Ops()) {
			t.Fatalf("seed %d: a world built from the snapshot is another", seed)
		}
	}
}

func TestASnapshotKeepsTheOrderOfBirth(t *testing.T) {
	s := newStream(t, 0)
	s.round(func() { s.each(3, farKnown) })
	s.round(func() { s.each(1, wire.Op{Kind: wire.OpDestroy}) })
	s.w.Reclaim(s.w.Round())
	s.round(func() { s.each(1, farKnown) })
	if ops := parseOps(t, s.snapshot()); len(ops) != 3 || ops[0].Object != 2 || ops[2].Object != 1 {
		t.Fatalf("got %+v", ops)
	}
}
