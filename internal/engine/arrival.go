package engine

import (
	"context"
	"fmt"
	"net"
	"strconv"
	"time"

	"github.com/throng-relay/throng/internal/portal"
	"github.com/throng-relay/throng/internal/wire"
	"github.com/throng-relay/throng/redirect"
)

// This is the destination's side of a portal. Package portal shows the steps.

// seatLife outlasts all that a source may do with a seat.
const seatLife = portal.ArrivalTime + portal.CommitTime

// arrivals are the seats kept for players of other relays. They are the loop's.
type arrivals struct {
	tickets *redirect.Tickets[*seat]
	seats   map[wire.Ticket]*seat
	empty   int // seats whose player has not connected
	held    int // seats that are not committed
}

type seat struct {
	request   portal.Request
	expires   time.Time
	arrived   chan struct{}
	player    *player
	committed bool // it is remembered, so that Commit may be repeated
}

func newArrivals() arrivals {
	return arrivals{tickets: redirect.NewTickets[*seat](portal.ArrivalTime), seats: map[wire.Ticket]*seat{}}
}

func (e *Engine) listenForPortals() (err error) {
	if !e.secrets.Portal.IsSet() {
		return nil
	}
	if e.direct, err = portal.NewDirect(e.secrets.Portal.Bytes()); err != nil || e.fixed.Portal.Listen == "" {
		return err
	}
	if e.portalAddr, err = e.direct.Listen(e.fixed.Portal.Listen, e.AnswerPortal); err != nil {
		return fmt.Errorf("portal.listen: %w", err)
	}
	return nil
}

// PortalAddr returns where other relays can reach this one directly, or "".
func (e *Engine) PortalAddr() string {
	if e.portalAddr == nil {
		return ""
	}
	return e.portalAddr.String()
}

// PublicAddr returns where players from other relays are sent. The host is empty if the welcome
// port is on every address and welcome.advertise does not choose one.
func (e *Engine) PublicAddr() (host string, port uint16) {
	bound := e.welcome.Addrs()[0]
	if listenHost, _, _ := net.SplitHostPort(e.fixed.Welcome.Listen); listenHost != "" && !net.ParseIP(listenHost).IsUnspecified() {
		host = bound.Addr().String()
	}
	advertisedHost, advertisedPort, _ := net.SplitHostPort(e.fixed.Welcome.Advertise)
	if advertisedHost != "" {
		host = advertisedHost
	}
	if number, _ := strconv.ParseUint(advertisedPort, 10, 16); number != 0 {
		return host, uint16(number)
	}
	return host, bound.Port()
}

// AnswerPortal is the portal.Handler for players that come from other relays.
func (e *Engine) AnswerPortal(ctx context.Context, request portal.Request) portal.Reply {
	reply := portal.Refusal(wire.ReasonDraining)
	var arrived chan struct{}
	e.ask(func() { reply, arrived = e.answerPortal(request) })
	if arrived != nil {
		select {
		case <-arrived:
			e.ask(func() { reply, _ = e.answerPortal(request) })
		case <-time.After(portal.PollTime):
		case <-ctx.Done():
		}
	}
	return reply
}

func (e *Engine) answerPortal(request portal.Request) (_ portal.Reply, arrived chan struct{}) {
	if request.Step == portal.Reserve {
		return e.reserveSeat(request), nil
	}
	ticket := wire.Ticket(request.Ticket)
	switch s := e.arrivals.seats[ticket]; {
	case s == nil:
		return portal.Refusal(wire.ReasonTicketInvalid), nil
	case s.committed:
	case request.Step == portal.Cancel:
		e.freeSeat(ticket, s)
	case request.Step == portal.Await && e.draining.Load(): // while the source still has the player
		return portal.Refusal(wire.ReasonDraining), nil
	case s.player == nil && request.Step == portal.Await:
		return portal.Reply{Pending: true}, s.arrived
	case s.player == nil:
		return portal.Refusal(wire.ReasonProtocolError), nil
	case s.player.phase == ended:
		return portal.Refusal(s.player.ending.reason), nil
	case request.Step == portal.Commit:
		s.committed, s.request = true, portal.Request{}
		e.arrivals.held--
		e.admission.kept = append(e.admission.kept, s.player)
	case e.cell == nil:
		return portal.Refusal(wire.ReasonNoCell), nil
	}
	return portal.Reply{}, nil
}

func (e *Engine) reserveSeat(request portal.Request) portal.Reply {
	a := &e.arrivals
	switch {
	case e.plain:
		return portal.Refusal(wire.ReasonVersion)
	case e.draining.Load():
		return portal.Refusal(wire.ReasonDraining)
	case e.cell == nil:
		return portal.Refusal(wire.ReasonNoCell)
	case e.occupancy() >= e.config.Players.Max:
		return portal.Refusal(wire.ReasonFull)
	}
	s := &seat{request: request, expires: e.now.Add(seatLife), arrived: make(chan struct{})}
	ticket := a.tickets.Issue(s, e.now)
	a.seats[ticket] = s
	a.empty++
	a.held++
	host, port := e.PublicAddr()
	return portal.Reply{Ticket: ticket[:], Host: host, Port: port}
}

// arrive gives a connection the seat that its ticket stands for. The cell hears nothing until Commit.
func (e *Engine) arrive(c *conn, hello *wire.Hello) {
	s, reason, ok := redeem(e.arrivals.tickets, hello.Ticket, e.now)
	if !ok {
		e.refuse(c, reason)
		return
	}
	e.arrivals.empty--
	s.player = e.startSession(c, hello)
	s.player.data, s.player.claims, s.player.handover = s.request.Data, s.request.Claims, s.request.Handover
	close(s.arrived)
}

func (e *Engine) freeSeat(ticket wire.Ticket, s *seat) {
	a := &e.arrivals
	delete(a.seats, ticket)
	if s.committed {
		return
	}
	if a.held--; s.player != nil {
		e.end(s.player, ending{reason: wire.ReasonTicketExpired})
		return
	}
	a.empty--
	a.tickets.Revoke(ticket)
}

func (e *Engine) expireSeats() {
	for ticket, s := range e.arrivals.seats {
		if e.now.After(s.expires) {
			e.freeSeat(ticket, s)
		}
	}
}
