package world_test

import (
	"testing"

	"github.com/throng-relay/throng/internal/wire"
)

func TestAViewerWhoStepsOutOfACrowdLosesItsFarSide(t *testing.T) {
	const objects = 41
	for _, way := range []wire.Position{{X: 1}, {X: -1}, {Y: 1}, {Y: -1}, {Height: 1}, {Height: -1}} {
		along := func(distance float32) wire.Position {
			return wire.Position{X: way.X * distance, Y: way.Y * distance, Height: way.Height * distance}
		}
		s := newSim(t, defaults(), true)
		s.join() // its link is too small to fill the scan cache
		stays, leaves := s.join(), s.join()
		place := func(id wire.ObjectID) wire.Position { return along(float32(id) - 20) }
		stir := func() {
			for id := range wire.ObjectID(objects) {
				s.move(id+1, place(id))
			}
		}
		s.round(func() {
			for id := range wire.ObjectID(objects) {
				s.spawn(id+1, wire.Local, 0, place(id))
			}
			s.look(stays, along(0))
			s.look(leaves, along(0))
		})
		s.round(stir)
		s.round(stir, func() { s.look(leaves, along(90.5)) })
		if near, far := stays.viewer.Visible(), leaves.viewer.Visible(); near != objects || far != objects-6 {
			t.Errorf("going %v: they see %d and %d, want %d and %d", way, near, far, objects, objects-6)
		}
	}
}
