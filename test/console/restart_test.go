//go:build outside

package console

import (
	"strings"
	"testing"
)

func TestThePageStaysTrueAcrossChangesAndARestart(t *testing.T) {
	t.Parallel()
	r := startRelay(t)
	play(t, r.Addrs(), welcome)
	p := open(t, r.Addrs().Admin)

	p.MustElement("#players tr").MustFocus()
	p.press(enter)
	p.MustElement("#why-id").MustWaitVisible().MustFocus()
	p.press("2" + enter)
	p.awaitPart("#why", "Object 2 is out of view")
	if err := r.set("aoi.radius", "600"); err != nil {
		t.Fatal(err)
	}
	p.awaitPart("#why", "Object 2 is in view")

	address := r.Addrs().Admin
	r.Close()
	p.awaitText("#state", "No answer from the relay")
	p.MustElement("#value-radius").MustSelectAllText()
	p.press("30" + enter)
	p.awaitText("#tuning-error", "aoi.radius may not have been set: No answer from the relay")
	p.MustElement("#kick").MustClick()
	p.awaitText("#kick-title", "Kick "+markup+"?")

	r = startRelay(t, "admin.listen="+address)
	play(t, r.Addrs(), welcome)
	p.awaitText("#state", "Ready")
	p.awaitText("#tuning-error", "")
	p.await("the restart to be marked", func() bool {
		return strings.Contains(p.MustElement("#chart-sent").MustProperty("ariaLabel").Str(), "restart")
	})
	p.awaitText("#players tr:not(.gone) td", "1") // the same id, and the same name
	p.awaitText("#selection-fate", "Is no longer on this relay.")
	p.MustElement("#kick-confirm").MustClick()
	p.awaitText("#kick-outcome", "That player has already left. Nobody was kicked.")
	if players := r.status().Players; players != 1 {
		t.Errorf("%d players are left", players)
	}
}
