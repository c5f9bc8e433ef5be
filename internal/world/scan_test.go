package world

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/throng-relay/throng/aoi"
	"github.com/throng-relay/throng/internal/wire"
)

func TestSiftAgreesWithSiftEach(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 7))
	coordinates := []float32{0, 3, -4, 5, 0.1, -6, 7.3, 1e30}
	limits := []float32{-1, 0, 9, 25, 50, 100, math.MaxFloat32}
	flags := []entryFlags{0, 0, inView, inView | dirty, inView | unsettled, inView | pinned, unruled, dirty, cut}
	point := func() aoi.Point {
		return aoi.Point{X: oneOf(random, coordinates), Y: oneOf(random, coordinates), Height: oneOf(random, coordinates[:4])}
	}
	bodies := make([]body, 500)
	for i := range bodies {
		bodies[i] = body{at: point(), flags: bodyFlags(random.IntN(2) | 1<<random.IntN(12)&63), size: uint8(i), record: [inlineSize]byte{255, 255}}
	}
	var everMoving, everDistant uint64
	for range 20_000 {
		s := sieve{point(), oneOf(random, limits), oneOf(random, limits), oneOf(random, limits)}
		entries := make([]entry, min(1+random.IntN(block+8), block))
		for i := range entries {
			entries[i] = entry{slot: wire.Slot(random.IntN(len(bodies))), flags: oneOf(random, flags), waited: uint16(random.Uint32())}
		}
		moving, distant := s.sift(entries, bodies)
		if wantMoving, wantDistant := s.siftEach(entries, bodies); moving != wantMoving || distant != wantDistant {
			t.Fatalf("%+v, %d entries: masks %x and %x, want %x and %x", s, len(entries), moving, distant, wantMoving, wantDistant)
		}
		everMoving, everDistant = everMoving|moving, everDistant|distant
	}
	if everMoving&everDistant != math.MaxUint64 {
		t.Errorf("some places were never set: %x and %x", everMoving, everDistant)
	}
}

func oneOf[T any](random *rand.Rand, values []T) T { return values[random.IntN(len(values))] }
