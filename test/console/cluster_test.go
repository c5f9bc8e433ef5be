//go:build outside

package console

import (
	"flag"
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/throng-relay/throng/internal/admin"
	"github.com/throng-relay/throng/internal/config"
)

var screenshots = flag.String("screenshots", "", "a folder for pictures of the console at each size")

func TestAClusterIsOneConsole(t *testing.T) {
	t.Parallel()
	address := startDemo(t, "--cluster", "--set=players=36", "--duration=4m")
	p := open(t, address)
	p.awaitText("#relay-name", "west-edge")
	p.await("links to the two other relays", func() bool { return len(p.MustElements("#zones a[href]")) == 2 })
	p.awaitPart("#players td:nth-child(2)", "bot ")
	p.checkFit()
	p.checkRowsHoldStill()
	p.followThroughPortal()

	ctl, err := admin.NewClient(address, config.Secret{})
	if err != nil {
		t.Fatal(err)
	}
	var here admin.PlayerList
	p.await("a player on the edge", func() bool {
		return ctl.Call(t.Context(), http.MethodGet, "/players", nil, &here) == nil && here.Total > 0
	})
	newest := here.Players[here.Total-1]

	// This is what a click on its dot does on the origin's map.
	p.MustNavigate(p.MustElementR("#zones a[href]", "west-origin").MustProperty("href").Str() + fmt.Sprint("#player=", newest.ID))
	p.awaitText("#selection-relay a[href]", "west-edge")
	p.awaitText("#selection-name", newest.Name)

	p.MustElement("#find").MustInput(newest.Address)
	p.awaitPart("#players .elsewhere", newest.Name+" → ")
	p.MustElement("#players .elsewhere").MustClick()
	p.await("another console", func() bool { return !strings.HasPrefix(p.MustInfo().Title, "west-origin") })
	p.MustWaitLoad()
	p.awaitText("#selection-name", newest.Name)
}

// covered names the controls that are off the screen's side or under something else.
const covered = `() => [...document.querySelectorAll(".tools button, #map, #kick, #why-id, #players tr:nth-child(-n+4), #value-budget")].filter((e) => {
	if (innerWidth < 1000) e.scrollIntoView({ block: "center" });
	const { x, y, width, height } = e.getBoundingClientRect();
	return ![0.2, 0.5, 0.9].every((share) => e.contains(document.elementFromPoint(x + share * width, y + share * height)));
}).map((e) => e.id || e.textContent).join() + (document.documentElement.scrollWidth > innerWidth ? " too wide" : "")`

func (p page) checkFit() {
	for _, size := range [][2]int{{390, 750}, {1280, 720}, {1366, 650}} {
		p.MustSetViewport(size[0], size[1], 1, false)
		p.MustEval(`() => scrollTo(0, 0)`)
		p.await(fmt.Sprint("a card, and nothing covered, at ", size), func() bool {
			p.MustEval(`() => document.getElementById("kick").checkVisibility() || document.querySelector("#players tr:last-child")?.click()`)
			return len(p.MustElements("#players tr")) >= 4 && p.MustEval(covered).Str() == ""
		})
		if *screenshots != "" {
			p.MustEval(`() => scrollTo(0, 0)`)
			p.MustScreenshotFullPage(filepath.Join(*screenshots, fmt.Sprint(size[0], ".png")))
		}
	}
}

func (p page) checkRowsHoldStill() {
	ids := func() []string {
		return strings.Fields(p.evaluate(`[...document.querySelectorAll("#players td:first-child")].map((e) => e.textContent).join(" ")`))
	}
	p.MustElement(`#sorting [value=rtt]`).MustClick()
	p.MustElement(`#sorting [value=rtt].chosen`)
	p.pointAt("#players tr", 0.5)
	p.awaitText("#players-held", "held still")
	before := ids()
	p.await("a player to leave the list", func() bool { return p.MustHas("#players .gone") })
	if after := ids(); len(after) < len(before) || !slices.Equal(after[:len(before)], before) {
		p.t.Errorf("under the pointer, the rows went from %v to %v", before, after)
	}
}

func (p page) followThroughPortal() {
	p.MustElement("#players .gone").MustClick()
	p.awaitPart("#selection-fate", "Took a portal. It is player")
	name := p.text("#selection-name")
	p.MustNavigate(p.MustElement("#selection-relay a").MustProperty("href").Str()).MustWaitLoad()
	p.awaitText("#relay-name", "east-origin")
	p.awaitText("#selection-name", name)
}
