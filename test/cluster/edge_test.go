//go:build outside

package cluster_test

import (
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/throng-relay/throng/cell"
	"github.com/throng-relay/throng/client"
	"github.com/throng-relay/throng/test/internal/stage"
)

func expectUndisturbed(t *testing.T, g *game, bots ...*bot) {
	t.Helper()
	g.awaitPlay(t, bots...)
	g.expect(t, 0, "detached")
	for _, b := range bots {
		b.expect(t, 1, "joined")
		b.expect(t, 0, "reset", "closed")
	}
}

func TestLateEdgeStartsFromASnapshot(t *testing.T) {
	t.Parallel()
	z := startZone(t, startNATS(t, "").Setting())
	g, link := z.game, z.game.link
	const plain, hidden, shared, far, tuned, team = 1, 2, 3, 4, 5, 7
	g.locked(func() {
		for id, x := range map[cell.ObjectID]float32{plain: 0, hidden: 0, shared: 5000, far: 5000, tuned: 200} {
			g.check(link.Spawn(cell.Object{ID: id, Scope: cell.Local, Position: cell.Position{X: x}, State: []byte("old")}))
		}
		for id := range cell.ObjectID(200) { // more than one message of NATS can hold
			g.check(link.Spawn(cell.Object{ID: 100 + id, Scope: cell.Local, Room: 9, Data: make([]byte, 16<<10)}))
		}
		g.check(link.HideFromGroup(hidden, team, true))
		g.check(link.Share(shared, team, true))
		g.check(link.TuneAll(cell.Radius, 250))
		g.check(link.CallTo(cell.ToAll(0), "Motd", 0, []byte("hello"), cell.Buffered))
		g.check(link.CallTo(cell.ToAll(0), "Door", plain, []byte("open"), cell.Buffered))
		g.hook = func(e cell.Event, p *guest) {
			if e.Kind == cell.EventJoin && strings.HasPrefix(p.name, "member") {
				g.check(link.SetMember(e.Player, team, true))
			}
		}
	})
	g.join(t, z.origin, "early", 1)
	g.locked(func() { g.check(link.SetState(plain, cell.Position{}, []byte("new"))) })

	edge := z.startEdge(t)
	member, other := g.join(t, edge, "member", 1)[0], g.join(t, edge, "other", 1)[0]
	both := []string{"sees 1 new", "sees 5 old", "radius 250", "call Motd hello", "call Door open"}
	member.await(t, append(both, "sees 3 old")...)
	other.await(t, append(both, "sees 2 old")...)
	g.awaitPlay(t, member, other)
	member.expect(t, 0, "sees 2 old", "sees 4 old")
	other.expect(t, 0, "sees 3 old", "sees 4 old")
	other.expect(t, 1, "call Motd hello", "call Door open")
}

func TestEdgeCarriesTheLargestMessages(t *testing.T) {
	t.Parallel()
	z := startZone(t, startNATS(t, "").Setting())
	b := z.game.join(t, z.startEdge(t), "edge", 1)[0]
	payload := strings.Repeat("x", 1<<20)
	z.game.locked(func() { z.game.check(z.game.link.Call("Map", 0, []byte(payload))) })
	b.await(t, "call Map "+payload)
	expectUndisturbed(t, z.game, b)
}

func TestKilledEdgesPlayersLeaveOnce(t *testing.T) {
	t.Parallel()
	z := startZone(t, startNATS(t, "").Setting(), shortTimeout)
	doomed := z.startEdge(t)
	lost := z.game.join(t, doomed, "lost", 10)
	rest := slices.Concat(z.game.join(t, z.origin, "home", 2), z.game.join(t, z.startEdge(t), "away", 2))
	stage.Kill(doomed.Process)
	for _, b := range lost {
		z.game.awaitLeave(t, b, cell.ReasonRelayLost)
		b.await(t, "closed timeout")
	}
	expectUndisturbed(t, z.game, rest...)
	z.origin.awaitMembers(t, 2)
}

