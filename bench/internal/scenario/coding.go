package scenario

import (
	"encoding/binary"
	"math"
	"math/rand/v2"

	"github.com/throng-relay/throng/bench/internal/samplewire"
	"github.com/throng-relay/throng/internal/layout"
)

const (
	// samples is how many pairs of states are coded, to find the mean size of a delta.
	samples = 512
	// On a path with no delay, a baseline is this many ticks old: a player confirms with its next input.
	baselineAge = 2
	// turnRate is how fast the angles and rotations of a user's layout are taken to change at most, in turns a second.
	turnRate = 0.5
)

// A sampler returns a state of one object, so many ticks after its first.
type sampler func(object, ticks uint32) []byte

// meanDelta codes states as the relay does, against baselines as old as the scenario's network makes them.
func (s Scenario) meanDelta(l *layout.Layout, sample sampler, updateHz float64) float64 {
	roundTrip := 2*s.Network.Delay + s.Network.Jitter
	age := uint32(math.Ceil(max(baselineAge+roundTrip.Seconds()*float64(s.TickRate), float64(s.TickRate)/updateHz)))
	total := 0
	for object := range uint32(samples) {
		baseline, state := withSlack(sample(object, 0)), withSlack(sample(object, age))
		size := len(state) + stateFraming
		if l.Holds(len(state)) && l.Round(baseline) && l.Round(state) {
			size = min(size, len(l.AppendDelta(nil, state, baseline)))
		}
		total += size
	}
	return float64(total) / samples
}

func withSlack(state []byte) []byte { return append(state, make([]byte, layout.Slack)...)[:len(state)] }

// sampleCell returns the layout that the sample cell sets, and states like its own.
func (s Scenario) sampleCell() (*layout.Layout, sampler) {
	w, size, hz := s.World, s.WorldSize(), float64(s.TickRate)
	text, sample := samplewire.StateLayout, sampler(func(object, ticks uint32) []byte {
		r := rand.New(rand.NewPCG(uint64(object), 0))
		sin, cos := math.Sincos(2 * math.Pi * r.Float64())
		way := w.Speed * float64(ticks) / hz
		state := samplewire.State{Tick: 1 + ticks, X: float32(size*r.Float64() + way*cos), Y: float32(size*r.Float64() + way*sin)}
		return samplewire.AppendState(nil, object, state, w.StateSize+r.IntN(max(0, w.MaxStateSize-w.StateSize)+1))
	})
	if w.Arena {
		arena := samplewire.Arena{Size: float32(size), Speed: float32(w.Speed), TickRate: uint32(s.TickRate)}
		text, sample = samplewire.PoseLayout, func(object, ticks uint32) []byte {
			pose := arena.PoseAt(object, ticks)
			return samplewire.AppendPose(nil, &pose)
		}
	}
	if l, err := layout.Parse(text); err == nil && w.Layouts {
		return l, sample
	}
	return layout.None, sample
}

// moving returns states in which every float changes, at up to world.speed or turnRate, and all else stays.
func (s Scenario) moving(l *layout.Layout) sampler {
	size := s.WorldSize()
	return func(object, ticks uint32) []byte {
		r, state := rand.New(rand.NewPCG(uint64(object), 0)), make([]byte, l.Size())
		for _, f := range l.Fields() {
			start, change := r.Float64(), (2*r.Float64()-1)*float64(ticks)/float64(s.TickRate)
			turns := start + turnRate*change
			var floats []float64
			switch f.Kind {
			case layout.F32, layout.Stepped:
				floats = []float64{size*start + s.World.Speed*change}
			case layout.Degrees, layout.Radians:
				floats = []float64{turns * f.Step * float64(f.N)}
			case layout.Quat:
				sin, cos := math.Sincos(math.Pi * turns)
				floats = []float64{cos, sin / 3, sin * 2 / 3, sin * 2 / 3}
			}
			for i, value := range floats {
				binary.LittleEndian.PutUint32(state[f.Offset+4*i:], math.Float32bits(float32(value)))
			}
		}
		return state
	}
}

// meanGap returns the bytes that name a slot, in a view that holds this share of all slots.
func meanGap(share float64) float64 { return 1 + math.Pow(1-share, 1<<7) + math.Pow(1-share, 1<<14) }
