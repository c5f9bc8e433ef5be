//go:build outside

package languages_test

import (
	"strings"
	"testing"
)

func TestEveryCellServesEveryPlayer(t *testing.T) {
	all := []language{inGo, inC, inCSharp}
	inEach(t, all, func(t *testing.T, cellIn language) {
		r := newRelay(t)
		cell := r.serve(t, cellIn)
		for _, playerIn := range all {
			play(cell, startPlayer(t, playerIn, r.welcome(), joining{name: string(playerIn)}), string(playerIn))

			startPlayer(t, playerIn, r.welcome(), joining{name: "banned"}).expect("closed refused not you")
			cell.expect("leave refused")
		}
	})
}

func play(cell, player *process, name string) {
	player.t.Helper()
	player.expect("joined "+name, "redirected 1", "radius 50", "spawn * 7 "+name, "enter * mine born",
		"enter 1 other whole", "spawn 2 2 tower", "owner_state * gold", "call Motd 0 hello")
	cell.expectInOrder("join "+name+" 0", "ready")

	player.say("input move north")
	player.expect("state * north")

	player.say("input boom")
	player.expectInOrder("call +Explode 1 seen", "call OpenDoor 2 wide")
	player.expectCount("call +Explode *", 1)
	player.expectCount("enter 2 *", 0)

	large := strings.Repeat("0123456789", 2000)
	player.say("input echo %s", large)
	player.expect("call Echo 0 " + large)
	for _, payload := range []string{"small", large[:3000]} {
		eventually(player.t, "an unreliable echo", func() bool {
			player.say("loose echo %s", payload)
			return len(player.matching("call LooseEcho 0 "+payload)) > 0
		})
	}

	player.say("input travel")
	player.expect("leave 1", "enter 2 other tall")

	player.say("input quit")
	player.expectInOrder("call Farewell 0", "closed kicked bye")
	cell.expect("leave kicked")
}

func TestPlayersHoldReadyResyncAndLeave(t *testing.T) {
	inCAndCSharp(t, func(t *testing.T, in language) {
		r := newRelay(t)
		cell := r.serve(t, in)
		player := startPlayer(t, in, r.welcome(), joining{holdReady: true})
		player.expect("joined ann", "redirected 1")
		player.say("input move held")
		other := startPlayer(t, inGo, r.welcome(), joining{name: "bob"})
		other.expect("* held")
		player.expectCount("spawn *", 0)
		player.say("ready")
		player.expectWorld()

		player.say("resync")
		player.expect("reset")
		player.expectWorld()
		other.say("leave")
		player.expect("remove * 1")

		player.say("input boom\nleave")
		player.expect("closed left")
		cell.expectInOrder("leave left", "leave left")
	})
}

func TestPlayersWaitInTheQueue(t *testing.T) {
	inCAndCSharp(t, func(t *testing.T, in language) {
		r := newRelay(t).set("players.max=1", "players.queue=1")
		r.serve(t, inGo)
		first := startPlayer(t, in, r.welcome(), joining{})
		first.expectWorld()
		second := startPlayer(t, in, r.welcome(), joining{name: "bob"})
		second.expect("queued 1")
		startPlayer(t, in, r.welcome(), joining{}).expect("closed full*")
		first.say("leave")
		second.expect("joined bob")
	})
}

func TestPlayersShowTheirToken(t *testing.T) {
	inCAndCSharp(t, func(t *testing.T, in language) {
		r := newRelay(t)
		r.env = []string{"THRONG_TOKEN_SECRET=" + strings.Repeat("token-secret-", 4)}
		r.serve(t, inGo)
		mint := start(t, r.env, built("throng"), "token", "--subject=ann", "--life=5m")
		mint.expect("*.*.*")
		token := mint.matching("*.*.*")[0]

		startPlayer(t, in, r.welcome(), joining{}).expect("closed token_missing*")
		startPlayer(t, in, r.welcome(), joining{token: token}).expectWorld()
		startPlayer(t, in, r.welcome(), joining{token: token}).expect("closed token_replayed*")
	})
}

func TestCSharpUnitTests(t *testing.T) {
	t.Parallel()
	must(t, run("make", "-C", root+"/sdk/csharp", "BUILD="+built(""), "test"))
}

func TestExamples(t *testing.T) {
	t.Parallel()
	r := newRelay(t)
	r.start(t)
	cell := startMono(t, "SampleCell.exe", r.cellURL())
	t.Cleanup(cell.kill)
	cell.expect("attached to zone default")
	inCSharp, inC := startMono(t, "SamplePlayer.exe", r.welcome()), start(t, nil, built("example"), r.welcome())
	inCSharp.expectInOrder("joined as player *", "object 1 explodes", "closed: left")
	inC.expectInOrder("joined as player *", "object 1 came into view*", "closed: left")
	cell.expectCount("player * waves", 2)
}
