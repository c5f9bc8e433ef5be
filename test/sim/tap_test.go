package sim

import (
	"net/netip"
	"sync/atomic"
	"time"

	"github.com/throng-relay/throng/internal/transport"
)

// A tap stands between the relay and its transport, to plant faults in players' turns.
type tap struct {
	transport.Network
	transport.Server
	panicFor atomic.Pointer[netip.AddrPort] // once
}

func (t *tap) Listen(server transport.Server) error {
	t.Server = server
	return t.Network.Listen(t)
}

func (t *tap) Accept(c transport.Conn, now time.Time) transport.Handler {
	return t.Server.Accept(tappedConn{c, t}, now)
}

type tappedConn struct {
	transport.Conn
	tap *tap
}

func (c tappedConn) Flush(s *transport.Scratch, now time.Time) {
	c.Conn.Flush(s, now)
	if victim := c.tap.panicFor.Load(); victim != nil && *victim == c.Peer().Remote {
		c.tap.panicFor.Store(nil)
		panic("a planted fault")
	}
}
