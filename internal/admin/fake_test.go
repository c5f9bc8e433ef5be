package admin

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"github.com/throng-relay/throng/internal/config"
	"github.com/throng-relay/throng/internal/inspect"
	"github.com/throng-relay/throng/internal/metrics"
)

const testToken = "0123456789abcdef"

// A fake stands in for the engine and the settings.
type fake struct {
	*Server
	config   config.Config
	ready    bool
	kickText string
}

func newFake(t testing.TB, token string, settings ...string) *fake {
	t.Helper()
	c, err := config.Source{Set: append(settings, "admin.listen=127.0.0.1:0")}.Load()
	if err != nil {
		t.Fatal(err)
	}
	f := &fake{config: c, ready: true}
	f.Server, err = Start(Options{Engine: f, Settings: f, Metrics: metrics.New(), Token: config.NewSecret(token), Log: zerolog.Nop()})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { f.Close() })
	return f
}

// do takes "METHOD /path", and headers as "Name: value".
func (f *fake) do(route, body string, headers ...string) (int, string) {
	method, path, _ := strings.Cut(route, " ")
	r := httptest.NewRequest(method, "http://127.0.0.1:4003"+path, strings.NewReader(body))
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		if r.Header.Set(name, value); name == "Host" {
			r.Host = value
		}
	}
	w := httptest.NewRecorder()
	f.http.Handler.ServeHTTP(w, r)
	return w.Code, w.Body.String()
}

func (f *fake) get(t *testing.T, path string) (*http.Response, string) {
	t.Helper()
	response, err := http.Get("http://" + f.Addr() + path)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	return response, string(body)
}

func (f *fake) Config() config.Config  { return f.config }
func (f *fake) Ready() bool            { return f.ready }
func (f *fake) Status() inspect.Status { return inspect.Status{Players: 2, Radius: 50} }

func (f *fake) DetachCell() bool { return f.ready }

func (f *fake) Set(values map[string]string) (err error) {
	for key, value := range values {
		if f.config, err = f.config.With(key, value); err != nil {
			break
		}
	}
	return err
}

func (f *fake) WelcomeAddrs() []netip.AddrPort {
	return []netip.AddrPort{netip.MustParseAddrPort("127.0.0.1:4001")}
}

func (f *fake) Players() []inspect.PlayerInfo {
	return []inspect.PlayerInfo{
		{ID: 1, Session: "a1", Name: "Ann", Address: netip.MustParseAddrPort("[2001:db8::1]:5000"), RTT: time.Millisecond, HasFocus: true, X: 3, Y: 4},
		{ID: 2, Name: "<b>Bo</b>", RTT: 2500 * time.Microsecond, OtherFoci: [][2]float32{{5, 6}}},
	}
}

func (f *fake) Player(id uint32) (inspect.PlayerInfo, []uint32, bool) {
	i := slices.IndexFunc(f.Players(), func(p inspect.PlayerInfo) bool { return p.ID == id })
	return f.Players()[max(i, 0)], []uint32{9, 7}, i >= 0
}

func (f *fake) Kick(id uint32, text string) bool {
	f.kickText = text
	_, _, ok := f.Player(id)
	return ok
}

func (f *fake) Why(_, object uint32) (inspect.Explanation, error) {
	if object != 7 {
		return inspect.Explanation{}, errors.New("no such object")
	}
	return inspect.Explanation{Visible: true, Rule: "owner", Text: "it is the player's own"}, nil
}

func (f *fake) Map(room uint32, _ int) inspect.Map {
	return inspect.Map{Rooms: []uint32{room}, Total: 5, Objects: []inspect.MapObject{{ID: 7, Owner: 1, X: 1, Y: -2, Parent: 9, Private: true, Size: 1, Range: 2}}}
}

func (f *fake) Object(id uint32) (inspect.ObjectInfo, error) {
	if id != 7 {
		return inspect.ObjectInfo{}, errors.New("no such object")
	}
	return inspect.ObjectInfo{ID: 7, Layout: "x:f32", Fields: []inspect.Field{{Name: "x", Value: "NaN"}}}, nil
}
