package frames

import (
	"bytes"
	"encoding/binary"
	"slices"
	"testing"

	"github.com/throng-relay/throng/internal/wire"
	"github.com/throng-relay/throng/internal/world"
)

// framed is what Pack must make of as many slots as fit.
func framed(w *world.World, slots []wire.Slot, room int) (records []byte, packed int) {
	for _, slot := range slots {
		state := w.State(slot)
		more := append(binary.AppendUvarint(binary.AppendUvarint(records, uint64(slot)), uint64(len(state))), state...)
		if len(more) > room {
			break
		}
		records = more
		packed++
	}
	return records, packed
}

func TestPackingsHoldTheCurrentStatesSharedOrNot(t *testing.T) {
	w, states := world.New(world.Settings{Radius: 100, Sendrate: 60}, false), NewStates()
	var all []wire.Slot
	for slot := range wire.Slot(2 * minShared) {
		all = append(all, slot)
	}
	var p Packer
	for tick := range 4 {
		for id := range len(all) {
			op := wire.Op{Kind: wire.OpState, Object: wire.ObjectID(id + 1), State: bytes.Repeat([]byte{byte(tick)}, (id+50*tick)%140)}
			if tick == 0 {
				op.Kind = wire.OpSpawn
			}
			if err := w.Apply(&op); err != nil {
				t.Fatal(err)
			}
			if tick == 0 {
				states.Spawn(wire.Slot(id), 0, 0)
			}
		}
		states.Refresh(w, 0)
		var shared []bool
		for _, slots := range [][]wire.Slot{all, all, all[:9], all, all[1:], all, all} {
			p.Begin(states, slots)
			shared = append(shared, p.shared)
			for next, size := 0, 20; next < len(slots); size += 37 {
				room := make([]byte, size)
				used, packed := p.Pack(room, next)
				if want, wantPacked := framed(w, slots[next:], size); packed != wantPacked || !bytes.Equal(room[:used], want) {
					t.Fatalf("tick %d, from state %d: %d states, want %d, or other bytes", tick, next, packed, wantPacked)
				}
				if one, _ := framed(w, slots[next:next+1], 1000); states.Size(slots[next]) != len(one) {
					t.Fatalf("Size of slot %d is not %d", slots[next], len(one))
				}
				next += packed
			}
		}
		if want := []bool{false, true, false, true, false, false, true}; !slices.Equal(shared, want) {
			t.Errorf("tick %d: shared %v, want %v", tick, shared, want)
		}
		w.Finish()
	}
}
