// Package admin serves the admin port: probes, metrics, the API and the console. Client is the API's other end.
//
// A request passes the guard (guard.go) and then a route (routes.go). Nothing runs between requests.
package admin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log"
	"net"
	"net/http"
	"net/netip"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"github.com/throng-relay/throng/internal/config"
	"github.com/throng-relay/throng/internal/inspect"
	"github.com/throng-relay/throng/internal/logging"
	"github.com/throng-relay/throng/internal/metrics"
	"github.com/throng-relay/throng/internal/telemetry"
)

const (
	maxConnections = 256
	maxHeader      = 16 << 10
	maxBody        = 64 << 10
	readTimeout    = 10 * time.Second
	writeTimeout   = 30 * time.Second
	idleTimeout    = 2 * time.Minute
)

// Engine is what the server needs of *engine.Engine.
type Engine interface {
	Ready() bool
	DetachCell() bool
	WelcomeAddrs() []netip.AddrPort
	Status() inspect.Status
	Players() []inspect.PlayerInfo
	Player(id uint32) (info inspect.PlayerInfo, view []uint32, ok bool)
	Kick(id uint32, text string) bool
	Why(player, object uint32) (inspect.Explanation, error)
	Object(id uint32) (inspect.ObjectInfo, error)
	Map(room uint32, limit int) inspect.Map
}

// Settings are the relay's settings, as the operator last gave them.
type Settings interface {
	Config() config.Config
	// Set changes all of the values or none.
	Set(values map[string]string) error
}

// Options tie a server to its relay.
type Options struct {
	Engine   Engine
	Settings Settings
	Metrics  *metrics.Set
	Token    config.Secret
	Log      zerolog.Logger
	Version  string

	// Name is the relay's in its cluster. Empty is cluster.name, or the host's.
	Name string
	// Departures may be nil.
	Departures *telemetry.Departures
	// Search, if it is not nil, looks for players on the cluster's other relays.
	Search func(ctx context.Context, text string) []Matches
	// Zones lists the cluster. If it is nil, the relay lists itself.
	Zones func() ([]Zone, error)
	// Refusal, if it is not nil, says why the cluster does not let the relay serve.
	Refusal func() error
}

// A Server is a running admin port.
type Server struct {
	options  Options
	started  time.Time
	listener net.Listener
	http     *http.Server
	served   chan error

	connections atomic.Int32
}

// Start binds admin.listen and serves until Close.
func Start(options Options) (*Server, error) {
	settings := options.Settings.Config().Admin
	listener, err := net.Listen("tcp", settings.Listen)
	if err != nil {
		return nil, fmt.Errorf("admin.listen: %w", err)
	}
	host, _ := os.Hostname() // a name is only a courtesy here
	options.Name = cmp.Or(options.Name, options.Settings.Config().Cluster.Name, host)
	s := &Server{options: options, started: time.Now(), listener: listener, served: make(chan error, 1)}
	guard := newGuard(settings, options.Token)
	s.http = &http.Server{
		Handler:        guard.protect(s.routes(guard, settings.Pprof)),
		MaxHeaderBytes: maxHeader,
		ReadTimeout:    readTimeout,
		WriteTimeout:   writeTimeout,
		IdleTimeout:    idleTimeout,
		ConnState:      s.limitConnections,
		ErrorLog:       log.New(errorLog{logging.Limited(options.Log)}, "", 0),
	}
	go func() { s.served <- s.http.Serve(listener) }()
	return s, nil
}

// Addr returns the bound host:port.
func (s *Server) Addr() string { return s.listener.Addr().String() }

// Close ends every request and frees the port. Call it once.
func (s *Server) Close() error {
	err := s.http.Close()
	if served := <-s.served; !errors.Is(served, http.ErrServerClosed) {
		err = errors.Join(err, fmt.Errorf("admin.listen: %w", served))
	}
	return err
}

// limitConnections keeps the admin port from using up the descriptors that players need.
func (s *Server) limitConnections(conn net.Conn, state http.ConnState) {
	switch state {
	case http.StateNew:
		if s.connections.Add(1) > maxConnections {
			conn.Close()
		}
	case http.StateClosed, http.StateHijacked:
		s.connections.Add(-1)
	}
}

// errorLog passes the HTTP server's own complaints to the relay's log.
type errorLog struct{ log zerolog.Logger }

func (l errorLog) Write(line []byte) (int, error) {
	l.log.Warn().Str("error", strings.TrimSpace(string(line))).Msg("admin port")
	return len(line), nil
}
