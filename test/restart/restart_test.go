//go:build unix

package restart

import (
	"fmt"
	"slices"
	"testing"

	"github.com/throng-relay/throng/client"
	"github.com/throng-relay/throng/test/internal/stage"
)

const players, npcs = 20, 60

func TestPlayersOutliveAKilledCell(t *testing.T) {
	t.Parallel()
	for _, link := range []string{"tcp://127.0.0.1:0", "udp://127.0.0.1:0"} {
		t.Run(link[:3], func(t *testing.T) {
			t.Parallel()
			relay := stage.StartRelay(t, relayCommand("cell.listen="+link))
			cell := startCell(t, relay, npcs)
			c := dial(t, relay, players)
			c.playInWorld(t, players+npcs)

			stage.Kill(cell)
			c.playUntil(t, "word of the lost cell", func(p *player) bool { return p.cellsLost == 1 && len(p.objects) == 0 })
			if relay.Ready(t) {
				t.Error("/readyz passes without a cell")
			}

			startCell(t, relay, npcs/2) // it reuses the old cell's object ids
			c.playInWorld(t, players+npcs/2)
			for _, p := range c {
				if len(p.ids) != 2 || p.ids[0] != p.ids[1] || p.cellsLost != 1 {
					t.Errorf("a player joined as %v and lost %d cells; want one id twice, and one cell", p.ids, p.cellsLost)
				}
			}
		})
	}
}

func TestGraceRunsOutWithoutACell(t *testing.T) {
	t.Parallel()
	relay := stage.StartRelay(t, relayCommand("cell.grace=1s"))
	cell := startCell(t, relay, npcs)
	c := dial(t, relay, players)
	c.playInWorld(t, players+npcs)

	stage.Kill(cell)
	c.playUntilClosed(t, client.ReasonNoCell)
	if slices.ContainsFunc(c, func(p *player) bool { return p.cellsLost != 1 }) {
		t.Error("a player was closed without being told that the cell was lost")
	}
	stage.Await(t, "an empty relay", func() bool { return relay.Metric(t, "throng_players") == 0 })

	startCell(t, relay, npcs)
	dial(t, relay, 1).playInWorld(t, 1+npcs)
}

func TestCellOutlivesAKilledRelay(t *testing.T) {
	t.Parallel()
	first := stage.StartRelay(t, relayCommand())
	cell := startCell(t, first, npcs)
	before := dial(t, first, players)
	before.playInWorld(t, players+npcs)

	stage.Kill(first.Process)
	second := stage.StartRelay(t, relayCommand("welcome.listen="+first.Welcome[0], "cell.listen="+first.Cell[0]))
	before.playUntilClosed(t, client.ReasonSessionUnknown)

	// The NPCs are back, and the old players' avatars are not.
	dial(t, second, players/2).playInWorld(t, players/2+npcs)
	if err := cell.Err(); err != nil {
		t.Error(err)
	}
}

func TestFewDescriptorsCostNoPlayer(t *testing.T) {
	t.Parallel()
	const many, descriptors = 60, 80
	limited := []string{"sh", "-c", fmt.Sprintf(`ulimit -n %d && exec "$@"`, descriptors), "sh"}
	// Each event loop has descriptors of its own.
	relay := stage.StartRelay(t, slices.Concat(limited, []string{"env", "GOMAXPROCS=2"}, relayCommand()))
	cell := startCell(t, relay, 0)
	c := dial(t, relay, many)
	c.playInWorld(t, many)
	if relay.Metric(t, "throng_redirect_fallbacks_total") == 0 {
		t.Error("the relay never ran short, so this tests nothing")
	}

	// Enough are left for a new cell.
	stage.Kill(cell)
	c.playUntil(t, "word of the lost cell", func(p *player) bool { return p.cellsLost == 1 })
	startCell(t, relay, 1)
	c.playInWorld(t, many+1)
}
