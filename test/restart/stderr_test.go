//go:build unix

package restart

import (
	"bufio"
	"encoding/json"
	"errors"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/throng-relay/throng/client"
	"github.com/throng-relay/throng/test/internal/stage"
)

// startUnread starts a relay whose output is a pipe that is full, and that nobody reads.
func startUnread(t *testing.T, settings ...string) *stage.Relay {
	t.Helper()
	path := filepath.Join(t.TempDir(), "pipe")
	must(t, exec.Command("mkfifo", path).Run())
	pipe, err := os.OpenFile(path, os.O_RDWR, 0)
	must(t, err)
	t.Cleanup(func() { pipe.Close() })
	argv := append([]string{"sh", "-c", `exec "$@" >"$0" 2>&1`, path}, relayCommand(settings...)...)
	relay := &stage.Relay{Process: stage.Start(t, "relay", argv), HTTP: http.Client{Timeout: stage.Patience}}
	for lines := bufio.NewScanner(pipe); relay.Admin == "" && lines.Scan(); {
		if strings.Contains(lines.Text(), `"relay started"`) {
			must(t, json.Unmarshal(lines.Bytes(), relay))
		}
	}
	fill, err := syscall.Open(path, syscall.O_WRONLY|syscall.O_NONBLOCK|syscall.O_CLOEXEC, 0)
	must(t, err)
	defer syscall.Close(fill)
	for err == nil {
		_, err = syscall.Write(fill, []byte{'\n'})
	}
	if !errors.Is(err, syscall.EAGAIN) {
		t.Fatal(err)
	}
	return relay
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestUnreadLogStopsNeitherTheGameNorSIGTERM(t *testing.T) {
	t.Parallel()
	relay := startUnread(t, "log.level=debug")
	signal(t, relay.Process, syscall.SIGHUP)
	startCell(t, relay, 3)
	c := dial(t, relay, 2)
	c.playInWorld(t, 5)

	signal(t, relay.Process, syscall.SIGTERM)
	c.playUntilClosed(t, client.ReasonDraining)
	c.close()
	awaitExit(t, relay, "exit status 0")
}

func TestUnreadLogDoesNotHoldASecondSignal(t *testing.T) {
	t.Parallel()
	relay := startUnread(t, "drain.timeout=1h", "players.timeout=1h")
	drainWithBacklog(t, relay, 1)
	signal(t, relay.Process, syscall.SIGTERM)
	awaitExit(t, relay, "exit status 1")
}
