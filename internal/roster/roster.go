// Package roster is the life of players, from a connection to its end. It carries out what admission decides and what
// the cell answers, on sessions. It belongs to the loop, but for what says otherwise.
//
//	lobby → greet → waiting → joining → playing → end → lobby
//	                   ▲──── the cell is lost ────┘
package roster

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/throng-relay/throng/internal/admission"
	"github.com/throng-relay/throng/internal/config"
	"github.com/throng-relay/throng/internal/limits"
	"github.com/throng-relay/throng/internal/replica"
	"github.com/throng-relay/throng/internal/schedule"
	"github.com/throng-relay/throng/internal/session"
	"github.com/throng-relay/throng/internal/telemetry"
	"github.com/throng-relay/throng/internal/transport"
	"github.com/throng-relay/throng/internal/wire"
)

const (
	joinTimeout = 30 * time.Second
	// spareDescriptors are left for the cell, the admin port and files.
	spareDescriptors = 64
)

// Options are fixed for the life of a Roster.
type Options struct {
	Config  config.Config
	Secrets config.Secrets
	Shared  *session.Shared
	Cell    *replica.Replica
	Network transport.Network
	Cluster Cluster // nil for a relay that stands alone
	Mailbox *schedule.Mailbox
}

// A Roster has all of a relay's players.
type Roster struct {
	Lobby   *Lobby
	Portals *Portals
	Desk    *admission.Desk[*Player]
	// Left, if set, is told of each player just before it ends.
	Left func(*Player, wire.Reason)

	shared      *session.Shared
	cell        *replica.Replica
	network     transport.Network
	mailbox     *schedule.Mailbox
	monitor     *telemetry.Monitor
	clock       *schedule.Clock
	tokenSecret config.Secret
	plain       bool
	running     sync.WaitGroup

	config     config.Config
	players    []*Player
	onOwnPort  int
	away       int
	accounts   *accounts
	cellLostAt time.Time

	flushes  []*Player
	starting []*Player // whose world starts, or starts again, in the next round
	closing  []*Player
}

// New returns an empty Roster, whose portals give up when ctx ends.
func New(ctx context.Context, o Options) (*Roster, error) {
	edge := o.Cluster != nil && o.Config.Cluster.Role == config.RoleEdge
	r := &Roster{
		Desk:   admission.NewDesk[*Player](o.Config, edge),
		shared: o.Shared, cell: o.Cell, network: o.Network, mailbox: o.Mailbox, monitor: o.Shared.Monitor, clock: o.Shared.Clock,
		tokenSecret: o.Secrets.Token, plain: o.Config.Players.Protocol == config.ProtocolPlain, cellLostAt: o.Shared.Clock.Now(),
	}
	if descriptors := limits.Descriptors(); descriptors > 0 {
		r.Desk.Ports.Most = max(descriptors-spareDescriptors, 1)
	}
	r.Lobby = newLobby(o, r.Desk.Ports, r.newPlayer)
	r.Portals = &Portals{ctx: ctx, roster: r, cluster: o.Cluster, edge: edge, welcome: o.Config.Welcome}
	r.accounts = newAccounts(r)
	return r, r.Configure(o.Config)
}

// Configure takes over the settings that can change, and reads the key files again. After an error nothing has changed.
func (r *Roster) Configure(cfg config.Config) error {
	keys, err := cfg.Token.Keys(r.tokenSecret)
	if err != nil {
		return err
	}
	sealing, err := cfg.Players.Keys()
	if err != nil {
		return err
	}
	if err := r.Desk.Configure(cfg, keys); err != nil {
		return err
	}
	r.network.SetKeys(sealing)
	r.Portals.setKeys(sealing)
	r.Lobby.places.Configure(cfg.Players)
	r.config, r.shared.Backlog = cfg, cfg.Players.Backlog
	return nil
}

// Players lists the players, neighbours together. The list is the roster's own.
func (r *Roster) Players() []*Player { return r.players }

// Find returns the player with an id, or nil.
func (r *Roster) Find(id wire.PlayerID) *Player {
	if m := r.Desk.ByID(id); m != nil {
		return m.Player
	}
	return nil
}

// OnOwnPort returns how many players have a port of their own.
func (r *Roster) OnOwnPort() int { return r.onOwnPort }

func (r *Roster) hasCell() bool { return r.cell.Link != nil }

// sendRecord queues a record for a player, and has it sent soon.
func (r *Roster) sendRecord(p *Player, record *wire.Record) {
	p.Session.SendRecord(record)
	r.requestFlush(p)
}

func (r *Roster) requestFlush(p *Player) {
	if !p.FlushWanted {
		p.FlushWanted = true
		r.flushes = append(r.flushes, p)
	}
}

// AppendFlushes appends the players that the loop has queued something for.
func (r *Roster) AppendFlushes(players []*Player) []*Player {
	for _, p := range r.flushes {
		if p.FlushWanted && p.phase != ended {
			p.FlushWanted = false // it may be listed twice
			players = append(players, p)
		}
	}
	r.flushes = emptied(r.flushes)
	return players
}

func emptied[T any](list []T) []T {
	clear(list)
	return list[:0]
}

// Tend, called once a second between rounds, ends what has waited too long, and puts the players in order. It returns
// the sum of their views, and the first round that one of them has not confirmed.
func (r *Roster) Tend(now time.Time) (visible int, confirmed uint64) {
	r.expire(now)
	for m, place := range r.Desk.Places(r.hasCell()) {
		r.sendRecord(m.Player, &wire.Record{Kind: wire.RecordQueued, Place: uint32(place)})
	}
	confirmed, width := r.cell.World.Round(), max(r.cell.World.Settings().Radius, 1)
	for _, p := range r.players {
		if p.phase == joining && now.Sub(p.askedAt) > joinTimeout {
			r.scheduleClose(p, session.Ending{Reason: wire.ReasonJoinTimeout})
		}
		if v := p.Session.Viewer(); v != nil && v.Ready() {
			confirmed, visible = min(confirmed, p.Session.ConfirmedRound()), visible+v.Visible()
		}
		r.tendAway(p, now)
		p.locate(width)
	}
	// Neighbours who are served one after the other find their objects in the processor's cache.
	slices.SortFunc(r.players, func(a, b *Player) int { return cmp.Compare(a.place, b.place) })
	for i, p := range r.players {
		p.index = i
	}
	return visible, confirmed
}

func (r *Roster) expire(now time.Time) {
	for _, m := range r.Desk.Expire(now) {
		r.End(m.Player, session.Ending{Reason: wire.ReasonTicketExpired})
	}
	r.monitor.RedirectFallbacks.Add(float64(len(r.Desk.Ports.Expire(now))))
	if graceBegan := now.Add(-r.config.Cell.Grace); !r.hasCell() && !r.cellLostAt.After(graceBegan) {
		for _, m := range r.Desk.WaitingSince(graceBegan) {
			r.End(m.Player, session.Ending{Reason: wire.ReasonNoCell})
		}
	}
}

// Close waits, once the loop has ended every player, for their goroutines.
func (r *Roster) Close() error {
	defer r.running.Wait()
	return r.Portals.close()
}
