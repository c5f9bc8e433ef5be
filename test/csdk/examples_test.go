//go:build outside

package csdk

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/throng-relay/throng/test/internal/crig"
)

func startExample(t *testing.T, env []string, name string, args ...string) *crig.Process {
	t.Helper()
	return crig.MustStart(t, env, append([]string{rig.Path("c", "examples", name)}, args...)...)
}

func await(t *testing.T, p *crig.Process, texts ...string) {
	t.Helper()
	for _, text := range texts {
		crig.Must(t, p.Await(text, 1))
	}
}

// stdbuf has the example print each line at once.
func startClient(t *testing.T, relay *crig.Relay) *crig.Process {
	t.Helper()
	env := []string{"ASAN_OPTIONS=verify_asan_link_order=0"}
	return crig.MustStart(t, env, "stdbuf", "-oL", rig.Path("c", "examples", "client"), "127.0.0.1:"+relay.Port)
}

// The cell makes its world once, before there is any relay.
func TestCellOutlivesItsRelays(t *testing.T) {
	t.Parallel()
	relay := rig.MustRelay(t)
	cell := startExample(t, nil, "cell", relay.URL())
	await(t, cell, "detached: unreachable")
	for life := 1; life <= 2; life++ {
		process := relay.MustStart(t)
		crig.Must(t, cell.Await("attached", life))
		client := startClient(t, relay)
		await(t, client, "object 1 came into view", "call Weather", "call Echo")
		process.Kill()
		crig.Must(t, cell.Await("leaves: relay_lost", life))
		client.Kill()
	}
}

func TestCellOnStockLibenetAttachesOverUDP(t *testing.T) {
	t.Parallel()
	crig.Must(t, rig.Compile(t.Context(), "udpcell", "test/csdk/testdata/udpcell.c", "-lenet"))
	relay := rig.MustRelay(t)
	relay.MustStart(t)
	cell := crig.MustStart(t, nil, rig.Path("udpcell"), relay.CellPort)
	await(t, cell, "attached")
	await(t, startClient(t, relay), "call Stock")
	await(t, cell, "input ending in hello")
}

// One player stays at 20 m while another walks to 200 m, and the radius is 100 m.
func watchWalker(t *testing.T, server string, env ...string) (watcher *crig.Process) {
	t.Helper()
	relay := rig.MustRelay(t, "players.protocol=plain")
	relay.MustStart(t)
	await(t, startExample(t, append(env, "THRONG_RELAY="+relay.URL()), server, relay.Port), "throng: attached")
	watcher = startExample(t, nil, "enet_player", relay.Port, "1")
	await(t, watcher, "1 is at 20, 0")
	await(t, startExample(t, nil, "enet_player", relay.Port, "10"), "2 is at 200, 0")
	return watcher
}

func TestDropInExample(t *testing.T) {
	t.Parallel()
	watcher := watchWalker(t, "enet_server", "LD_PRELOAD="+rig.Path("c", "libthrong-enet.so"), "ASAN_OPTIONS=verify_asan_link_order=0")
	await(t, watcher, "2 is at 200, 0")
}

func TestDropInExampleWithAOI(t *testing.T) {
	t.Parallel()
	watcher := watchWalker(t, "enet_server_aoi")
	await(t, watcher, "2 is at", "2 is gone")
	if strings.Contains(watcher.Output(), "2 is at 200") {
		t.Errorf("the watcher saw beyond its radius:\n%s", watcher.Output())
	}
}

func TestManualShowsTheExamplesOwnDiff(t *testing.T) {
	t.Parallel()
	read := func(name string) string {
		text, err := os.ReadFile(filepath.Join(rig.Root, name))
		crig.Must(t, err)
		return string(text)
	}
	before, after := read("sdk/c/examples/enet_server.c"), read("sdk/c/examples/enet_server_aoi.c")
	_, diff, _ := strings.Cut(read("docs/integrating.md"), "```diff\n")
	diff, _, found := strings.Cut(diff, "```")
	if !found {
		t.Fatal("docs/integrating.md has no diff")
	}
	for line := range strings.Lines(diff) {
		mark, code := line[0], line[1:]
		if mark != '+' && !strings.Contains(before, code) || mark != '-' && !strings.Contains(after, code) {
			t.Errorf("the examples lack %q", line)
		}
	}
}
