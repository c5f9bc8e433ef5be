package cli_test

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/throng-relay/throng/bench/internal/loadtest/report"
	"github.com/throng-relay/throng/relay"
)

func startRelay(t *testing.T, set ...string) *relay.Relay {
	t.Helper()
	r, err := relay.Start(relay.Options{Set: append([]string{
		"welcome.listen=127.0.0.1:0", "cell.listen=tcp://127.0.0.1:0", "admin.listen=127.0.0.1:0", "redirect.enabled=false",
	}, set...)})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { r.Close() })
	return r
}

// few is the scenario of a target's sample cell and of its bots.
func few(set ...string) []string {
	return small(append([]string{"players=6", "npcs=200", "duration=1s"}, set...)...)
}

func startTarget(t *testing.T, set ...string) *relay.Relay {
	t.Helper()
	r := startRelay(t, set...)
	cell := throng(t, append([]string{"sample-cell", "zone", "--relay", r.Addrs().Cell[0]}, few()...)...)
	awaitLine(t, start(t, cell, cell.StderrPipe), "attached")
	return r
}

func benchOn(r *relay.Relay, args ...string) []string {
	return append([]string{"bench", "zone", "--target", r.Addrs().Welcome[0], "--admin", r.Addrs().Admin}, args...)
}

func wantRadius(t *testing.T, r *relay.Relay, want string, args ...string) {
	t.Helper()
	out, err := throng(t, append([]string{"ctl", "--admin", r.Addrs().Admin, "--json", "get", "aoi.radius"}, args...)...).CombinedOutput()
	if err != nil || !bytes.Contains(out, []byte(`"value":`+want+`,`)) {
		t.Errorf("want a radius of %s: %v: %s", want, err, out)
	}
}

func wantRefusal(t *testing.T, text string, args ...string) {
	t.Helper()
	out, err := throng(t, args...).CombinedOutput()
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || exit.ExitCode() != 2 || !strings.Contains(string(out), text) {
		t.Errorf("%v: %v, want exit code 2 and %q:\n%s", args, err, text, out)
	}
}

func writeFile(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestSweepOfAGuardedTargetMeasuresItAndPutsItsSettingBack(t *testing.T) {
	t.Parallel()
	adminToken, key := writeFile(t, strings.Repeat("a", 32)), writeFile(t, strings.Repeat("k", 32))
	r := startTarget(t, "aoi.radius=41.5", "admin.token_file="+adminToken, "token.key_files="+key,
		"cluster.zone=north", "token.max_life=50s", "token.one_session=true")
	wantRefusal(t, "--admin-token-file", benchOn(r)...)

	var series report.Series
	runJSON(t, &series, 0, benchOn(r, append(few(), "--admin-token-file", adminToken, "--token-key", key, "--sweep", "aoi.radius=15,50")...)...)
	for _, run := range series.Runs {
		wantSound(t, run.Result)
		if got := run.Result; !(got.FanoutMsMean > 0 && got.RelayRSSBytes > 0 && got.RelayCPUCores >= 0 && got.RelayObjects >= 200) {
			t.Errorf("the relay was not measured:\n%s", got.Table())
		}
	}
	if len(series.Runs) != 2 || !(series.Runs[1].Result.Visible > 3*series.Runs[0].Result.Visible) {
		t.Errorf("the radius did not change:\n%s", series.Table())
	}
	wantRadius(t, r, "41.5", "--token-file", adminToken)

	var refused report.Result
	runJSON(t, &refused, 3, benchOn(r, append(few(), "--admin-token-file", adminToken)...)...)
	if refused.PlayersJoined != 0 {
		t.Errorf("%d bots got in with no token", refused.PlayersJoined)
	}
}

func TestFindMaxOnATargetStopsAtItsLimit(t *testing.T) {
	t.Parallel()
	r := startTarget(t, "aoi.radius=50", "players.max=3")
	var series report.Series
	runJSON(t, &series, 0, benchOn(r, append(few("players=2", "duration=300ms", "thresholds.max_relay_cores=4096"), "--find-max", "--up-to", "8")...)...)
	if *series.MaxPlayers != 3 {
		t.Errorf("want 3 players:\n%s", series.Table())
	}
}

func TestTargetIsLeftAloneByWhatCannotBeDone(t *testing.T) {
	t.Parallel()
	r := startRelay(t, "aoi.radius=41.5")
	wantRefusal(t, "only with a restart", benchOn(r, "--sweep", "aoi.enabled=true,false")...)
	wantRefusal(t, "aoi.radius", benchOn(r, "--sweep", "aoi.radius=30,-1")...)
	wantRefusal(t, "only the bots run here", benchOn(r, "--sweep", "npcs=1,2")...)
	wantRefusal(t, "--token-key", benchOn(r, "--token-key", writeFile(t, "short"))...)
	wantRefusal(t, "need --admin", "bench", "zone", "--target", r.Addrs().Welcome[0], "--sweep", "aoi.radius=30,40")
	wantRefusal(t, "--admin needs --target", "bench", "zone", "--admin", r.Addrs().Admin)
	startOwnCell(t, r)
	awaitTuned(t, r)
	wantRefusal(t, "could not be put back", benchOn(r, "--sweep", "aoi.radius=30,40")...)
	wantRadius(t, r, "41.5")
}

func TestTargetOnTheWeb(t *testing.T) {
	t.Parallel()
	r := startTarget(t, "aoi.radius=50", "web.listen=127.0.0.1:0")
	for _, transport := range []string{"websocket", "webtransport"} {
		var result report.Result
		runJSON(t, &result, 0, append([]string{"bench", "zone", "--target", "http://" + r.Addrs().Web}, few("transport="+transport)...)...)
		wantSound(t, result)
	}
}
