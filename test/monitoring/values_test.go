package monitoring

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/throng-relay/throng/cell"
	"github.com/throng-relay/throng/client"
	"github.com/throng-relay/throng/internal/scrape"
	"github.com/throng-relay/throng/relay"
)

// A game is a relay with a cell and players, who all stand on one spot and send inputs.
type game struct {
	relay   *relay.Relay
	link    *cell.Link
	players []*client.Client
	avatars []cell.ObjectID
}

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func startRelayAndCell(t *testing.T, settings ...string) *game {
	r, err := relay.Start(relay.Options{Set: append(settings,
		"welcome.listen=127.0.0.1:0", "cell.listen=tcp://127.0.0.1:0", "admin.listen=127.0.0.1:0")})
	must(t, err)
	t.Cleanup(func() { _ = r.Close() })
	g := &game{relay: r}
	g.link, err = cell.Dial(r.Addrs().Cell[0], cell.Options{})
	must(t, err)
	t.Cleanup(func() { _ = g.link.Close() })
	return g
}

func startGame(t *testing.T, players int, settings ...string) *game {
	g := startRelayAndCell(t, settings...)
	g.playUntil(t, scrape.Series{"throng_cell_attached": 1})
	for range players {
		g.dial(t, client.Options{})
	}
	return g
}

func (g *game) dial(t *testing.T, options client.Options) {
	player, err := client.Dial(g.relay.Addrs().Welcome[0], options)
	must(t, err)
	t.Cleanup(func() { _ = player.Close() })
	g.players = append(g.players, player)
}

func (g *game) step(t *testing.T) {
	for event := range g.link.Poll() {
		if avatar := cell.ObjectID(event.Player); event.Kind == cell.EventJoin {
			must(t, g.link.Accept(event.Player, nil), g.link.Spawn(cell.Object{ID: avatar, Scope: cell.Local}), g.link.Focus(event.Player, avatar))
			g.avatars = append(g.avatars, avatar)
		}
	}
	for _, avatar := range g.avatars {
		must(t, g.link.SetState(avatar, cell.Position{}, fmt.Append(nil, g.link.Tick())), g.link.Call("Wave", avatar, nil))
	}
	g.link.EndTick()
	for _, player := range g.players {
		_ = player.Input("Move", nil) // refused until the player has joined
		for range player.Poll() {
		}
	}
}

// playUntil plays until one scrape has the exact values, and each of the positive series is above 0.
func (g *game) playUntil(t *testing.T, exact scrape.Series, positive ...string) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(20 * time.Millisecond) {
		g.step(t)
		series, err := scrape.Get(t.Context(), http.DefaultClient, g.relay.Addrs().Admin)
		must(t, err)
		var wrong []string
		for name, want := range exact {
			if got, ok := series[name]; !ok || got != want {
				wrong = append(wrong, fmt.Sprintf("%s is %g, want %g", name, got, want))
			}
		}
		for _, name := range positive {
			if series[name] <= 0 {
				wrong = append(wrong, name+" never rose")
			}
		}
		if len(wrong) == 0 {
			return
		}
		if time.Now().After(deadline) {
			t.Fatal(strings.Join(slices.Sorted(slices.Values(wrong)), "\n"))
		}
	}
}

func TestSeriesFollowAGame(t *testing.T) {
	g := startGame(t, 3, "players.max=2", "players.queue=5", "aoi.radius=33", "aoi.max_visible=44", "sync.sendrate=55", "sync.budget=66000")
	g.playUntil(t, scrape.Series{
		"throng_players": 2, "throng_players_on_own_port": 2, "throng_players_queued": 1, "throng_objects": 2,
		"throng_visible_objects": 4, "throng_cell_attached": 1, "throng_aoi_radius": 33, "throng_aoi_max_visible": 44,
		"throng_sendrate_hertz": 55, "throng_budget_bytes_per_second": 66000,
		"throng_joins_total": 2, "throng_redirects_total": 2, "throng_enters_total": 4,
	},
		"throng_ticks_total", "throng_states_total", "throng_state_bytes_total", "throng_calls_total", "throng_inputs_total",
		"throng_sent_bytes_total", "throng_sent_datagrams_total", "throng_received_bytes_total", "throng_received_datagrams_total",
		"throng_cell_received_bytes_total", "throng_tick_interval_seconds_sum", "throng_fanout_duration_seconds_sum",
		"throng_round_trip_seconds_count",
	)

	for _, player := range g.players {
		player.Leave()
	}
	g.playUntil(t, scrape.Series{
		"throng_players": 0, "throng_players_on_own_port": 0, "throng_players_queued": 0, "throng_visible_objects": 0,
	}, `throng_leaves_total{reason="left"}`)
}
