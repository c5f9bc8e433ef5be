package admin

import (
	"encoding/json"
	"errors"
	"net/http"
	"os"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/throng-relay/throng/internal/config"
)

func TestAnswers(t *testing.T) {
	f := newFake(t, "", "cluster.name=one", "cluster.url=nats://ann:secret@127.0.0.1:4222")
	for _, c := range []struct {
		route, body string
		status      int
		want        string
	}{
		{"GET /api/v1/status", "", 200, `"players":2,`},
		{"GET /api/v1/players?sort=rtt&limit=1", "", 200, `{"total":2,"players":[{"id":2,"session":"","name":"\u003cb\u003eBo`},
		{"GET /api/v1/players?find=aNN", "", 200, `{"total":1,"players":[{"id":1,`},
		{"GET /api/v1/players?find=[2001:db8::1]:5000", "", 200, `{"total":1,"players":[{"id":1,`},
		{"GET /api/v1/players?find=2001:DB8::1", "", 200, `{"total":1,"players":[{"id":1,`},
		{"GET /api/v1/players?find=[2001:db8::1]:5001", "", 200, `"players":[]`},
		{"POST /api/v1/players/1/kick", `{"session": "a1"}`, 200, `{"kicked":1}`},
		{"POST /api/v1/players/1/kick", `{"session": "b2"}`, 404, "has ended"},
		{"GET /console/elsewhere?find=ann", "", 200, `{"total":0,"players":[],"unanswered":[]}`},
		{"GET /console/departure?session=a1", "", 404, "no such session"},
		{"GET /api/v1/players?find=nobody", "", 200, `"players":[]`},
		{"GET /api/v1/players?sort=age", "", 400, "allowed: id, rtt"},
		{"GET /api/v1/players?limit=-1", "", 400, "limit"},
		{"GET /api/v1/players/1", "", 200, `"focus":{"x":3,"y":4},"view":[7,9]`},
		{"GET /api/v1/players/2", "", 200, `"rtt_ms":2.5`},
		{"GET /api/v1/players/2", "", 200, `"other_foci":[{"x":5,"y":6}]`},
		{"GET /api/v1/players/3", "", 404, "no player 3"},
		{"GET /api/v1/players/4294967297", "", 400, "whole number"},
		{"GET /api/v1/players/1/why/7", "", 200, `"visible":true,"rule":"owner"`},
		{"GET /api/v1/players/1/why/8", "", 404, "no such object"},
		{"GET /api/v1/objects/7", "", 200, `"fields":[{"name":"x","value":"NaN"}]`},
		{"GET /api/v1/objects/8", "", 404, "no such object"},
		{"GET /api/v1/traffic", "", 200, `{"states":0,"bytes":0,"types":[],"whole":[]}`},
		{"POST /api/v1/players/1/kick", "", 200, `{"kicked":1}`},
		{"POST /api/v1/players/3/kick", "", 404, "no player 3"},
		{"POST /api/v1/players/1/kick", `{"txet": ""}`, 400, "txet"},
		{"POST /api/v1/players/1/kick", `{"text": "` + strings.Repeat("x", maxKickText+1) + `"}`, 400, "allowed"},
		{"GET /api/v1/players/1/kick", "", 405, ""},
		{"GET /api/v1/settings?key=aoi", "", 200, `{"key":"aoi.max_visible","value":0,"text":"0","live":true}]`},
		{"GET /api/v1/settings?key=aoi.radios", "", 400, "aoi.radius"},
		{"PATCH /api/v1/settings", `{"aoi.radius": 25}`, 200, `"value":25,`},
		{"PATCH /api/v1/settings", `{"sync.budget": "8KiB"}`, 200, `"value":8192,`},
		{"PATCH /api/v1/settings", `{"aoi.radius": -1}`, 400, "aoi.radius"},
		{"PATCH /api/v1/settings", `{"aoi.radius": null}`, 400, "null"},
		{"PATCH /api/v1/settings", `{"aoi.radius": 1} {}`, 400, "more follows"},
		{"PATCH /api/v1/settings", `{"aoi.radius": 1`, 400, "JSON"},
		{"PATCH /api/v1/settings", strings.Repeat(" ", maxBody+1), 413, "longer"},
		{"GET /api/v1/zones", "", 200, `{"name":"default","relays":[{"name":"one","role":"origin","address":"127.0.0.1:4001","players":2,`},
		{"GET /console/map?room=3", "", 200, "\x05\x00\x00\x00\x01\x00\x00\x00\x01\x00\x00\x00\x03\x00\x00\x00" +
			"\x07\x00\x00\x00\x01\x00\x00\x00\x00\x00\x80\x3f\x00\x00\x00\xc0" +
			"\x00\x00\x00\x00\x09\x00\x00\x00\x01\x00\x00\x00\x00\x00\x80\x3f\x00\x00\x00\x40"},
		{"GET /console/vendor/", "", 404, ""},
		{"GET /metrics", "", 200, "throng_players 0"},
		{"GET /debug/pprof/heap", "", 404, ""},
	} {
		if status, body := f.do(c.route, c.body); status != c.status || !strings.Contains(body, c.want) {
			t.Errorf("%s %.40s: got %d %.300q, want %d with %q", c.route, c.body, status, body, c.status, c.want)
		}
	}
	if _, body := f.do("GET /api/v1/settings", ""); strings.Contains(body, ":secret@") {
		t.Error("the settings show a password")
	}
}

func TestReadinessFollowsTheEngine(t *testing.T) {
	f := newFake(t, "")
	f.ready = false
	ready, _ := f.do("GET /readyz", "")
	healthy, _ := f.do("GET /healthz", "")
	if ready != http.StatusServiceUnavailable || healthy != http.StatusOK {
		t.Errorf("/readyz gave %d, and /healthz %d", ready, healthy)
	}
}

