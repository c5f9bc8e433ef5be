//go:build outside

package cluster_test

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/throng-relay/throng/cell"
	"github.com/throng-relay/throng/client"
	"github.com/throng-relay/throng/test/internal/stage"
)

const secret = "a secret that both relays know"

// startIsland starts a zone that has a portal and no cluster.
func startIsland(t *testing.T, secret string, settings ...string) *zone {
	t.Helper()
	return startZone(t, append(settings, "portal.listen=127.0.0.1:0", "portal.secret_file="+writeFile(t, secret))...)
}

// cross returns once a bot plays in the other zone.
func cross(t *testing.T, b *bot, from, to *zone, destination string) {
	t.Helper()
	joins := b.count("joined")
	from.game.transfer(b.name, destination, "gold")
	stage.Await(t, b.name+" to arrive", func() bool { return b.count("joined") > joins })
	from.game.await(t, "leave "+b.name+" transferred")
	to.game.await(t, "brings "+b.name+" gold")
	to.game.awaitPlay(t, b)
}

// The hand-over counts the crossings, so one that is lost or doubled breaks the count. A cell
// calls Ghost on each player that the other has been given, which arrives only if it is live in both.
func TestBotsCrossAPortalUnderLoss(t *testing.T) {
	t.Parallel()
	const bots, crossings = 200, 20
	zones := []*zone{startIsland(t, secret), startIsland(t, secret)}
	var book journal
	var ghosts [2][]cell.PlayerID // those whom the other cell has been given
	arrivals, ids := map[string]int{}, map[string]cell.PlayerID{}
	for i, z := range zones {
		g, other := z.game, zones[1-i]
		hook := func(e cell.Event, p *guest) {
			book.mu.Lock()
			defer book.mu.Unlock()
			for _, id := range ghosts[i] {
				_ = g.link.CallTo(cell.ToPlayer(id), "Ghost", 0, nil, 0) // fails once the leave has been read
			}
			ghosts[i] = nil
			switch {
			case e.Kind == cell.EventJoin:
				if made, _ := strconv.Atoi(string(e.Handover)); made != arrivals[p.name] || made%2 != i {
					t.Errorf("%s came to zone %d with crossing %d, want %d", p.name, i, made, arrivals[p.name])
				}
				arrivals[p.name]++
				ghosts[1-i] = append(ghosts[1-i], ids[p.name])
				ids[p.name] = e.Player
			case e.Kind == cell.EventLeave && e.Reason != cell.ReasonTransferred && arrivals[p.name] <= crossings:
				t.Errorf("%s left zone %d: %v", p.name, i, e.Reason)
			case e.Kind != cell.EventReady && e.Kind != cell.EventTransferFailed:
			case arrivals[p.name] > crossings:
				book.note("done")
			default:
				g.check(g.link.Transfer(e.Player, other.origin.Portal, []byte(strconv.Itoa(arrivals[p.name]))))
			}
		}
		g.locked(func() { g.hook = hook })
	}
	var all []*bot
	for i := range bots {
		all = append(all, startBot(t, zones[0].origin, fmt.Sprint("bot", i), through(t, losing(0.1))))
	}
	for crossing := range crossings { // so that only a standstill runs out of patience
		for _, b := range all {
			stage.Await(t, b.name+" to cross", func() bool { return b.count("transferred") > crossing || b.count("closed") > 0 })
		}
	}
	stage.Await(t, "every bot to settle", func() bool { return book.count("done") == bots })
	for _, b := range all {
		b.expect(t, crossings, "transferred")
		b.expect(t, 0, "closed", "call Ghost ")
		zones[0].game.expect(t, crossings/2+1, "join "+b.name)
		zones[1].game.expect(t, crossings/2, "join "+b.name, "leave "+b.name+" transferred")
	}
	for i, want := range []int{bots, 0} {
		stage.Await(t, "the relay to have only its own", func() bool { return zones[i].origin.Metric(t, "throng_players") == want })
	}
}

