//go:build outside

package languages_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/throng-relay/throng/test/internal/peers"
)

func TestPlayersGiveUpOnAnAbsentRelay(t *testing.T) {
	inCAndCSharp(t, func(t *testing.T, in peers.Language) {
		kit.StartPlayer(t, in, kit.NewRelay(t).Welcome(), peers.Joining{Timeout: 300 * time.Millisecond}).Expect("closed unreachable")
	})
}

func TestPlayersTimeOutOnAKilledRelay(t *testing.T) {
	inCAndCSharp(t, func(t *testing.T, in peers.Language) {
		r := kit.NewRelay(t).Set("players.timeout=3s")
		kit.Serve(t, r, peers.Go)
		player := kit.StartPlayer(t, in, r.Welcome(), peers.Joining{})
		player.ExpectWorld()
		r.Kill()
		player.ExpectInOrder("interrupted 1", "closed timeout")
	})
}

func TestARestartedRelayEndsPlayersAndGetsTheWorldAgain(t *testing.T) {
	inCAndCSharp(t, func(t *testing.T, in peers.Language) {
		r := kit.NewRelay(t)
		cell := kit.Serve(t, r, in)
		player := kit.StartPlayer(t, in, r.Welcome(), peers.Joining{})
		player.ExpectWorld()
		r.Kill()
		cell.ExpectInOrder("detached *", "leave relay_lost")
		r.Start(t)
		cell.Expect("attached")
		player.Expect("closed session_unknown*")

		peers.Play(cell, kit.StartPlayer(t, in, r.Welcome(), peers.Joining{Name: "bob"}), "bob")
		cell.ExpectCount("leave relay_lost", 1)
	})
}

func TestPlayersStayOnTheWelcomePortBehindAFirewall(t *testing.T) {
	inCAndCSharp(t, func(t *testing.T, in peers.Language) {
		r := kit.NewRelay(t)
		kit.Serve(t, r, peers.Go)
		n := peers.StartNAT(t, r, true)
		player := kit.StartPlayer(t, in, n.Welcome, peers.Joining{})
		player.ExpectWorld()
		peers.Eventually(t, "a try at the player's own port", n.HasBlocked)
		player.Say("input echo through")
		player.Expect("call Echo 0 through")
		player.ExpectCount("redirected 1", 0)
	})
}

func TestPlayersMayDeclineTheRedirect(t *testing.T) {
	inCAndCSharp(t, func(t *testing.T, in peers.Language) {
		r := kit.NewRelay(t)
		kit.Serve(t, r, peers.Go)
		player := kit.StartPlayer(t, in, r.Welcome(), peers.Joining{Name: "homebody"})
		player.ExpectWorld()
		player.Say("input echo here")
		player.Expect("call Echo 0 here")
		player.ExpectCount("redirected 1", 0)
	})
}

func TestNothingIsLostOrDoubledOnABadNetwork(t *testing.T) {
	inCAndCSharp(t, func(t *testing.T, in peers.Language) {
		r := kit.NewRelay(t)
		cell := kit.Serve(t, r, peers.Go)
		n := peers.StartNAT(t, r, false)
		player := kit.StartPlayer(t, in, n.Welcome, peers.Joining{})
		player.Expect("redirected 1", "call Motd 0 hello")
		var want []string
		send := func() {
			for range 10 {
				player.Say("input echo %d", len(want))
				want = append(want, fmt.Sprint("call Echo 0 ", len(want)))
			}
		}
		for _, fault := range []struct{ up, down, move bool }{
			{up: true, down: true},             // an outage
			{down: true, move: true},           // the relay has inputs that it could not confirm
			{up: true, down: true, move: true}, // it has none of them
		} {
			before := len(player.Matching("interrupted 1"))
			send()
			n.Cut(fault.up, fault.down)
			send()
			peers.Eventually(t, "an interruption", func() bool { return len(player.Matching("interrupted 1")) > before })
			send()
			if fault.move {
				n.ForgetFlows()
			}
			n.Cut(false, false)
			send()
			player.Expect(want[len(want)-1])
		}
		if got := player.Matching("call Echo *"); !slices.Equal(got, want) {
			t.Errorf("the echoes are %q", got)
		}
		player.ExpectCount("resumed 1", 1)
		cell.ExpectCount("join *", 1)
		cell.ExpectCount("leave *", 0)
		player.ExpectCount("reset", 0)
	})
}

func TestPlayersGetANewWorldFromTheNextCell(t *testing.T) {
	inCAndCSharp(t, func(t *testing.T, in peers.Language) {
		kit.ChangeCell(t, kit.NewRelay(t), in)
	})
}

func TestCSharpCellProvesItsSecretOverAUnixSocket(t *testing.T) {
	t.Parallel()
	secret, url := strings.Repeat("cell-secret-", 4), "unix://"+kit.Path("cell.sock")
	r := kit.NewRelay(t).Set("cell.listen=" + url)
	r.Env = []string{"THRONG_CELL_SECRET=" + secret}
	impostor := kit.StartPeer(t, peers.CSharp, "cell", url, "another "+secret)
	impostor.Expect("detached unreachable")
	r.Start(t)
	impostor.Expect("detached wrong_secret")

	cell := kit.StartPeer(t, peers.CSharp, "cell", url, secret)
	cell.Expect("attached")
	peers.Play(cell, kit.StartPlayer(t, peers.Go, r.Welcome(), peers.Joining{}), "ann")
	impostor.ExpectCount("attached", 0)
	impostor.ExpectCount("detached wrong_secret", 1)
}

func TestCSharpCellRefusesARelayWithoutItsSecret(t *testing.T) {
	t.Parallel()
	r := kit.NewRelay(t)
	r.Start(t)
	cell := kit.StartPeer(t, peers.CSharp, "cell", r.CellURL(), "a secret that the relay lacks")
	cell.Expect("detached wrong_secret")
	cell.ExpectCount("attached", 0)
}
