package main

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/throng-relay/throng/internal/admin"
	"github.com/throng-relay/throng/internal/command"
	"github.com/throng-relay/throng/internal/config"
	"github.com/throng-relay/throng/relay"
)

func runCtl(address, line string) (code int, output string) {
	var out strings.Builder
	root := newRootCommand()
	root.SetOut(&out)
	root.SetErr(&out)
	code = execute(root, append([]string{"ctl", "--admin", address}, strings.Fields(line)...))
	return code, out.String()
}

func TestCtlSteersARelay(t *testing.T) {
	const token = "0123456789abcdef"
	r, err := relay.Start(relay.Options{
		Set: []string{"welcome.listen=127.0.0.1:0", "cell.listen=tcp://127.0.0.1:0", "admin.listen=127.0.0.1:0"},
		Env: []string{config.EnvAdminToken + "=" + token},
	})
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	address := r.Addrs().Admin
	t.Setenv(config.EnvAdminToken, "")
	if code, out := runCtl(address, "status"); code != command.ExitUsage || !strings.Contains(out, config.EnvAdminToken) {
		t.Errorf("without the token: got %d %s", code, out)
	}
	t.Setenv(config.EnvAdminToken, token)
	for _, c := range []struct {
		line string
		code int
		want string
	}{
		{"set aoi.radius=25 sync.budget=8KiB", command.ExitOK, "aoi.radius = 25"},
		{"set aoi.radius=10 players.mtu=1300", command.ExitUsage, "players.mtu needs a restart"},
		{"set aoi.radios=10", command.ExitUsage, "aoi.radius"},
		{"set aoi.radius", command.ExitUsage, "KEY=VALUE"},
		{"get aoi", command.ExitOK, "aoi.radius = 25"},
		{"status", command.ExitOK, "8192 bytes/s"},
		{"status --json", command.ExitOK, `"radius":25,`},
		{"players", command.ExitOK, "ADDRESS"},
		{"players --sort age", command.ExitUsage, "allowed"},
		{"zones", command.ExitOK, r.Addrs().Welcome[0]},
		{"kick 7 Idle", command.ExitFailure, "no player 7"},
		{"kick ann", command.ExitUsage, "PLAYER must be an id"},
		{"detach", command.ExitFailure, "no cell is attached"},
		{"why 7 8", command.ExitFailure, "player 7"},
	} {
		code, out := runCtl(address, c.line)
		if code != c.code || !strings.Contains(out, c.want) || strings.Contains(c.line, "--json") && !json.Valid([]byte(out)) {
			t.Errorf("%s: got %d\n%s", c.line, code, out)
		}
	}
}

func TestCtlShowsNamesAsText(t *testing.T) {
	var text strings.Builder
	out := newTextTable(&text)
	showPlayers(out, admin.PlayerList{Total: 1, Players: []admin.Player{{Name: "Ann\x1b[2J\n\t2"}}})
	if out.Flush(); !strings.HasSuffix(text.String(), `Ann\x1b[2J\n\t2`+"\n") {
		t.Errorf("got %q", text.String())
	}
}
