//go:build compat

package compat

import (
	"testing"
	"time"

	"github.com/throng-relay/throng/internal/seal"
	"github.com/throng-relay/throng/test/internal/peers"
)

// furnish has the test cell make the calls that the first release lacks, each of which must have the given outcome.
func furnish(cell, player *peers.Process, outcome string) {
	player.Say("input furnish")
	for _, call := range []string{"size", "range", "attach", "private", "focus", "control", "allow_away"} {
		cell.Expect(call + " " + outcome)
	}
}

func TestSealedPlayerNeverFallsBackToClearForAReleasedRelay(t *testing.T) {
	withEachRelease(t, func(t *testing.T, released *peers.Kit) {
		sealed := current.WithEnv("RELAY_KEY=" + seal.GenerateKey().Public().String())
		peers.InEach(t, peers.All(), func(t *testing.T, in peers.Language) {
			r := released.NewRelay(t)
			cell := released.Serve(t, r, peers.Go)
			n := peers.StartNAT(t, r, false)
			sealed.StartPlayer(t, in, n.Welcome, peers.Joining{Timeout: 10 * time.Second}).Expect("closed unreachable*")
			if sealed, inClear := n.Sent(); sealed == 0 || inClear > 0 {
				t.Errorf("the player sent %d sealed datagrams, and %d in clear", sealed, inClear)
			}
			cell.ExpectCount("join *", 0)
			current.StartPlayer(t, in, n.Welcome, peers.Joining{}).ExpectWorld() // the path and the relay were fine
		})
	})
}

func TestNewCallsAreUnsupportedOnAReleasedRelayAndTheGamePlaysOn(t *testing.T) {
	withEachRelease(t, func(t *testing.T, released *peers.Kit) {
		peers.InEach(t, peers.All(), func(t *testing.T, in peers.Language) {
			r := released.NewRelay(t)
			cell := current.Serve(t, r, in)
			player := current.StartPlayer(t, in, r.Welcome(), peers.Joining{})
			player.ExpectWorld()
			furnish(cell, player, "unsupported")
			player.Say("input warp away")
			cell.Expect("teleport unsupported")
			player.Say("probe")
			player.Expect("command unsupported", "away unsupported")
			player.Say("input echo still")
			player.Expect("call Echo 0 still")
			peers.Play(cell, current.StartPlayer(t, in, r.Welcome(), peers.Joining{Name: "bob"}), "bob")
			cell.ExpectCount("attached", 1)
		})
	})
}

func TestReleasedPlayersSeeAWorldOfLayoutsInterestAndTeleports(t *testing.T) {
	withEachRelease(t, func(t *testing.T, released *peers.Kit) {
		peers.InEach(t, peers.All(), func(t *testing.T, in peers.Language) {
			r := current.NewRelay(t)
			cell := current.Serve(t, r, in)
			player := released.StartPlayer(t, in, r.Welcome(), peers.Joining{})
			player.ExpectWorld()
			furnish(cell, player, "ok")
			player.Expect("enter 5 other ship", "enter 6 other sailor", "enter 2 other tall", "enter 8 other spot")

			// The layout would round these four bytes to others.
			player.Say("input warp 0000")
			cell.Expect("teleport ok")
			player.Expect("state 5 0000")
			player.Say("input echo last")
			player.Expect("call Echo 0 last")
			player.ExpectCount("call *", 2) // with Motd, and none for the teleport
			player.ExpectCount("spawn 7 *", 0)
		})
	})
}
