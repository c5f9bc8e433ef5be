//go:build outside

package dropin

import (
	"testing"

	"github.com/throng-relay/throng/test/internal/crig"
)

func startServer(t *testing.T, relay *crig.Relay, peers string) *crig.Process {
	t.Helper()
	return crig.MustStart(t, []string{"THRONG_RELAY=" + relay.URL()}, rig.Path("linked"), relay.Port, peers)
}

func startClient(t *testing.T, relay *crig.Relay, script string) *crig.Process {
	t.Helper()
	return crig.MustStart(t, nil, rig.Path("client"), relay.Port, script)
}

func TestRelayAbsentKilledAndRestarted(t *testing.T) {
	t.Parallel()
	relay := rig.MustRelay(t, plain)
	server := startServer(t, relay, "4")
	crig.Must(t, server.Await("no link to the relay (unreachable", 1))

	first := relay.MustStart(t)
	crig.Must(t, server.Await(attached, 1))
	lost := []*crig.Process{startClient(t, relay, "stay"), startClient(t, relay, "stay")}
	crig.Must(t, server.Await(": connect data", 2))
	first.Kill()
	crig.Must(t, server.Await("disconnect data=0", 2))
	for _, client := range lost {
		client.Kill()
	}

	relay.MustStart(t)
	crig.Must(t, server.Await(attached, 2))
	crig.Must(t, startClient(t, relay, "quit").Wait())
	crig.Must(t, server.Wait())
	expectText(t, server.Output(), "C at 0: connect")
}

func TestSilentPlayerTimesOutWithCodeZero(t *testing.T) {
	t.Parallel()
	relay := rig.MustRelay(t, plain, "players.timeout=2s")
	relay.MustStart(t)
	server := startServer(t, relay, "4")
	crig.Must(t, server.Await(attached, 1))
	client := startClient(t, relay, "stay")
	crig.Must(t, server.Await(": connect data", 1))
	client.Kill()
	crig.Must(t, server.Await("disconnect data=0 ", 1))
}

func TestFullHostRefuses(t *testing.T) {
	t.Parallel()
	relay := rig.MustRelay(t, plain)
	relay.MustStart(t)
	server := startServer(t, relay, "1")
	crig.Must(t, server.Await(attached, 1))
	startClient(t, relay, "stay")
	crig.Must(t, server.Await(": connect data", 1))
	before := server.Output()

	second := startClient(t, relay, "stay")
	crig.Must(t, second.Wait())
	expectText(t, second.Output(), "disconnect data=0")
	crig.ExpectSame(t, "the server", before, server.Output())
}

func TestMistakesAreNamed(t *testing.T) {
	t.Parallel()
	relay := rig.MustRelay(t)
	relay.Env = []string{"THRONG_CELL_SECRET=the secret that the relay has been given"}
	relay.MustStart(t)
	url := "THRONG_RELAY=" + relay.URL()
	for text, env := range map[string][]string{
		"wrong_secret":                       {url, "THRONG_CELL_SECRET=another"},
		`players.protocol = "plain"`:         {url, relay.Env[0]},
		"write it as tcp://":                 {"THRONG_RELAY=127.0.0.1"},
		"THRONG_HOST_PORT=any is not a port": {url, "THRONG_HOST_PORT=any"},
	} {
		server := crig.MustStart(t, env, rig.Path("linked"), relay.Port)
		crig.Must(t, server.Await(text, 1))
		server.Kill()
	}
}
