package admin

import (
	"errors"
	"maps"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"
)

func privateRoutes(f *fake) []string {
	routes := append(slices.Collect(maps.Keys(f.api())), "GET /metrics", "GET /console/map", "GET /console/totals", "GET /debug/pprof/")
	for i := range routes {
		routes[i] = strings.NewReplacer("{player}", "1", "{object}", "7").Replace(routes[i])
	}
	return routes
}

func TestTheTokenGuardsAllButProbesAndFiles(t *testing.T) {
	f := newFake(t, testToken, "admin.pprof=true")
	for _, route := range privateRoutes(f) {
		for _, wrong := range []string{"", "Bearer", "Bearer " + testToken[1:], "Bearer " + testToken + "0", "Basic " + testToken} {
			if status, _ := f.do(route, "", "Authorization: "+wrong); status != http.StatusUnauthorized {
				t.Errorf("%s with %q: got %d", route, wrong, status)
			}
		}
		if status, body := f.do(route, "", "Authorization: bearer "+testToken); status != http.StatusOK && !strings.Contains(body, "no setting is named") {
			t.Errorf("%s with the token: got %d %s", route, status, body)
		}
	}
	for _, route := range []string{"GET /healthz", "GET /readyz", "GET /", "GET /console/main.js"} {
		if status, _ := f.do(route, ""); status != http.StatusOK {
			t.Errorf("%s: got %d", route, status)
		}
	}
}

func TestForeignPagesCanNeitherReadNorChange(t *testing.T) {
	f := newFake(t, "", "admin.pprof=true")
	for _, route := range append(privateRoutes(f), "GET /readyz", "GET /") {
		for _, header := range []string{
			"Host: rebound.example:4003", "Host: localhost.example", "Host: 127.0.0.1.example",
			"Origin: http://other.example", "Origin: null", "Origin: http://127.0.0.1:8080",
			"Sec-Fetch-Site: cross-site", "Sec-Fetch-Site: same-site",
		} {
			if status, _ := f.do(route, `{"aoi.radius": 1}`, header); status != http.StatusForbidden {
				t.Errorf("%s with %s: got %d", route, header, status)
			}
		}
	}
	if f.config.AOI.Radius == 1 {
		t.Error("a setting has changed")
	}
}

func TestOperatorsAreLetIn(t *testing.T) {
	f := newFake(t, testToken, "admin.hosts=Relay.Example")
	for _, headers := range [][]string{
		{"Host: localhost:9"}, {"Host: [::1]:4003"}, {"Host: [::1]"}, {"Host: "}, {"Host: relay.example.:443"},
		{"Origin: http://127.0.0.1:4003"},
		{"Origin: https://proxy.example", "Sec-Fetch-Site: same-origin"},
		{"Sec-Fetch-Site: cross-site", "Sec-Fetch-Dest: document"},
		{"Host: unlisted.example", "Authorization: Bearer " + testToken},
	} {
		if status, body := f.do("GET /", "", headers...); status != http.StatusOK {
			t.Errorf("%q: got %d %s", headers, status, body)
		}
	}
}

func TestConnectionsPastTheLimitAreClosed(t *testing.T) {
	f := newFake(t, "")
	var last net.Conn
	for range maxConnections + 1 {
		conn, err := net.Dial("tcp", f.Addr())
		if err != nil {
			t.Fatal(err)
		}
		defer conn.Close()
		last = conn
	}
	if err := last.SetDeadline(time.Now().Add(readTimeout / 2)); err != nil {
		t.Fatal(err)
	}
	if _, err := last.Read(make([]byte, 1)); err == nil || errors.Is(err, os.ErrDeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}
