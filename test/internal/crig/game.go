package crig

import (
	"strings"
	"testing"
)

const (
	// Plain is the setting that the drop-in needs of a relay.
	Plain = "players.protocol=plain"
	// Attached is what the drop-in prints once it has its relay.
	Attached = "throng: attached"
)

// A Game gives the command lines of its server and its client for a port, and picks what they saw.
type Game struct {
	Server, Client func(port string) []string
	Seen           func(*Process) string
}

func (g Game) play(t *testing.T, port string, env []string, ready string) (serverSaw, clientSaw string) {
	t.Helper()
	server := MustStart(t, env, g.Server(port)...)
	Must(t, server.Await(ready, 1))
	client := MustStart(t, nil, g.Client(port)...)
	if err := client.Wait(); err != nil {
		t.Fatalf("%v\n--- the server:\n%s%s", err, server.Output(), server.Errors())
	}
	Must(t, server.Wait())
	return g.Seen(server), g.Seen(client)
}

// PlayDirect plays on libenet alone.
func (g Game) PlayDirect(t *testing.T, env ...string) (serverSaw, clientSaw string) {
	t.Helper()
	port, err := FreePort(t.Context())
	Must(t, err)
	return g.play(t, port, env, "listening")
}

// PlayRelayed plays through the rig's relay. The server is given the relay's own port, which it could not bind.
func (g Game) PlayRelayed(t *testing.T, rig *Rig, url func(*Relay) string, env ...string) (serverSaw, clientSaw string) {
	t.Helper()
	relay := rig.MustRelay(t, Plain)
	relay.Env = []string{"THRONG_CELL_SECRET=" + strings.Repeat("a secret longer than a block ", 3) + "!"}
	relay.MustStart(t)
	return g.play(t, relay.Port, append(env, "THRONG_RELAY="+url(relay), relay.Env[0]), Attached)
}

// ExpectSame reports the first line in which what was seen through a relay differs.
func ExpectSame(t *testing.T, who, direct, relayed string) {
	t.Helper()
	want, got := strings.Split(direct+"(the end)", "\n"), strings.Split(relayed+"(the end)", "\n")
	for i := range min(len(want), len(got)) {
		if want[i] != got[i] {
			t.Errorf("%s, line %d, after:\n%s\nlibenet: %s\ndrop-in: %s", who, i+1, strings.Join(want[max(0, i-5):i], "\n"), want[i], got[i])
			return
		}
	}
}
