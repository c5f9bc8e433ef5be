//go:build outside

package languages_test

import (
	"strings"
	"testing"

	"github.com/throng-relay/throng/test/internal/crig"
	"github.com/throng-relay/throng/test/internal/peers"
)

func TestEveryCellServesEveryPlayer(t *testing.T) {
	all := peers.All()
	peers.InEach(t, all, func(t *testing.T, cellIn peers.Language) {
		r := kit.NewRelay(t)
		cell := kit.Serve(t, r, cellIn)
		for _, playerIn := range all {
			peers.Play(cell, kit.StartPlayer(t, playerIn, r.Welcome(), peers.Joining{Name: string(playerIn)}), string(playerIn))

			kit.StartPlayer(t, playerIn, r.Welcome(), peers.Joining{Name: "banned"}).Expect("closed refused not you")
			cell.Expect("leave refused")
		}
	})
}

func TestPlayersHoldReadyResyncAndLeave(t *testing.T) {
	inCAndCSharp(t, func(t *testing.T, in peers.Language) {
		r := kit.NewRelay(t)
		cell := kit.Serve(t, r, in)
		player := kit.StartPlayer(t, in, r.Welcome(), peers.Joining{HoldReady: true})
		player.Expect("joined ann", "redirected 1")
		player.Say("input move held")
		other := kit.StartPlayer(t, peers.Go, r.Welcome(), peers.Joining{Name: "bob"})
		other.Expect("* held")
		player.ExpectCount("spawn *", 0)
		player.Say("ready")
		player.ExpectWorld()

		player.Say("resync")
		player.Expect("reset")
		player.ExpectWorld()
		other.Say("leave")
		player.Expect("remove * 1")

		player.Say("input boom\nleave")
		player.Expect("closed left")
		cell.ExpectInOrder("leave left", "leave left")
	})
}

func TestPlayersWaitInTheQueue(t *testing.T) {
	inCAndCSharp(t, func(t *testing.T, in peers.Language) {
		r := kit.NewRelay(t).Set("players.max=1", "players.queue=1")
		kit.Serve(t, r, peers.Go)
		first := kit.StartPlayer(t, in, r.Welcome(), peers.Joining{})
		first.ExpectWorld()
		second := kit.StartPlayer(t, in, r.Welcome(), peers.Joining{Name: "bob"})
		second.Expect("queued 1")
		kit.StartPlayer(t, in, r.Welcome(), peers.Joining{}).Expect("closed full*")
		first.Say("leave")
		second.Expect("joined bob")
	})
}

func TestPlayersShowTheirToken(t *testing.T) {
	inCAndCSharp(t, func(t *testing.T, in peers.Language) {
		r := kit.NewRelay(t)
		r.Env = []string{"THRONG_TOKEN_SECRET=" + strings.Repeat("token-secret-", 4)}
		kit.Serve(t, r, peers.Go)
		mint := peers.Start(t, r.Env, kit.Path("throng"), "token", "--subject=ann", "--life=5m")
		mint.Expect("*.*.*")
		token := mint.Matching("*.*.*")[0]

		kit.StartPlayer(t, in, r.Welcome(), peers.Joining{}).Expect("closed token_missing*")
		kit.StartPlayer(t, in, r.Welcome(), peers.Joining{Token: token}).ExpectWorld()
		kit.StartPlayer(t, in, r.Welcome(), peers.Joining{Token: token}).Expect("closed token_replayed*")
	})
}

func TestCSharpUnitTests(t *testing.T) {
	t.Parallel()
	crig.Must(t, kit.MakeCSharp(t.Context(), "test"))
}

func TestExamples(t *testing.T) {
	t.Parallel()
	r := kit.NewRelay(t)
	r.Start(t)
	cell := kit.StartMono(t, "SampleCell.exe", r.CellURL())
	t.Cleanup(cell.Kill)
	cell.Expect("attached to zone default")
	sample, example := kit.StartMono(t, "SamplePlayer.exe", r.Welcome()), kit.StartC(t, "example", r.Welcome())
	sample.ExpectInOrder("joined as player *", "object 1 explodes", "closed: left")
	example.ExpectInOrder("joined as player *", "object 1 came into view*", "closed: left")
	cell.ExpectCount("player * waves", 2)
}
