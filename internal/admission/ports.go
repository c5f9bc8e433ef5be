package admission

import (
	"errors"
	"fmt"
	"net/netip"
	"time"

	"github.com/throng-relay/throng/internal/transport"
	"github.com/throng-relay/throng/internal/wire"
	"github.com/throng-relay/throng/redirect"
)

const (
	ticketLife = 10 * time.Second
	// portLife keeps a port a little past its ticket, so that a late player hears why it is refused.
	portLife = ticketLife + time.Second
)

var errNoDescriptors = errors.New("the descriptor limit is reached; raise it with ulimit -n or LimitNOFILE")

// Ports hands out the ports that players are redirected to.
type Ports[P any] struct {
	// Most is how many the descriptor limit allows, or 0 for any number.
	Most int

	pool    *redirect.Pool
	tickets *redirect.Tickets[*Port[P]]
	offers  map[netip.AddrPort]*Port[P] // those that wait for their player
}

// A Port is kept for one member. Once that has claimed it, the caller must Release it.
type Port[P any] struct {
	transport.Port
	Local  netip.AddrPort
	Ticket wire.Ticket

	member  *Member[P]
	expires time.Time
}

func newPorts[P any](ports redirect.Range) *Ports[P] {
	return &Ports[P]{pool: redirect.NewPool(ports), tickets: redirect.NewTickets[*Port[P]](ticketLife), offers: map[netip.AddrPort]*Port[P]{}}
}

// Offer opens a port for a member that has no offer, on the address that it has already reached.
func (p *Ports[P]) Offer(m *Member[P], on netip.Addr, open func(netip.AddrPort) (transport.Port, error), now time.Time) (*Port[P], error) {
	if p.Most > 0 && p.pool.InUse() >= p.Most {
		return nil, errNoDescriptors
	}
	port := &Port[P]{member: m, expires: now.Add(portLife)}
	_, err := p.pool.Take(func(number uint16) (inUse bool, err error) {
		port.Local = netip.AddrPortFrom(on, number)
		port.Port, err = open(port.Local)
		if errors.Is(err, transport.ErrInUse) {
			return true, nil
		}
		return false, err
	})
	if err != nil {
		return nil, err
	}
	port.Ticket = p.tickets.Issue(port, now)
	m.offer, p.offers[port.Local] = port, port
	return port, nil
}

func (p *Ports[P]) claim(m *Member[P], hello *wire.Hello, at netip.AddrPort, now time.Time) Decision[P] {
	port, reason, ok := redeem(p.tickets, hello.Ticket, now)
	if !ok {
		return refusal[P](reason)
	}
	if hello.Purpose != wire.PurposeRedirect || p.offers[at] != port || m != port.member || hello.Attempt <= m.attempt {
		return refusal[P](wire.ReasonTicketInvalid)
	}
	delete(p.offers, at)
	m.offer, m.attempt = nil, hello.Attempt
	return Decision[P]{Action: Redirect, Member: m, Port: port}
}

// Withdraw closes the port that a member has been offered, if there is one.
func (p *Ports[P]) Withdraw(m *Member[P]) {
	if port := m.offer; port != nil {
		m.offer = nil
		delete(p.offers, port.Local)
		p.tickets.Revoke(port.Ticket)
		p.Release(port)
	}
}

// Release closes a port, and frees its number.
func (p *Ports[P]) Release(port *Port[P]) {
	p.pool.Release(port.Local.Port())
	port.Close()
}

// Expire withdraws the offers that were not taken up in time, and returns whose they were.
func (p *Ports[P]) Expire(now time.Time) (late []*Member[P]) {
	for _, port := range p.offers {
		if now.After(port.expires) {
			late = append(late, port.member)
			p.Withdraw(port.member)
		}
	}
	return late
}

func (p *Ports[P]) check() error {
	for local, port := range p.offers {
		if port.member.offer != port || port.member.status == Gone {
			return fmt.Errorf("port %v is kept for a member that does not have it", local)
		}
	}
	if len(p.offers) > p.pool.InUse() {
		return fmt.Errorf("%d offers have only %d ports", len(p.offers), p.pool.InUse())
	}
	return nil
}
