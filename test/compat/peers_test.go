//go:build compat

package compat

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/throng-relay/throng/test/internal/crig"
	"github.com/throng-relay/throng/test/internal/peers"
	"github.com/throng-relay/throng/test/internal/stage"
)

// The relay's own player joins each game too, so that one world serves both versions.
func TestPlayersAndCellsPlayThroughTheOtherRelay(t *testing.T) {
	bothWays(t, "relay", func(t *testing.T, relay, game *peers.Kit) {
		peers.InEach(t, peers.All(), func(t *testing.T, cellIn peers.Language) {
			r := relay.NewRelay(t)
			cell := game.Serve(t, r, cellIn)
			for _, in := range peers.All() {
				peers.Play(cell, game.StartPlayer(t, in, r.Welcome(), peers.Joining{Name: string(in)}), string(in))

				game.StartPlayer(t, in, r.Welcome(), peers.Joining{Name: "banned"}).Expect("closed refused not you")
				cell.Expect("leave refused")
			}
			peers.Play(cell, relay.StartPlayer(t, cellIn, r.Welcome(), peers.Joining{Name: "native"}), "native")
		})
	})
}

func TestNothingIsLostOrDoubledThroughLossAndAResume(t *testing.T) {
	bothWays(t, "relay", func(t *testing.T, relay, game *peers.Kit) {
		peers.InEach(t, peers.All(), func(t *testing.T, in peers.Language) {
			r := relay.NewRelay(t)
			cell := game.Serve(t, r, in)
			n := peers.StartNAT(t, r, false)
			player := game.StartPlayer(t, in, n.Welcome, peers.Joining{})
			player.Expect("redirected 1", "call Motd 0 hello")
			var want []string
			send := func() (lastEcho string) {
				for range 5 {
					payload := fmt.Sprint(len(want), strings.Repeat(".", 500*(len(want)%5))) // some take two datagrams
					player.Say("input echo %s", payload)
					want = append(want, "call Echo 0 "+payload)
				}
				return want[len(want)-1]
			}

			n.Lose(0.1)
			for n.Lost() < 10 {
				player.Expect(send())
			}
			n.Lose(0)

			n.Cut(false, true) // the relay gets inputs that it cannot confirm
			send()
			player.Say("input move unseen")
			relay.StartPlayer(t, peers.Go, r.Welcome(), peers.Joining{Name: "bob"}).Expect("* unseen")
			n.Cut(true, true)
			send()
			n.ForgetFlows()
			n.Cut(false, false)
			player.Expect(send(), "state * unseen")

			if got := player.Matching("call Echo *"); !slices.Equal(got, want) {
				t.Errorf("%d inputs had these echoes: %.20q", len(want), got)
			}
			if admin := (&stage.Relay{Admin: r.Admin()}); admin.Metric(t, "throng_resumes_total") == 0 {
				t.Error("the relay counted no resume")
			}
			cell.ExpectCount("join ann *", 1)
			cell.ExpectCount("leave *", 0)
			player.ExpectCount("reset", 0)
		})
	})
}

func TestReleasedPlayersPlayOnAPathThatDropsLargeDatagrams(t *testing.T) {
	withEachRelease(t, func(t *testing.T, released *peers.Kit) {
		peers.InEach(t, peers.All(), func(t *testing.T, in peers.Language) {
			r := current.NewRelay(t)
			cell := released.Serve(t, r, peers.Go)
			n := peers.StartNAT(t, r, false)
			n.Narrow(1000)
			peers.Play(cell, released.StartPlayer(t, in, n.Welcome, peers.Joining{}), "ann")
			if admin := (&stage.Relay{Admin: r.Admin()}); admin.Metric(t, "throng_narrow_paths_total") == 0 {
				t.Error("the relay counted no narrow path")
			}
		})
	})
}

// Any number would do for the other games, whose relays never keep a player waiting.
func TestPlayersLearnTheOtherRelaysTimeout(t *testing.T) {
	bothWays(t, "relay", func(t *testing.T, relay, game *peers.Kit) {
		peers.InEach(t, peers.All(), func(t *testing.T, in peers.Language) {
			r := relay.NewRelay(t).Set("players.timeout=5s")
			game.Serve(t, r, peers.Go)
			player := game.StartPlayer(t, in, r.Welcome(), peers.Joining{})
			player.ExpectWorld()
			r.Kill()
			player.Expect("closed timeout*")
		})
	})
}

