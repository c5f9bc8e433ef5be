package delta

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/throng-relay/throng/internal/layout"
	"github.com/throng-relay/throng/internal/layout/layouttest"
	"github.com/throng-relay/throng/internal/wire"
)

// A stream is a relay's side of random Deltas packets. Neighbours are most often alike, so that they make runs.
type stream struct {
	r       *rand.Rand
	layouts []*layout.Layout // by id
	objects []streamed
}

type streamed struct {
	slot     wire.Slot
	id, size int
	state    []byte
	sent     map[wire.Tick][]byte
}

func newStream(r *rand.Rand) *stream {
	s := &stream{r: r, layouts: []*layout.Layout{layout.None, layouttest.Random(r), layouttest.Random(r)}}
	var o streamed
	for i := range 80 {
		if i == 0 || r.IntN(12) == 0 {
			o.id = r.IntN(len(s.layouts))
			least := s.layouts[o.id].Size()
			o.size = least + r.IntN(2)*r.IntN(layout.MaxSize-least+1)>>r.IntN(8)
		}
		o.slot, o.sent = o.slot+1+wire.Slot(r.IntN(1<<r.IntN(16))), map[wire.Tick][]byte{}
		s.objects = append(s.objects, o)
	}
	return s
}

func (s *stream) packet(tick wire.Tick) []byte {
	b := wire.AppendDeltasHeader(nil, wire.DeltasHeader{Tick: tick, Sequence: uint32(tick), Keep: 4})
	next, age, told := wire.Slot(0), uint8(1), uint8(0)
	for i := range s.objects {
		o := &s.objects[i]
		if s.r.IntN(16) == 0 {
			continue
		}
		l := s.layouts[o.id]
		o.state = layouttest.Next(s.r, l, o.state, o.size)
		rounded := slices.Grow(slices.Clone(o.state), layout.Slack)
		l.Round(rounded)
		b, next, o.sent[tick] = wire.AppendVar(b, uint32(o.slot-next)), o.slot+1, rounded
		if s.r.IntN(20) == 0 {
			age = 1 + uint8(s.r.IntN(4))
		}
		baseline, held := o.sent[tick-wire.Tick(age)]
		if !held {
			b = wire.AppendFull(b, uint32(o.id), rounded)
			continue
		}
		if age != told {
			b, told = append(b, wire.AgeMark(age)), age
		}
		b = l.AppendDelta(b, rounded, baseline)
	}
	return b
}

// Whole packets give the states that were coded. Damaged ones give the same outcome with runs as without.
func TestRunsDecodeAsSingleEntriesDo(t *testing.T) {
	for seed := range uint64(60) {
		r := rand.New(rand.NewPCG(seed, 0))
		s, fast, slow := newStream(r), player{}, player{decoder: Decoder{noRuns: true}}
		for id, l := range s.layouts[1:] {
			for _, p := range []*player{&fast, &slow} {
				if err := p.decoder.Define(uint32(id+1), l.String()); err != nil {
					t.Fatal(err)
				}
			}
		}
		for tick := range wire.Tick(16) {
			packet, damaged := s.packet(tick), tick >= 8
			if damaged && r.IntN(2) == 0 {
				packet = packet[:len(packet)-r.IntN(len(packet)/2)]
			} else if damaged {
				packet[len(packet)/2+r.IntN(len(packet)/2)] ^= 1 << r.IntN(8)
			}
			got := fast.take(packet)
			if want := slow.take(packet); got != want {
				t.Fatalf("seed %d, tick %d: %s\nwant %s", seed, tick, got, want)
			}
			if !damaged && got != s.outcome(tick) {
				t.Fatalf("seed %d, tick %d: %s\nwant %s", seed, tick, got, s.outcome(tick))
			}
		}
	}
}

func (s *stream) outcome(tick wire.Tick) string {
	outcome := "complete"
	for _, o := range s.objects {
		if rounded, sent := o.sent[tick]; sent {
			outcome += spell(o.slot, layouttest.Restore(s.layouts[o.id], rounded))
		}
	}
	return outcome
}
