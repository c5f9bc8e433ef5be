package client

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"net/netip"
	"slices"
	"time"

	"github.com/throng-relay/throng/internal/delta"
	"github.com/throng-relay/throng/internal/memory"
	"github.com/throng-relay/throng/internal/transport"
	"github.com/throng-relay/throng/internal/wire"
)

const (
	// packetSize keeps a packet of small inputs within one datagram of the usual size.
	packetSize = 1100
	// maxWaiting is how much may wait for ENet's window before unreliable inputs are not worth sending.
	maxWaiting = 64 << 10
)

type ending struct {
	reason Reason
	text   string
}

// session is a player's stay at one relay. It outlives its connections.
type session struct {
	network *network
	home    *destination // the welcome port
	hello   wire.Hello   // how it starts

	live     *connection
	rejoin   *connection  // an attempt at the welcome port
	redirect *connection  // an attempt at the player's own port
	dialed   []dialedConn // empty with ENet
	attempts uint32
	attached bool // at least once
	heardAt  time.Time
	timeout  time.Duration

	awayAllowed time.Duration
	awayAt      time.Time // zero unless the game has called Away

	capabilities uint32 // the relay's

	receivingAt time.Time
	inbox       inbox
	received    uint32 // Stream packets
	outbox      outbox
	names       map[string]uint32
	lastName    string // of the latest input, which is most often that of the next
	lastID      uint32

	held       bool      // it is beyond a portal, and nobody drains its inbox yet
	welcomedAt time.Time // while held

	fault          error // found while a connection was delivering
	leaving, ended bool
	why            ending
}

// prefetch matters to a process with many clients, whose data has left the cache between polls.
func (s *session) prefetch() {
	memory.PrefetchSlice(s.inbox.data[:max(cap(s.inbox.data)-delta.Slack, 0)])
	if s.live != nil {
		memory.Prefetch(s.live.udp.peer)
		memory.Prefetch(s.live.udp.tunnel)
	}
}

func newSession(n *network, home *destination, hello wire.Hello, now time.Time) *session {
	_, _ = rand.Read(hello.Secret[:]) // it never fails
	return &session{network: n, home: home, hello: hello, heardAt: now, timeout: firstTimeout, names: map[string]uint32{}}
}

func (s *session) connections() [3]*connection { return [3]*connection{s.live, s.rejoin, s.redirect} }

// dial is for a network that has a dialer.
func (s *session) dial(c *connection, now time.Time) {
	conn := s.network.dialer.Dial(c.udp.address, now)
	c.peer = conn
	s.dialed = append(s.dialed, dialedConn{conn, c})
}

// receive says whether the datagram was for one of the session's connections.
func (s *session) receive(datagram []byte, from netip.AddrPort, now time.Time) bool {
	for _, c := range s.connections() {
		if e := c.find(datagram, from); e != nil {
			s.receivingAt = now
			s.afterReceive(c, e.receive(datagram, now))
			return true
		}
	}
	return false
}

// receiveDialed reads the connections of a dialer, oldest first, since what is on an old one precedes the Attached
// of the next.
func (s *session) receiveDialed(now time.Time) {
	s.receivingAt = now
	for _, d := range s.dialed {
		if s.has(d.owner) {
			s.afterReceive(d.owner, d.Receive(now, d.owner.take))
		}
	}
}

// releaseDialed lets go of the connections that the session has given up.
func (s *session) releaseDialed() {
	s.dialed = slices.DeleteFunc(s.dialed, func(d dialedConn) bool {
		if s.has(d.owner) {
			return false
		}
		d.Release()
		return true
	})
}

func (s *session) has(c *connection) bool { return c == s.live || c == s.rejoin || c == s.redirect }

