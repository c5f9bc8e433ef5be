package engine

import (
	"errors"
	"net/netip"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/throng-relay/throng/internal/enet"
	"github.com/throng-relay/throng/internal/memory"
	"github.com/throng-relay/throng/internal/udp"
	"github.com/throng-relay/throng/internal/wire"
)

// A conn is one ENet connection from a proven address. A native player may go through several.
type conn struct {
	e      *Engine
	socket udp.Socket
	remote netip.AddrPort
	due    atomic.Int64 // when it next needs a flush, since the engine was born

	mu       sync.Mutex
	peer     *enet.Peer // a socket loop reads into it; its player, or else the loop, writes from it
	in       *inbound   // nil until it has a session, and after
	heardAt  time.Time
	received traffic
	greeted  bool
	fault    ending // why it must end, if doomed
	doomed   bool

	// The loop.
	port     udp.Port // set if the socket is the player's own
	expires  time.Time
	inLobby  bool
	farewell bool // it is in the lobby to deliver a session's last messages
}

// Prefetch starts to load what Receive will read.
func (c *conn) Prefetch() { memory.Prefetch(c.peer) }

// Receive takes a datagram on a socket loop.
func (c *conn) Receive(_ udp.Socket, _ netip.AddrPort, datagram []byte, now time.Time) {
	c.mu.Lock()
	defer c.unlockAfterReceive()
	memory.Prefetch(c.in)
	c.heardAt = now
	c.received.bytes += len(datagram)
	c.received.datagrams++
	if err := c.peer.Receive(datagram, now, c); err != nil {
		c.e.count.drops[dropMalformed].Inc()
		if errors.Is(err, enet.ErrCompressed) {
			c.e.hint(enet.Compressed, c.remote)
		}
	}
}

func (c *conn) unlockAfterReceive() {
	defer c.mu.Unlock()
	if cause := recover(); cause != nil {
		c.e.reportPanic(cause, c.remote)
		c.fail(wire.ReasonInternalError)
	}
	c.reschedule()
}

func (e *Engine) reportPanic(cause any, remote netip.AddrPort) {
	e.count.Panics.Inc()
	e.log.panics.Error().Interface("panic", cause).Stringer("address", remote).Bytes("stack", debug.Stack()).
		Msg("panic while serving a player; only that player is ended")
}

// Packet takes a packet from the peer.
func (c *conn) Packet(channel uint8, mode enet.Mode, data []byte) {
	switch {
	case c.doomed:
	case c.in != nil && c.e.plain:
		c.in.plainPacket(c, channel, mode, data)
	case c.in != nil:
		c.in.nativePacket(c, data)
	case !c.greeted:
		c.greeted = true
		c.e.postHello(c, data)
	default:
		c.e.count.drops[dropInputNoCell].Inc()
	}
}

// fail stops the connection's input, and has its next turn end it.
func (c *conn) fail(reason wire.Reason) {
	if !c.doomed {
		c.doomed, c.fault = true, ending{reason: reason}
	}
}

// reschedule publishes when the connection next needs a flush. The caller holds mu.
func (c *conn) reschedule() {
	var due int64
	if !c.doomed && c.peer.State() != enet.Closed {
		due = int64(c.e.since(c.peer.Deadline()))
	}
	if c.due.Load() != due {
		c.due.Store(due)
	}
	c.e.expect(due)
}

// write sends a sealed batch, and empties it.
func (c *conn) write(l *lane) (bytes int) {
	b := &l.batch
	if bytes = len(b.Data); len(b.Sizes) > 0 {
		l.tally.sentBytes += bytes
		l.tally.sentDatagrams += len(b.Sizes)
		if dropped := c.socket.Send(c.remote, b.Data, b.Sizes); dropped > 0 {
			c.e.count.drops[dropSendFailed].Add(float64(dropped))
		}
	}
	b.Reset()
	return bytes
}

// locked runs work, which is rare, under the connection's lock.
func (c *conn) locked(work func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	work()
	c.reschedule()
}
