package admin

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"

	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/throng-relay/throng/internal/settings"
)

const maxScrapes = 8

// An endpoint returns what to send as JSON.
type endpoint func(*http.Request) (any, error)

func (s *Server) api() map[string]endpoint {
	return map[string]endpoint{
		"GET /api/v1/status":                        s.status,
		"GET /api/v1/players":                       s.players,
		"GET /api/v1/players/{player}":              s.player,
		"GET /api/v1/players/{player}/why/{object}": s.why,
		"POST /api/v1/players/{player}/kick":        s.kick,
		"GET /api/v1/objects/{object}":              s.object,
		"GET /api/v1/traffic":                       s.traffic,
		"POST /api/v1/cell/detach":                  s.detachCell,
		"GET /api/v1/settings":                      s.settings,
		"PATCH /api/v1/settings":                    s.changeSettings,
		"GET /api/v1/zones":                         s.zones,
	}
}

func (s *Server) routes(g *guard, profiler bool) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", s.ready)
	mux.Handle("GET /metrics", g.private(promhttp.HandlerFor(s.options.Metrics.Registry, promhttp.HandlerOpts{MaxRequestsInFlight: maxScrapes})))
	for pattern, handler := range s.api() {
		mux.Handle(pattern, g.private(handler))
	}
	mux.HandleFunc("GET /{$}", serveConsole)
	mux.HandleFunc("GET /console/", serveConsole)
	mux.Handle("GET /console/map", g.private(http.HandlerFunc(s.serveMap)))
	mux.Handle("GET /console/totals", g.private(endpoint(s.totals)))
	mux.Handle("GET /console/elsewhere", g.private(endpoint(s.elsewhere)))
	mux.Handle("GET /console/departure", g.private(endpoint(s.departure)))
	mux.Handle("POST /console/timeline", g.private(endpoint(s.timeline)))
	if profiler {
		mux.Handle("GET /debug/pprof/{name...}", g.private(http.HandlerFunc(serveProfile)))
	}
	return mux
}

func (s *Server) ready(w http.ResponseWriter, _ *http.Request) {
	if err := s.unready(); err != nil {
		http.Error(w, "not ready: "+err.Error(), http.StatusServiceUnavailable)
		return
	}
	fmt.Fprintln(w, "ok")
}

// unready says why players should not be sent here.
func (s *Server) unready() error {
	if !s.options.Engine.Ready() {
		return errors.New("no cell is attached, or the relay is draining")
	}
	if s.options.Refusal != nil {
		return s.options.Refusal()
	}
	return nil
}

func (e endpoint) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	value, err := e(r)
	if err != nil {
		writeError(w, err)
		return
	}
	writeJSON(w, http.StatusOK, value)
}

// An Error is a refusal by the API.
type Error struct {
	Status  int    `json:"-"`
	Message string `json:"error"`
}

func (e *Error) Error() string { return e.Message }

func failf(status int, format string, args ...any) *Error {
	return &Error{Status: status, Message: fmt.Sprintf(format, args...)}
}

func writeError(w http.ResponseWriter, err error) {
	refusal, ok := errors.AsType[*Error](err)
	if !ok {
		refusal = failf(http.StatusInternalServerError, "%v", err)
	}
	writeJSON(w, refusal.Status, refusal)
}

func writeJSON(w http.ResponseWriter, status int, value any) {
	body, err := json.Marshal(value)
	if err != nil {
		writeError(w, err)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(append(body, '\n')) // fails only if the client has gone
}

// readJSON leaves dst as it is if the body is empty.
func readJSON(r *http.Request, dst any) error {
	decoder := json.NewDecoder(r.Body)
	decoder.DisallowUnknownFields()
	err := decoder.Decode(dst)
	if err == nil {
		if _, err = decoder.Token(); err == nil {
			err = errors.New("more follows it")
		}
	}
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return failf(http.StatusRequestEntityTooLarge, "the body is longer than %d bytes", maxBody)
	} else if !errors.Is(err, io.EOF) {
		return failf(http.StatusBadRequest, "the body is not the JSON object that this route takes: %v", err)
	}
	return nil
}

func parseNumber(name, text string) (uint32, error) {
	n, err := strconv.ParseUint(text, 10, 32)
	if err != nil {
		return 0, failf(http.StatusBadRequest, "%s: %s is not a whole number from 0 to 4294967295", name, settings.Quote(text))
	}
	return uint32(n), nil
}

func pathNumber(r *http.Request, name string) (uint32, error) {
	return parseNumber(name, r.PathValue(name))
}

// queryNumber returns 0 for a parameter that is left out.
func queryNumber(r *http.Request, name string) (uint32, error) {
	if text := r.URL.Query().Get(name); text != "" {
		return parseNumber(name, text)
	}
	return 0, nil
}
