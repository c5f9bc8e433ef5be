package report

import (
	"encoding/json"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/throng-relay/throng/bench/internal/scenario"
)

func TestEachThresholdCanBeMetMissedOrUnmeasured(t *testing.T) {
	good := New("test", 2)
	good.PlayersConnected, good.PopIns, good.TickHz, good.DeliveredRatio = 2, 0, 20, 1
	good.StateAgeMsP99, good.RoundTripMsP99, good.JoinMsP99, good.BytesPerPlayerPerS, good.RelayCPUCores = 1, 1, 1, 1, 1
	limits := scenario.Thresholds{
		MinTickHz: 20, MinDeliveredRatio: 1, MaxStateAge: time.Millisecond, MaxRoundTrip: time.Millisecond,
		MaxJoinTime: time.Millisecond, MaxBandwidth: 1, MaxRelayCores: 1,
	}
	if good.Judge(limits); !good.Passed {
		t.Fatal(good.Failures)
	}
	for want, spoil := range map[string]func(*Result){
		"cut short":           func(r *Result) { r.Interrupted = true },
		"only 1 of 2":         func(r *Result) { r.PlayersConnected = 1 },
		"max_violations":      func(r *Result) { r.Violations = 1 },
		"max_disconnects":     func(r *Result) { r.Disconnects = 1 },
		"max_pop_ins":         func(r *Result) { r.PopIns = 1 },
		"min_tick_hz":         func(r *Result) { r.TickHz = 19 },
		"min_delivered_ratio": func(r *Result) { r.DeliveredRatio = 0.9 },
		"not measured":        func(r *Result) { r.DeliveredRatio = Unknown() },
		"max_state_age":       func(r *Result) { r.StateAgeMsP99 = 2 },
		"max_round_trip":      func(r *Result) { r.RoundTripMsP99 = 2 },
		"max_join_time":       func(r *Result) { r.JoinMsP99 = 2 },
		"max_bandwidth":       func(r *Result) { r.BytesPerPlayerPerS = 2 },
		"max_relay_cores":     func(r *Result) { r.RelayCPUCores = 2 },
	} {
		r := good
		spoil(&r)
		if r.Judge(limits); r.Passed || len(r.Failures) != 1 || !strings.Contains(r.Failures[0], want) {
			t.Errorf("got %q, want %q", r.Failures, want)
		}
	}
}

func TestUnmeasuredFiguresAreNull(t *testing.T) {
	text, err := json.Marshal(New("test", 1))
	if err != nil || !strings.Contains(string(text), `"delivered_ratio":null`) {
		t.Errorf("%s, %v", text, err)
	}
}

func TestSeriesPageHasPlotsAndKeepsTextAsText(t *testing.T) {
	s := Series{Scenario: "<script>", Key: "<i>"}
	for i, value := range []string{"<img src=x>", "b"} {
		r := New(s.Scenario, 1)
		r.RelayCPUCores = Figure(i)
		s.Runs = append(s.Runs, Run{value, r})
	}
	var b strings.Builder
	if err := s.HTML(&b, About{Settings: "</pre><script>"}); err != nil {
		t.Fatal(err)
	}
	for _, bad := range []string{"<script", "<img", "<i>", "NaN", "ZgotmplZ", "http"} {
		if strings.Contains(strings.ReplaceAll(b.String(), "http-equiv", ""), bad) {
			t.Errorf("the page contains %s", bad)
		}
	}
	if strings.Count(b.String(), "<svg") != 1 || !strings.Contains(b.String(), `points="66,184 404,10 "`) {
		t.Errorf("want one plot, from corner to corner:\n%s", b.String())
	}
}

func TestSeriesPageSortsAndLabelsValuesAndMarksFailures(t *testing.T) {
	for _, values := range [][3]string{{"80", "9", "30"}, {"1MiB", "512", "8KB"}, {"1m", "500ms", "2s"}, {"1000", "1", "2"}} {
		s := Series{Key: "key", LineOfSight: 40}
		for i, value := range values {
			r := New("test", 1)
			r.Visible, r.Passed = 123, i > 0
			s.Runs = append(s.Runs, Run{value, r})
		}
		var b strings.Builder
		if err := s.HTML(&b, About{}); err != nil {
			t.Fatal(err)
		}
		rest := b.String()
		for _, want := range []string{
			"verdict failed", "line of sight of 40", "Objects in view", `class="missed" x1="404"`,
			">" + values[1] + "</text>", ">" + values[2] + "</text>", ">" + values[0] + "</text>",
			`"run"><th scope="row">` + values[1] + "</th><td>123<", `"run"><th scope="row">` + values[2], `"run failed"><th scope="row">` + values[0],
		} {
			var found bool
			if _, rest, found = strings.Cut(rest, want); !found {
				t.Fatalf("%v: %s is missing or out of order", values, want)
			}
		}
	}
}

func TestDocsListEveryField(t *testing.T) {
	page, err := os.ReadFile("../../../../docs/load-testing.md")
	if err != nil {
		t.Fatal(err)
	}
	for field := range reflect.TypeFor[Result]().Fields() {
		if name := field.Tag.Get("json"); !strings.Contains(string(page), "`"+name+"`") {
			t.Errorf("docs/load-testing.md lacks %s", name)
		}
	}
}
