package world

import (
	"testing"
	"time"

	"github.com/throng-relay/throng/internal/wire"
)

func TestRankingSpreadsOutAgainAfterAStall(t *testing.T) {
	const players, tick = 200, 50 * time.Millisecond
	w := New(Settings{Radius: 100, Sendrate: 60, MaxVisible: 10}, true)
	var viewers []*Viewer
	var u Update
	for round := range 40 {
		now := time.Duration(round) * tick
		if round >= 20 {
			now += time.Second
		}
		w.Begin(now, tick)
		for id := range wire.PlayerID(players) {
			object, at := wire.ObjectID(id+1), wire.Position{X: float32(id % 20), Y: float32(id / 20)}
			ops := []wire.Op{{Kind: wire.OpState, Object: object, At: at, State: []byte{byte(round)}}}
			if round == 0 {
				viewers = append(viewers, w.Add(id+1))
				w.Admit(viewers[id])
				ops = []wire.Op{{Kind: wire.OpSpawn, Object: object, Scope: wire.Local, At: at}, {Kind: wire.OpFocus, Player: id + 1, Focus: wire.FocusObject, Object: object}}
			}
			for _, op := range ops {
				if err := w.Apply(&op); err != nil {
					t.Fatal(err)
				}
			}
		}
		ranked := 0
		for _, v := range viewers {
			w.Prepare(v)
			ranked += count(v.rankDue)
		}
		w.Seal()
		for _, v := range viewers {
			u.Update(w, v, Link{MaxRecord: 1000, Pace: 1})
		}
		w.Finish()
		if round > 20 && (ranked < players/5 || ranked > players/3) {
			t.Errorf("round %d ranked %d of %d viewers, want a quarter", round, ranked, players)
		}
	}
}
