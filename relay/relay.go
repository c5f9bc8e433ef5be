// Package relay runs a Throng relay inside a Go program. It is what `throng run` calls, and takes the same settings.
package relay

import (
	"context"
	"errors"
	"io"
	"sync"

	"github.com/throng-relay/throng/internal/admin"
	"github.com/throng-relay/throng/internal/cluster"
	"github.com/throng-relay/throng/internal/config"
	"github.com/throng-relay/throng/internal/engine"
	"github.com/throng-relay/throng/internal/limits"
	"github.com/throng-relay/throng/internal/logging"
	"github.com/throng-relay/throng/internal/metrics"
	"github.com/throng-relay/throng/internal/telemetry"
	"github.com/throng-relay/throng/internal/transport/web"
)

// ErrConfig matches, with [errors.Is], each error that is a fault in the settings. Trying again will not help.
var ErrConfig = errors.New("bad configuration")

// configError matches ErrConfig without adding words to a message that already names the file and the key.
type configError struct{ error }

func (e configError) Is(target error) bool { return target == ErrConfig }
func (e configError) Unwrap() error        { return e.error }

// Options say where a relay's settings come from. Set wins over Env, Env over File, and File over the defaults.
type Options struct {
	File    string    // a TOML file, or empty
	Set     []string  // KEY=VALUE, as for --set
	Env     []string  // NAME=VALUE, as from os.Environ; the process's own variables are not read
	Log     io.Writer // nil discards the log; one that blocks loses lines, and never holds up the game
	Version string    // shown in the log, the admin API and the console
}

// Addrs are the addresses that a relay has bound, with any port 0 resolved.
type Addrs struct {
	Welcome []string // host:port
	Cell    []string // URLs
	Admin   string   // host:port, or empty if it is off
	Portal  string   // host:port, or empty if it is off
	Web     string   // host:port, or empty if it is off
}

// A Relay is a running relay. Any goroutine may call its methods.
type Relay struct {
	source config.Source
	log    *logging.Log
	engine *engine.Engine
	node   *cluster.Node // nil without a cluster
	admin  *admin.Server // nil if it is off
	web    *web.Network  // nil if it is off
	close  func() error

	mu     sync.Mutex // held for the whole of a change
	config config.Config
}

// Start reads the settings, binds the ports and returns once the relay serves.
func Start(options Options) (*Relay, error) {
	r := &Relay{source: config.Source{File: options.File, Set: options.Set, Env: options.Env}}
	secrets, err := r.load()
	if err != nil {
		return nil, configError{err}
	}
	if options.Log == nil {
		options.Log = io.Discard
	}
	r.log = logging.New(options.Log, r.config.Log.Format, r.config.Log.Level)
	defer r.log.Flush()
	r.warnOfLimits()
	if err := r.serve(secrets, options.Version); err != nil {
		return nil, errors.Join(err, r.stop())
	}
	r.close = sync.OnceValue(func() error {
		defer r.log.Flush()
		defer r.log.Info().Msg("relay stopped")
		return r.stop()
	})
	addrs := r.Addrs()
	r.log.Info().Str("version", options.Version).
		Strs("welcome", addrs.Welcome).Strs("cell", addrs.Cell).Str("admin", addrs.Admin).Str("portal", addrs.Portal).Str("web", addrs.Web).
		Msg("relay started")
	return r, nil
}

func (r *Relay) load() (secrets config.Secrets, err error) {
	if r.config, err = r.source.Load(); err != nil {
		return secrets, err
	}
	if secrets, err = r.config.Secrets(r.source.Env); err != nil {
		return secrets, err
	}
	return secrets, r.config.CheckKeys(secrets)
}

func (r *Relay) warnOfLimits() {
	redirects := r.config.Redirect.Enabled && r.config.Players.Protocol == config.ProtocolNative
	for _, warning := range limits.Check(r.config.Players.Max, redirects, r.config.Redirect.Range()) {
		r.log.Warn().Str("cure", warning.Cure).Msg(warning.Problem)
	}
}

func (r *Relay) serve(secrets config.Secrets, version string) (err error) {
	set := metrics.New()
	set.WatchLog(r.log.Dropped)
	set.WatchCluster(r.clusterHealth)
	monitor := telemetry.New(r.log.Logger, set)
	network, err := r.newNetwork(monitor)
	if err != nil {
		return err
	}
	err = r.startEngine(engine.Options{Config: r.config, Secrets: secrets, Monitor: monitor, Network: network})
	if err != nil || r.config.Admin.Listen == "" {
		return err
	}
	options := admin.Options{Engine: r.engine, Settings: liveSettings{r}, Metrics: set, Token: secrets.Admin, Log: r.log.Logger, Version: version}
	options.Departures = &monitor.Departures
	if r.node != nil {
		options.Name, options.Zones, options.Search, options.Refusal = r.node.Name(), r.zones, r.search, r.node.Refusal
	}
	if r.admin, err = admin.Start(options); err == nil && r.node != nil {
		r.node.SetAdmin(r.admin.Addr())
	}
	return err
}

// Addrs returns where the relay listens.
func (r *Relay) Addrs() Addrs {
	addrs := Addrs{Cell: r.engine.CellAddrs(), Portal: r.engine.PortalAddr()}
	for _, addr := range r.engine.WelcomeAddrs() {
		addrs.Welcome = append(addrs.Welcome, addr.String())
	}
	if r.admin != nil {
		addrs.Admin = r.admin.Addr()
	}
	if r.web != nil {
		addrs.Web = r.web.Addr().String()
	}
	return addrs
}

// Drain refuses joins, flushes reliable messages and tells the players why they must leave. It waits until they have,
// but no longer than ctx and drain.timeout allow. Call Close afterwards.
func (r *Relay) Drain(ctx context.Context) error {
	defer r.log.Flush()
	return r.engine.Drain(ctx)
}

// Close stops the relay at once and frees its ports. Later calls do nothing.
func (r *Relay) Close() error { return r.close() }

// stop closes whatever has been started.
func (r *Relay) stop() (err error) {
	if r.admin != nil {
		err = r.admin.Close()
	}
	if r.engine != nil {
		err = errors.Join(err, r.engine.Close())
	}
	if r.node != nil {
		r.node.Close()
	}
	return err
}
