package frames

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/throng-relay/throng/internal/wire"
)

// The player here loses packets and confirmations. If it is honest, a baseline is a state that it holds. If not, a
// baseline is still one that it was sent since the slot was last forgotten, so nothing hidden can leak through it.
func TestBaselinesAreStatesThatThePlayerWasSentAndHasConfirmed(t *testing.T) {
	type state struct {
		slot wire.Slot
		tick wire.Tick
	}
	for seed := range uint64(40) {
		r, honest := rand.New(rand.NewPCG(seed, 0)), seed%2 == 0
		var b baselines
		sent, held, complete := map[state]bool{}, map[state]bool{}, map[uint32]bool{}
		tick, used := wire.Tick(1<<32-100), 0
		for range 300 {
			tick += wire.Tick(r.IntN(3))
			var slots []wire.Slot
			for slot := range wire.Slot(20) {
				if r.IntN(3) > 0 {
					slots = append(slots, slot)
				}
			}
			var ages []uint8
			var after holdings
			for _, r := range b.advance(tick, shortDepth).apply(&after, &b.held, slots, nil) {
				ages = append(ages, slices.Repeat([]uint8{r.value}, r.end-len(ages))...)
			}
			b.held.set(&after, slots)
			reach := b.held.reach()
			for i, slot := range slots {
				if baseline := (state{slot, tick - wire.Tick(ages[i])}); ages[i] > 0 {
					used++
					if !sent[baseline] || honest && !held[baseline] || ages[i] > b.keep(reach) {
						t.Fatalf("seed %d, tick %d: the player lacks the baseline %v", seed, tick, baseline)
					}
				}
			}
			for len(slots) > 0 {
				packet, arrives := slots[:1+r.IntN(len(slots))], r.IntN(4) > 0
				for _, slot := range packet {
					sent[state{slot, tick}] = true
					held[state{slot, tick}] = held[state{slot, tick}] || arrives
				}
				complete[b.sequence] = arrives
				b.sent(packet[0], packet[len(packet)-1], reach)
				slots = slots[len(packet):]
			}

			newest, missing := b.sequence-uint32(r.IntN(12)), uint32(0)
			for i := range uint32(32) {
				if !complete[newest-1-i] && honest {
					missing |= 1 << i
				}
			}
			if complete[newest] || !honest {
				b.confirm(newest, missing)
			}
			gone := wire.Slot(r.IntN(200))
			b.forget(gone)
			for age := range wire.Tick(shortDepth) {
				delete(sent, state{gone, tick - age})
			}
		}
		if used < 2000 {
			t.Errorf("seed %d: only %d states had a baseline", seed, used)
		}
	}
}