func (s *session) afterReceive(c *connection, heard bool) {
	if heard && c == s.live {
		s.heardAt = s.receivingAt
	}
	if s.fault != nil {
		s.end(ending{wire.ReasonFromError(s.fault), s.fault.Error()})
	} else if s.inbox.size() > maxInbox {
		s.end(ending{ReasonTooSlow, "the game does not poll its events as fast as they come"})
	}
}

// attach moves the session to c. The relay has forgotten every connection with an earlier Hello.
func (s *session) attach(c *connection, packet []byte) error {
	a, err := wire.ParseAttached(packet)
	if err != nil {
		return err
	}
	if int32(s.received-a.From) < 0 || int32(a.Received-s.outbox.confirmed) < 0 {
		return fmt.Errorf("the relay resumed at packets %d and %d, which would lose some", a.From, a.Received)
	}
	if err := s.outbox.confirm(a.Received); err != nil {
		return err
	}
	if s.attached && c == s.rejoin {
		s.network.stats.Resumes++
	}
	if s.rejoin != nil && s.rejoin.attempt <= c.attempt {
		s.rejoin = nil
	}
	if s.redirect != nil && s.redirect.attempt != 0 && s.redirect.attempt <= c.attempt {
		s.redirect = nil
	}
	s.capabilities = a.Capabilities
	c.to.host.SetWorked(c.udp.address.Addr())
	c.to.strangers = nil
	s.live, s.attached, c.skip = c, true, s.received-a.From
	for packet := range s.outbox.unconfirmed.all() {
		c.peer.Send(transport.Reliable, packet)
	}
	return nil
}

func (s *session) startRedirect(r *wire.Record, now time.Time) {
	if s.ended || s.leaving {
		return
	}
	s.redirect = &connection{
		session: s, to: s.home.ownPort(s.network, string(r.Text), r.Port),
		purpose: wire.PurposeRedirect, ticket: bytes.Clone(r.Ticket[:]), giveUpAt: now.Add(redirectTimeout),
	}
	s.redirect.advance(now)
}

// request adds a record to the open packet, which must be of the given kind.
func (s *session) request(packet uint8, r *wire.Request) {
	out := &s.outbox
	if len(out.open) > 0 && (out.open[0] != packet || len(out.open)+len(r.Text)+len(r.Payload) > packetSize) {
		s.seal()
	}
	if len(out.open) == 0 {
		out.open = append(out.open, packet)
	}
	out.open = wire.AppendRequest(out.open, r)
}

func (s *session) seal() {
	out := &s.outbox
	switch {
	case len(out.open) == 0:
	case out.open[0] == wire.PacketStream:
		out.unconfirmed.push(out.open)
		out.sent++
		if s.live != nil {
			s.live.peer.Send(transport.Reliable, out.open)
		}
	case s.live != nil && s.live.hasRoom():
		s.sendLoose(out.open)
	}
	if out.open = out.open[:0]; cap(out.open) > keptMemory {
		out.open = nil
	}
}

func (s *session) flush(now time.Time) {
	s.seal()
	for _, c := range s.connections() {
		c.flush(now)
	}
	if len(s.dialed) > 0 {
		s.releaseDialed()
	}
}

// undelivered says whether the session still runs, and the relay may lack a reliable input.
func (s *session) undelivered() bool {
	return !s.ended && s.outbox.size() > 0 && (s.live == nil || s.live.peer.Unconfirmed() > 0)
}

// end keeps the first reason, and says a last word on each connection.
func (s *session) end(why ending) {
	if s.ended {
		return
	}
	now := time.Now()
	for _, c := range s.connections() {
		if c != nil && c.peer != nil && c.peer.Stage() != transport.Connecting {
			c.flush(now) // acknowledgements, which an abrupt end may drop
			c.peer.Disconnect(true)
			c.flush(now)
		}
	}
	for _, d := range s.dialed { // a portal's session, or one that is replaced, gets no more flushes
		d.Release()
	}
	s.ended, s.why = true, why
	s.live, s.rejoin, s.redirect, s.dialed = nil, nil, nil, nil
}
