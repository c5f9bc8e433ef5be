package cell

import (
	"context"
	"errors"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/throng-relay/throng/internal/wire"
)

const (
	readSize    = 64 << 10
	maxReceived = 4 << 20
	// maxQueued lets a few small ticks queue behind a write, so that only a real delay merges them.
	maxQueued = 32 << 10
)

// A signal wakes one goroutine, and stays raised until it does.
type signal chan struct{}

func newSignal() signal { return make(signal, 1) }

func (s signal) raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// connection is one attachment: a reader and a writer that swap buffers with the game.
type connection struct {
	socket                     net.Conn
	wakeGame, hasRoom, hasWork signal
	ended                      chan struct{} // closed once why is set
	capabilities               uint32        // the relay's, fixed by the handshake

	buffer, input []byte // the reader's; input is the part of buffer not yet split into messages

	mu        sync.Mutex
	received  []byte        // whole messages
	parts     [][]byte      // whole ticks, which go first
	gap       time.Duration // between parts
	queued    []byte        // whole ticks
	unwritten int           // bytes queued or being written
	finishing bool          // the game has closed the link
	abandoned bool          // the game wants no more of it
	why       ending
}

func newConnection(socket net.Conn, wakeGame signal) *connection {
	return &connection{socket: socket, wakeGame: wakeGame, hasRoom: newSignal(), hasWork: newSignal(), ended: make(chan struct{})}
}

func (c *connection) exchange(message []byte) (reply []byte, err error) {
	_, writeErr := c.socket.Write(message)
	for { // even after a failed write, because the relay may have said why it hung up
		body, err := c.split()
		if body != nil || err != nil {
			return body, err
		}
		if err := c.fill(); err != nil {
			return nil, errors.Join(writeErr, err)
		}
	}
}

// split takes the next whole message from input, if there is one. The relay's Close is an error.
func (c *connection) split() ([]byte, error) {
	body, rest, err := wire.NextMessage(c.input)
	if body == nil {
		return nil, err
	}
	if wire.EventKind(body[0]) == wire.EventClose {
		var e wire.Event
		if err := wire.ParseEvent(body, &e); err != nil {
			return nil, err
		}
		return nil, ending{e.Reason, string(e.Text)}
	}
	c.input = rest
	return body, nil
}

func (c *connection) fill() error {
	if len(c.input) != len(c.buffer) {
		c.buffer = append(c.buffer[:0], c.input...)
	}
	b := slices.Grow(c.buffer, readSize)
	n, err := c.socket.Read(b[len(b):cap(b)])
	c.buffer = b[:len(b)+n]
	if c.input = c.buffer; n > 0 {
		return nil // the next read repeats the error
	}
	return err
}

// serve returns when the connection has ended and its socket is closed.
func (c *connection) serve(ctx context.Context) {
	var running sync.WaitGroup
	running.Go(func() { c.end(endingOf(c.read(), ReasonRelayLost)) })
	running.Go(c.write)
	select {
	case <-ctx.Done():
		c.end(ending{})
	case <-c.ended:
	}
	_ = c.socket.Close()
	running.Wait()
}

func (c *connection) read() error {
	for {
		start := c.input
		body, err := c.split()
		for body != nil {
			body, err = c.split()
		}
		if !c.deliver(start[:len(start)-len(c.input)]) {
			return net.ErrClosed
		}
		if err == nil {
			err = c.fill()
		}
		if err != nil {
			return err
		}
	}
}

// deliver waits until the game has room for more, and returns false if the connection ends first.
func (c *connection) deliver(messages []byte) bool {
	for {
		c.mu.Lock()
		if !c.finishing && !c.abandoned {
			c.received = append(c.received, messages...)
		}
		full := len(c.received) >= maxReceived && !c.finishing
		c.mu.Unlock()
		c.wakeGame.raise()
		if messages = nil; !full {
			return true
		}
		select {
		case <-c.hasRoom:
		case <-c.ended:
			return false
		}
	}
}

