package enetudp

import (
	"sync"
	"time"

	"github.com/throng-relay/throng/internal/enet"
	"github.com/throng-relay/throng/internal/memory"
	"github.com/throng-relay/throng/internal/seal"
	"github.com/throng-relay/throng/internal/telemetry"
	"github.com/throng-relay/throng/internal/transport"
	"github.com/throng-relay/throng/internal/udp"
)

// A conn is one ENet connection: a transport.Conn.
type conn struct {
	sync.Mutex
	enet              *enet.Peer // a socket loop reads into it, and turns write from it
	handler           transport.Handler
	now               time.Time         // of the datagram being read
	traffic           transport.Traffic // outside turns, since the last Seal
	trusted, panicked bool
	stuck             bool // on a packet that is cut too large for its path
	untrustedBytes    int
	acks              *enet.Batch // a plain player's, which go between turns

	// Fixed at birth.
	demux  *demux
	socket udp.Socket
	tunnel *tunnel // is also the socket; nil in clear
	peer   transport.Peer

	narrowing narrowing // under the lock, and rarely touched
}

func (c *conn) Peer() transport.Peer           { return c.peer }
func (c *conn) SetHandler(h transport.Handler) { c.handler = h }
func (c *conn) Pause(on bool)                  { c.enet.SetPaused(on) }
func (c *conn) Excuse(lost time.Duration)      { c.enet.Excuse(lost) }

func (c *conn) Disconnect(code uint32, abrupt bool) {
	switch {
	case c.enet.State() != enet.Connected:
	case abrupt:
		c.enet.DisconnectNow(code)
	default:
		c.enet.Disconnect(code)
	}
}

func (c *conn) Status() transport.Status {
	p := c.enet
	status := transport.Status{
		MaxPacket: p.MaxUnfragmented(), Backlog: p.Backlog(), Unsent: p.Waiting(), Unconfirmed: p.UnconfirmedCount(0), Progress: p.Progress(),
	}
	cause, code := p.Cause()
	switch {
	case c.panicked:
		status.End = transport.Panicked
	case c.stuck && c.demux.plain && p.State() == enet.Connected:
		status.End = transport.TooLarge
	case p.State() != enet.Closed:
	case cause == enet.CauseRemote:
		status.End, status.Code = transport.Left, code
	case cause == enet.CauseTimeout:
		status.End = transport.TimedOut
	case cause == enet.CauseTooLarge:
		status.End = transport.TooLarge
	default:
		status.End = transport.Disconnected
	}
	return status
}

func (c *conn) Path() transport.Path {
	s := c.enet.Stats()
	return transport.Path{RTT: s.RTT, MinRTT: s.MinRTT, LatestRTT: s.LatestRTT, Loss: s.Loss, Resent: s.Resent, HeardAt: c.enet.LastHeard()}
}

func (c *conn) Deadline() time.Time {
	if c.panicked || c.enet.State() == enet.Closed {
		return time.Time{}
	}
	return c.enet.Deadline()
}

// Send makes no unreliable fragments, because libenet never frees those of a packet that has lost one.
func (c *conn) Send(channel uint8, mode transport.Mode, packet []byte) {
	if len(packet) > c.enet.MaxUnfragmented() {
		mode = transport.Reliable
	}
	_ = c.enet.Send(channel, enet.Mode(mode), packet) // it fails only on a connection that is ending
}

// Mark implements memory.Marker, for a turn. It needs the lock.
func (c *conn) Mark(t *memory.Trail) {
	memory.Mark(t, c)
	c.enet.MarkSend(t)
	if socket, ok := c.socket.(memory.Marker); ok {
		socket.Mark(t)
	}
}

func batchOf(s *transport.Scratch) *enet.Batch { return transport.Buffer[enet.Batch](s) }

func (c *conn) Flush(s *transport.Scratch, now time.Time) { c.enet.Flush(batchOf(s), now) }
func (c *conn) Commit(s *transport.Scratch, n int)        { c.enet.EndUnsequenced(batchOf(s), n) }

func (c *conn) Reserve(s *transport.Scratch, atLeast int) []byte {
	return c.enet.BeginUnsequenced(batchOf(s), 0, atLeast)
}

// Seal leaves a native player that is stuck in silence, after which it resumes on a connection that fits its path.
func (c *conn) Seal(s *transport.Scratch) {
	batch := batchOf(s)
	c.enet.Seal(batch)
	if c.stuck && !c.demux.plain {
		batch.Reset()
	}
	s.Traffic.Take(&c.traffic)
}

func (c *conn) Write(s *transport.Scratch) int { return c.write(batchOf(s), &s.Traffic) }

func (c *conn) overhead() int {
	if c.tunnel == nil {
		return 0
	}
	return seal.Overhead
}

// write sends a finished batch, and empties it.
func (c *conn) write(b *enet.Batch, traffic *transport.Traffic) (bytes int) {
	bytes = len(b.Data) + len(b.Sizes)*c.overhead()
	if len(b.Sizes) > 0 {
		traffic.SentBytes += bytes
		traffic.SentDatagrams += len(b.Sizes)
		c.demux.monitor.Dropped(telemetry.DropSendFailed, c.socket.Send(c.peer.Remote, b.Data, b.Sizes))
	}
	b.Reset()
	return bytes
}

func (c *conn) Release() {
	c.Lock()
	c.repay()
	c.Unlock()
	if c.tunnel != nil {
		c.demux.tunnels.remove(c.tunnel)
	} else if c.demux.find(keyOf(c.peer)) == c {
		c.demux.take(c.peer)
	}
}
