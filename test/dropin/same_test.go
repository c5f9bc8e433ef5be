//go:build outside

package dropin

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/throng-relay/throng/test/internal/crig"
)

func overTCP(r *crig.Relay) string  { return r.URL() }
func overUnix(r *crig.Relay) string { return "unix://" + r.Socket }

func tour(server string) crig.Game {
	return crig.Game{
		Server: func(port string) []string { return []string{rig.Path(server), port} },
		Client: func(port string) []string { return []string{rig.Path("client"), port, "tour"} },
		Seen:   (*crig.Process).Output,
	}
}

func TestBehavesAsLibenet(t *testing.T) {
	t.Parallel()
	wantServer, wantClient := tour("server").PlayDirect(t)
	expectText(t, wantServer, "port matches=1", "waited=1", "references=4", "side host got data=77", "disconnect data=99")
	expectText(t, wantClient, "size=200000", "disconnect data=41", "disconnect data=42", "disconnect data=43", "flags=8 size=5000")
	// The one difference: the relay sends an unreliable packet that needs fragments reliably.
	wantRelayed := strings.Replace(wantClient, "flags=8 size=5000", "flags=1 size=5000", 1)

	for name, play := range map[string]func(*testing.T) (string, string){
		"preloaded":            func(t *testing.T) (string, string) { return tour("server").PlayRelayed(t, rig, overTCP, preload()) },
		"linked":               func(t *testing.T) (string, string) { return tour("linked").PlayRelayed(t, rig, overUnix) },
		"without THRONG_RELAY": func(t *testing.T) (string, string) { return tour("server").PlayDirect(t, preload()) },
		"another host's port": func(t *testing.T) (string, string) {
			return tour("linked").PlayDirect(t, "THRONG_RELAY=unix://"+rig.Path("unused.sock"), "THRONG_HOST_PORT=1")
		},
	} {
		t.Run(name, func(t *testing.T) {
			server, client := play(t)
			crig.ExpectSame(t, "the server", wantServer, server)
			want := wantClient
			if name == "preloaded" || name == "linked" {
				want = wantRelayed
			}
			crig.ExpectSame(t, "the clients", want, client)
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

func expectUnchanged(t *testing.T, g crig.Game, serverSees, clientSees []string) {
	t.Helper()
	wantServer, wantClient := g.PlayDirect(t)
	expectText(t, wantServer, serverSees...)
	expectText(t, wantClient, clientSees...)
	server, client := g.PlayRelayed(t, rig, overTCP, preload())
	crig.ExpectSame(t, "the server", wantServer, server)
	crig.ExpectSame(t, "the client", wantClient, client)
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
	expectUnchanged(t, crig.Game{Server: as("server"), Client: as("client"), Seen: gameLines},
		[]string{"moved to (3, 4)", "uploaded 20000", "lost the client"},
		[]string{"by my id: True", "saw a move", "downloaded 20000", "lost the server"})
}

// Python loads libenet late and privately, with dlopen.
func TestPythonServerRunsUnmodified(t *testing.T) {
	t.Parallel()
	as := func(role string) func(string) []string {
		return func(port string) []string { return []string{"/usr/bin/python3", "testdata/chat.py", role, port} }
	}
	expectUnchanged(t, crig.Game{Server: as("server"), Client: as("client"), Seen: gameLines},
		[]string{"connect data 1234", "receive 0 20000", "disconnect 0"},
		[]string{"receive 0 20000", "receive 1 3", "disconnect 7"})
}
