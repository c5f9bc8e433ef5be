// Package engine is the relay: it joins the sockets, the cell link and the world.
//
// An input's way:  door → conn → inbound → uplink → the cell
// A state's way:   the cell → cellLink → ops → world → fan-out → player → conn
//
// The socket loops own the first way, under each conn's lock. One goroutine, the loop, owns the
// world and the list of players, and lends them to the players' goroutines during a fan-out.
package engine

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"github.com/throng-relay/throng/internal/config"
	"github.com/throng-relay/throng/internal/frames"
	"github.com/throng-relay/throng/internal/link"
	"github.com/throng-relay/throng/internal/metrics"
	"github.com/throng-relay/throng/internal/portal"
	"github.com/throng-relay/throng/internal/token"
	"github.com/throng-relay/throng/internal/udp"
	"github.com/throng-relay/throng/internal/wire"
	"github.com/throng-relay/throng/internal/world"
)

// Options say how to start an Engine.
type Options struct {
	Config  config.Config
	Secrets config.Secrets
	Log     zerolog.Logger
	Metrics *metrics.Set // nil for a set that nobody reads
	Cluster Cluster      // nil for a relay that stands alone

	// Network and CellListeners, if set, are used in place of real sockets, and closed with the Engine.
	Network       udp.Network
	CellListeners []net.Listener
	// BeforeServe, for tests, runs on a player's goroutine at the start of each of its turns.
	BeforeServe func(wire.PlayerID)
}

// An Engine is a running relay. Its methods are safe from any goroutine.
type Engine struct {
	// Fixed at the start.
	fixed       config.Config // for the settings that need a restart
	secrets     config.Secrets
	plain       bool
	edge        bool
	cluster     Cluster
	direct      *portal.Direct // nil without a portal secret
	portalAddr  net.Addr
	born        time.Time
	log         logs
	count       *counters
	network     udp.Network
	welcome     udp.Listener
	listeners   []net.Listener
	door        *door
	beforeServe func(wire.PlayerID)

	// Any goroutine.
	mailbox   mailbox
	earliest  atomic.Int64             // no conn needs a flush before this time since born
	attached  atomic.Pointer[cellLink] // set when a cell has proved itself, and cleared by the loop
	draining  atomic.Bool
	transfers atomic.Int64    // under way
	ctx       context.Context // ends with Close
	stop      context.CancelFunc
	stopped   chan struct{} // closed when the loop has ended
	running   sync.WaitGroup
	closing   sync.Once

	// The loop. During a fan-out, players' goroutines read these.
	config    config.Config
	now       time.Time
	world     *world.World
	frames    *frames.States
	cell      *cellLink
	cellState cellState
	roster    roster
	admission admission
	redirects redirects
	arrivals  arrivals
	fanOut    fanOut
	governor  governor
	verifier  *token.Verifier
	useTokens bool
	schedule  schedule
}

// Start binds every port and starts the relay.
func Start(options Options) (*Engine, error) {
	cfg := options.Config
	if options.Metrics == nil {
		options.Metrics = metrics.New()
	}
	e := &Engine{
		fixed: cfg, secrets: options.Secrets, plain: cfg.Players.Protocol == config.ProtocolPlain,
		edge: options.Cluster != nil && cfg.Cluster.Role == config.RoleEdge, cluster: options.Cluster, arrivals: newArrivals(),
		born: time.Now(), log: newLogs(options.Log), count: newCounters(options.Metrics),
		network: options.Network, listeners: options.CellListeners, beforeServe: options.BeforeServe,
		mailbox: newMailbox(), stopped: make(chan struct{}),
		config: cfg, roster: newRoster(), admission: newAdmission(), redirects: newRedirects(cfg.Redirect),
		verifier: token.NewVerifier(nil, cfg.Cluster.Zone, cfg.Token.MaxLife),
	}
	e.now = e.born
	e.ctx, e.stop = context.WithCancel(context.Background())
	e.door = newDoor(e)
	e.resetWorld()
	err := e.configure(cfg)
	if err == nil {
		err = e.listen()
	}
	if err != nil {
		e.stop()
		return nil, errors.Join(err, e.closeSockets())
	}
	options.Metrics.WatchNetwork(e.network.Stats)
	e.publishGauges()
	for _, listener := range e.listeners {
		e.running.Go(func() { e.acceptCells(listener) })
	}
	go e.run()
	return e, nil
}

func (e *Engine) listen() (err error) {
	if e.network == nil {
		e.network, err = udp.New(udp.Options{
			Portable: e.fixed.Net.Portable, NoGSO: !e.fixed.Net.GSO, ReadPause: e.fixed.Net.ReadPause,
			AfterReads: e.afterReads, Log: e.log.Logger,
		})
		if err != nil {
			return err
		}
	} else if simulated, ok := e.network.(interface{ SetAfterReads(func()) }); ok {
		simulated.SetAfterReads(e.afterReads)
	}
	if e.welcome, err = e.network.Listen(e.fixed.Welcome.Listen, e.door); err != nil {
		return fmt.Errorf("welcome.listen: %w", err)
	}
	if err := e.listenForPortals(); err != nil || e.listeners != nil || e.edge {
		return err
	}
	for _, url := range e.fixed.Cell.Listen {
		listener, err := link.Listen(url)
		if err != nil {
			return fmt.Errorf("cell.listen: %w", err)
		}
		e.listeners = append(e.listeners, listener)
	}
	return nil
}

// afterReads sends the inputs of a batch of datagrams to the cell together.
func (e *Engine) afterReads() {
	if cell := e.attached.Load(); cell != nil {
		cell.uplink.flush()
	}
}

// WelcomeAddrs returns the addresses of the welcome port.
func (e *Engine) WelcomeAddrs() []netip.AddrPort { return e.welcome.Addrs() }

// CellAddrs returns the URLs at which a cell can attach.
func (e *Engine) CellAddrs() []string {
	urls := make([]string, len(e.listeners))
	for i, listener := range e.listeners {
		urls[i] = listener.Addr().Network() + "://" + listener.Addr().String()
	}
	return urls
}

// Ready says whether a cell is attached and the relay is not draining.
func (e *Engine) Ready() bool { return e.attached.Load() != nil && !e.draining.Load() }

// since returns the engine's own measure of a time.
func (e *Engine) since(t time.Time) time.Duration { return t.Sub(e.born) }
