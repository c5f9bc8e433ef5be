// Package engine runs the relay: one loop, and the lanes on which players take their turns.
//
// The loop owns the replica and the roster. It changes the world, and then lends it read-only to the players'
// goroutines for a fan-out. Other goroutines reach it through its mailbox. Inputs never pass through it.
package engine

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"

	"github.com/throng-relay/throng/internal/celllink"
	"github.com/throng-relay/throng/internal/config"
	"github.com/throng-relay/throng/internal/recorder"
	"github.com/throng-relay/throng/internal/replica"
	"github.com/throng-relay/throng/internal/roster"
	"github.com/throng-relay/throng/internal/schedule"
	"github.com/throng-relay/throng/internal/session"
	"github.com/throng-relay/throng/internal/telemetry"
	"github.com/throng-relay/throng/internal/transport"
	"github.com/throng-relay/throng/internal/wire"
)

// ErrClosed is returned by an Engine that has been closed.
var ErrClosed = errors.New("the relay has stopped")

// Options say how to start an Engine.
type Options struct {
	Config  config.Config
	Secrets config.Secrets
	Monitor *telemetry.Monitor
	Cluster Cluster         // nil for a relay that stands alone
	Create  recorder.Create // nil records to real files

	// Network and CellListeners are closed with the Engine. With no listeners, it opens those of cell.listen.
	Network       transport.Network
	CellListeners []net.Listener
}

// An Engine is a running relay. Its methods are safe from any goroutine.
type Engine struct {
	loop     *loop // only work in the mailbox may touch it
	mailbox  *schedule.Mailbox
	monitor  *telemetry.Monitor
	network  transport.Network
	cells    *celllink.Acceptor
	portals  *roster.Portals
	drainFor time.Duration

	draining atomic.Bool
	stop     context.CancelFunc
	closing  sync.Once
}

// Start binds every port and starts the relay.
func Start(o Options) (*Engine, error) {
	ctx, stop := context.WithCancel(context.Background())
	cfg, mailbox, cell := o.Config, schedule.NewMailbox(), replica.New(o.Config, o.Cluster, o.Monitor)
	shared := &session.Shared{Players: cfg.Players, Monitor: o.Monitor, Clock: schedule.NewClock(), Source: &cell.Source}
	players, err := roster.New(ctx, roster.Options{
		Config: cfg, Secrets: o.Secrets, Shared: shared, Cell: cell, Network: o.Network, Cluster: o.Cluster, Mailbox: mailbox,
	})
	edge := o.Cluster != nil && cfg.Cluster.Role == config.RoleEdge
	cells := celllink.NewAcceptor(ctx, celllink.Options{
		Secret: o.Secrets.Cell.Bytes(), Plain: cfg.Players.Protocol == config.ProtocolPlain, Zone: cfg.Cluster.Zone, Backlog: cfg.Cell.Backlog,
		Monitor: o.Monitor, Mailbox: mailbox,
	})
	e := &Engine{mailbox: mailbox, monitor: o.Monitor, network: o.Network, cells: cells, portals: players.Portals, drainFor: cfg.Drain.Timeout, stop: stop}
	e.loop = &loop{
		config: cfg, edge: edge, mailbox: mailbox, monitor: o.Monitor, clock: shared.Clock, shared: shared, cells: cells, cell: cell, roster: players,
		lanes: lanes{clock: shared.Clock, network: o.Network},
	}
	if err == nil {
		err = e.listen(o)
	}
	if err != nil {
		stop()
		mailbox.Close()
		return nil, errors.Join(err, e.release())
	}
	e.loop.recorder = recorder.New(cfg, cell, players, shared, o.Create)
	e.loop.publishGauges()
	go e.loop.run(ctx)
	return e, nil
}

// A server hands the network's connections to the lobby, and sends each batch of inputs to the cell together.
type server struct {
	*roster.Lobby
	cells *celllink.Acceptor
}

func (s server) AfterReads() { s.cells.Flush() }

func (e *Engine) listen(o Options) (err error) {
	if err := e.network.Listen(server{e.loop.roster.Lobby, e.cells}); err != nil {
		return err
	}
	if err := e.portals.Listen(o.Config.Portal.Listen, o.Secrets.Portal); err != nil {
		return err
	}
	if o.CellListeners == nil && !e.loop.edge {
		o.CellListeners, err = celllink.Listen(o.Config.Cell.Listen)
	}
	e.cells.Serve(o.CellListeners)
	return err
}

// WelcomeAddrs returns the addresses of the welcome port.
func (e *Engine) WelcomeAddrs() []netip.AddrPort { return e.network.Addrs() }

// CellAddrs returns the URLs at which a cell can attach.
func (e *Engine) CellAddrs() []string { return e.cells.Addrs() }

// Ready says whether a cell is attached and the relay is not draining.
func (e *Engine) Ready() bool { return e.cells.Attached() != nil && !e.draining.Load() }

// Apply takes over the settings that can change while the relay runs, and reads the token keys again. After an error
// nothing has changed.
func (e *Engine) Apply(cfg config.Config) error {
	err := ErrClosed
	e.mailbox.Ask(func() { err = e.loop.configure(cfg) })
	return err
}

// Retune makes a setting that the cell can also change take the configured value, even if that is the same as before.
// It ignores other keys.
func (e *Engine) Retune(key string) { e.mailbox.Ask(func() { e.loop.cell.Retune(key) }) }

// DetachCell ends the link of the attached cell, and says whether there was one. Players are kept for the next.
func (e *Engine) DetachCell() (attached bool) {
	e.mailbox.Ask(func() {
		attached = e.loop.cell.Link != nil
		if attached {
			e.loop.linkErr = &celllink.Error{Reason: wire.ReasonKicked, Text: "an operator has detached the cell"}
		}
	})
	e.mailbox.Ask(func() {}) // the link ends with the step that took the request
	return attached
}

// Drain refuses joins, and ends every player with a reason once it has its reliable messages. It returns when all have
// confirmed that or gone silent, or when ctx or drain.timeout ends. Close must follow.
func (e *Engine) Drain(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, e.drainFor)
	defer cancel()
	e.draining.Store(true)
	e.mailbox.Ask(e.loop.drain)
	ticker := time.NewTicker(sweepEvery)
	defer ticker.Stop()
	for {
		left := 0
		e.mailbox.Ask(func() { left = e.loop.roster.Remaining() })
		if left == 0 {
			return nil
		}
		select {
		case <-ticker.C:
		case <-ctx.Done():
			e.monitor.Log.Warn().Int("players", left).Msg("drain ended before these players confirmed their last messages")
			return nil
		}
	}
}

// Close stops the relay at once, and waits for its goroutines.
func (e *Engine) Close() (err error) {
	e.closing.Do(func() {
		e.draining.Store(true)
		e.stop()
		<-e.mailbox.Closed()
		err = e.release()
	})
	return err
}

func (e *Engine) release() error {
	return errors.Join(e.cells.Close(), e.loop.roster.Close(), e.network.Close())
}
