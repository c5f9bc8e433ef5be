package client

import (
	"encoding/binary"
	"errors"
	"math"
	"testing"
	"time"

	"github.com/throng-relay/throng/internal/wire"
)

const testInterval = 50 * time.Millisecond

func floatState(x Tick) []byte {
	return binary.LittleEndian.AppendUint32(nil, math.Float32bits(float32(x)))
}

// stream has a relay of the first release send an object whose state is its tick, and checks what is drawn.
func (s *scene) stream(r *relay, from, to Tick) {
	s.t.Helper()
	for tick := from; tick <= to; tick++ {
		r.sendState(0, tick, 0, string(floatState(tick)))
		s.run(testInterval)
	}
	sample, ok := s.Sample(0)
	if !ok {
		s.t.Fatal("no sample")
	}
	x, clock := float64(math.Float32frombits(binary.LittleEndian.Uint32(sample.State))), s.Clock()
	if math.Abs(clock.Now.Sub(Time{Tick: to + 1})) > 0.5 || math.Abs(x-sample.At.Sub(Time{})) > 0.01 || sample.Starved || sample.Fraction == 0 || s.Seen() != sample.At {
		s.t.Errorf("a tick after %d: %+v, and x is %v in %+v", to, clock, x, sample)
	}
}

func worldAt(tick Tick) []wire.Record {
	return []wire.Record{
		{Kind: wire.RecordSettings, TickUS: uint32(testInterval.Microseconds())},
		{Kind: wire.RecordSpawn, Object: 1, Type: 2}, {Kind: wire.RecordEnter, State: floatState(tick)},
	}
}

func TestTimeOnAnOldRelayAndThroughAPortal(t *testing.T) {
	play(t, 1, Options{Interpolate: true}, func(s *scene) {
		s.ok(s.SetLayout(2, "x:f32"))
		s.join()
		s.near.send(5000, worldAt(5000)...)
		s.stream(s.near, 5000, 5060)
		s.run(1500 * time.Millisecond)
		s.stream(s.near, 5061, 5100)

		s.run(3 * time.Second) // nothing moves after this stall, but the relay confirms an input
		s.near.send(5101, wire.Record{Kind: wire.RecordConfirm})
		if s.run(time.Second + testInterval/2); s.Tick() != 5121 {
			t.Errorf("tick %d, twenty after 5101", s.Tick())
		}

		s.near.send(5121, wire.Record{Kind: wire.RecordPortal, Port: farPort}, wire.Record{Kind: wire.RecordClose, Reason: ReasonTransferred})
		s.run(time.Second)
		if _, ok := s.Sample(0); ok {
			t.Error("the old world can still be sampled")
		}
		s.far.send(7, append([]wire.Record{welcome()}, worldAt(7)...)...)
		s.stream(s.far, 7, 60)
	})
}

func TestBadInterpolationIsRefused(t *testing.T) {
	if _, err := Dial("127.0.0.1:1", Options{Extrapolate: time.Second}); !errors.Is(err, ErrInvalid) {
		t.Errorf("Extrapolate: %v", err)
	}
	play(t, 1, Options{}, func(s *scene) {
		s.join()
		s.near.send(9, worldAt(9)...)
		s.run(time.Second)
		if _, ok := s.Sample(0); ok || s.Seen() != (Time{Tick: 9}) || !errors.Is(s.SetLayout(1, "x"), ErrInvalid) {
			t.Errorf("without Interpolate: a sample %v, and %v seen", ok, s.Seen())
		}
	})
}

func TestAFrameMakesNoGarbage(t *testing.T) {
	play(t, 1, Options{Interpolate: true}, func(s *scene) {
		s.ok(s.SetLayout(2, "x:f32"))
		s.join()
		s.near.send(1, worldAt(1)...)
		s.stream(s.near, 1, 60)
		events := 0
		garbage := testing.AllocsPerRun(100, func() {
			for range s.Poll() {
				events++
			}
			s.Sample(0)
			s.Clock()
			s.Seen()
		})
		if garbage > 0 {
			t.Errorf("%v allocations a frame, with %d events", garbage, events)
		}
	})
}
