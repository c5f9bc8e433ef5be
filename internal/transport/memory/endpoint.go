package memory

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"slices"
	"sync"
	"time"

	"github.com/throng-relay/throng/internal/netsim"
	"github.com/throng-relay/throng/internal/transport"
)

// An Endpoint is a player's host, behind a link. Give it to the client as Options.Socket.
type Endpoint struct {
	network *Network
	addr    netip.AddrPort

	mu      sync.Mutex // taken last
	link    netsim.Link
	stalled bool
	conns   []*conn // that the player has not released
	dials   int
	closed  bool
}

var _ transport.Dialer = (*Endpoint)(nil)

// Endpoint makes a host at addr.
func (n *Network) Endpoint(addr netip.AddrPort, link netsim.Link) *Endpoint {
	return &Endpoint{network: n, addr: addr, link: link}
}

// LocalAddr is the address that the relay sees.
func (e *Endpoint) LocalAddr() netip.AddrPort { return e.addr }

// SetLink changes the link for what is sent from now on. While it loses everything, streams stand still.
func (e *Endpoint) SetLink(link netsim.Link) { e.change(func() { e.link = link }) }

// StallStreams holds back reliable packets both ways, and nothing else, for as long as it is on.
func (e *Endpoint) StallStreams(on bool) { e.change(func() { e.stalled = on }) }

func (e *Endpoint) change(change func()) {
	e.mu.Lock()
	defer e.mu.Unlock()
	change()
	for _, c := range e.conns {
		c.deliverAt(time.Now())
	}
}

// Dial starts a connection. If nothing listens at that port, it is never answered.
func (e *Endpoint) Dial(to netip.AddrPort, now time.Time) transport.DialedConn {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.dials++
	c := &conn{endpoint: e, peer: transport.Peer{Local: to, Remote: e.addr, Channels: 1, ID: uint32(e.dials)}, up: e.newPipe("up"), down: e.newPipe("down")}
	e.conns = append(e.conns, c)
	return &clientConn{far: c, end: newEnd(transport.Connecting, e.network.options.Timeout, now)}
}

// newPipe gives each pipe draws of its own, which the order of goroutines cannot change.
func (e *Endpoint) newPipe(direction string) pipe {
	seed := sha256.Sum256(fmt.Appendln(nil, e.network.options.Seed, e.addr, e.dials, direction))
	return pipe{lane: netsim.Lane{Random: rand.New(rand.NewChaCha8(seed))}}
}

// Wait lets a millisecond pass at most, so that its caller polls.
func (e *Endpoint) Wait(timeout time.Duration) bool {
	time.Sleep(min(timeout, time.Millisecond))
	return timeout > time.Millisecond
}

// ReadFrom finds no datagrams.
func (e *Endpoint) ReadFrom([]byte) (int, netip.AddrPort, error) { return 0, netip.AddrPort{}, nil }

// WriteTo takes no datagrams.
func (e *Endpoint) WriteTo([]byte, netip.AddrPort) error { return errors.ErrUnsupported }

// Close takes the host off the network. What it has sent still arrives.
func (e *Endpoint) Close() error {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.closed = true
	return nil
}

// push returns the times at which the frames will arrive.
func (e *Endpoint) push(p *pipe, frames []frame, now time.Time) (arrivals []time.Time) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.closed {
		return nil
	}
	for _, f := range frames {
		arrivals = append(arrivals, p.push(f, e.link, now)...)
	}
	return slices.Compact(arrivals)
}

func (e *Endpoint) pop(p *pipe, now time.Time, paused bool) (frame, bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	return p.pop(now, !paused && !e.stalled && e.link.Loss < 1)
}

// A clientConn is the player's end of a connection.
type clientConn struct {
	far *conn
	end end
}

func (c *clientConn) Send(mode transport.Mode, packet []byte) { c.end.send(0, mode, packet) }
func (c *clientConn) Disconnect(abrupt bool)                  { c.end.disconnect(0, abrupt) }
func (c *clientConn) Stage() transport.Stage                  { return c.end.stage }
func (c *clientConn) End() (transport.End, uint32)            { return c.end.why, c.end.code }
func (c *clientConn) Backlog() (all, unsent int)              { return c.end.unsent + c.end.inFlight, c.end.unsent }
func (c *clientConn) Unconfirmed() int                        { return c.end.unconfirmed() }
func (c *clientConn) RTT() time.Duration                      { return c.end.path.RTT }
func (c *clientConn) Deadline() time.Time                     { return c.end.deadline() }

func (c *clientConn) Flush(now time.Time) {
	for _, due := range c.far.endpoint.push(&c.far.up, c.end.flush(nil, now), now) {
		c.far.deliverAt(due)
	}
}

func (c *clientConn) Receive(now time.Time, take func([]byte)) (heard bool) {
	for {
		f, ok := c.far.endpoint.pop(&c.far.down, now, false)
		if !ok {
			return heard
		}
		heard = true
		c.end.receive(f, now, func(f frame) { take(f.data) })
	}
}

// Release drops the stream, which nobody is left to send again.
func (c *clientConn) Release() {
	e := c.far.endpoint
	e.mu.Lock()
	defer e.mu.Unlock()
	c.far.up.stream = nil
	e.conns = slices.DeleteFunc(e.conns, func(other *conn) bool { return other == c.far })
}
