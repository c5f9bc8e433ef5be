//go:build outside

package monitoring

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/throng-relay/throng/cell"
	"github.com/throng-relay/throng/client"
	"github.com/throng-relay/throng/internal/scrape"
	"github.com/throng-relay/throng/test/internal/stage"
)

// A spell is what a real relay exported before and after some of its life.
type spell struct {
	before, after scrape.Series
	length        time.Duration
}

func (g *game) scrape(t *testing.T) scrape.Series {
	t.Helper()
	series, err := scrape.Get(t.Context(), http.DefaultClient, g.relay.Addrs().Admin)
	must(t, err)
	return series
}

func (g *game) record(t *testing.T, life func()) spell {
	start, before := time.Now(), g.scrape(t)
	life()
	after := g.scrape(t)
	return spell{before, after, time.Since(start)}
}

// expectAlerts repeats a spell for half an hour of Prometheus's time: counters rise at its rates, and gauges stay as
// it left them. Just the named alerts must fire then.
func (s spell) expectAlerts(t *testing.T, alerts ...string) {
	t.Helper()
	var series, firing []string
	for name, value := range s.after {
		family, _, _ := strings.Cut(name, "{")
		rise := 0.0
		if strings.HasSuffix(family, "_total") || strings.HasSuffix(family, "_sum") {
			rise = (value - s.before[name]) * 15 / s.length.Seconds()
		}
		if strings.HasPrefix(name, "throng_") {
			series = append(series, fmt.Sprintf("{series: %q, values: %f+%fx120}", name, value, rise))
		}
	}
	for _, alert := range alerts {
		firing = append(firing, fmt.Sprintf(`{labels: '{alertname="%s"}', value: 1}`, alert))
	}
	rules, err := filepath.Abs(alertsFile)
	must(t, err)
	file := filepath.Join(t.TempDir(), "cases.yml")
	must(t, os.WriteFile(file, fmt.Appendf(nil, `rule_files: [%q]
tests:
  - interval: 15s
    input_series: [%s]
    promql_expr_test: [{expr: 'count by (alertname) (ALERTS{alertstate="firing"})', eval_time: 30m, exp_samples: [%s]}]
`, rules, strings.Join(series, ", "), strings.Join(firing, ", ")), 0o600))
	promtool(t, "", "test", "rules", file)
}

// recordSilence has the cell end no more ticks, and records a spell from when the last has been applied.
func (g *game) recordSilence(t *testing.T) (s spell) {
	t.Helper()
	stage.Await(t, "the ticks to stop", func() bool {
		s = g.record(t, func() { time.Sleep(500 * time.Millisecond) })
		return s.after["throng_ticks_total"] == s.before["throng_ticks_total"]
	})
	return s
}

func TestGameRaisesNoAlertUntilItsCellHangs(t *testing.T) {
	t.Parallel()
	g := startGame(t, 2, "players.timeout=2m")
	g.record(t, func() { g.playUntil(t, scrape.Series{"throng_players_on_own_port": 2}) }).expectAlerts(t)
	g.recordSilence(t).expectAlerts(t, "ThrongCellStalled")
}

// A server that ends a tick only when it has output looks the same quiet as hung, unless it has been seen to beat.
func TestQuietPlainServerIsNotStalled(t *testing.T) {
	t.Parallel()
	g := startRelayAndCell(t, "players.protocol=plain", "players.timeout=2m")
	link := g.link
	stage.Await(t, "the cell to attach", func() (attached bool) {
		for event := range link.Poll() {
			attached = attached || event.Kind == cell.EventAttached
		}
		return attached
	})
	must(t, link.Send(cell.ToAll(0), 0, 0, []byte("news"), 0))
	link.EndTick()
	g.dial(t, client.Options{}) // any ENet client is a plain player
	stage.Await(t, "a player", func() bool {
		for range g.players[0].Poll() {
		}
		return g.scrape(t)["throng_players"] == 1
	})
	g.recordSilence(t).expectAlerts(t)

	link.EndTick()
	stage.Await(t, "the empty tick", func() bool { return g.scrape(t)["throng_cell_ticks_when_quiet"] == 1 })
	g.recordSilence(t).expectAlerts(t, "ThrongCellStalled")
}

