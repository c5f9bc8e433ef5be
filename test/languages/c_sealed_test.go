//go:build outside

package languages_test

import (
	"strings"
	"testing"

	"github.com/throng-relay/throng/test/internal/peers"
)

func TestSealedCPlayerPlays(t *testing.T) {
	t.Parallel()
	r := kit.NewRelay(t)
	key := requireSealing(t, r)
	cell := kit.Serve(t, r, peers.C)
	player := startCPlayer(t, r.Welcome(), key, "OWN_SOCKET=1", "MTU=800")
	peers.Play(cell, player, "ann")
	if sizes := player.Matching("largest *"); sizes[len(sizes)-1] != "largest 800" {
		t.Errorf("the datagrams grew so: %q", sizes)
	}
	startCPlayer(t, r.Welcome()).Expect("closed encryption_required*")
	startCPlayer(t, r.Welcome(), requireSealing(t, kit.NewRelay(t))).Expect("closed wrong_key")
}

func TestSealedCPlayerResumesFromANewAddressUnderLoss(t *testing.T) {
	t.Parallel()
	r := kit.NewRelay(t)
	key := requireSealing(t, r)
	cell := kit.Serve(t, r, peers.Go)
	n := peers.StartNAT(t, r, false)
	n.Lose(0.1)
	player := startCPlayer(t, n.Welcome, key)
	player.Expect("redirected 1", "call Motd 0 hello")
	n.ForgetFlows()
	player.Say("input echo moved")
	player.Expect("call Echo 0 moved")
	cell.ExpectCount("join *", 1)
}

func TestSealedCPlayerCrossesToARelayWithAnotherKey(t *testing.T) {
	t.Parallel()
	home, abroad := kit.NewRelay(t), kit.NewRelay(t)
	key := requireSealing(t, home)
	requireSealing(t, abroad)
	for _, r := range []*peers.Relay{home, abroad} {
		r.Set("portal.listen="+r.Portal(), "welcome.advertise="+r.Welcome())
		r.Env = []string{"THRONG_PORTAL_SECRET=" + strings.Repeat("portal-secret-", 4)}
	}
	homeCell, abroadCell := kit.Serve(t, home, peers.C), kit.Serve(t, abroad, peers.C)
	startCPlayer(t, home.Welcome(), key).Cross(abroad.Portal(), homeCell, abroadCell)
}