func (c *connection) write() {
	var ticks []byte
	for {
		select {
		case <-c.hasWork:
		case <-c.ended:
			return
		}
		c.mu.Lock()
		if len(c.parts) > 0 {
			c.mu.Unlock()
			if err := c.writePart(); err != nil {
				c.endSoon(err)
				return
			}
			c.hasWork.raise()
			continue
		}
		ticks, c.queued = c.queued, ticks[:0]
		finishing := c.finishing
		c.mu.Unlock()
		c.wakeGame.raise()
		if err := c.writeTicks(ticks); err != nil {
			c.endSoon(err)
			return
		}
		if finishing {
			c.hangUp()
			return
		}
	}
}

// writePart takes at least the gap between parts.
func (c *connection) writePart() error {
	c.mu.Lock()
	part, due := c.parts[0], time.After(c.gap)
	c.mu.Unlock()
	if err := c.writeTicks(part); err != nil {
		return err
	}
	select {
	case <-due:
	case <-c.ended:
		return net.ErrClosed
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.parts[0] = nil
	c.parts = c.parts[1:]
	return nil
}

func (c *connection) writeTicks(ticks []byte) error {
	if len(ticks) == 0 {
		return nil
	}
	n, err := c.socket.Write(ticks)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.unwritten -= n
	return err
}

// endSoon gives the reader time to find the relay's own reason.
func (c *connection) endSoon(err error) {
	select {
	case <-c.ended:
	case <-time.After(time.Second):
		c.end(endingOf(err, ReasonRelayLost))
	}
}

// hangUp lets the relay close first where it can: closing a TCP socket that has unread input
// resets it, which may lose the last ticks.
func (c *connection) hangUp() {
	if half, ok := c.socket.(interface{ CloseWrite() error }); !ok || half.CloseWrite() != nil {
		c.end(ending{})
	}
}

// end keeps the first cause.
func (c *connection) end(cause ending) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.hasEnded() {
		c.why = cause
		close(c.ended)
		c.wakeGame.raise()
	}
}

func (c *connection) hasEnded() bool {
	select {
	case <-c.ended:
		return true
	default:
		return false
	}
}

// The game calls the methods below.

// lacks says whether the relay is without a capability. While there is none, and c is nil, nothing is known to be lacking.
func (c *connection) lacks(capability uint32) bool { return c != nil && c.capabilities&capability == 0 }

// take trades a spent buffer for the messages that have arrived.
func (c *connection) take(spent []byte) []byte {
	c.mu.Lock()
	defer c.mu.Unlock()
	messages := c.received
	c.received = spent[:0]
	c.hasRoom.raise()
	return messages
}

// send trades whole ticks for an empty buffer.
func (c *connection) send(ticks []byte) []byte {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.unwritten += len(ticks)
	if len(c.queued) == 0 {
		c.queued, ticks = ticks, c.queued
	} else {
		c.queued = append(c.queued, ticks...)
	}
	c.hasWork.raise()
	return ticks[:0]
}

// sendParts queues ticks that go a gap apart.
func (c *connection) sendParts(parts [][]byte, gap time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, part := range parts {
		c.unwritten += len(part)
	}
	if len(c.queued) > 0 {
		c.parts, c.queued = append(c.parts, c.queued), nil
	}
	c.parts, c.gap = append(c.parts, parts...), gap
	c.hasWork.raise()
}

func (c *connection) hasParts() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.parts) > 0
}

func (c *connection) backedUp() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.parts) > 0 || len(c.queued) >= maxQueued
}

func (c *connection) pending() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.received) > 0 || c.hasEnded()
}

func (c *connection) drained() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.received) == 0 && c.hasEnded()
}

func (c *connection) cause() ending {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.why
}

// abandon ends the connection, and drops the messages that followed a malformed one.
func (c *connection) abandon(cause ending) {
	c.end(cause)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.received, c.abandoned, c.why = nil, true, cause
}

// finish says whether all that was queued got written in time. A connection that was lost
// earlier has no one to write to, which is no failure.
func (c *connection) finish(timeout time.Duration) bool {
	if c.hasEnded() {
		return true
	}
	c.mu.Lock()
	c.finishing = true
	c.mu.Unlock()
	c.hasWork.raise()
	c.hasRoom.raise()
	select {
	case <-c.ended:
	case <-time.After(timeout):
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.unwritten == 0
}
