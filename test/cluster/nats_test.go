//go:build outside

package cluster_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/throng-relay/throng/cell"
	"github.com/throng-relay/throng/test/internal/stage"
)

// expectWholeOrTold waits until each bot plays on, or has been told why it cannot. The bots and
// the game check by themselves that nothing was skipped meanwhile.
func expectWholeOrTold(t *testing.T, g *game, bots []*bot) {
	t.Helper()
	dropped := 0
	var tick cell.Tick
	g.locked(func() { tick = g.link.Tick() })
	for _, b := range bots {
		var sent uint32
		b.locked(func() { sent = b.sent })
		stage.Await(t, b.name+" to play on or be dropped", func() (plays bool) {
			b.locked(func() { plays = b.heard > uint32(tick) })
			g.locked(func() {
				_, p := g.find(b.name)
				plays = plays && p.counts > sent
			})
			return plays || b.count("closed") > 0
		})
		if b.expect(t, 1, "joined"); b.count("closed") > 0 {
			dropped++
			b.expect(t, 1, "closed stream_gap")
			g.awaitLeave(t, b, cell.ReasonStreamGap, cell.ReasonRelayLost)
		}
	}
	t.Logf("%d of %d players of the edge were dropped", dropped, len(bots))
}

func TestNATSIsKilledAndStartedAgain(t *testing.T) {
	t.Parallel()
	server := startNATS(t, "")
	z := startZone(t, server.Setting())
	edge := z.startEdge(t)
	home, away := z.game.join(t, z.origin, "home", 3), z.game.join(t, edge, "away", 3)
	stage.Kill(server.Process)
	expectUndisturbed(t, z.game, home...)
	server.Start(t)
	expectWholeOrTold(t, z.game, away)
	z.origin.awaitMembers(t, 2)
	expectUndisturbed(t, z.game, append(home, z.game.join(t, edge, "later", 1)...)...)
}

func TestTicksThatDieWithNATSAreNoticed(t *testing.T) {
	t.Parallel()
	server := startNATS(t, "")
	z := startZone(t, server.Setting())
	edge := z.startEdge(t)
	home, away := z.game.join(t, z.origin, "home", 1), z.game.join(t, edge, "away", 3)
	edge.signal(t, syscall.SIGSTOP)
	const mebibytes = 24 // more than an edge asks for ahead
	z.game.locked(func() {
		for range mebibytes {
			z.game.check(z.game.link.CallTo(cell.ToAll(9), "Map", 0, make([]byte, 1<<20), 0))
		}
	})
	awaitTicks(t, server.Address, func(info *jetstream.StreamInfo) bool { return info.State.Bytes > mebibytes<<20 })
	stage.Kill(server.Process)
	server.Start(t)
	edge.signal(t, syscall.SIGCONT)
	for _, b := range away {
		b.await(t, "closed stream_gap")
		z.game.awaitLeave(t, b, cell.ReasonStreamGap)
	}
	expectUndisturbed(t, z.game, append(home, z.game.join(t, edge, "later", 1)...)...)
}

func TestNATSIsStoppedForLong(t *testing.T) {
	t.Parallel()
	server := startNATS(t, "")
	z := startZone(t, server.Setting(), shortTimeout)
	edge := z.startEdge(t)
	home, away := z.game.join(t, z.origin, "home", 3), z.game.join(t, edge, "away", 3)
	must(t, syscall.Kill(server.PID(), syscall.SIGSTOP))
	for _, b := range away {
		b.await(t, "closed stream_gap")
		z.game.awaitLeave(t, b, cell.ReasonRelayLost)
	}
	expectUndisturbed(t, z.game, home...)
	must(t, syscall.Kill(server.PID(), syscall.SIGCONT))
	expectUndisturbed(t, z.game, append(home, z.game.join(t, edge, "later", 1)...)...)
}

func TestRelaysStartBeforeNATS(t *testing.T) {
	t.Parallel()
	server := startNATS(t, "")
	stage.Kill(server.Process)
	z := startZone(t, server.Setting())
	edge := startRelay(t, server.Setting(), "cluster.role=edge")
	home := z.game.join(t, z.origin, "home", 1)
	server.Start(t)
	expectUndisturbed(t, z.game, append(home, z.game.join(t, edge.awaitReady(t), "away", 1)...)...)
}

func TestRelaysStopCleanlyWithoutNATS(t *testing.T) {
	t.Parallel()
	for _, fault := range []syscall.Signal{syscall.SIGSTOP, syscall.SIGKILL} {
		server := startNATS(t, "")
		z := startZone(t, server.Setting())
		edge := z.startEdge(t)
		b := z.game.join(t, edge, "away", 1)[0]
		must(t, syscall.Kill(server.PID(), fault))
		edge.signal(t, syscall.SIGTERM)
		z.origin.signal(t, syscall.SIGTERM)
		b.await(t, "closed draining")
		awaitCleanExit(t, edge.Process)
		awaitCleanExit(t, z.origin.Process)
	}
}

