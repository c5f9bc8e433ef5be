//go:build unix

package restart

import (
	"encoding/json"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/throng-relay/throng/internal/admin"
	"github.com/throng-relay/throng/test/internal/stage"
)

func ctl(t *testing.T, relay *stage.Relay, args ...string) []byte {
	t.Helper()
	argv := stage.Throng(append([]string{"ctl", "--admin", relay.Admin}, args...))
	cmd := exec.CommandContext(t.Context(), argv[0], argv[1:]...)
	cmd.Env = stage.Environment()
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return out
}

func TestHungCellsReplacementGetsIn(t *testing.T) {
	t.Parallel()
	for name, cure := range map[string][]string{"by hand": {"detach"}, "by the limit": {"set", "cell.stall_limit=2s"}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			relay := stage.StartRelay(t, relayCommand())
			hung := startCell(t, relay, 6)
			c := dial(t, relay, 2)
			c.playInWorld(t, 2+6)

			signal(t, hung, syscall.SIGSTOP)
			var status admin.Status
			stage.Await(t, "the silence to show", func() bool {
				must(t, json.Unmarshal(ctl(t, relay, "status", "--json"), &status))
				return status.CellSilence >= 0.5
			})
			if shown := string(ctl(t, relay, "status")); !status.Ready || !strings.Contains(shown, "silent for") {
				t.Errorf("with no limit, the status is:\n%s", shown)
			}

			ctl(t, relay, cure...)
			c.playUntil(t, "word of the lost cell", func(p *player) bool { return p.cellsLost == 1 })
			if relay.Ready(t) {
				t.Error("/readyz passes after the cell was detached")
			}
			ctl(t, relay, "set", "cell.stall_limit=0s") // the machine may be slow
			startCell(t, relay, 3)
			c.playInWorld(t, 2+3)
		})
	}
}