func TestEveryValueCanBeSentBack(t *testing.T) {
	from := newFake(t, "", "sync.rings=[{beyond = 0.5, rate = 0.25}]", "sync.budget=1GiB", `token.key_files=['a "b"\<.pem']`, "cell.grace=90s", "governor.enabled=true")
	to := newFake(t, "")
	body, _ := json.Marshal(from.config.Values())
	if status, answer := to.do("PATCH /api/v1/settings", string(body)); status != http.StatusOK {
		t.Fatal(answer)
	}
	if differ := config.Diff(from.config, to.config); len(differ) > 0 {
		t.Errorf("these differ: %v", differ)
	}
}

func TestZonesComeFromTheHook(t *testing.T) {
	f := newFake(t, "")
	f.options.Zones = func() ([]Zone, error) { return []Zone{{Name: "north"}}, nil }
	if _, body := f.do("GET /api/v1/zones", ""); !strings.Contains(body, "north") {
		t.Error(body)
	}
	f.options.Zones = func() ([]Zone, error) { return nil, errors.New("NATS is down") }
	if status, body := f.do("GET /api/v1/zones", ""); status != http.StatusServiceUnavailable || !strings.Contains(body, "NATS is down") {
		t.Error(status, body)
	}
}

func TestProfiler(t *testing.T) {
	f := newFake(t, "", "admin.pprof=true")
	for path, want := range map[string]string{
		"goroutine?debug=1":   "TestProfiler",
		"profile?seconds=1":   "\x1f\x8b",
		"profile?seconds=301": "too long",
		"nothing":             "no such profile",
	} {
		if _, body := f.get(t, "/debug/pprof/"+path); !strings.Contains(body, want) {
			t.Errorf("%s: got %.100q", path, body)
		}
	}
}

func TestTheConsoleLoadsOnlyItsOwnFiles(t *testing.T) {
	f := newFake(t, "")
	response, page := f.get(t, "/")
	if policy := response.Header.Get("Content-Security-Policy"); !strings.HasPrefix(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") {
		t.Errorf("the policy is %q", policy)
	}
	links := regexp.MustCompile(`(?:src|href)="([^"]*)"`).FindAllStringSubmatch(page, -1)
	for _, link := range links {
		if status, _ := f.do("GET /"+link[1], ""); status != http.StatusOK {
			t.Errorf("%s: got %d", link[1], status)
		}
	}
	if len(links) == 0 {
		t.Error("the page links to nothing")
	}
}

func TestClient(t *testing.T) {
	f := newFake(t, testToken)
	client, _ := NewClient(f.Addr(), config.NewSecret(testToken))
	var kicked Kicked
	if err := client.Call(t.Context(), http.MethodPost, "/players/2/kick", Kick{Text: "Idle"}, &kicked); err != nil || kicked.Player != 2 || f.kickText != "Idle" {
		t.Errorf("got %v, %v and %q", kicked, err, f.kickText)
	}
	for address, want := range map[string]string{
		":9": "http://127.0.0.1:9", "9": "http://127.0.0.1:9", "relay": "http://relay:4003", "https://relay/a/": "https://relay/a",
		"udp://relay": "", "a b": "", "off": "",
	} {
		if got, err := baseURL(address); got != want || (err == nil) != (want != "") {
			t.Errorf("%s: got %q, %v", address, got, err)
		}
	}
}

func TestDocsNameEveryRouteAndField(t *testing.T) {
	docs, err := os.ReadFile("../../docs/admin.md")
	if err != nil {
		t.Fatal(err)
	}
	var names []string
	for route := range new(Server).api() {
		names = append(names, route)
	}
	for _, answer := range []any{Status{}, Player{}, Explanation{}, Setting{}, ZoneRelay{}, Object{}, Field{}, Traffic{}, WholeStates{}} {
		for field := range reflect.TypeOf(answer).Fields() {
			names = append(names, field.Tag.Get("json"))
		}
	}
	for _, name := range names {
		if !strings.Contains(string(docs), "`"+name+"`") {
			t.Errorf("docs/admin.md lacks %s", name)
		}
	}
}

func FuzzBodies(f *testing.F) {
	f.Add(`{"aoi.radius": 25, "sync.rings": [{"beyond": 0.5, "rate": 1}]}`)
	f.Add(`{"text": "Idle"}`)
	server := newFake(f, "")
	f.Fuzz(func(t *testing.T, body string) {
		server.config = config.Default()
		for _, route := range []string{"PATCH /api/v1/settings", "POST /api/v1/players/1/kick"} {
			if status, answer := server.do(route, body); status >= 500 || !json.Valid([]byte(answer)) {
				t.Errorf("%s: got %d %s", route, status, answer)
			}
		}
		if err := server.config.Validate(); err != nil {
			t.Errorf("bad settings were taken: %v", err)
		}
	})
}

func TestDetachNeedsACellOfTheRelaysOwn(t *testing.T) {
	const route = "POST /api/v1/cell/detach"
	origin, edge := newFake(t, ""), newFake(t, "", "cluster.url=nats://127.0.0.1:1", "cluster.role=edge")
	if status, body := origin.do(route, ""); status != http.StatusOK || body != `{"detached":true}`+"\n" {
		t.Errorf("with a cell: got %d %s", status, body)
	}
	origin.ready = false
	if status, body := origin.do(route, ""); status != http.StatusNotFound {
		t.Errorf("without a cell: got %d %s", status, body)
	}
	if status, body := edge.do(route, ""); status != http.StatusConflict || !strings.Contains(body, "at the origin") {
		t.Errorf("on an edge: got %d %s", status, body)
	}
}
