package world

import (
	"bytes"
	"testing"
	"time"

	"github.com/throng-relay/throng/internal/wire"
)

func TestViewersWithTheSameStatesGetTheSameBytesAsAlone(t *testing.T) {
	const objects = 2 * worthSharing
	w := New(Settings{Radius: 100, Sendrate: 60}, false, false)
	apply := func(op wire.Op) {
		if err := w.Apply(&op); err != nil {
			t.Fatal(err)
		}
	}
	var viewers []*Viewer
	for id := range wire.PlayerID(5) {
		viewers = append(viewers, w.Add(id+1))
		w.Admit(viewers[id])
	}
	var u Update
	shared := 0
	for tick := range 4 {
		w.Begin(time.Duration(tick)*50*time.Millisecond, 50*time.Millisecond)
		w.StartTick(wire.Tick(tick))
		for id := range wire.ObjectID(objects) {
			op := wire.Op{Kind: wire.OpState, Object: id + 1, Scope: wire.Local, State: bytes.Repeat([]byte{byte(tick)}, 1+int(id)%90)}
			if tick == 0 {
				op.Kind = wire.OpSpawn
			}
			apply(op)
		}
		apply(wire.Op{Kind: wire.OpHide, Object: 7, Player: 3, On: true})
		for _, v := range viewers {
			w.Prepare(v)
			u.Update(w, v, Link{MaxRecord: 1000, Pace: 1})
			shared += count(u.packing.shared)
			for next, size := 0, 100; next < len(u.States); size += 37 {
				got, want := make([]byte, size), make([]byte, size)
				used, packed := u.Pack(got, next)
				wantUsed, wantPacked := w.Pack(want, u.States[next:])
				if packed != wantPacked || !bytes.Equal(got[:used], want[:wantUsed]) {
					t.Fatalf("tick %d, player %d, from state %d: %d states, want %d, or other bytes", tick, v.ID, next, packed, wantPacked)
				}
				next += packed
			}
		}
		w.Finish()
	}
	if shared != 3*2 { // players 2 and 5, in each tick with states
		t.Errorf("%d viewers shared a packing", shared)
	}
}
