//go:build outside

package dropin

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/throng-relay/throng/test/internal/crig"
)

// A game gives the command lines of its server and its client for a port, and picks what they saw.
type game struct {
	server, client func(port string) []string
	seen           func(*crig.Process) string
}

func (g game) play(t *testing.T, port string, env []string, ready string) (serverSaw, clientSaw string) {
	t.Helper()
	server := crig.MustStart(t, env, g.server(port)...)
	crig.Must(t, server.Await(ready, 1))
	client := crig.MustStart(t, nil, g.client(port)...)
	if err := client.Wait(); err != nil {
		t.Fatalf("%v\n--- the server:\n%s%s", err, server.Output(), server.Errors())
	}
	crig.Must(t, server.Wait())
	return g.seen(server), g.seen(client)
}

func (g game) playDirect(t *testing.T, env ...string) (serverSaw, clientSaw string) {
	t.Helper()
	port, err := crig.FreePort(t.Context())
	crig.Must(t, err)
	return g.play(t, port, env, "listening")
}

// The server is given the relay's own port, which it could not bind.
func (g game) playRelayed(t *testing.T, url func(*crig.Relay) string, env ...string) (serverSaw, clientSaw string) {
	t.Helper()
	relay := rig.MustRelay(t, plain)
	relay.Env = []string{"THRONG_CELL_SECRET=" + strings.Repeat("a secret longer than a block ", 3) + "!"}
	relay.MustStart(t)
	return g.play(t, relay.Port, append(env, "THRONG_RELAY="+url(relay), relay.Env[0]), attached)
}

func overTCP(r *crig.Relay) string  { return r.URL() }
func overUnix(r *crig.Relay) string { return "unix://" + r.Socket }

func tour(server string) game {
	return game{
		server: func(port string) []string { return []string{rig.Path(server), port} },
		client: func(port string) []string { return []string{rig.Path("client"), port, "tour"} },
		seen:   (*crig.Process).Output,
	}
}

func TestBehavesAsLibenet(t *testing.T) {
	t.Parallel()
	wantServer, wantClient := tour("server").playDirect(t)
	expectText(t, wantServer, "port matches=1", "waited=1", "references=4", "side host got data=77", "disconnect data=99")
	expectText(t, wantClient, "size=200000", "disconnect data=41", "disconnect data=42", "disconnect data=43")

	for name, play := range map[string]func(*testing.T) (string, string){
		"preloaded":            func(t *testing.T) (string, string) { return tour("server").playRelayed(t, overTCP, preload()) },
		"linked":               func(t *testing.T) (string, string) { return tour("linked").playRelayed(t, overUnix) },
		"without THRONG_RELAY": func(t *testing.T) (string, string) { return tour("server").playDirect(t, preload()) },
		"another host's port": func(t *testing.T) (string, string) {
			return tour("linked").playDirect(t, "THRONG_RELAY=unix://"+rig.Path("unused.sock"), "THRONG_HOST_PORT=1")
		},
	} {
		t.Run(name, func(t *testing.T) {
			server, client := play(t)
			expectSame(t, "the server", wantServer, server)
			expectSame(t, "the clients", wantClient, client)
		})
	}
}

func gameLines(p *crig.Process) string {
	var kept strings.Builder
	for line := range strings.Lines(p.Output() + p.Errors()) {
		if strings.HasPrefix(line, "game: ") {
			kept.WriteString(line)
		}
	}
	return kept.String()
}

func (g game) expectUnchanged(t *testing.T, serverSees, clientSees []string) {
	t.Helper()
	wantServer, wantClient := g.playDirect(t)
	expectText(t, wantServer, serverSees...)
	expectText(t, wantClient, clientSees...)
	server, client := g.playRelayed(t, overTCP, preload())
	expectSame(t, "the server", wantServer, server)
	expectSame(t, "the client", wantClient, client)
}

func TestGodotGameRunsUnmodified(t *testing.T) {
	t.Parallel()
	home := t.TempDir() // Godot writes logs into its working directory
	script := filepath.Join(rig.Root, "test", "dropin", "testdata", "game.gd")
	as := func(role string) func(string) []string {
		return func(port string) []string {
			return []string{"env", "-C", home, "HOME=" + home, "GAME_ROLE=" + role, "GAME_PORT=" + port, "godot3-server", "-s", script}
		}
	}
	game{as("server"), as("client"), gameLines}.expectUnchanged(t,
		[]string{"moved to (3, 4)", "uploaded 20000", "lost the client"},
		[]string{"by my id: True", "saw a move", "downloaded 20000", "lost the server"})
}

// Python loads libenet late and privately, with dlopen.
func TestPythonServerRunsUnmodified(t *testing.T) {
	t.Parallel()
	as := func(role string) func(string) []string {
		return func(port string) []string { return []string{"/usr/bin/python3", "testdata/chat.py", role, port} }
	}
	game{as("server"), as("client"), gameLines}.expectUnchanged(t,
		[]string{"connect data 1234", "receive 0 20000", "disconnect 0"},
		[]string{"receive 0 20000", "receive 1 3", "disconnect 7"})
}
