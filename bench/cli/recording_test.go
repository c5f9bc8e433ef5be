package cli_test

import (
	"context"
	"fmt"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/throng-relay/throng/bench/internal/loadtest/report"
	"github.com/throng-relay/throng/cell"
	"github.com/throng-relay/throng/client"
	"github.com/throng-relay/throng/relay"
)

func within(got, want report.Figure, share float64) bool {
	return math.Abs(float64(got/want)-1) <= share
}

// Bytes a tick are the relay's own count, and do not fall when a slow machine merges ticks.
func TestSweepOnARecordingCostsWhatTheLiveRunsDid(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "last night")
	live := func(set ...string) (r report.Result) {
		runJSON(t, &r, 0, append([]string{"bench", "zone"}, small(append(set, "tick_rate=10", "bots.probes=1", "warmup=1s", "duration=3s")...)...)...)
		return r
	}
	want := []report.Result{live("aoi.radius=30"), live("aoi.radius=50", "record.dir="+dir, "record.inputs=true")}
	played := []string{"bench", dir, "--set", "warmup=1s", "--set", "duration=2500ms", "--set", "bots.probes=1"}

	var series report.Series
	runJSON(t, &series, 0, append(played, "--sweep", "aoi.radius=30,50")...)
	for i, want := range want {
		got := series.Runs[i].Result
		t.Logf("radius %s: %.0f bytes a tick, and live %.0f", series.Runs[i].Value, got.BytesPerTick, want.BytesPerTick)
		if got.PlayersConnected != 30 || !within(got.BytesPerTick, want.BytesPerTick, 0.15) || !within(got.Visible, want.Visible, 0.15) {
			t.Errorf("played:\n%s\nlive:\n%s", got.Table(), want.Table())
		}
	}

	// A player sees the same NPCs, 2.5 times the other players, and its own copies. The radius is the recording's.
	var crowd report.Result
	runJSON(t, &crowd, 0, append(played, "--set", "recording.multiply=2.5")...)
	once := series.Runs[1].Result
	if crowd.PlayersConnected != 75 || crowd.RelayObjects != once.RelayObjects+45 || !within(crowd.Visible, once.Visible*375/330, 0.1) ||
		!within(crowd.BytesPerTick, once.BytesPerTick*2.5*375/330, 0.15) {
		t.Errorf("multiplied:\n%s\nonce:\n%s", crowd.Table(), once.Table())
	}

	wantRefusal(t, "runs unbroken for", "bench", dir, "--set", "duration=1h")
	wantRefusal(t, "not recorded", "bench", dir, "--set", "recording.from=+1h")
	wantRefusal(t, "is not a time", "bench", dir, "--set", "recording.from=noon")
	wantRefusal(t, "holds no recording", "bench", t.TempDir())
	wantRefusal(t, "need a recording", "bench", "zone", "--set", "recording.multiply=2")
}

func TestBotsComeAndGoWithTheRecordedPlayers(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	var live, played report.Result
	runJSON(t, &live, 0, append([]string{"bench", "town"}, small("players=9", "bots.probes=1", "duration=4s", "record.dir="+dir,
		`spells=[{kind="leave", share=0.5, at="500ms", for="1s"}]`)...)...)
	runJSON(t, &played, 0, "bench", dir, "--set", "warmup=0s", "--set", "duration=4s", "--set", "recording.multiply=2")
	if live.Joins != 13 || played.Joins != 26 || played.PlayersConnected != 18 || played.Disconnects > 0 {
		t.Errorf("played twice over:\n%s\nlive:\n%s", played.Table(), live.Table())
	}
	runJSON(t, &played, 0, "bench", dir, "--set", "warmup=0s", "--set", "duration=100ms", "--set", "players=4")
	if played.PlayersConnected != 4 {
		t.Errorf("with fewer bots than were recorded:\n%s", played.Table())
	}
	wantRefusal(t, "record.inputs", "bench", dir, "--set", "duration=1s", "--target", startRelay(t).Addrs().Welcome[0])
}

// An ownCell stands for a user's game. It tunes the radius, and notes what each player sends.
type ownCell struct {
	mu    sync.Mutex
	heard map[cell.PlayerID][]string
}

func startOwnCell(t *testing.T, r *relay.Relay) *ownCell {
	t.Helper()
	link, err := cell.Dial(r.Addrs().Cell[0], cell.Options{})
	if err != nil {
		t.Fatal(err)
	}
	c := &ownCell{heard: map[cell.PlayerID][]string{}}
	var running sync.WaitGroup
	t.Cleanup(running.Wait)
	running.Go(func() {
		defer link.Close()
		for ; t.Context().Err() == nil; time.Sleep(50 * time.Millisecond) {
			if err := c.tick(link); err != nil {
				t.Error(err)
			}
		}
	})
	return c
}

