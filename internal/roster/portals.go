package roster

import (
	"context"
	"fmt"
	"net"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/throng-relay/throng/internal/admission"
	"github.com/throng-relay/throng/internal/config"
	"github.com/throng-relay/throng/internal/portal"
	"github.com/throng-relay/throng/internal/seal"
	"github.com/throng-relay/throng/internal/session"
	"github.com/throng-relay/throng/internal/wire"
)

// A Cluster is the other relays. Only AwaitLeave may wait.
type Cluster interface {
	// Destinations returns a zone's relays that take players, those with room first.
	Destinations(zone string) []portal.Destination
	// Peers returns the other relays of this zone that have room.
	Peers() []portal.Destination
	// AwaitLeave waits until a player's Leave has reached the origin, and says whether it has.
	AwaitLeave(ctx context.Context, player wire.PlayerID) bool
}

// Portals takes players from other relays, and sends players to them. Any goroutine may call its exported methods.
type Portals struct {
	ctx      context.Context
	roster   *Roster
	cluster  Cluster
	edge     bool
	welcome  config.Welcome
	direct   *portal.Direct // nil without a portal secret
	addr     net.Addr
	key      []byte       // the public one that arrivals are given; the loop's
	underWay atomic.Int64 // transfers
}

// Listen readies direct portals, if there is a secret for them. It comes before the loop starts.
func (ps *Portals) Listen(address string, secret config.Secret) (err error) {
	if !secret.IsSet() {
		return nil
	}
	ps.direct, err = portal.NewDirect(secret.Bytes())
	if err != nil || address == "" {
		return err
	}
	ps.addr, err = ps.direct.Listen(address, ps.Answer)
	if err != nil {
		return fmt.Errorf("portal.listen: %w", err)
	}
	return nil
}

func (ps *Portals) close() error {
	if ps.direct == nil {
		return nil
	}
	return ps.direct.Close()
}

func (ps *Portals) setKeys(keys []*seal.PrivateKey) {
	ps.key = nil
	if len(keys) > 0 {
		public := keys[0].Public()
		ps.key = public[:]
	}
}

// Addr returns where other relays can reach this one directly, or "".
func (ps *Portals) Addr() string {
	if ps.addr == nil {
		return ""
	}
	return ps.addr.String()
}

// PublicAddr returns where players from other relays are sent. The host is empty if the welcome port is on every
// address and welcome.advertise does not choose one.
func (ps *Portals) PublicAddr() (host string, port uint16) {
	bound := ps.roster.network.Addrs()[0]
	if listenHost, _, _ := net.SplitHostPort(ps.welcome.Listen); listenHost != "" && !net.ParseIP(listenHost).IsUnspecified() {
		host = bound.Addr().String()
	}
	advertisedHost, advertisedPort, _ := net.SplitHostPort(ps.welcome.Advertise)
	if advertisedHost != "" {
		host = advertisedHost
	}
	if number, _ := strconv.ParseUint(advertisedPort, 10, 16); number != 0 {
		return host, uint16(number)
	}
	return host, bound.Port()
}

// Answer is the portal.Handler for players that come from other relays.
func (ps *Portals) Answer(ctx context.Context, request portal.Request) portal.Reply {
	if request.Step == portal.Reserve && request.Web != "" {
		return ps.reserveForWeb(request)
	}
	answer := ps.ask(request)
	if answer.Arrived != nil {
		select {
		case <-answer.Arrived:
			answer = ps.ask(request)
		case <-time.After(portal.PollTime):
		case <-ctx.Done():
		}
	}
	if request.Step == portal.Reserve && !answer.Refused {
		answer.Host, answer.Port = ps.PublicAddr()
	}
	return answer.Reply
}

func (ps *Portals) ask(request portal.Request) admission.PortalAnswer[*Player] {
	r, answer := ps.roster, admission.PortalAnswer[*Player]{Reply: portal.Refusal(wire.ReasonDraining)}
	r.mailbox.Ask(func() {
		answer = r.Desk.AnswerPortal(request, r.hasCell(), r.clock.Now())
		if request.Sealed && !answer.Refused {
			answer.Key = ps.key
		}
		r.accounts.replace(answer.Replaced)
		if answer.Stranded != nil {
			r.End(answer.Stranded.Player, session.Ending{Reason: wire.ReasonTicketExpired})
		}
	})
	return answer
}
