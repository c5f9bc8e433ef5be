package link

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"os"
	"sync"
	"time"

	"github.com/throng-relay/throng/internal/enet"
)

const (
	packetSize  = 64 << 10 // the most that one Write puts in one packet
	maxBacklog  = 1 << 20  // Write waits while this much is unconfirmed
	maxUnread   = 4 << 20  // past it data is not acknowledged, which stops the sender
	trickleRate = 8 << 10  // bytes a second that are still taken, up to twice maxUnread
	linger      = time.Second

	// maxPackets unconfirmed packets make small writes gather, because libenet reads only
	// 256 datagrams each time it is serviced.
	maxPackets = 64

	// codeAborted in a DISCONNECT says that the end of the stream may be missing.
	codeAborted = 0xFFFFFFFF
)

var (
	errTimeout  = errors.New("the other end did not answer for 5 s")
	errTooLarge = errors.New("the other end sent a packet of more than 32 MiB")
	errAborted  = errors.New("the other end closed before all of its data had arrived")
	errUnsent   = errors.New("closed before all data was acknowledged")
)

// udpConn is an ENet connection as a stream: the reliable packets of channel 0, joined.
type udpConn struct {
	local, remote net.Addr
	write         func(datagram []byte) error
	release       func() // called once, when the connection has ended

	writing sync.Mutex // keeps each Write in one piece

	mu       sync.Mutex
	changed  sync.Cond
	peer     *enet.Peer
	batch    enet.Batch
	timer    *time.Timer
	timerAt  time.Time
	unread   bytes.Buffer
	gathered []byte // writes that wait to share a packet
	closed   bool   // Close was called
	ended    error  // why nothing more will be sent or received

	trickleAt       time.Time
	readBy, writeBy time.Time
}

func newUDPConn(peer *enet.Peer, local, remote net.Addr) *udpConn {
	c := &udpConn{peer: peer, local: local, remote: remote}
	c.changed.L = &c.mu
	return c
}

func (c *udpConn) connect(ctx context.Context) error {
	defer context.AfterFunc(ctx, c.wake)()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.flush()
	for c.ended == nil && c.peer.State() == enet.Connecting {
		if ctx.Err() != nil {
			c.end(ctx.Err())
		} else {
			c.changed.Wait()
		}
	}
	if c.unread.Len() > 0 {
		return nil // Read reports the end after the data
	}
	return c.ended
}

func (c *udpConn) receive(datagram []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ended != nil {
		return
	}
	now := time.Now()
	c.peer.SetPaused(!c.hasRoom(len(datagram), now))
	// A bad datagram is as good as a lost one.
	_ = c.peer.Receive(datagram, now, c)
	c.flushIfDue()
	c.changed.Broadcast()
}

// hasRoom says whether to take a datagram's data. ENet cannot ask a sender to wait, and
// one that is refused everything times out, so a trickle is taken while Read is behind.
func (c *udpConn) hasRoom(size int, now time.Time) bool {
	switch {
	case c.unread.Len() < maxUnread:
		return true
	case c.unread.Len() >= 2*maxUnread || now.Before(c.trickleAt):
		return false
	}
	c.trickleAt = now.Add(time.Duration(size) * time.Second / trickleRate)
	return true
}

// Packet implements enet.Handler.
func (c *udpConn) Packet(channel uint8, mode enet.Mode, data []byte) {
	if channel == 0 && mode == enet.Reliable && !c.closed {
		c.unread.Write(data)
	}
}

// socketError makes a Dial to a closed port fail at once. Later, only silence ends a
// connection, because anyone can forge the ICMP message behind the error.
func (c *udpConn) socketError(err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.noteError(err)
}

func (c *udpConn) noteError(err error) {
	switch state := c.peer.State(); {
	case state == enet.Connecting:
		c.end(bare(err))
	case state == enet.Disconnecting && isRefused(err):
		c.end(net.ErrClosed)
	}
}

func (c *udpConn) flushIfDue() {
	if c.peer.Waiting() == 0 && c.peer.UnconfirmedCount(0) < maxPackets {
		c.sendGathered()
	}
	if at := c.peer.Deadline(); at.After(time.Now()) {
		c.schedule(at)
	} else {
		c.flush()
	}
}

func (c *udpConn) flush() {
	if c.ended != nil {
		return
	}
	c.batch.Reset()
	c.peer.Flush(&c.batch, time.Now())
	c.peer.Seal(&c.batch)
	data := c.batch.Data
	for _, size := range c.batch.Sizes {
		if err := c.write(data[:size]); err != nil {
			c.noteError(err)
		}
		data = data[size:]
	}
	if c.peer.State() == enet.Closed {
		c.end(c.cause())
	} else if c.ended == nil {
		c.schedule(c.peer.Deadline())
	}
}