func (c *ownCell) tick(link *cell.Link) (err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	defer link.EndTick()
	for e := range link.Poll() {
		switch e.Kind {
		case cell.EventAttached:
			err = link.TuneAll(cell.Radius, 33)
		case cell.EventJoin:
			c.heard[e.Player] = []string{"join " + string(e.Data)}
			if err = link.Accept(e.Player, nil); err == nil && len(e.Data) > 0 {
				err = link.Control(e.Player, 0)
			}
		case cell.EventInput, cell.EventPacket:
			c.heard[e.Player] = append(c.heard[e.Player], fmt.Sprintf("%s %d %q", e.Name, e.Flags, e.Payload))
		}
	}
	for command := range link.Commands() {
		if !command.Missing {
			c.heard[command.Player] = append(c.heard[command.Player], fmt.Sprintf("command %q", command.Payload))
		}
	}
	return err
}

// take returns what each player has sent, and forgets it.
func (c *ownCell) take() (sessions []string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for heard := range maps.Values(c.heard) {
		sessions = append(sessions, strings.Join(heard, "; "))
	}
	clear(c.heard)
	slices.Sort(sessions)
	return sessions
}

func (c *ownCell) count(player cell.PlayerID) int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.heard[player])
}

func await(t *testing.T, done func() bool) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	for ; !done(); time.Sleep(10 * time.Millisecond) {
		if ctx.Err() != nil {
			t.Fatal("timed out")
		}
	}
}

func awaitTuned(t *testing.T, r *relay.Relay) {
	t.Helper()
	await(t, func() bool {
		out, _ := throng(t, "ctl", "--admin", r.Addrs().Admin, "--json", "status").Output() // an empty answer is asked again
		return strings.Contains(string(out), `"radius":33,`)
	})
}

// recordTwoPlayers has each send two inputs and a command, and then idle for 3 s.
func recordTwoPlayers(t *testing.T, dir string) (sent []string) {
	t.Run("record", func(t *testing.T) {
		r := startRelay(t, "record.dir="+dir, "record.inputs=true", "record.names=true", "record.segment=1s")
		game, names := startOwnCell(t, r), []string{"ann", "bob"}
		var players []*client.Client
		pollUntil := func(done func() bool) {
			await(t, func() bool {
				for _, player := range players {
					for range player.Poll() {
						continue
					}
				}
				return done()
			})
		}
		for _, name := range names {
			player, err := client.Dial(r.Addrs().Welcome[0], client.Options{Data: []byte(name)})
			if err != nil {
				t.Fatal(err)
			}
			defer player.Close()
			players = append(players, player)
		}
		pollUntil(func() bool { return players[0].ID() != 0 && players[1].ID() != 0 })
		for i, player := range players {
			for n, send := range []func() error{
				func() error { return player.Input("Chat", []byte("I am "+names[i])) },
				func() error { return player.Input("Buy", []byte{byte(i)}) },
				func() error { return player.Command([]byte(names[i])) },
			} {
				pollUntil(func() bool { return send() == nil })
				pollUntil(func() bool { return game.count(player.ID()) == n+2 })
			}
		}
		end := time.Now().Add(3 * time.Second)
		pollUntil(func() bool { return time.Now().After(end) })
		sent = game.take()
	})
	return sent
}

func TestBotsSendTheRecordedInputsToTheUsersCell(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	sent := recordTwoPlayers(t, dir)
	if want := `join ann; Chat 0 "I am ann"; Buy 0 "\x00"; command "ann"`; len(sent) != 2 || sent[0] != want {
		t.Fatalf("recorded %q, want %q first", sent, want)
	}
	r := startRelay(t)
	game := startOwnCell(t, r)
	awaitTuned(t, r)
	var result report.Result
	runJSON(t, &result, 0, "bench", dir, "--target", r.Addrs().Welcome[0], "--set", "recording.multiply=2")
	if got, want := game.take(), []string{sent[0], sent[0], sent[1], sent[1]}; !slices.Equal(got, want) {
		t.Errorf("the cell got %q, want %q", got, want)
	}
}

func TestRecordingOfPlainPlayers(t *testing.T) {
	t.Parallel()
	dir, plain := t.TempDir(), "players.protocol=plain"
	hear := func(t *testing.T, r *relay.Relay, args ...string) []string {
		game := startOwnCell(t, r)
		awaitTuned(t, r)
		runJSON(t, new(report.Result), 0, append(args, "--target", r.Addrs().Welcome[0])...)
		return game.take()
	}
	var sent []string
	t.Run("record", func(t *testing.T) {
		sent = hear(t, startRelay(t, plain, "record.dir="+dir, "record.inputs=true"), append([]string{"bench", "zone"},
			small(plain, "players=1", "duration=3s", `inputs=[{name="Move", size=6, rate=10, reliable=true}]`)...)...)
	})
	got := hear(t, startRelay(t, plain), "bench", dir, "--set", "duration=1s")
	if len(got) != 1 || strings.Count(got[0], ";") < 2 || !strings.HasPrefix(sent[0], got[0]) {
		t.Errorf("the cell got %q, want the start of %q", got, sent)
	}
	runJSON(t, new(report.Result), 0, "bench", dir, "--set", "duration=100ms", "--set", "players=3")
}
