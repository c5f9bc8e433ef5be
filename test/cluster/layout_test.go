//go:build outside

package cluster_test

import (
	"encoding/binary"
	"math"
	"testing"

	"github.com/throng-relay/throng/cell"
	"github.com/throng-relay/throng/test/internal/stage"
)

// One edge learns the layout from the stream, and the other from its snapshot.
func TestEdgesRoundStatesByTheCellsLayouts(t *testing.T) {
	t.Parallel()
	z := startZone(t, startNATS(t, "").Setting())
	g, x := z.game, float32(0.25)
	state := func() []byte { return binary.LittleEndian.AppendUint32(nil, math.Float32bits(x)) }
	bots := g.join(t, z.startEdge(t), "early", 1)
	g.locked(func() {
		g.check(g.link.SetLayout(3, "x:f32/1"))
		g.check(g.link.Spawn(cell.Object{ID: 1, Type: 3, Scope: cell.Local, State: state()}))
	})
	bots = append(bots, g.join(t, z.startEdge(t), "late", 1)...)
	for _, b := range bots {
		stage.Await(t, b.name+" to get a rounded state", func() (rounded bool) {
			g.locked(func() {
				x++
				g.check(g.link.SetState(1, cell.Position{}, state()))
			})
			b.locked(func() {
				rounded = b.state != "" && math.Mod(float64(math.Float32frombits(binary.LittleEndian.Uint32([]byte(b.state)))), 1) == 0
			})
			return rounded
		})
	}
}
