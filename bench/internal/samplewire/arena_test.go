package samplewire

import (
	"bytes"
	"encoding/binary"
	"math"
	"testing"

	"pgregory.net/rapid"

	"github.com/throng-relay/throng/internal/layout"
	"github.com/throng-relay/throng/internal/layout/layouttest"
)

// throughLayout returns a state as a player gets it.
func throughLayout(t *rapid.T, text string, state []byte) []byte {
	l, err := layout.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	state = bytes.Clone(state)
	if !l.Holds(len(state)) || !l.Round(state) {
		t.Fatalf("%x does not fit the layout", state)
	}
	return layouttest.Restore(l, state)
}

func TestASnappedStateSurvivesItsLayout(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		place := rapid.Float32Range(-3e6, 3e6)
		state := AppendState(nil, 5, State{Tick: 9, X: Snap(place.Draw(t, "x")), Y: Snap(place.Draw(t, "y"))}, 31)
		if got := throughLayout(t, StateLayout, state); !bytes.Equal(got, state) {
			t.Fatalf("%x became %x", state, got)
		}
	})
}

func TestAPoseMatchesWhenRoundedAndNotWhenAnyFieldIsOff(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		arena := Arena{Seed: rapid.Uint64().Draw(t, "seed"), Size: rapid.Float32Range(1, 5000).Draw(t, "size"), Speed: 5, TickRate: 20}
		pose := arena.PoseAt(rapid.Uint32().Draw(t, "object"), rapid.Uint32().Draw(t, "tick"))
		if x, y := pose.Position[0], pose.Position[1]; min(x, y) < 0 || max(x, y) > arena.Size {
			t.Fatalf("%+v is off the map", pose)
		}
		state := AppendPose(nil, &pose)
		if !bytes.Equal(state, Append(nil, pose)) || !pose.Matches(state, Exact) || !pose.Matches(throughLayout(t, PoseLayout, state), Rounded) {
			t.Fatalf("%+v does not match itself", pose)
		}
		if field := rapid.IntRange(0, 11).Draw(t, "field"); field >= 8 {
			state[24+field]++
		} else {
			step := []float32{0.01, 0.1, 360.0 / 256}[field/3]
			value := math.Float32frombits(binary.LittleEndian.Uint32(state[4*field:]))
			binary.LittleEndian.PutUint32(state[4*field:], math.Float32bits(value+0.7*step))
		}
		if pose.Matches(state, Rounded) {
			t.Fatalf("%+v matches %x", pose, state)
		}
	})
}

func TestObjectsInAnArenaTurnJumpAndAim(t *testing.T) {
	const objects, ticks, hz = 100, 600, 30
	arena, counts := Arena{Seed: 1, Size: 700, Speed: 5, TickRate: hz}, map[string]float64{}
	course := func(p Pose) float32 {
		return float32(math.Atan2(float64(p.Velocity[1]), float64(p.Velocity[0])) * 180 / math.Pi)
	}
	for object := range uint32(objects) {
		for tick := range uint32(ticks) {
			a, b := arena.PoseAt(object, tick), arena.PoseAt(object, tick+1)
			for name, happened := range map[string]bool{
				"turn": !isSameAngle(course(a), course(b), 90/hz), "jump": b.Velocity[2] > max(a.Velocity[2], 0)+5, "air": a.Position[2] > 0,
				"yaw": a.Yaw != b.Yaw, "pitch": a.Pitch != b.Pitch, "rest": a == b,
			} {
				if happened {
					counts[name]++
				}
			}
		}
	}
	for name, want := range map[string]float64{"turn": 0.25, "jump": 0.7 / hz, "air": 0.6, "yaw": 0.65, "pitch": 0.5, "rest": 0} {
		if got := counts[name] / objects / ticks; math.Abs(got-want) > want/3 {
			t.Errorf("%s: in %.3f of the ticks, want about %.3f", name, got, want)
		}
	}
}
