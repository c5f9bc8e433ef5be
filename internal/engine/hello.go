package engine

import (
	"bytes"
	"errors"

	"github.com/throng-relay/throng/internal/enet"
	"github.com/throng-relay/throng/internal/portal"
	"github.com/throng-relay/throng/internal/token"
	"github.com/throng-relay/throng/internal/wire"
)

// A greeting is a connection's Hello, on its way to the loop. A plain player's is empty.
type greeting struct {
	conn  *conn
	hello wire.Hello
	err   error
}

// greetingsPerStep keeps the checking of signatures from holding up a tick by much over a millisecond.
const greetingsPerStep = 16

// postHello runs on a socket loop, once for each connection.
func (e *Engine) postHello(c *conn, packet []byte) {
	g := greeting{conn: c, err: wire.ErrTooLarge}
	if len(packet) <= wire.MaxHello {
		g.err = wire.ParseHello(bytes.Clone(packet), &g.hello)
	}
	e.mailbox.post(func() { e.admission.greetings = append(e.admission.greetings, g) })
}

func (e *Engine) greetSome() {
	a := &e.admission
	some := a.greetings[:min(len(a.greetings), greetingsPerStep)]
	for i := range some {
		if _, present := e.roster.lobby[some[i].conn]; present {
			e.greet(&some[i])
		}
	}
	clear(some)
	if a.greetings = a.greetings[len(some):]; len(a.greetings) > 0 {
		e.mailbox.poke()
	}
}

func (e *Engine) greet(g *greeting) {
	c, hello := g.conn, &g.hello
	p := e.roster.bySecret[hello.Secret]
	reason, buried := e.roster.tombstones[hello.Secret]
	_, onOwnPort := e.redirects.ports[c.socket]
	switch {
	case g.err != nil:
		e.refuse(c, wire.ReasonFromError(g.err))
	case onOwnPort || hello.Purpose == wire.PurposeRedirect:
		e.completeRedirect(c, hello)
	case p != nil && hello.Attempt <= p.attempt:
		e.refuse(c, wire.ReasonTicketReplayed)
	case p != nil:
		e.count.Resumes.Inc()
		e.moveSession(p, c, hello.Attempt)
		e.offerPort(p)
	case buried:
		e.refuse(c, reason)
	case hello.Purpose == wire.PurposeResume:
		e.refuse(c, wire.ReasonSessionUnknown)
	case hello.Purpose == wire.PurposePortal:
		e.arrive(c, hello)
	default:
		e.join(c, hello)
	}
}

func (e *Engine) refuse(c *conn, reason wire.Reason) {
	e.countRefusal(c, reason)
	c.locked(func() { c.fail(reason) })
}

func (e *Engine) join(c *conn, hello *wire.Hello) {
	source := sourceOf(c.remote)
	if limit := addressLimitOf(e.config.Players).of(source); limit > 0 && e.roster.bySource[source] >= limit {
		e.refuse(c, wire.ReasonAddressLimit)
		return
	}
	var peers []portal.Destination
	if (e.draining.Load() && e.edge || e.occupancy() >= e.config.Players.Max) && e.roster.passing < passingLimit {
		peers = e.peers()
	}
	if reason, refused := e.refusesSeat(); refused && len(peers) == 0 {
		e.refuse(c, reason)
		return
	}
	var claims []byte
	if e.useTokens { // last, because it spends the token
		var err error
		if claims, err = e.verifier.Verify(string(hello.Token), e.now); err != nil {
			e.refuse(c, tokenReason(err))
			return
		}
	}
	p := e.startSession(c, hello)
	if p.claims = claims; len(peers) > 0 {
		e.passOn(p, peers)
	} else {
		e.enqueue(p)
	}
}

// occupancy counts the players that have a seat, wait for one, or have one kept for them.
func (e *Engine) occupancy() int { return len(e.roster.players) - e.roster.passing + e.arrivals.empty }

func (e *Engine) refusesSeat() (wire.Reason, bool) {
	if e.draining.Load() {
		return wire.ReasonDraining, true
	}
	return wire.ReasonFull, e.occupancy() >= e.config.Players.Max+e.config.Players.Queue
}

func tokenReason(err error) wire.Reason {
	switch {
	case errors.Is(err, token.ErrMissing):
		return wire.ReasonTokenMissing
	case errors.Is(err, token.ErrExpired):
		return wire.ReasonTokenExpired
	case errors.Is(err, token.ErrReplayed):
		return wire.ReasonTokenReplayed
	case errors.Is(err, token.ErrWrongZone):
		return wire.ReasonTokenWrongZone
	case errors.Is(err, token.ErrAlgorithm):
		return wire.ReasonTokenAlgorithm
	}
	return wire.ReasonTokenInvalid
}

// startSession makes a player, and its goroutine, for a connection.
func (e *Engine) startSession(c *conn, hello *wire.Hello) *player {
	p := &player{
		e: e, wake: make(chan *lane, 1), secret: hello.Secret, source: sourceOf(c.remote), data: hello.Data,
		since: e.now,
	}
	c.locked(func() {
		if p.in = c.in; p.in == nil {
			p.in = newInbound(e)
		}
		p.in.player = p
	})
	e.roster.add(p, !e.plain)
	e.admission.waitingCount++
	e.adopt(p, c, hello.Attempt, nil)
	e.running.Go(p.run)
	return p
}

// moveSession puts a session on a new connection, with all that the old one had not confirmed.
func (e *Engine) moveSession(p *player, to *conn, attempt uint32) {
	from := p.conn
	var unconfirmed [][]byte
	from.locked(func() {
		from.in = nil
		if from.doomed {
			e.doom(p, from.fault)
		}
		for packet := range from.peer.Unconfirmed(0) {
			if packet[0] == wire.PacketStream {
				unconfirmed = append(unconfirmed, bytes.Clone(packet))
			}
		}
	})
	if from.port != nil {
		e.roster.onOwnPort--
	}
	e.discard(from)
	e.adopt(p, to, attempt, unconfirmed)
}

func (e *Engine) adopt(p *player, c *conn, attempt uint32, unconfirmed [][]byte) {
	delete(e.roster.lobby, c)
	e.door.leaveLobby(c)
	p.conn, p.attempt, p.health.resent, p.link.Pace = c, attempt, 0, 1
	c.locked(func() {
		c.in = p.in
		p.link.MaxRecord = c.peer.MaxUnfragmented() - stateHeadroom
		if e.plain {
			return
		}
		attached := wire.AppendAttached(nil, wire.Attached{From: p.sent - uint32(len(unconfirmed)), Received: p.in.received})
		for _, packet := range append([][]byte{attached}, unconfirmed...) {
			_ = c.peer.Send(0, enet.Reliable, packet) // it fails only on a closed connection, which ends the session
		}
	})
	e.mail(p)
}
