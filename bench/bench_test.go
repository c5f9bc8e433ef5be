package bench_test

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/throng-relay/throng/bench"
	"github.com/throng-relay/throng/bench/internal/loadtest/report"
	"github.com/throng-relay/throng/bench/samplecell"
	"github.com/throng-relay/throng/cell"
	"github.com/throng-relay/throng/relay"
)

type plainShouter struct {
	meter     bench.Meter
	complaint string
}

func (s *plainShouter) Step(send func(uint8, bool, []byte) error) {
	if err := send(1, true, now()); err != nil {
		s.meter.Violation(err.Error())
	}
}

func (s *plainShouter) Handle(channel uint8, packet []byte) {
	s.meter.Updates(1)
	s.meter.RoundTrip(since(packet))
	if channel != 1 {
		s.meter.Violation("wrong channel")
	}
	if s.complaint != "" {
		s.meter.Violation(s.complaint)
		s.complaint = ""
	}
}

func TestPlainBotsPlayThroughDelayAndReportTheirOwnViolations(t *testing.T) {
	t.Parallel()
	target, stop := startEchoGame("players.protocol=plain")
	defer stop()
	result, err := bench.Run(t.Context(), bench.Options{
		Scenario: "testdata/echo.toml", Set: []string{"network.delay=40ms"}, Target: target,
		Plain: func(player int, meter bench.Meter) bench.PlainBot {
			if player == 0 {
				return &plainShouter{meter, "<b>wrong\x1b"}
			}
			return &plainShouter{meter: meter}
		},
	})
	if err != nil {
		t.Fatal(err)
	}
	var got report.Result
	if text, err := json.Marshal(result); err != nil || json.Unmarshal(text, &got) != nil {
		t.Fatalf("bad JSON %s: %v", text, err)
	}
	if got.PlayersConnected != 10 || got.Updates == 0 || !(got.RoundTripMsP50 >= 80) || got.Violations != 1 || result.Passed() {
		t.Errorf("want 10 players, updates, round trips of two delays or more, and one violation:\n%s", result)
	}
	var page strings.Builder
	if err := result.WriteHTML(&page); err != nil || !strings.Contains(page.String(), "&lt;b&gt;wrong") {
		t.Errorf("the page does not show the violation as text: %v", err)
	}
	if strings.Contains(result.String(), "\x1b") {
		t.Error("a control character reached the table")
	}
}

func TestCancelledRunReturnsResultsAndDoesNotPass(t *testing.T) {
	t.Parallel()
	target, stop := startEchoGame()
	defer stop()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	result, err := bench.Run(ctx, bench.Options{Scenario: "testdata/echo.toml", Target: target})
	if err != nil || result.Passed() || !strings.Contains(result.String(), "cut short") {
		t.Errorf("error %v, result:\n%s", err, result)
	}
}

func TestBadOptionsAreRefused(t *testing.T) {
	for want, options := range map[string]bench.Options{
		"Target":    {Scenario: "zone"},
		"HOST:PORT": {Scenario: "zone", Target: "127.0.0.1"},
		"built-in":  {Scenario: "zoen", Target: "127.0.0.1"},
	} {
		if _, err := bench.Run(t.Context(), options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error about %s", err, want)
		}
	}
}

// The relay has a cap that the bots were not told of, so its views are too thin for them.
func TestThinViewsLowerDeliveryAndNeverMatchTheTruth(t *testing.T) {
	t.Parallel()
	r, err := relay.Start(relay.Options{Set: []string{
		"welcome.listen=127.0.0.1:0", "cell.listen=tcp://127.0.0.1:0", `admin.listen=""`, "redirect.enabled=false", "aoi.max_visible=10",
	}})
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	link, err := cell.Dial(r.Addrs().Cell[0], cell.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer link.Close()
	ctx, cancel := context.WithCancel(t.Context())
	attached, ended := make(chan cell.Event, 16), make(chan error)
	go func() {
		notify := func(event cell.Event) { attached <- event }
		ended <- samplecell.Run(ctx, link, samplecell.Config{TickRate: 20, Size: 35, Speed: 5, NPCs: 50, Notify: notify})
	}()
	<-attached
	result, err := bench.Run(ctx, bench.Options{
		Scenario: "crowd", Target: r.Addrs().Welcome[0],
		Set: []string{"players=6", "bots.probes=2", "bots.check_every=1", "warmup=0s", "duration=2s"},
	})
	cancel()
	if err := errors.Join(err, <-ended); err != nil {
		t.Fatal(err)
	}
	var got report.Result
	if text, err := json.Marshal(result); err != nil || json.Unmarshal(text, &got) != nil {
		t.Fatalf("bad JSON %s: %v", text, err)
	}
	if got.ViolationsByKind["view"] != 6 || got.Violations != 6 || !(got.DeliveredRatio < 0.25) {
		t.Errorf("want six wrong views, and a fifth of the states at most:\n%s", result)
	}
}