func TestStoppedEdgeDelaysNobody(t *testing.T) {
	t.Parallel()
	z := startZone(t, startNATS(t, "").Setting(), shortTimeout)
	edge := z.startEdge(t, longTimeout) // so that its players are still there when it wakes
	home, away := z.game.join(t, z.origin, "home", 2), z.game.join(t, edge, "away", 3)
	edge.signal(t, syscall.SIGSTOP)
	expectUndisturbed(t, z.game, home...)
	for _, b := range away {
		z.game.awaitLeave(t, b, cell.ReasonRelayLost)
	}
	edge.signal(t, syscall.SIGCONT)
	for _, b := range away {
		b.await(t, "closed stream_gap")
	}
	expectUndisturbed(t, z.game, append(home, z.game.join(t, edge, "later", 1)...)...)
}

func TestBrieflyStoppedEdgeMissesNothing(t *testing.T) {
	t.Parallel()
	z := startZone(t, startNATS(t, "").Setting())
	edge := z.startEdge(t)
	away := z.game.join(t, edge, "away", 3)
	edge.signal(t, syscall.SIGSTOP)
	z.origin.awaitMembers(t, 1)
	edge.signal(t, syscall.SIGCONT)
	expectUndisturbed(t, z.game, away...)
}

func TestEdgesPlayersAreKeptForANewCell(t *testing.T) {
	t.Parallel()
	z := startZone(t, startNATS(t, "").Setting())
	bots := slices.Concat(z.game.join(t, z.origin, "home", 2), z.game.join(t, z.startEdge(t), "away", 2))
	lastWords := strings.Repeat("x", 1<<20) // so that they are still on their way when the cell is lost
	z.game.locked(func() { z.game.check(z.game.link.Call("Bye", 0, []byte(lastWords))) })
	z.game.stop()
	for _, b := range bots {
		b.await(t, "call Bye "+lastWords, client.EventCellLost.String())
	}
	next := startGame(t, z.origin)
	for _, b := range bots {
		stage.Await(t, "a second welcome", func() bool { return b.count("joined") == 2 })
	}
	next.awaitPlay(t, bots...)
}

func TestEdgeFollowsARestartedOrigin(t *testing.T) {
	t.Parallel()
	z := startZone(t, startNATS(t, "").Setting(), shortTimeout)
	edge := z.startEdge(t)
	b := z.game.join(t, edge, "away", 1)[0]
	stage.Kill(z.origin.Process)
	next := startZone(t, z.settings...)
	b.await(t, "closed stream_gap")
	expectUndisturbed(t, next.game, next.game.join(t, edge, "later", 1)...)
}

func TestEdgesPlayersAreKeptWhenTheOriginDrains(t *testing.T) {
	t.Parallel()
	z := startZone(t, startNATS(t, "").Setting())
	b := z.game.join(t, z.startEdge(t), "away", 1)[0]
	z.origin.signal(t, syscall.SIGTERM)
	b.await(t, client.EventCellLost.String())
	next := startZone(t, z.settings...)
	stage.Await(t, "a second welcome", func() bool { return b.count("joined") == 2 })
	next.game.awaitPlay(t, b)
}

func TestDrainingEdgeMovesItsPlayers(t *testing.T) {
	t.Parallel()
	z := startZone(t, startNATS(t, "").Setting())
	edge := z.startEdge(t)
	z.startEdge(t)
	edge.awaitMembers(t, 3)
	bots := z.game.join(t, edge, "away", 10)
	z.game.locked(func() {
		z.game.hook = func(e cell.Event, p *guest) {
			if e.Kind == cell.EventJoin && !slices.Contains(z.game.lines, "leave "+p.name+" transferred") {
				t.Errorf("%s joined again before it had left", p.name)
			}
		}
	})
	edge.signal(t, syscall.SIGTERM)
	for _, b := range bots {
		b.await(t, "transferred")
	}
	z.game.awaitPlay(t, bots...)
	for _, b := range bots {
		z.game.expect(t, 2, "join "+b.name)
	}
	awaitCleanExit(t, edge.Process)
}

func TestFullZonePassesNewcomersOnAndThenRefuses(t *testing.T) {
	t.Parallel()
	z := startZone(t, startNATS(t, "").Setting(), "players.max=2")
	edge := z.startEdge(t)
	z.origin.awaitMembers(t, 2)
	expectUndisturbed(t, z.game, z.game.join(t, z.origin, "guest", 4)...)
	for _, r := range []*relay{z.origin, edge} {
		startBot(t, r, "late", client.Options{}).await(t, fmt.Sprint("closed ", client.ReasonFull))
	}
	z.game.expect(t, 0, "join late")
}
