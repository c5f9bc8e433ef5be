package surface

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/throng-relay/throng/cell"
	"github.com/throng-relay/throng/client"
	"github.com/throng-relay/throng/test/internal/stage"
)

// A game is one cell and one player, both played by the test's goroutine.
type game struct {
	t      *testing.T
	link   *cell.Link
	player *client.Client
	id     cell.PlayerID
	heard  map[string]bool // the kinds of the cell's events, and the names of the player's calls
}

func (g *game) playUntil(heard string) {
	stage.Await(g.t, heard, func() bool {
		for event := range g.link.Poll() {
			g.heard[event.Kind.String()] = true
			if event.Kind == cell.EventJoin {
				g.id = event.Player
			}
		}
		g.link.EndTick()
		if g.player != nil {
			for event := range g.player.Poll() {
				g.heard[event.Name] = true
			}
		}
		return g.heard[heard]
	})
}

// settle returns once the relay has applied all that the cell has done.
func (g *game) settle(name string) {
	must(g.t, g.link.CallTo(cell.ToPlayer(g.id), name, 0, nil, 0))
	g.playUntil(name)
}

// adminWords keeps the words that the admin API gives for a player's phase, and for the rule that decides a view.
func adminWords(t *testing.T) (lines []string) {
	addrs := startRelay(t, "aoi.max_visible=1", "redirect.enabled=false").Addrs()
	link, err := cell.Dial(addrs.Cell[0], cell.Options{})
	must(t, err)
	defer link.Close()
	g := &game{t: t, link: link, heard: map[string]bool{}}
	record := func(when, path, field string) {
		var answer map[string]any
		must(t, json.Unmarshal(get(t, fmt.Sprintf("http://%s/api/v1/players/%d%s", addrs.Admin, g.id, path)), &answer))
		lines = append(lines, fmt.Sprint(field, " ", when, ": ", answer[field]))
	}
	const owned, global, hidden, shared, elsewhere, near, further, far = 1, 2, 3, 4, 5, 6, 7, 8
	must(t, link.Spawn(cell.Object{ID: near, Position: cell.Position{X: 1}}))
	g.playUntil(cell.EventAttached.String())

	g.player, err = client.Dial(addrs.Welcome[0], client.Options{})
	must(t, err)
	defer g.player.Close()
	g.playUntil(cell.EventJoin.String())
	record("before the cell accepts", "", "phase")

	must(t, link.Accept(g.id, nil))
	g.playUntil(cell.EventReady.String())
	g.settle("Accepted")
	record("after the cell accepts", "", "phase")
	record("without a focus", fmt.Sprint("/why/", near), "rule")

	for _, object := range []cell.Object{
		{ID: owned, Owner: g.id}, {ID: global, Scope: cell.Global}, {ID: hidden}, {ID: shared}, {ID: elsewhere, Room: 1},
		{ID: further, Position: cell.Position{X: 50}}, {ID: far, Position: cell.Position{X: 5000}},
	} {
		must(t, link.Spawn(object))
	}
	must(t, link.Hide(hidden, g.id, true))
	must(t, link.SetMember(g.id, 1, true))
	must(t, link.Share(shared, 1, true))
	must(t, link.FocusAt(g.id, cell.Position{}))
	g.settle("Spawned")
	for object, what := range map[int]string{
		owned: "its own", global: "global", hidden: "hidden", shared: "shared", elsewhere: "in another room", further: "past the cap", far: "far",
	} {
		record("for an object that is "+what, fmt.Sprint("/why/", object), "rule")
	}
	return lines
}
