//go:build outside

package cluster_test

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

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
	z := startZone(t, server.url())
	edge := z.startEdge(t)
	home, away := z.game.join(t, z.origin, "home", 3), z.game.join(t, edge, "away", 3)
	stage.Kill(server.Process)
	expectUndisturbed(t, z.game, home...)
	server.start(t)
	expectWholeOrTold(t, z.game, away)
	z.origin.awaitMembers(t, 2)
	expectUndisturbed(t, z.game, append(home, z.game.join(t, edge, "later", 1)...)...)
}

func TestNATSIsStoppedForLong(t *testing.T) {
	t.Parallel()
	server := startNATS(t, "")
	z := startZone(t, server.url(), shortTimeout)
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
	z := startZone(t, server.url())
	edge := startRelay(t, server.url(), "cluster.role=edge")
	home := z.game.join(t, z.origin, "home", 1)
	server.start(t)
	expectUndisturbed(t, z.game, append(home, z.game.join(t, edge.awaitReady(t), "away", 1)...)...)
}

func TestOneNATSNodeOfThreeIsKilled(t *testing.T) {
	t.Parallel()
	routes := []string{fixedAddress(t), fixedAddress(t), fixedAddress(t)}
	servers, urls := map[string]*broker{}, []string{}
	for i, route := range routes {
		name := fmt.Sprint("node", i)
		servers[name] = startNATS(t, fmt.Sprintf("server_name: %s\ncluster { name: test, listen: %q, routes: [\"nats://%s\"] }",
			name, route, strings.Join(routes, `", "nats://`)))
		urls = append(urls, "nats://"+servers[name].address)
	}
	url := strings.Join(urls, ",")
	z := startZone(t, "cluster.url="+url, "cluster.replicas=3")
	edge := z.startEdge(t)
	home, away := z.game.join(t, z.origin, "home", 3), z.game.join(t, edge, "away", 3)

	victim := servers[leaderOfTicks(t, url)]
	stage.Kill(victim.Process)
	expectUndisturbed(t, z.game, home...)
	expectWholeOrTold(t, z.game, away)
	later := z.game.join(t, edge, "later", 1)
	victim.start(t)
	z.origin.awaitMembers(t, 2)
	expectWholeOrTold(t, z.game, later)
	expectUndisturbed(t, z.game, home...)
}

func leaderOfTicks(t *testing.T, url string) string {
	t.Helper()
	conn, err := nats.Connect(url, nats.Timeout(stage.Patience))
	must(t, err)
	defer conn.Close()
	streams, err := jetstream.New(conn)
	must(t, err)
	var cluster *jetstream.ClusterInfo
	stage.Await(t, "the stream's leader", func() bool {
		if stream, err := streams.Stream(t.Context(), "THRONG_TICKS_default"); err == nil {
			cluster = stream.CachedInfo().Cluster
		}
		return cluster != nil && cluster.Leader != ""
	})
	if len(cluster.Replicas) != 2 {
		t.Fatalf("the stream has %d further copies, want 2", len(cluster.Replicas))
	}
	return cluster.Leader
}

// selfSigned returns the files of a certificate that serves as authority, server and client.
func selfSigned(t *testing.T) (certificate, key string) {
	t.Helper()
	public, private, err := ed25519.GenerateKey(nil)
	must(t, err)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, IsCA: true, BasicConstraintsValid: true}
	signed, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	must(t, err)
	packed, err := x509.MarshalPKCS8PrivateKey(private)
	must(t, err)
	write := func(kind string, bytes []byte) string {
		return writeFile(t, string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: bytes})))
	}
	return write("CERTIFICATE", signed), write("PRIVATE KEY", packed)
}

// The permissions are those that docs/cluster.md gives.
func TestNATSWithTLSAndAPassword(t *testing.T) {
	t.Parallel()
	certificate, key := selfSigned(t)
	server := startNATS(t, fmt.Sprintf(`tls { cert_file: %[1]q, key_file: %[2]q, ca_file: %[1]q, verify: true, timeout: 20 }
authorization { timeout: 20, users: [{ user: throng, password: opensesame, permissions {
  publish: ["throng.>", "$JS.>", "$KV.THRONG_RELAYS.>", "_INBOX.>"], subscribe: ["throng.>", "_INBOX.>"] } }] }`, certificate, key))
	with := func(password string) []string {
		return []string{
			"cluster.url=tls://throng:" + password + "@" + server.address,
			"cluster.tls_ca_file=" + certificate, "cluster.tls_cert_file=" + certificate, "cluster.tls_key_file=" + key,
		}
	}
	z := startZone(t, with("opensesame")...)
	stranger := startRelay(t, append(with("guesswork"), "cluster.role=edge")...)
	z.game.join(t, z.startEdge(t), "away", 1)
	stage.Await(t, "the refusal to be logged", func() bool { return strings.Contains(strings.ToLower(stranger.Output()), "authorization violation") })
	if stranger.Ready(t) || strings.Contains(stranger.Output()+z.origin.Output(), "guesswork") || strings.Contains(z.origin.Output(), "opensesame") {
		t.Error("a wrong password was accepted, or a password was logged")
	}
}

func TestMissingCredentialsAreRefusedAtTheStart(t *testing.T) {
	t.Parallel()
	for _, key := range []string{"cluster.credentials_file", "cluster.tls_ca_file"} {
		argv := stage.Throng([]string{"run"}, "cluster.url=nats://"+fixedAddress(t), key+"="+t.TempDir()+"/missing",
			"welcome.listen=127.0.0.1:0", "cell.listen=tcp://127.0.0.1:0", "admin.listen=")
		p := stage.Start(t, "relay", argv)
		stage.Await(t, "the relay to refuse "+key, func() bool { return p.Err() != nil })
		if text := p.Err().Error(); !strings.Contains(text, "exit status 2") || !strings.Contains(text, key) {
			t.Error(text)
		}
	}
}

func TestCtlListsZones(t *testing.T) {
	t.Parallel()
	url := startNATS(t, "").url()
	south := startZone(t, url, "cluster.zone=south", "cluster.name=s1")
	north := startZone(t, url, "cluster.zone=north", "cluster.name=n1")
	edge := south.startEdge(t, "cluster.name=s2", "players.max=5")
	south.game.join(t, edge, "away", 2)
	want := regexp.MustCompile(fmt.Sprintf(`\nnorth +n1 +origin +%s +0/10000 +ready\nsouth +s1 +origin +%s +0/10000 +ready\nsouth +s2 +edge +%s +2/5 +ready\n$`,
		north.origin.Welcome[0], south.origin.Welcome[0], edge.Welcome[0]))
	argv := stage.Throng([]string{"ctl", "zones", "--admin", north.origin.Admin})
	var out []byte
	defer func() { t.Logf("%s", out) }()
	stage.Await(t, "the list", func() bool {
		out, _ = exec.Command(argv[0], argv[1:]...).CombinedOutput()
		return want.Match(out)
	})
}
