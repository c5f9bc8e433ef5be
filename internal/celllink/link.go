// Package celllink is the relay's end of the cell link: the handshake, whole ticks in, and events out.
//
//	Acceptor → Link.read → Batch → the loop
//	sessions and edges → Queue → Uplink → the cell
package celllink

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/throng-relay/throng/internal/link"
	"github.com/throng-relay/throng/internal/wire"
)

const (
	readSize = 64 << 10
	// spareSize is the largest batch that is kept for reuse.
	spareSize = 16 << 20
	// pushBackAt is how many bytes of ticks may wait for the loop before the link is no longer read. The cell's library
	// then merges ticks, so that a round's work does not grow with the length of the round before.
	pushBackAt = 2 << 20
	// lastWords is how long a link that is ending has to take what is queued.
	lastWords = time.Second
)

// An Error ends a link with a reason that the cell is told.
type Error struct {
	Reason wire.Reason
	Text   string
}

func (e *Error) Error() string { return e.Text }

// Malformed returns the Error for a message that could not be parsed.
func Malformed(err error) error { return &Error{wire.ReasonFromError(err), err.Error()} }

func closeMessage(reason wire.Reason, text string) []byte {
	return wire.AppendEvent(nil, &wire.Event{Kind: wire.EventClose, Reason: reason, Text: []byte(text)})
}

// A Link reads a cell's stream into whole ticks for the loop, and writes the uplink.
type Link struct {
	Uplink *Uplink
	// Capabilities are those that both ends have. On an edge, the other end is not the cell.
	Capabilities uint32

	options  *Options
	conn     net.Conn
	reader   *bufio.Reader
	pushBack bool          // off for an origin's stream, which cannot merge ticks for one edge
	emptied  chan struct{} // the loop has taken ready

	mu    sync.Mutex
	ready Batch
	err   error

	taken Batch // the loop's
}

func newLink(options *Options, conn net.Conn) *Link {
	uplink := NewUplink(options.Backlog)
	uplink.tryWrite = link.TryWriter(conn)
	return &Link{Uplink: uplink, options: options, conn: conn, reader: bufio.NewReaderSize(conn, handshakeSize), emptied: make(chan struct{}, 1)}
}

// Address returns where the cell is, for the log.
func (l *Link) Address() string { return fmt.Sprint(l.conn.RemoteAddr()) }

// run returns when the loop has ended the link, and the cell has been told or is past telling.
func (l *Link) run(ctx context.Context) {
	stopped := l.options.Mailbox.Closed()
	defer context.AfterFunc(ctx, func() { _ = l.conn.SetWriteDeadline(time.Now().Add(lastWords)) })()
	var reading sync.WaitGroup
	reading.Go(func() { l.fail(l.read()) })
	if err := l.Uplink.write(l.conn, stopped); err != nil {
		// The reader may still find whole ticks, such as the last words of a cell that has closed.
		_ = l.conn.SetReadDeadline(time.Now().Add(lastWords))
		select {
		case <-l.Uplink.closed:
		case <-stopped:
		}
	}
	_ = l.conn.Close() // all that could be written has been
	reading.Wait()
}

func (l *Link) end(why error) {
	told := &Error{Reason: wire.ReasonLeft}
	errors.As(why, &told)
	_ = l.conn.SetWriteDeadline(time.Now().Add(lastWords))
	l.Uplink.close(told.Reason, told.Text)
}

func (l *Link) fail(err error) {
	l.mu.Lock()
	l.err = err
	l.mu.Unlock()
	l.options.Mailbox.Poke()
}

func (l *Link) read() error {
	batch, parsed := &Batch{}, 0
	for {
		batch.Stream = slices.Grow(batch.Stream, readSize)
		n, readErr := l.reader.Read(batch.Stream[len(batch.Stream):cap(batch.Stream)])
		batch.Stream = batch.Stream[:len(batch.Stream)+n]
		l.options.Monitor.CellReceivedBytes.Add(float64(n))
		var parseErr error
		parsed, parseErr = batch.findTicks(parsed)
		if len(batch.Ticks) > 0 {
			parsed -= l.handOver(batch)
		}
		if parseErr != nil {
			return Malformed(parseErr)
		}
		if readErr != nil {
			return readErr
		}
		if err := l.awaitRoom(len(batch.Stream)); err != nil {
			return err
		}
	}
}

// awaitRoom returns when more may be read, given the bytes of the tick that has not ended.
func (l *Link) awaitRoom(unended int) error {
	limit := l.options.Backlog
	for {
		l.mu.Lock()
		waiting := len(l.ready.Stream)
		l.mu.Unlock()
		full := waiting+unended > limit
		switch {
		case l.pushBack && waiting > 0 && (full || waiting >= pushBackAt):
		case full:
			return &Error{wire.ReasonTooSlow, fmt.Sprintf("ticks that are not yet applied, or not yet ended, have passed cell.backlog (%d bytes)", limit)}
		default:
			return nil
		}
		select {
		case <-l.emptied:
		case <-l.Uplink.closed:
			return net.ErrClosed
		case <-l.options.Mailbox.Closed():
			return net.ErrClosed
		}
	}
}

// handOver moves a batch's whole ticks to ready, and returns how many bytes those were.
func (l *Link) handOver(batch *Batch) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	moved := l.ready.takeTicks(batch)
	l.ready.At = time.Now()
	l.options.Mailbox.Poke()
	return moved
}

// Take returns the ticks that have come, or nil, and why the link has ended, if it has. The ticks last until the next
// call.
func (l *Link) Take() (*Batch, error) {
	if l.Uplink.hasOverflowed() {
		return nil, &Error{wire.ReasonTooSlow, "the cell has left more than cell.backlog of events unread"}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.ready.Ticks) == 0 {
		return nil, l.err
	}
	if cap(l.taken.Stream) > spareSize {
		l.taken = Batch{}
	}
	l.taken, l.ready = l.ready, Batch{Stream: l.taken.Stream[:0], Ticks: l.taken.Ticks[:0]}
	select {
	case l.emptied <- struct{}{}:
	default:
	}
	return &l.taken, l.err
}