func TestForgedAndReplayedTicketsAreRefused(t *testing.T) {
	t.Parallel()
	home, abroad := startIsland(t, secret), startIsland(t, secret)
	var used atomic.Pointer[[]byte]
	note := onTicket(func(ticket []byte) {
		ticket = bytes.Clone(ticket)
		used.Store(&ticket)
	})
	honest := startBot(t, home.origin, "honest", through(t, func(datagram []byte) bool {
		if bytes.Contains(datagram, []byte("gold")) {
			t.Error("the player could read its hand-over")
		}
		return note(datagram)
	}))
	forger := startBot(t, home.origin, "forger", through(t, onTicket(func(ticket []byte) { ticket[3] ^= 1 })))
	copier := startBot(t, home.origin, "copier", through(t, onTicket(func(ticket []byte) { copy(ticket, *used.Load()) })))
	home.game.awaitPlay(t, honest, forger, copier)

	cross(t, honest, home, abroad, abroad.origin.Portal)
	home.game.transfer("forger", abroad.origin.Portal, "gold")
	home.game.transfer("copier", abroad.origin.Portal, "gold")
	home.game.await(t, "stays forger unreachable", "stays copier unreachable")
	for _, reason := range []client.Reason{client.ReasonTicketInvalid, client.ReasonTicketReplayed} {
		if got := abroad.origin.Metric(t, fmt.Sprintf("throng_refusals_total{reason=%q}", reason)); got != 1 {
			t.Errorf("%d refusals for %v, want 1", got, reason)
		}
	}
	expectUndisturbed(t, home.game, forger, copier)
	abroad.game.awaitPlay(t, honest)
	abroad.game.expect(t, 1, "join honest")
	abroad.game.expect(t, 0, "join forger", "join copier")
}

func TestFailedPortalLeavesThePlayerAndTellsTheCell(t *testing.T) {
	t.Parallel()
	home := startIsland(t, secret)
	full, dead, stopped, empty := startIsland(t, secret, "players.max=1"), startIsland(t, secret), startIsland(t, secret), startIsland(t, secret)
	full.game.join(t, full.origin, "resident", 1)
	stage.Kill(dead.origin.Process)
	stopped.origin.signal(t, syscall.SIGSTOP)
	empty.game.stop()
	stage.Await(t, "the cell to be gone", func() bool { return !empty.origin.Ready(t) })
	for name, c := range map[string]struct{ destination, reason string }{
		"full":     {full.origin.Portal, "full"},
		"dead":     {dead.origin.Portal, "unreachable"},
		"stopped":  {stopped.origin.Portal, "unreachable"},
		"empty":    {empty.origin.Portal, "no_cell"},
		"stranger": {startIsland(t, "quite another secret").origin.Portal, "wrong_secret"},
		"zone":     {"north", "unreachable"},
	} {
		b := home.game.join(t, home.origin, name, 1)[0]
		home.game.transfer(b.name, c.destination, "gold")
		home.game.await(t, "stays "+b.name+" "+c.reason)
		expectUndisturbed(t, home.game, b)
	}
}

func TestPortalByZoneName(t *testing.T) {
	t.Parallel()
	url := startNATS(t, "").Setting()
	south, north := startZone(t, url, "cluster.zone=south"), startZone(t, url, "cluster.zone=north", "players.max=1")
	southEdge := south.startEdge(t)
	north.startEdge(t)
	for _, r := range []*relay{south.origin, southEdge} {
		r.awaitMembers(t, 4)
	}
	cross(t, south.game.join(t, south.origin, "home", 1)[0], south, north, "north")
	away := south.game.join(t, southEdge, "away", 2)
	cross(t, away[0], south, north, "north")
	south.game.transfer("away1", "north", "")
	south.game.await(t, "stays away1 full")
	south.game.transfer("away1", "nowhere", "")
	south.game.await(t, "stays away1 unreachable")
	expectUndisturbed(t, south.game, away[1])
	cross(t, away[0], north, south, "south")
}

func TestZoneCallsArriveOnceAndInOrder(t *testing.T) {
	t.Parallel()
	url := startNATS(t, "").Setting()
	south, north := startZone(t, url, "cluster.zone=south"), startZone(t, url, "cluster.zone=north")
	south.startEdge(t)
	south.origin.awaitMembers(t, 3)
	var want []string
	south.game.locked(func() {
		for i := range 100 {
			south.game.check(south.game.link.CallZone("north", "Mail", fmt.Append(nil, i)))
			want = append(want, fmt.Sprint("call south Mail ", i))
		}
		south.game.check(south.game.link.CallZone("nowhere", "Mail", nil))
	})
	south.game.await(t, `warning call "Mail" to zone "nowhere" may not have arrived: no such zone has a cell`)
	north.game.await(t, want...)
	north.game.locked(func() {
		if got := strings.Join(north.game.lines, ","); got != strings.Join(want, ",") {
			t.Errorf("the other cell got %s", got)
		}
	})
}
