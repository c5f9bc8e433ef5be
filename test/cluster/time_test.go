//go:build outside

package cluster_test

import (
	"encoding/binary"
	"math"
	"testing"
	"time"

	"github.com/throng-relay/throng/cell"
	"github.com/throng-relay/throng/client"
	"github.com/throng-relay/throng/test/internal/stage"
)

// The object's x is 1,000 times the tick, and is a teleport in every even one.
func TestTimeOnAnEdge(t *testing.T) {
	t.Parallel()
	z := startZone(t, startNATS(t, "").Setting())
	g, link := z.game, z.game.link
	b := startBot(t, z.startEdge(t), "ann", client.Options{Interpolate: true})
	g.awaitPlay(t, b)
	awaitClock := func() {
		stage.Await(t, "the clock to be true", func() (near bool) {
			g.locked(func() {
				b.locked(func() {
					clock := b.client.Clock()
					near = clock.RTT > 0 && math.Abs(clock.Now.Sub(client.Time{Tick: link.Tick() - 1})) < 1
				})
			})
			return near
		})
	}
	awaitClock()
	g.locked(func() { time.Sleep(1500 * time.Millisecond) })
	awaitClock()

	state := func() []byte {
		return binary.LittleEndian.AppendUint32(nil, math.Float32bits(1000*float32(link.Tick())))
	}
	g.locked(func() {
		g.check(link.SetLayout(1, "x:f32"))
		g.check(link.Spawn(cell.Object{ID: 1, Type: 1, State: state()}))
		g.hook = func(cell.Event, *guest) { // the bot's inputs come about once a tick
			g.check(link.SetState(1, cell.Position{}, state()))
			if link.Tick()%2 == 0 {
				g.check(link.Teleport(1))
			}
		}
	})
	blended, held := 0, 0
	stage.Await(t, "blends and teleports", func() bool {
		b.locked(func() {
			s, ok := b.client.Sample(0)
			if !ok || s.Starved || s.At.Fraction < 0.01 {
				return
			}
			x := float64(math.Float32frombits(binary.LittleEndian.Uint32(s.State))) / 1000
			if s.At.Tick%2 == 1 && x == float64(s.At.Tick) {
				held++
			} else if math.Abs(x-s.At.Sub(client.Time{})) < 0.001 {
				blended++
			}
		})
		return blended >= 5 && held >= 5
	})
}