// The server answers a message above its new limit with an error on which nats.go closes for good.
func TestRelayConnectsAgainAfterMaxPayloadIsLowered(t *testing.T) {
	t.Parallel()
	server := startNATS(t, "max_payload: 1MB")
	z, north := startZone(t, server.Setting()), startZone(t, server.Setting(), "cluster.zone=north")
	away := z.game.join(t, z.startEdge(t), "away", 2)
	settings, err := os.ReadFile(server.File)
	must(t, err)
	must(t, os.WriteFile(server.File, []byte(strings.Replace(string(settings), "max_payload: 1MB", "max_payload: 64KB", 1)), 0o600))
	must(t, syscall.Kill(server.PID(), syscall.SIGHUP))
	stage.Await(t, "NATS to reload", func() bool { return strings.Contains(server.Output(), "Reloaded server configuration") })

	large := strings.Repeat("x", 200<<10)
	z.game.locked(func() { z.game.check(z.game.link.Call("Map", 0, []byte(large))) })
	z.origin.awaitLog(t, "Maximum Payload Violation")
	for _, b := range away {
		b.await(t, "call Map "+large)
	}
	expectUndisturbed(t, z.game, away...)
	if connected, losses := z.origin.Metric(t, "throng_nats_connected"), z.origin.Metric(t, "throng_nats_disconnects_total"); connected != 1 || losses == 0 {
		t.Errorf("connected is %d after %d losses", connected, losses)
	}

	// The new client answers requests, and knows the new limit.
	z.origin.awaitMembers(t, 3)
	north.origin.awaitMembers(t, 3)
	north.game.locked(func() { north.game.check(north.game.link.CallZone("default", "Mail", []byte("small"))) })
	z.game.await(t, "call north Mail small")
	z.game.locked(func() { z.game.check(z.game.link.CallZone("north", "Mail", []byte(large))) })
	stage.Await(t, "a warning that names the limit", func() (warned bool) {
		z.game.locked(func() {
			warned = slices.ContainsFunc(z.game.lines, func(line string) bool { return strings.Contains(line, "maximum payload exceeded") })
		})
		return warned
	})

	stage.Kill(server.Process)
	z.origin.awaitMetric(t, "throng_nats_connected", 0)
}

func TestOneNATSNodeOfThreeIsKilled(t *testing.T) {
	t.Parallel()
	routes := []string{stage.FixedAddress(t), stage.FixedAddress(t), stage.FixedAddress(t)}
	servers, urls := map[string]*stage.NATS{}, []string{}
	for i, route := range routes {
		name := fmt.Sprint("node", i)
		servers[name] = startNATS(t, fmt.Sprintf("server_name: %s\ncluster { name: test, listen: %q, routes: [\"nats://%s\"] }",
			name, route, strings.Join(routes, `", "nats://`)))
		urls = append(urls, "nats://"+servers[name].Address)
	}
	url := strings.Join(urls, ",")
	z := startZone(t, "cluster.url="+url, "cluster.replicas=3")
	edge := z.startEdge(t)
	home, away := z.game.join(t, z.origin, "home", 3), z.game.join(t, edge, "away", 3)

	ticks := awaitTicks(t, url, func(info *jetstream.StreamInfo) bool {
		return info.Cluster.Leader != "" && len(info.Cluster.Replicas) == 2
	})
	victim := servers[ticks.Cluster.Leader]
	stage.Kill(victim.Process)
	expectUndisturbed(t, z.game, home...)
	expectWholeOrTold(t, z.game, away)
	later := z.game.join(t, edge, "later", 1)
	victim.Start(t)
	z.origin.awaitMembers(t, 2)
	expectWholeOrTold(t, z.game, later)
	expectUndisturbed(t, z.game, home...)
}

// awaitTicks returns what NATS says of the zone's stream, once that is as wanted.
func awaitTicks(t *testing.T, url string, wanted func(*jetstream.StreamInfo) bool) (info *jetstream.StreamInfo) {
	t.Helper()
	conn, err := nats.Connect(url, nats.Timeout(stage.Patience))
	must(t, err)
	defer conn.Close()
	streams, err := jetstream.New(conn)
	must(t, err)
	stage.Await(t, "the stream", func() bool {
		stream, err := streams.Stream(t.Context(), "THRONG_TICKS_default")
		if err == nil {
			info = stream.CachedInfo()
		}
		return err == nil && wanted(info)
	})
	return info
}
