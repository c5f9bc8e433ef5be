//go:build outside

package languages_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestPlayersGiveUpOnAnAbsentRelay(t *testing.T) {
	inCAndCSharp(t, func(t *testing.T, in language) {
		startPlayer(t, in, newRelay(t).welcome(), joining{timeout: 300 * time.Millisecond}).expect("closed unreachable")
	})
}

func TestPlayersTimeOutOnAKilledRelay(t *testing.T) {
	inCAndCSharp(t, func(t *testing.T, in language) {
		r := newRelay(t).set("players.timeout=3s")
		r.serve(t, inGo)
		player := startPlayer(t, in, r.welcome(), joining{})
		player.expectWorld()
		r.kill()
		player.expectInOrder("interrupted 1", "closed timeout")
	})
}

func TestARestartedRelayEndsPlayersAndGetsTheWorldAgain(t *testing.T) {
	inCAndCSharp(t, func(t *testing.T, in language) {
		r := newRelay(t)
		cell := r.serve(t, in)
		player := startPlayer(t, in, r.welcome(), joining{})
		player.expectWorld()
		r.kill()
		cell.expectInOrder("detached *", "leave relay_lost")
		r.start(t)
		cell.expect("attached")
		player.expect("closed session_unknown*")

		play(cell, startPlayer(t, in, r.welcome(), joining{name: "bob"}), "bob")
		cell.expectCount("leave relay_lost", 1)
	})
}

func TestPlayersStayOnTheWelcomePortBehindAFirewall(t *testing.T) {
	inCAndCSharp(t, func(t *testing.T, in language) {
		r := newRelay(t)
		r.serve(t, inGo)
		n := startNAT(t, r, true)
		player := startPlayer(t, in, n.welcome, joining{})
		player.expectWorld()
		eventually(t, "a try at the player's own port", n.hasBlocked)
		player.say("input echo through")
		player.expect("call Echo 0 through")
		player.expectCount("redirected 1", 0)
	})
}

func TestPlayersMayDeclineTheRedirect(t *testing.T) {
	inCAndCSharp(t, func(t *testing.T, in language) {
		r := newRelay(t)
		r.serve(t, inGo)
		player := startPlayer(t, in, r.welcome(), joining{name: "homebody"})
		player.expectWorld()
		player.say("input echo here")
		player.expect("call Echo 0 here")
		player.expectCount("redirected 1", 0)
	})
}

func TestNothingIsLostOrDoubledOnABadNetwork(t *testing.T) {
	inCAndCSharp(t, func(t *testing.T, in language) {
		r := newRelay(t)
		cell := r.serve(t, inGo)
		n := startNAT(t, r, false)
		player := startPlayer(t, in, n.welcome, joining{})
		player.expect("redirected 1", "call Motd 0 hello")
		var want []string
		send := func() {
			for range 10 {
				player.say("input echo %d", len(want))
				want = append(want, fmt.Sprint("call Echo 0 ", len(want)))
			}
		}
		for _, fault := range []struct{ up, down, move bool }{
			{up: true, down: true},             // an outage
			{down: true, move: true},           // the relay has inputs that it could not confirm
			{up: true, down: true, move: true}, // it has none of them
		} {
			before := len(player.matching("interrupted 1"))
			send()
			n.cut(fault.up, fault.down)
			send()
			eventually(t, "an interruption", func() bool { return len(player.matching("interrupted 1")) > before })
			send()
			if fault.move {
				n.forgetFlows()
			}
			n.cut(false, false)
			send()
			player.expect(want[len(want)-1])
		}
		if got := player.matching("call Echo *"); !slices.Equal(got, want) {
			t.Errorf("the echoes are %q", got)
		}
		player.expectCount("resumed 1", 1)
		cell.expectCount("join *", 1)
		cell.expectCount("leave *", 0)
		player.expectCount("reset", 0)
	})
}

func TestPlayersGetANewWorldFromTheNextCell(t *testing.T) {
	inCAndCSharp(t, func(t *testing.T, in language) {
		r := newRelay(t)
		cell := r.serve(t, inGo)
		player := startPlayer(t, in, r.welcome(), joining{})
		player.expectWorld()
		player.say("input echo first")
		player.expect("call Echo 0 first")
		cell.kill()
		player.expectInOrder("reset", "cell_lost")

		startPeer(t, in, "cell", r.cellURL(), "").expect("join ann 1")
		player.expect("joined ann")
		player.expectWorld()
		player.say("input echo second")
		player.expect("call Echo 0 second")
	})
}

func TestCSharpCellProvesItsSecretOverAUnixSocket(t *testing.T) {
	t.Parallel()
	secret, url := strings.Repeat("cell-secret-", 4), "unix://"+filepath.Join(built(""), "cell.sock")
	r := newRelay(t).set("cell.listen=" + url)
	r.env = []string{"THRONG_CELL_SECRET=" + secret}
	impostor := startPeer(t, inCSharp, "cell", url, "another "+secret)
	impostor.expect("detached unreachable")
	r.start(t)
	impostor.expect("detached wrong_secret")

	cell := startPeer(t, inCSharp, "cell", url, secret)
	cell.expect("attached")
	play(cell, startPlayer(t, inGo, r.welcome(), joining{}), "ann")
	impostor.expectCount("attached", 0)
	impostor.expectCount("detached wrong_secret", 1)
}

func TestCSharpCellRefusesARelayWithoutItsSecret(t *testing.T) {
	t.Parallel()
	r := newRelay(t)
	r.start(t)
	cell := startPeer(t, inCSharp, "cell", r.cellURL(), "a secret that the relay lacks")
	cell.expect("detached wrong_secret")
	cell.expectCount("attached", 0)
}