func TestGovernorLetsGoOnceTicksStop(t *testing.T) {
	t.Parallel()
	g := startGame(t, 2, "players.timeout=2m", "governor.enabled=true", "governor.share=0.000001")
	g.record(t, func() { g.playUntil(t, scrape.Series{"throng_players": 2}, "throng_governor_level") }).expectAlerts(t, "ThrongGovernorEngaged")
	stage.Await(t, "the governor to let go", func() bool { return g.scrape(t)["throng_governor_level"] == 0 })
	g.recordSilence(t).expectAlerts(t, "ThrongCellStalled")
}

func TestRoundsWithoutATickCountAsFanOut(t *testing.T) {
	t.Parallel()
	g := startGame(t, 2, "players.timeout=2m")
	g.playUntil(t, scrape.Series{"throng_visible_objects": 4})
	before := g.recordSilence(t).after
	must(t, g.relay.Set("aoi.max_visible", "1")) // views change, with no tick
	stage.Await(t, "a round to be timed", func() bool {
		return g.scrape(t)["throng_fanout_duration_seconds_sum"] > before["throng_fanout_duration_seconds_sum"]
	})
	if ticks := g.scrape(t)["throng_ticks_total"]; ticks != before["throng_ticks_total"] {
		t.Errorf("%g ticks came meanwhile", ticks-before["throng_ticks_total"])
	}
}

func TestOnlyRedirectsThatFailRaiseTheAlert(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		declines bool
		alerts   []string
	}{"declined": {declines: true}, "unreachable": {alerts: []string{"ThrongRedirectsFail"}}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			deaf, err := net.ListenPacket("udp", "127.0.0.1:0")
			must(t, err)
			defer deaf.Close()
			g := startGame(t, 0, "redirect.ports=21000-21099", "redirect.advertise="+deaf.LocalAddr().String())
			s := g.record(t, func() {
				g.dial(t, client.Options{NoRedirect: c.declines})
				g.playUntil(t, scrape.Series{"throng_visible_objects": 1})
				if !c.declines {
					g.playUntil(t, scrape.Series{"throng_redirect_fallbacks_total": 1})
					return
				}
				for end := time.Now().Add(12 * time.Second); time.Now().Before(end); time.Sleep(50 * time.Millisecond) {
					g.step(t) // until an offer would have run out
				}
			})
			s.expectAlerts(t, c.alerts...)
		})
	}
}

// The kernel cannot be made to drop a chosen share, so that one series is set here.
func TestKernelDropsAreJudgedAgainstAllDatagrams(t *testing.T) {
	t.Parallel()
	for _, portable := range []string{"net.portable=false", "net.portable=true"} {
		const strangers, drops = 500, `throng_drops_total{reason="kernel"}`
		g := startGame(t, 0, portable)
		stranger, err := net.Dial("udp", g.relay.Addrs().Welcome[0])
		must(t, err)
		s := g.record(t, func() {
			for sent := 1; sent <= strangers; sent++ {
				_, err := stranger.Write([]byte("not a player"))
				must(t, err)
				if sent%100 == 0 {
					g.playUntil(t, scrape.Series{"throng_read_datagrams_total": float64(sent)})
				}
			}
		})
		must(t, stranger.Close())
		s.after[drops] = 4
		s.expectAlerts(t)
		s.after[drops] = 6
		s.expectAlerts(t, "ThrongKernelDrops")
	}
}

func TestLostNATSAndLostCellRaiseTheirAlerts(t *testing.T) {
	t.Parallel()
	g := startGame(t, 0, "cluster.url=nats://"+stage.FixedAddress(t))
	must(t, g.link.Close())
	stage.Await(t, "the cell to be lost", func() bool { return g.scrape(t)["throng_cell_attached"] == 0 })
	g.recordSilence(t).expectAlerts(t, "ThrongNoNATS", "ThrongNoCell")
}
