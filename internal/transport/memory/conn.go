package memory

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/throng-relay/throng/internal/transport"
)

// A conn is the relay's end of a connection.
type conn struct {
	endpoint *Endpoint
	peer     transport.Peer
	port     *port // guarded by the network's lock
	up, down pipe  // guarded by the endpoint's lock
	released atomic.Bool

	delivering sync.Mutex // keeps frames in order; taken before the conn's own lock
	accepted   bool

	sync.Mutex
	end      end
	handler  transport.Handler
	paused   bool
	received transport.Traffic
}

// turn is a lane's buffer.
type turn struct {
	frames []frame
	room   [maxPacket]byte
}

// deliverAt has the frames that are due by then handed to the relay.
func (c *conn) deliverAt(due time.Time) { time.AfterFunc(time.Until(due), c.deliver) }

func (c *conn) deliver() {
	n := c.endpoint.network
	n.handling.RLock()
	defer n.handling.RUnlock()
	server := n.serverFor(c)
	if server == nil || c.released.Load() {
		return
	}
	c.delivering.Lock()
	heard := c.accept(server) && c.receive()
	c.delivering.Unlock()
	if heard {
		server.AfterReads()
	}
}

// accept says whether the server has taken the connection, and offers it once its first frame has come.
func (c *conn) accept(server transport.Server) bool {
	now := time.Now()
	for !c.accepted {
		f, ok := c.endpoint.pop(&c.up, now, false)
		if !ok {
			return false
		}
		if f.kind != frameOpen {
			continue
		}
		c.Lock()
		c.end = newEnd(transport.Connected, c.endpoint.network.options.Timeout, now)
		c.handler = server.Accept(c, now)
		c.accepted = c.handler != nil
		if c.accepted {
			c.handler.Reschedule(c.end.deadline())
		}
		c.Unlock()
		if !c.accepted {
			c.Release()
			return false
		}
	}
	return true
}

func (c *conn) receive() (heard bool) {
	c.Lock()
	defer c.Unlock()
	now := time.Now()
	for {
		f, ok := c.endpoint.pop(&c.up, now, c.paused)
		if !ok {
			break
		}
		heard = true
		c.received.ReceivedBytes += len(f.data)
		c.received.ReceivedDatagrams++
		if len(f.data) > c.endpoint.network.options.MaxMessage {
			c.end.close(transport.TooLarge)
		}
		c.end.receive(f, now, func(f frame) { c.handler.Packet(f.channel, f.mode, f.data, now) })
	}
	if heard {
		c.handler.Reschedule(c.end.deadline())
	}
	return heard
}

func (c *conn) Peer() transport.Peer           { return c.peer }
func (c *conn) SetHandler(h transport.Handler) { c.handler = h }
func (c *conn) Path() transport.Path           { return c.end.path }
func (c *conn) Deadline() time.Time            { return c.end.deadline() }
func (c *conn) Release()                       { c.released.Store(true) }

// Trust does nothing: packets arrive whole, so a connection holds no parts of them.
func (c *conn) Trust() {}

func (c *conn) Pause(on bool) {
	if c.paused && !on {
		c.deliverAt(time.Now())
	}
	c.paused = on
}

func (c *conn) Excuse(lost time.Duration) {
	now := time.Now()
	c.end.path.HeardAt = now.Add(min(c.end.path.HeardAt.Add(lost).Sub(now), 0))
}

func (c *conn) Disconnect(code uint32, abrupt bool) { c.end.disconnect(code, abrupt) }

func (c *conn) Status() transport.Status {
	e := &c.end
	return transport.Status{
		End: e.why, Code: e.code, MaxPacket: maxPacket,
		Backlog: e.unsent + e.inFlight, Unsent: e.unsent, Unconfirmed: e.unconfirmed(), Progress: uint32(e.confirmed),
	}
}

func (c *conn) Send(channel uint8, mode transport.Mode, packet []byte) {
	c.end.send(channel, mode, packet)
}

func (c *conn) Flush(s *transport.Scratch, now time.Time) {
	t := transport.Buffer[turn](s)
	t.frames = c.end.flush(t.frames, now)
	s.Traffic.ReceivedBytes += c.received.ReceivedBytes
	s.Traffic.ReceivedDatagrams += c.received.ReceivedDatagrams
	c.received = transport.Traffic{}
}

func (c *conn) Reserve(s *transport.Scratch, atLeast int) []byte {
	if atLeast > maxPacket {
		return nil
	}
	return transport.Buffer[turn](s).room[:]
}

func (c *conn) Commit(s *transport.Scratch, n int) {
	if t := transport.Buffer[turn](s); n > 0 && c.end.stage == transport.Connected {
		t.frames = append(t.frames, c.end.packet(0, transport.Unsequenced, t.room[:n]))
	}
}

// Seal does nothing: each frame travels alone.
func (c *conn) Seal(*transport.Scratch) {}

func (c *conn) Write(s *transport.Scratch) (bytes int) {
	t := transport.Buffer[turn](s)
	if len(t.frames) == 0 {
		return 0
	}
	for i := range t.frames {
		bytes += len(t.frames[i].data)
	}
	if before := c.endpoint.network.options.BeforeWrite; before != nil {
		before(bytes)
	}
	c.endpoint.push(&c.down, t.frames, time.Now())
	s.Traffic.SentBytes += bytes
	s.Traffic.SentDatagrams += len(t.frames)
	clear(t.frames)
	t.frames = t.frames[:0]
	return bytes
}