func TestPlayersOutliveTheirCell(t *testing.T) {
	bothWays(t, "relay", func(t *testing.T, relay, game *peers.Kit) {
		peers.InEach(t, peers.All(), func(t *testing.T, in peers.Language) {
			game.ChangeCell(t, relay.NewRelay(t), in)
		})
	})
}

func TestCellsAndPlayersProveThemselves(t *testing.T) {
	bothWays(t, "relay", func(t *testing.T, relay, game *peers.Kit) {
		peers.InEach(t, peers.All(), func(t *testing.T, in peers.Language) {
			r, secret := relay.NewRelay(t), strings.Repeat("cell-secret-", 4)
			r.Env = []string{"THRONG_CELL_SECRET=" + secret, "THRONG_TOKEN_SECRET=" + strings.Repeat("token-secret-", 4)}
			r.Start(t)
			game.StartPeer(t, in, "cell", r.CellURL(), secret).Expect("attached")
			mint := peers.Start(t, r.Env, game.Path("throng"), "token", "--subject=ann", "--life=5m")
			mint.Expect("*.*.*")

			game.StartPlayer(t, in, r.Welcome(), peers.Joining{}).Expect("closed token_missing*")
			game.StartPlayer(t, in, r.Welcome(), peers.Joining{Token: mint.Matching("*.*.*")[0]}).ExpectWorld()
		})
	})
}

// The C programs run under AddressSanitizer, which sees a library that writes past a released struct.
func TestReleasedProgramsRunOnTheNewLibrary(t *testing.T) {
	withEachRelease(t, func(t *testing.T, released *peers.Kit) {
		peers.InEach(t, []peers.Language{peers.C, peers.CSharp}, func(t *testing.T, in peers.Language) {
			game, r := released.OnLibraryOf(current), current.NewRelay(t)
			cell := game.Serve(t, r, in)
			peers.Play(cell, game.StartPlayer(t, in, r.Welcome(), peers.Joining{}), "ann")
			game.ChangeCell(t, current.NewRelay(t), in)
		})
	})
}

// A program may never touch the field that moved, so the compiler is asked too.
func TestReleasedCLayoutsAreKept(t *testing.T) {
	withEachRelease(t, func(t *testing.T, released *peers.Kit) {
		now := crig.Layouts(t, current.Root)
		for _, line := range crig.Layouts(t, released.Root) {
			if !slices.Contains(now, line) {
				t.Errorf("no longer true: %s", line)
			}
		}
	})
}

// The bots check every guarantee against the sample cell's truth. The thresholds of speed are off.
func TestBotsKeepTheirGuaranteesThroughTheOtherRelay(t *testing.T) {
	bothWays(t, "relay", func(t *testing.T, relay, game *peers.Kit) {
		t.Parallel()
		for protocol, scenario := range map[string]string{"native": "town", "plain": "zone"} {
			t.Run(protocol, func(t *testing.T) {
				t.Parallel()
				r := relay.NewRelay(t)
				link := "udp://" + r.Portal() // the other tests attach over TCP
				r.Set("aoi.radius=50", "cell.listen="+link, "players.protocol="+protocol).Start(t)
				load := []string{
					scenario, "--set=players.protocol=" + protocol, "--set=players=12", "--set=npcs=200", "--set=world.visible=30",
					"--set=duration=3s", "--set=network.loss=0.05", "--set=bots.check_every=1",
					"--set=thresholds.min_tick_hz=0", "--set=thresholds.min_delivered_ratio=0",
				}
				cell := peers.Start(t, nil, game.Path("throng"), append([]string{"sample-cell", "--relay=" + link}, load...)...)
				t.Cleanup(cell.Kill)
				awaitReady(t, r)
				var result stage.BenchResult
				crig.Must(t, decodeThrong(t, game, &result, append([]string{"bench", "--quiet", "--target=" + r.Welcome()}, load...)...))
				if !result.Passed || result.Updates == 0 || protocol == "native" && result.ViewsCompared == 0 {
					t.Errorf("the result is %+v", result)
				}
			})
		}
	})
}
