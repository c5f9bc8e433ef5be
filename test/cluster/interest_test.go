//go:build outside

package cluster_test

import (
	"fmt"
	"testing"

	"github.com/throng-relay/throng/cell"
)

// One edge learns the rules from the stream, and the other from its snapshot.
func TestEdgesKnowSizesRangesRidersAndPrivateObjects(t *testing.T) {
	t.Parallel()
	const rider, secret, coin, ship, tower, scoped = 1, 2, 3, 4, 5, 6
	z := startZone(t, startNATS(t, "").Setting())
	g := z.game
	bots := g.join(t, z.startEdge(t), "early", 1)
	g.locked(func() {
		for i, x := range []float32{90000, 0, 11, 5000, 20000, 50000} {
			g.check(g.link.Spawn(cell.Object{ID: cell.ObjectID(i + 1), Scope: cell.Local, Position: cell.Position{X: x}, State: []byte("it")}))
		}
		g.check(g.link.Attach(rider, ship))
		g.check(g.link.SetPrivate(secret, 0, true))
		g.check(g.link.SetRange(coin, 10))
		g.check(g.link.SetSize(ship, 4999))
		g.check(g.link.SetRange(tower, 20000))
	})
	bots = append(bots, g.join(t, z.startEdge(t), "late", 1)...)
	for _, b := range bots {
		g.locked(func() {
			id, _ := g.find(b.name)
			g.check(g.link.SetFocusAt(id, 1, cell.Position{X: 50000}))
		})
		for _, id := range []int{rider, ship, tower, scoped} {
			b.await(t, fmt.Sprint("sees ", id, " it"))
		}
		for _, id := range []int{secret, coin} {
			b.expect(t, 0, fmt.Sprint("sees ", id, " it"))
		}
	}
}
