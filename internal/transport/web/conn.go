package web

import (
	"context"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/throng-relay/throng/internal/telemetry"
	"github.com/throng-relay/throng/internal/transport"
	"github.com/throng-relay/throng/internal/transport/webconn"
	"github.com/throng-relay/throng/internal/wire"
)

const (
	// pongDelay lets a Pong ride with the next tick of a cell at 20 Hz or more.
	pongDelay = 60 * time.Millisecond
	// packetOverhead is more than a Hello, or the framing of the largest input, takes.
	packetOverhead = wire.MaxHello + 12<<10
	// maxWaiting is the bytes that may wait for the writers before states do.
	maxWaiting = 64 << 10
	// maxDatagramDelay is more than a writer waits for a core, so only a full queue in QUIC exceeds it.
	maxDatagramDelay = 100 * time.Millisecond
	// readCost is what a read counts as, beyond its bytes.
	readCost = 64
)

// A conn is one WebSocket or WebTransport session: a transport.Conn. If its link fails it only falls silent, so that
// the player can resume.
type conn struct {
	sync.Mutex
	end      webconn.End
	handler  transport.Handler
	now      time.Time // of the turn or the read that is under way
	blocked  bool
	lost     bool // its link is gone
	traffic  transport.Traffic
	take     webconn.Taker
	resuming bool
	// unwritten is what has piled up for the writer. It bounds a peer that sends Pongs for what it has not read.
	unwritten int

	// Fixed at birth.
	network *Network
	peer    transport.Peer
	pump    *webconn.Pump
}

// turn is a lane's buffer.
type turn struct {
	room  [webconn.MaxDown]byte
	bytes int
}

// serve offers a link to the server, and carries its data until it ends.
func (n *Network) serve(link webconn.Link, peer transport.Peer, reads *rate.Limiter) {
	now := time.Now()
	peer.Channels, peer.ID = 1, n.lastID.Add(1)
	c := &conn{network: n, peer: peer, pump: webconn.NewPump(link)}
	c.end = webconn.End{
		Timeout: n.players.Timeout, PongDelay: pongDelay, MaxFrame: wire.MaxHello, Stage: transport.Connected, Path: transport.Path{HeardAt: now},
	}
	if peer.Transport == transport.WebTransport {
		c.end.MaxDatagram = webconn.MaxDown
	}
	c.take = func(mode transport.Mode, packet []byte) { c.handler.Packet(0, mode, packet, c.now) }
	if !c.accept(now) {
		link.Close()
		return
	}
	open := n.metrics.Connections(peer.Transport.String())
	open.Inc()
	defer open.Dec()
	defer context.AfterFunc(n.ctx, func() { c.pump.Stop(false) })()
	c.pump.Run(func(data []byte) {
		c.deliver(len(data), func() {
			if c.end.Receive(data, c.now, c.take) != nil {
				n.monitor.Dropped(telemetry.DropMalformed, 1)
			}
		})
		n.throttle(reads, len(data))
	}, func(data []byte) {
		c.deliver(len(data), func() { c.end.ReceiveDatagram(data, c.now, c.take) })
		n.throttle(reads, len(data))
	})
	c.Lock()
	defer c.Unlock()
	c.lost = true
}

// readLimit is twice a player's own limits, so it only slows what those do not count, such as a flood of Pings.
func (n *Network) readLimit() *rate.Limiter {
	perSecond := 2*(n.players.InputBytes+readCost*n.players.InputRate) + 64<<10
	return rate.NewLimiter(rate.Limit(perSecond), 4*max(perSecond, 2*n.players.MaxMessage))
}

func (n *Network) throttle(reads *rate.Limiter, bytes int) {
	if !reads.AllowN(time.Now(), bytes+readCost) {
		_ = reads.WaitN(n.ctx, bytes+readCost) // fails only when the network closes
	}
}

func (c *conn) accept(now time.Time) bool {
	c.Lock()
	defer c.Unlock()
	if c.handler = c.network.server.Accept(c, now); c.handler == nil {
		return false
	}
	c.handler.Reschedule(c.end.Deadline())
	return true
}

// deliver runs work, which calls the handler.
func (c *conn) deliver(bytes int, work func()) {
	defer c.network.server.AfterReads()
	c.Lock()
	defer c.Unlock()
	if c.end.Stage == transport.Closed {
		return
	}
	defer func() {
		if cause := recover(); cause != nil {
			c.network.monitor.Recovered(cause, c.peer.Remote)
			c.end.Close(transport.Panicked)
		}
		c.handler.Reschedule(c.end.Deadline())
	}()
	c.now = time.Now()
	if bytes > 0 {
		c.traffic.ReceivedBytes += bytes
		c.traffic.ReceivedDatagrams++
	}
	work()
}

