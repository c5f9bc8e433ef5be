//go:build outside

// These tests run relays and NATS servers as real processes, and the cells and players in the test.
package cluster_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/throng-relay/throng/internal/admin"
	"github.com/throng-relay/throng/internal/process"
	"github.com/throng-relay/throng/test/internal/stage"
)

const (
	// shortTimeout is for tests that wait for a relay to be given up.
	shortTimeout = "players.timeout=4s"
	// longTimeout is for tests in which nobody may be given up.
	longTimeout = "players.timeout=40s"
)

// natsServer is the binary that TestMain built.
var natsServer string

func TestMain(m *testing.M) {
	_ = flag.Set("test.parallel", "6") // the tests mostly wait; the command line still wins
	dir, err := os.MkdirTemp("", "throng-nats")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	if natsServer, err = stage.BuildNATS(dir); err != nil {
		panic(err)
	}
	stage.Main(m)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func writeFile(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func awaitCleanExit(t *testing.T, p *process.Process) {
	t.Helper()
	stage.Await(t, "a process to end", func() bool { return p.Err() != nil })
	if !strings.Contains(p.Err().Error(), "exit status 0") {
		t.Error(p.Err())
	}
}

func startNATS(t *testing.T, configuration string) *stage.NATS {
	t.Helper()
	return stage.StartNATS(t, natsServer, configuration)
}

type relay struct {
	*stage.Relay
	Portal string
}

func relayCommand(settings ...string) []string {
	ports := 10000 + rand.N(21000) // relays that share a range would keep trying each other's ports
	settings = append([]string{
		fmt.Sprintf("redirect.ports=%d-%d", ports, ports+999),
		"welcome.listen=127.0.0.1:0", "cell.listen=tcp://127.0.0.1:0", "admin.listen=127.0.0.1:0", "log.format=json", longTimeout,
	}, settings...)
	return stage.Throng([]string{"run"}, settings...)
}

func startRelay(t *testing.T, settings ...string) *relay {
	t.Helper()
	r := &relay{Relay: stage.StartRelay(t, relayCommand(settings...))}
	for line := range strings.Lines(r.Output()) {
		if strings.Contains(line, `"relay started"`) {
			must(t, json.Unmarshal([]byte(line), r))
		}
	}
	return r
}

func (r *relay) signal(t *testing.T, signal syscall.Signal) {
	t.Helper()
	must(t, syscall.Kill(r.PID(), signal))
}

func (r *relay) awaitReady(t *testing.T) *relay {
	t.Helper()
	stage.Await(t, "a relay to be ready", func() bool { return r.Ready(t) })
	return r
}

// awaitMembers waits until a relay knows of just so many that take players.
func (r *relay) awaitMembers(t *testing.T, want int) {
	t.Helper()
	stage.Await(t, fmt.Sprint(want, " relays to be listed"), func() bool {
		response, err := r.HTTP.Get("http://" + r.Admin + "/api/v1/zones")
		must(t, err)
		defer response.Body.Close()
		var list admin.ZoneList
		must(t, json.NewDecoder(response.Body).Decode(&list))
		ready := 0
		for _, zone := range list.Zones {
			for _, member := range zone.Relays {
				if member.Ready {
					ready++
				}
			}
		}
		return ready == want
	})
}

// A zone is an origin with its cell.
type zone struct {
	origin   *relay
	game     *game
	settings []string
}

func startZone(t *testing.T, settings ...string) *zone {
	t.Helper()
	z := &zone{origin: startRelay(t, settings...), settings: settings}
	z.game = startGame(t, z.origin)
	return z
}

func (z *zone) startEdge(t *testing.T, settings ...string) *relay {
	t.Helper()
	return startRelay(t, append(append([]string{"cluster.role=edge"}, z.settings...), settings...)...).awaitReady(t)
}
