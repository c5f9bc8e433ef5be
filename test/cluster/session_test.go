//go:build outside

package cluster_test

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/throng-relay/throng/bench"
	"github.com/throng-relay/throng/cell"
	"github.com/throng-relay/throng/client"
	"github.com/throng-relay/throng/test/internal/stage"
)

func TestClaimsSurvivePassingOnAndADrain(t *testing.T) {
	t.Parallel()
	key := writeFile(t, strings.Repeat("a secret for tokens ", 3))
	z := startZone(t, startNATS(t, "").Setting(), "token.key_files="+key, "players.max=1")
	join := func(name string) *bot {
		argv := stage.Throng([]string{"token", "--key", key, "--subject", name, "--life", "5m"})
		token, err := exec.Command(argv[0], argv[1:]...).Output()
		must(t, err)
		b := startBot(t, z.origin, name, client.Options{Token: strings.TrimSpace(string(token))})
		z.game.awaitPlay(t, b)
		return b
	}
	join("resident")
	edge := z.startEdge(t)
	z.origin.awaitMembers(t, 2)
	b := join("ann")
	z.startEdge(t)
	edge.awaitMembers(t, 3)
	edge.signal(t, syscall.SIGTERM)
	b.await(t, "transferred")
	z.game.awaitPlay(t, b)
	z.game.locked(func() {
		claims := slices.DeleteFunc(slices.Clone(z.game.lines), func(line string) bool { return !strings.HasPrefix(line, "brings ann ") })
		if len(claims) != 2 || claims[0] != claims[1] || !strings.Contains(claims[0], `"sub":"ann"`) {
			t.Errorf("the cell got %q", claims)
		}
	})
}

func TestCellSeesAndKicksPlayersOnAnEdge(t *testing.T) {
	t.Parallel()
	z := startZone(t, startNATS(t, "").Setting())
	g := z.game
	g.locked(func() {
		g.check(g.link.Subscribe(true, 100*time.Millisecond))
		g.check(g.link.Spawn(cell.Object{ID: 1, Scope: cell.Local}))
		g.hook = func(e cell.Event, p *guest) {
			if e.Kind == cell.EventEnter {
				g.note("enter", p.name, e.Object)
			} else if len(e.Spots) > 0 {
				g.note("crowd of", e.Spots[0].Players)
			}
		}
	})
	g.join(t, z.origin, "home", 1)
	away := g.join(t, z.startEdge(t), "away", 2)
	g.await(t, "enter away0 1", "enter away1 1", "crowd of 3")
	g.locked(func() {
		id, _ := g.find("away0")
		g.check(g.link.CallTo(cell.ToPlayer(id), "Bye", 0, []byte("cheat"), 0))
		g.check(g.link.Kick(id, 0, ""))
	})
	away[0].await(t, "call Bye cheat", "closed kicked")
	g.awaitLeave(t, away[0], cell.ReasonKicked)
	expectUndisturbed(t, g, away[1])
	away[1].expect(t, 0, "call Bye cheat")
}

type pinger struct{ pongs *atomic.Int64 }

func (p pinger) Handle(_ uint8, packet []byte) {
	if string(packet) == "pong" {
		p.pongs.Add(1)
	}
}

func (pinger) Step(send func(uint8, bool, []byte) error) { _ = send(0, true, []byte("ping")) }

func TestPlainPlayersOnAnEdge(t *testing.T) {
	t.Parallel()
	const plain = "players.protocol=plain"
	z := startZone(t, startNATS(t, "").Setting(), plain)
	g := z.game
	g.locked(func() {
		g.hook = func(e cell.Event, _ *guest) {
			if e.Kind == cell.EventPacket && string(e.Payload) == "ping" {
				g.check(g.link.Send(cell.ToPlayer(e.Player), 0, 0, []byte("pong"), 0))
			}
		}
	})
	native := startRelay(t, z.settings[0], "cluster.role=edge")
	var pongs atomic.Int64
	options := bench.Options{
		Scenario: "zone", Set: []string{plain, "players=2", "warmup=0", fmt.Sprint("duration=", stage.Patience)},
		Target: z.startEdge(t).Welcome[0], Plain: func(int, bench.Meter) bench.PlainBot { return pinger{&pongs} },
	}
	var running sync.WaitGroup
	running.Go(func() { _, _ = bench.Run(t.Context(), options) }) // its answers are what counts
	t.Cleanup(running.Wait)
	stage.Await(t, "answers", func() bool { return pongs.Load() > 10 })
	stage.Await(t, "the native edge to be refused", func() bool { return strings.Contains(native.Output(), "and so must its edges") })
}