func (c *conn) Peer() transport.Peer                { return c.peer }
func (c *conn) SetHandler(h transport.Handler)      { c.handler = h }
func (c *conn) Trust()                              { c.end.MaxFrame = c.network.players.MaxMessage + packetOverhead }
func (c *conn) Path() transport.Path                { return c.end.Path }
func (c *conn) Deadline() time.Time                 { return c.end.Deadline() }
func (c *conn) Disconnect(code uint32, abrupt bool) { c.end.Disconnect(code, abrupt) }

// Pause hands over what it has held on another goroutine, since its caller may be the handler.
func (c *conn) Pause(on bool) {
	c.end.Pause(on)
	if c.end.Holding() && !c.resuming && c.network.enter() {
		c.resuming = true
		go func() {
			defer c.network.running.Done()
			c.deliver(0, func() {
				c.resuming = false
				c.end.Resume(c.take)
			})
		}()
	}
}

func (c *conn) Excuse(lost time.Duration) {
	now := time.Now()
	c.end.Path.HeardAt = now.Add(min(c.end.Path.HeardAt.Add(lost).Sub(now), 0))
}

func (c *conn) Status() transport.Status {
	e := &c.end
	backlog, unsent := e.Backlog()
	return transport.Status{
		End: e.Why, Code: e.Code, MaxPacket: webconn.MaxDown, Blocked: c.blocked,
		Backlog: max(backlog, c.unwritten), Unsent: unsent, Unconfirmed: e.Unconfirmed(), Progress: e.Progress(),
	}
}

func (c *conn) Send(_ uint8, mode transport.Mode, packet []byte) {
	switch {
	case !c.blocked || mode == transport.Reliable || len(packet) > webconn.MaxDown:
		c.end.Send(mode, packet)
	case mode == transport.Unreliable:
		c.network.monitor.Dropped(telemetry.DropCongested, 1)
	default:
		c.network.monitor.Dropped(telemetry.DropSendFailed, 1)
	}
}

func (c *conn) Flush(_ *transport.Scratch, now time.Time) {
	c.now = now
	c.end.Flush(now)
}

func (c *conn) Reserve(s *transport.Scratch, atLeast int) []byte {
	if atLeast > webconn.MaxDown {
		return nil
	}
	return transport.Buffer[turn](s).room[:]
}

func (c *conn) Commit(s *transport.Scratch, n int) {
	if n > 0 {
		c.Send(0, transport.Unsequenced, transport.Buffer[turn](s).room[:n])
		if !c.blocked && c.end.MaxDatagram > 0 {
			c.traffic.SentDatagrams++
		}
	}
}

// Seal hands the turn's data to the pump, and decides whether the next turn may add states.
func (c *conn) Seal(s *transport.Scratch) {
	out := &c.end.Out
	if c.end.Why == transport.TooLarge || c.end.Why == transport.Malformed {
		c.end.SayWhy(farewells[c.end.Why].Code())
	}
	stream, datagrams := c.pump.Waiting()
	c.blocked = c.lost || stream+datagrams > maxWaiting || c.isBehind()
	c.unwritten = max(stream-maxWaiting, 0)
	if c.lost {
		*out = webconn.Output{}
	}
	bytes := len(out.Stream) + len(out.Datagrams)
	if len(out.Stream) > 0 {
		c.traffic.SentDatagrams++
	}
	c.traffic.SentBytes += bytes
	transport.Buffer[turn](s).bytes = bytes
	s.Traffic.Take(&c.traffic)
	c.pump.Put(out, c.now)
}

// isBehind says whether the way that states take has a queue.
func (c *conn) isBehind() bool {
	if c.end.MaxDatagram > 0 {
		return c.pump.DatagramDelay(c.now) > maxDatagramDelay
	}
	return c.end.BackedUp(c.now)
}

var farewells = map[transport.End]wire.Reason{transport.TooLarge: wire.ReasonTooLarge, transport.Malformed: wire.ReasonProtocolError}

func (c *conn) Write(s *transport.Scratch) (bytes int) {
	t := transport.Buffer[turn](s)
	if bytes, t.bytes = t.bytes, 0; bytes > 0 {
		c.pump.Wake()
	}
	return bytes
}

func (c *conn) Release() {
	c.Lock()
	defer c.Unlock()
	c.end.Close(transport.TimedOut)
	c.pump.Stop(c.end.SaidClose())
}
