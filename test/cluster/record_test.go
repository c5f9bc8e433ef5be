//go:build outside

package cluster_test

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/throng-relay/throng/cell"
	"github.com/throng-relay/throng/client"
	"github.com/throng-relay/throng/internal/admin"
	"github.com/throng-relay/throng/internal/replay"
	"github.com/throng-relay/throng/test/internal/stage"
)

func TestRecordingsOfAKilledOriginAndEdgeAnswerAndPlay(t *testing.T) {
	t.Parallel()
	const rider, ship, secret = 1, 2, 3
	dirs := []string{t.TempDir(), t.TempDir()}
	z := startZone(t, startNATS(t, "").Setting(), "record.dir="+dirs[0])
	g, relays := z.game, []*relay{z.origin, z.startEdge(t, "record.dir="+dirs[1])}
	bots := append(g.join(t, relays[0], "near", 1), g.join(t, relays[1], "far", 1)...)
	g.locked(func() {
		for i, x := range []float32{90000, 5000, 0} {
			g.check(g.link.Spawn(cell.Object{ID: cell.ObjectID(i + 1), Scope: cell.Local, Position: cell.Position{X: x}, State: []byte("it")}))
		}
		g.check(g.link.Attach(rider, ship))
		g.check(g.link.SetSize(ship, 4999))
		g.check(g.link.SetPrivate(secret, 0, true))
	})
	why := func(args ...string) (answer admin.Explanation) {
		argv := stage.Throng(append(args, "--json"))
		out, err := exec.CommandContext(t.Context(), argv[0], argv[1:]...).CombinedOutput()
		if err != nil || json.Unmarshal(out, &answer) != nil || answer.Rule == "" {
			t.Fatalf("%v: %v\n%s", args, err, out)
		}
		return answer
	}
	var id cell.PlayerID // in the end, of the origin's player
	for i := len(relays) - 1; i >= 0; i-- {
		bots[i].await(t, fmt.Sprint("sees ", rider, " it"))
		g.locked(func() { id, _ = g.find(bots[i].name) })
		live := map[string]admin.Explanation{}
		for _, object := range []string{"1", "2", "3"} {
			live[object] = why("ctl", "--admin", relays[i].Admin, "why", fmt.Sprint(id), object)
		}
		asked := time.Now().Add(time.Second) // for a replay to have something to play
		stage.Await(t, "the recording to have the moment", func() bool {
			reader, err := replay.Open(dirs[i])
			return err == nil && reader.End().After(asked)
		})
		stage.Kill(relays[i].Process)
		for object, want := range live {
			if got := why("replay", "why", dirs[i], fmt.Sprint(id), object, "--at", asked.Format(time.RFC3339Nano)); got != want {
				t.Errorf("relay %d said %+v, and its recording says %+v", i, want, got)
			}
		}
	}

	fresh := startRelay(t)
	stage.Start(t, "replay", stage.Throng([]string{"replay", dirs[1], "--relay", fresh.Cell[0], "--from", "-900ms", "--speed", "0.05"}))
	viewer := startBot(t, fresh.awaitReady(t), "viewer", client.Options{})
	viewer.await(t, fmt.Sprint("sees ", rider, " it"))

	console := stage.Start(t, "console", stage.Throng([]string{"replay", dirs[0], "--from", "-0s"}))
	stage.Await(t, "the console's address", func() bool { return strings.HasSuffix(console.Output(), "/") })
	_, address, _ := strings.Cut(strings.TrimSuffix(console.Output(), "/"), "http://")
	if got := why("ctl", "--admin", address, "why", fmt.Sprint(id), "3"); got.Rule != "private" {
		t.Errorf("the console's port says %+v", got)
	}
}