func (c *udpConn) cause() error {
	switch cause, code := c.peer.Cause(); {
	case cause == enet.CauseTimeout:
		return errTimeout
	case cause == enet.CauseTooLarge:
		return errTooLarge
	case cause == enet.CauseLocal:
		return net.ErrClosed
	case code == codeAborted:
		return errAborted
	}
	return io.EOF
}

// schedule moves the timer only to an earlier time: one that fires early costs less than resetting
// it for each datagram.
func (c *udpConn) schedule(at time.Time) {
	switch {
	case c.timer == nil:
		c.timer = time.AfterFunc(time.Until(at), c.onTimer)
	case c.timerAt.IsZero() || at.Before(c.timerAt):
		c.timer.Reset(time.Until(at))
	default:
		return
	}
	c.timerAt = at
}

func (c *udpConn) onTimer() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ended == nil {
		c.timerAt = time.Time{}
		c.flushIfDue()
		c.changed.Broadcast()
	}
}

func (c *udpConn) end(err error) {
	if c.ended != nil {
		return
	}
	c.ended = err
	if c.timer != nil {
		c.timer.Stop()
	}
	c.release()
	c.changed.Broadcast()
}

func (c *udpConn) wake() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.changed.Broadcast()
}

// wait sleeps until something changes, or until deadline if that is not zero.
func (c *udpConn) wait(deadline time.Time) {
	if !deadline.IsZero() {
		defer time.AfterFunc(time.Until(deadline), c.wake).Stop()
	}
	c.changed.Wait()
}

func passed(deadline time.Time) bool { return !deadline.IsZero() && !time.Now().Before(deadline) }

func (c *udpConn) Read(b []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for {
		switch {
		case c.closed:
			return 0, net.ErrClosed
		case passed(c.readBy):
			return 0, os.ErrDeadlineExceeded
		case c.unread.Len() > 0 || len(b) == 0:
			return c.unread.Read(b)
		case c.ended != nil:
			return 0, c.ended
		}
		c.wait(c.readBy)
	}
}

func (c *udpConn) Write(b []byte) (n int, err error) {
	c.writing.Lock()
	defer c.writing.Unlock()
	c.mu.Lock()
	defer c.mu.Unlock()
	for {
		switch {
		case c.closed:
			return n, net.ErrClosed
		case errors.Is(c.ended, io.EOF):
			return n, io.ErrClosedPipe
		case c.ended != nil:
			return n, c.ended
		case passed(c.writeBy):
			return n, os.ErrDeadlineExceeded
		case c.peer.Backlog() >= maxBacklog:
			c.wait(c.writeBy)
			continue
		}
		size := min(len(b)-n, packetSize-len(c.gathered))
		c.gathered = append(c.gathered, b[n:n+size]...)
		if len(c.gathered) == packetSize {
			c.sendGathered()
		}
		c.flushIfDue()
		if n += size; n == len(b) {
			return n, nil
		}
	}
}

func (c *udpConn) sendGathered() {
	// Send fails only once the connection has ended, which Write and Close report.
	if len(c.gathered) > 0 && c.peer.Send(0, enet.Reliable, c.gathered) == nil {
		c.gathered = c.gathered[:0]
	}
}

// Close waits up to linger for the other end to acknowledge what was written.
func (c *udpConn) Close() (err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return net.ErrClosed
	}
	c.closed, c.unread = true, bytes.Buffer{}
	c.changed.Broadcast()
	if c.ended != nil {
		return nil
	}
	c.sendGathered()
	c.peer.Disconnect(0)
	c.flush()
	for by := time.Now().Add(linger); c.ended == nil && !passed(by); {
		c.wait(by)
	}
	if cause, _ := c.peer.Cause(); cause != enet.CauseRemote && c.peer.UnconfirmedCount(0) > 0 {
		err = errUnsent
	}
	c.abortLocked(net.ErrClosed)
	return err
}

func (c *udpConn) abort(err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.abortLocked(err)
}

// abortLocked says DISCONNECT once. If that is lost, the other end times out.
func (c *udpConn) abortLocked(err error) {
	c.peer.DisconnectNow(codeAborted)
	c.flush()
	c.end(err)
}

func (c *udpConn) LocalAddr() net.Addr  { return c.local }
func (c *udpConn) RemoteAddr() net.Addr { return c.remote }

func (c *udpConn) SetDeadline(t time.Time) error {
	return errors.Join(c.SetReadDeadline(t), c.SetWriteDeadline(t))
}

func (c *udpConn) SetReadDeadline(t time.Time) error  { return c.setDeadline(&c.readBy, t) }
func (c *udpConn) SetWriteDeadline(t time.Time) error { return c.setDeadline(&c.writeBy, t) }

func (c *udpConn) setDeadline(deadline *time.Time, t time.Time) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return net.ErrClosed
	}
	*deadline = t
	c.changed.Broadcast()
	return nil
}
