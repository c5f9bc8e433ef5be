//go:build outside

package cluster_test

import (
	"testing"
	"time"

	"github.com/throng-relay/throng/cell"
	"github.com/throng-relay/throng/client"
	"github.com/throng-relay/throng/test/internal/stage"
)

// takeCommands gives each newcomer an object, whose state counts its commands.
func (g *game) takeCommands(t *testing.T) {
	g.locked(func() {
		g.hook = func(e cell.Event, p *guest) {
			switch e.Kind {
			case cell.EventJoin:
				g.check(g.link.Spawn(cell.Object{ID: cell.ObjectID(e.Player), Scope: cell.Local, Owner: e.Player, State: []byte{0}}))
				g.check(g.link.Control(e.Player, cell.ObjectID(e.Player)))
			case cell.EventAway, cell.EventBack:
				g.note(e.Kind, p.name)
			}
		}
	})
	g.repeat(t, "the cell", func() {
		for c := range g.link.Commands() {
			if !c.Missing {
				g.check(g.link.SetState(c.Object, cell.Position{}, []byte{byte(c.Number)}))
			}
		}
	})
}

// awaitPrediction has a bot play by commands until it has seen ten more applied.
func (b *bot) awaitPrediction(t *testing.T) {
	t.Helper()
	first, applied := -1, 0
	stage.Await(t, "ten commands to be applied", func() bool {
		b.locked(func() {
			for range b.client.CommandsDue() {
				_ = b.client.Command(nil) // CommandsDue has checked all that could fail
			}
			if state := b.client.Predict(func(_, _ []byte) {}); state != nil {
				applied = int(state[0])
				if first < 0 {
					first = applied
				}
			}
		})
		return first >= 0 && byte(applied-first) >= 10
	})
}

func TestCommandsAndAbsencesOnAnEdgeAndThroughAPortal(t *testing.T) {
	t.Parallel()
	nats := startNATS(t, "").Setting()
	z, beyond := startZone(t, nats), startZone(t, nats, "cluster.zone=beyond", "players.away=5m")
	z.game.takeCommands(t)
	beyond.game.takeCommands(t)
	z.game.locked(func() { z.game.check(z.game.link.AllowAwayAll(10 * time.Minute)) })
	edge := z.startEdge(t)
	b := startBot(t, edge, "ann", client.Options{NoRedirect: true})
	z.game.awaitPlay(t, b)
	// The bot fails the test if a call to all is lost or doubled.
	goAndReturn := func(g *game, allowed time.Duration) {
		b.awaitPrediction(t)
		stage.Await(t, "the time allowed", func() (told bool) {
			b.locked(func() { told = b.client.AwayAllowed() == allowed && b.client.Away() == nil })
			return told
		})
		g.await(t, "away ann")
		time.Sleep(5 * tickEvery)
		b.locked(b.client.Back)
		g.await(t, "back ann")
		g.awaitPlay(t, b)
		b.awaitPrediction(t)
	}
	goAndReturn(z.game, 10*time.Minute)
	edge.awaitMembers(t, 3)
	cross(t, b, z, beyond, "beyond")
	goAndReturn(beyond.game, 5*time.Minute)
}
