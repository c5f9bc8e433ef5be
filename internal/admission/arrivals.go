package admission

import (
	"fmt"
	"time"

	"github.com/throng-relay/throng/internal/portal"
	"github.com/throng-relay/throng/internal/transport"
	"github.com/throng-relay/throng/internal/wire"
	"github.com/throng-relay/throng/redirect"
)

// This is the destination's side of a portal. Package portal shows the steps.

// seatLife outlasts all that a source may do with a seat.
const seatLife = portal.ArrivalTime + portal.CommitTime

// arrivals are the seats kept for players of other relays.
type arrivals[P any] struct {
	tickets *redirect.Tickets[*seat[P]]
	seats   map[wire.Ticket]*seat[P]
	empty   int // seats whose player has not connected
	held    int // seats that are not committed
}

type seat[P any] struct {
	request   portal.Request
	expires   time.Time
	arrived   chan struct{}
	member    *Member[P]
	committed bool // it is remembered, so that Commit may be repeated
}

func newArrivals[P any]() arrivals[P] {
	return arrivals[P]{tickets: redirect.NewTickets[*seat[P]](portal.ArrivalTime), seats: map[wire.Ticket]*seat[P]{}}
}

// A PortalAnswer is a reply, less this relay's address, and what goes with it.
type PortalAnswer[P any] struct {
	portal.Reply
	Arrived  <-chan struct{} // with Pending: closed when it is worth asking again
	Stranded *Member[P]      // has lost its seat, and must be ended
	Replaced *Member[P]      // has the account of the member that came, and must be ended
}

// AnswerPortal takes one step of a portal that leads here.
func (d *Desk[P]) AnswerPortal(request portal.Request, hasCell bool, now time.Time) (answer PortalAnswer[P]) {
	if request.Step == portal.Reserve {
		return PortalAnswer[P]{Reply: d.reserveSeat(request, hasCell, now)}
	}
	ticket := wire.Ticket(request.Ticket)
	s := d.arrivals.seats[ticket]
	switch {
	case s == nil:
		answer.Reply = portal.Refusal(wire.ReasonTicketInvalid)
	case s.committed:
	case request.Step == portal.Cancel:
		answer.Stranded = d.arrivals.free(ticket, s)
	case request.Step == portal.Await && d.draining: // while the source still has the player
		answer.Reply = portal.Refusal(wire.ReasonDraining)
	case s.member == nil && request.Step == portal.Await:
		answer.Pending, answer.Arrived = true, s.arrived
	case s.member == nil:
		answer.Reply = portal.Refusal(wire.ReasonProtocolError)
	case s.member.status == Gone:
		answer.Reply = portal.Refusal(d.tombstones.reasons[s.member.secret])
	case request.Step == portal.Commit:
		s.committed, s.request = true, portal.Request{}
		answer.Replaced = d.takeAccount(s.member)
		d.arrivals.held--
		d.queue.kept = append(d.queue.kept, s.member)
	case !hasCell:
		answer.Reply = portal.Refusal(wire.ReasonNoCell)
	}
	return answer
}

func (d *Desk[P]) reserveSeat(request portal.Request, hasCell bool, now time.Time) portal.Reply {
	switch {
	case d.plain:
		return portal.Refusal(wire.ReasonVersion)
	case d.requiresSealing() && !request.Sealed:
		return portal.Refusal(wire.ReasonEncryptionRequired)
	case d.draining:
		return portal.Refusal(wire.ReasonDraining)
	case !hasCell:
		return portal.Refusal(wire.ReasonNoCell)
	case d.occupancy() >= d.players.Max:
		return portal.Refusal(wire.ReasonFull)
	}
	a := &d.arrivals
	s := &seat[P]{request: request, expires: now.Add(seatLife), arrived: make(chan struct{})}
	ticket := a.tickets.Issue(s, now)
	a.seats[ticket] = s
	a.empty++
	a.held++
	return portal.Reply{Ticket: ticket[:]}
}

// arrive gives a connection the seat that its ticket stands for. The cell hears nothing until Commit.
func (d *Desk[P]) arrive(hello *wire.Hello, peer transport.Peer, now time.Time) Decision[P] {
	s, reason, ok := redeem(d.arrivals.tickets, hello.Ticket, now)
	if !ok {
		return refusal[P](reason)
	}
	d.arrivals.empty--
	m := d.add(hello, peer, Arriving, now)
	m.Data, m.Claims, m.Handover = s.request.Data, s.request.Claims, s.request.Handover
	s.member = m
	close(s.arrived)
	return Decision[P]{Action: Start, Member: m}
}

// free forgets a seat, and returns the member that it leaves stranded, if any.
func (a *arrivals[P]) free(ticket wire.Ticket, s *seat[P]) *Member[P] {
	delete(a.seats, ticket)
	if s.committed {
		return nil
	}
	a.held--
	if s.member == nil {
		a.empty--
		a.tickets.Revoke(ticket)
	}
	return s.member
}

func (a *arrivals[P]) expire(now time.Time) (stranded []*Member[P]) {
	for ticket, s := range a.seats {
		if !now.After(s.expires) {
			continue
		}
		if m := a.free(ticket, s); m != nil {
			stranded = append(stranded, m)
		}
	}
	return stranded
}

func (a *arrivals[P]) check() error {
	empty, held := 0, 0
	for _, s := range a.seats {
		if s.member == nil {
			empty++
		}
		if !s.committed {
			held++
		}
	}
	if empty != a.empty || held != a.held {
		return fmt.Errorf("%d seats are empty and %d held, but counted as %d and %d", empty, held, a.empty, a.held)
	}
	return nil
}
