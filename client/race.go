package client

import (
	"net/netip"
	"time"

	"github.com/throng-relay/throng/internal/eyeballs"
	"github.com/throng-relay/throng/internal/transport"
)

// race is a connection that has yet to find which of its destination's addresses answers.
type race struct {
	order    *eyeballs.Race
	entrants []*enetConn
}

// runRace starts on the addresses that are due, and gives the connection its peer as soon as one has connected.
func (c *connection) runRace(now time.Time) {
	s := c.session
	if c.race == nil {
		c.race = &race{order: eyeballs.NewRace(c.to.host, c.to.strangers)}
	}
	r := c.race
	for _, e := range r.entrants {
		if e.peer != nil && e.Stage() != transport.Connecting {
			c.udp, c.race = *e, nil
			c.peer = &c.udp
			return
		}
	}
	for ip, due := r.order.Next(now); due; ip, due = r.order.Next(now) {
		c.allow(attemptTimeout, now)
		address := netip.AddrPortFrom(ip, c.to.port)
		if s.network.dialer != nil {
			c.udp.address, c.race = address, nil
			s.dial(c, now)
			return
		}
		e, err := newENetConn(c, address, now)
		if err != nil {
			s.end(ending{ReasonWrongKey, err.Error()})
			return
		}
		r.entrants = append(r.entrants, e)
		if e.Flush(now); s.network.fault != nil {
			r.order.Failed(ip, s.network.fault, now)
		}
	}
}

// refusal returns the reason with which relays have refused tunnels, if none has opened.
func (r *race) refusal() (reason Reason, refused bool) {
	for _, e := range r.entrants {
		if e.peer != nil {
			return 0, false
		}
		if given := Reason(e.handshake.Refusal()); given == ReasonWrongKey || given == ReasonVersion {
			reason, refused = given, true
		}
	}
	return reason, refused
}

func (r *race) deadline(latest time.Time) time.Time {
	at := earlier(latest, r.order.Deadline())
	for _, e := range r.entrants {
		at = earlier(at, e.Deadline())
	}
	return at
}
