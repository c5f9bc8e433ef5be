package check

import (
	"maps"
	"testing"

	"github.com/throng-relay/throng/bench/internal/samplewire"
	"github.com/throng-relay/throng/client"
)

func TestEveryBotHoldsPosesToTheLayoutsPrecision(t *testing.T) {
	arena := samplewire.Arena{Seed: 1, Size: 30, Speed: 5, TickRate: 20}
	posed := func(kind client.EventKind, id, tick, changed uint32, off float32) *client.Event {
		e, pose := event(kind, id, tick, changed), arena.PoseAt(id, changed)
		pose.Position[0] += off
		e.State = samplewire.AppendPose(nil, &pose)
		return e
	}
	for name, c := range map[string]struct {
		last       *client.Event
		violations map[string]int
		converged  bool
	}{
		"rounded":                {posed(client.EventState, npc, 11, 11, 0.004), nil, true},
		"at rest":                {posed(client.EventState, npc, 14, 11, 0), nil, true},
		"stale":                  {posed(client.EventState, npc, 14, 10, 0), nil, false},
		"past half a step":       {posed(client.EventState, npc, 11, 11, 0.006), map[string]int{Integrity: 1}, false},
		"from a later tick":      {posed(client.EventState, npc, 11, 12, 0), map[string]int{Integrity: 1}, false},
		"its own, and not exact": {posed(client.EventState, avatar, 11, 11, 0.004), map[string]int{Integrity: 1}, false},
	} {
		for _, full := range []bool{false, true} {
			findings := &Findings{}
			checker := New(findings, Rules{Full: full}, me, samplewire.Welcome{Avatar: avatar, TickRate: 20})
			checker.SetArena(arena)
			for _, id := range []uint32{avatar, npc} {
				checker.Handle(posed(client.EventSpawn, id, 10, 10, 0))
				checker.Handle(posed(client.EventEnter, id, 10, 10, 0))
			}
			if !checker.Count(c.last) {
				checker.Handle(c.last)
			}
			truth := samplewire.Truth{Objects: []samplewire.Object{{ID: avatar, Tick: 10, Owner: me}, {ID: npc, Tick: 11}}}
			if d := checker.Compare(NewWorld(truth, false)); !maps.Equal(findings.Violations, c.violations) || (d == nil) != c.converged {
				t.Errorf("%s, full %t: got %v, and at the end %v", name, full, findings.Samples, d)
			}
		}
	}
}
