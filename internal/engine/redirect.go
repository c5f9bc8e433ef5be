package engine

import (
	"errors"
	"net/netip"
	"time"

	"github.com/throng-relay/throng/internal/config"
	"github.com/throng-relay/throng/internal/limits"
	"github.com/throng-relay/throng/internal/udp"
	"github.com/throng-relay/throng/internal/wire"
	"github.com/throng-relay/throng/redirect"
)

const (
	ticketLife = 10 * time.Second
	// spareDescriptors are left for the cell, the admin port and files.
	spareDescriptors = 64
)

// redirects moves players from the welcome port to ports of their own. It is the loop's.
type redirects struct {
	pool    *redirect.Pool
	tickets *redirect.Tickets[*offer]
	ports   map[udp.Socket]*offer // those that wait for their player
	most    int                   // ports that the descriptor limit allows, or 0

	host  string // as players are told
	shift int    // from a bound port to its public one
}

// An offer is a port that is kept for one player.
type offer struct {
	player  *player
	port    udp.Port
	ticket  redirect.Ticket
	expires time.Time
}

func newRedirects(cfg config.Redirect) redirects {
	ports := cfg.Range()
	r := redirects{pool: redirect.NewPool(ports), tickets: redirect.NewTickets[*offer](ticketLife), ports: map[udp.Socket]*offer{}}
	if descriptors := limits.Descriptors(); descriptors > 0 {
		r.most = max(descriptors-spareDescriptors, 1)
	}
	host, first := cfg.Advertised()
	if r.host = host; first != 0 {
		r.shift = int(first) - int(ports.First)
	}
	return r
}

var errNoDescriptors = errors.New("the descriptor limit is reached; raise it with ulimit -n or LimitNOFILE")

// open binds a port on the address that the player has already reached.
func (r *redirects) open(network udp.Network, local netip.Addr, h udp.Handler) (port udp.Port, err error) {
	if r.most > 0 && r.pool.InUse() >= r.most {
		return nil, errNoDescriptors
	}
	_, err = r.pool.Take(func(number uint16) (inUse bool, err error) {
		if port, err = network.OpenPort(netip.AddrPortFrom(local, number), h); errors.Is(err, udp.ErrInUse) {
			return true, nil
		}
		return false, err
	})
	return port, err
}

func (r *redirects) release(port udp.Port) {
	r.pool.Release(port.LocalAddr().Port())
	_ = port.Close() // nothing is buffered, and the number is free either way
}

// offerPort invites a player on the welcome port to one of its own. If anything fails, it stays.
func (e *Engine) offerPort(p *player) {
	r := &e.redirects
	e.withdrawOffer(p)
	if !e.config.Redirect.Enabled || !p.wasAccepted || p.conn.port != nil {
		return
	}
	port, err := r.open(e.network, p.conn.socket.LocalAddr().Addr(), e.door)
	if err != nil {
		e.count.RedirectFallbacks.Inc()
		e.log.ports.Warn().Err(err).Uint32("player", uint32(p.id)).Msg("no port for a player, who stays on the welcome port")
		return
	}
	p.offer = &offer{player: p, port: port, expires: e.now.Add(ticketLife)}
	p.offer.ticket, r.ports[port] = r.tickets.Issue(p.offer, e.now), p.offer
	public := uint16(int(port.LocalAddr().Port()) + r.shift)
	e.say(p, &wire.Record{Kind: wire.RecordRedirect, Text: []byte(r.host), Port: public, Ticket: p.offer.ticket})
}

func (e *Engine) withdrawOffer(p *player) {
	if o := p.offer; o != nil {
		p.offer = nil
		delete(e.redirects.ports, o.port)
		e.redirects.tickets.Revoke(o.ticket)
		e.redirects.release(o.port)
	}
}

// expireOffers keeps a port a little past its ticket, so that a late player hears why.
func (e *Engine) expireOffers() {
	for _, o := range e.redirects.ports {
		if e.now.Sub(o.expires) > choresEvery {
			e.count.RedirectFallbacks.Inc()
			e.withdrawOffer(o.player)
		}
	}
}

func (e *Engine) completeRedirect(c *conn, hello *wire.Hello) {
	r := &e.redirects
	o, reason, ok := redeem(r.tickets, hello.Ticket, e.now)
	switch {
	case !ok:
		e.refuse(c, reason)
	case hello.Purpose != wire.PurposeRedirect || r.ports[c.socket] != o || e.roster.bySecret[hello.Secret] != o.player || hello.Attempt <= o.player.attempt:
		e.refuse(c, wire.ReasonTicketInvalid)
	default:
		delete(r.ports, o.port)
		o.player.offer, c.port = nil, o.port
		e.moveSession(o.player, c, hello.Attempt)
		o.port.Connect(c.remote, c)
		e.door.forget(c)
		e.roster.onOwnPort++
		e.count.Redirects.Inc()
	}
}

// redeem spends a ticket, or returns the reason to refuse it.
func redeem[T any](tickets *redirect.Tickets[T], ticket []byte, now time.Time) (value T, reason wire.Reason, ok bool) {
	if len(ticket) != len(redirect.Ticket{}) {
		return value, wire.ReasonTicketInvalid, false
	}
	value, err := tickets.Redeem(redirect.Ticket(ticket), now)
	switch {
	case errors.Is(err, redirect.ErrExpiredTicket):
		return value, wire.ReasonTicketExpired, false
	case errors.Is(err, redirect.ErrUsedTicket):
		return value, wire.ReasonTicketReplayed, false
	}
	return value, wire.ReasonTicketInvalid, err == nil
}
