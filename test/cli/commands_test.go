package cli

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/throng-relay/throng/internal/token"
)

const secret = "sesame-0123456789-0123456789-0123456789"

func TestCommandsThatPrint(t *testing.T) {
	for args, want := range map[string]string{
		"":                           "Exit codes:",
		"version":                    "throng v1.2.3 go",
		"--version":                  "throng v1.2.3 go",
		"check --help":               "Examples:",
		"help check":                 "Examples:",
		"completion bash":            "__start_throng",
		"__complete check --set aoi": "aoi.radius=\t",
	} {
		if got := run(t, nil, strings.Fields(args)...); got.code != 0 || !strings.Contains(got.stdout, want) {
			t.Errorf("throng %s: got %+v, want %q", args, got, want)
		}
	}
}

func TestBadUsageExitsWithTwo(t *testing.T) {
	bad := tempFile(t, "bad.toml", "[aoi]\nradios = 5\n")
	for _, test := range []struct {
		args []string
		want string
	}{
		{[]string{"chek"}, "Did you mean this?\n\tcheck"},
		{[]string{"completion", "cmd"}, `unknown command "cmd"`},
		{[]string{"check", "--confg"}, "unknown flag: --confg"},
		{[]string{"check", bad}, "name a file with --config"},
		{[]string{"check", "--config", bad}, "bad.toml:2: aoi.radios: unknown key; the nearest is aoi.radius"},
		{[]string{"check", "--config", bad + ".absent"}, "bad.toml.absent"},
		{[]string{"check", "--set", "admin.listen=:4003"}, "needs admin.token_file"},
		{[]string{"check", "--set", "token.key_files=" + bad + ".absent"}, "token.key_files: "},
		{[]string{"token"}, "no key to sign with"},
		{[]string{"token", "--life", "1h"}, "longer than token.max_life"},
	} {
		if got := run(t, nil, test.args...); got.code != 2 || got.stdout != "" || !strings.Contains(got.stderr, test.want) {
			t.Errorf("throng %v: got %+v, want %q", test.args, got, test.want)
		}
	}
}

func TestCheckPrintsTheEffectiveSettings(t *testing.T) {
	file := tempFile(t, "throng.toml", "[aoi]\nradius = 1\nmax_visible = 1\nenabled = false\n")
	env := []string{"THRONG_AOI_RADIUS=2", "THRONG_AOI_MAX_VISIBLE=2", "THRONG_CELL_SECRET=" + secret}
	first := run(t, env, "check", "--config", file, "--set", "aoi.radius=3", "--set", "players.urgent=Fire,Hit")
	if first.code != 0 || !strings.Contains(first.stdout, "[aoi]\nenabled = false\nradius = 3\nmax_visible = 2\n") ||
		!strings.Contains(first.stdout, `urgent = ["Fire", "Hit"]`) || strings.Contains(first.stdout, secret) {
		t.Fatalf("got %+v", first)
	}

	again := run(t, nil, "check", "--json", "--config", writeFile(t, file, first.stdout))
	var values map[string]any
	if err := json.Unmarshal([]byte(again.stdout), &values); err != nil || values["aoi.radius"] != 3.0 || values["players.timeout"] != "10s" {
		t.Errorf("got %+v, %v", again, err)
	}
}

func TestMintedTokenIsAccepted(t *testing.T) {
	key := tempFile(t, "2027.key", secret+"\n")
	keys, err := token.LoadKeys([]string{key})
	if err != nil {
		t.Fatal(err)
	}
	common := []string{"token", "--subject", "ann", "--claim", "id=76561197960287931", "--claim", "guild=Owls, Inc."}
	for name, got := range map[string]result{
		"flags":    run(t, nil, append(common, "--key", key, "--zone", "north")...),
		"settings": run(t, nil, append(common, "--set", "token.key_files="+key, "--set", "cluster.zone=north")...),
		"variable": run(t, []string{"THRONG_TOKEN_SECRET=" + secret, "THRONG_CLUSTER_ZONE=north"}, common...),
	} {
		claims, err := token.NewVerifier(keys, "north", 10*time.Minute).Verify(strings.TrimSpace(got.stdout), time.Now())
		for _, want := range []string{`"sub":"ann"`, `"id":76561197960287931`, `"guild":"Owls, Inc."`} {
			if !strings.Contains(string(claims), want) {
				t.Errorf("%s: no %s in %s: %v, %+v", name, want, claims, err, got)
			}
		}
	}
}
