package engine

import (
	"bufio"
	"context"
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
)

// A cellLink reads a cell's stream into whole ticks for the loop, and writes the uplink.
type cellLink struct {
	e      *Engine
	conn   net.Conn
	reader *bufio.Reader
	uplink *uplink

	mu    sync.Mutex
	ready tickBatch
	err   error

	taken tickBatch // the loop's
}

// A tickBatch is one or more whole ticks, as they came.
type tickBatch struct {
	stream []byte
	ticks  []tickEnd
	at     time.Time
}

type tickEnd struct {
	tick wire.Tick
	end  int // in stream, after the EndTick
}

func newCellLink(e *Engine, conn net.Conn) *cellLink {
	uplink := newUplink(e.fixed.Cell.Backlog)
	uplink.tryWrite = link.TryWriter(conn)
	return &cellLink{e: e, conn: conn, reader: bufio.NewReaderSize(conn, handshakeSize), uplink: uplink}
}

// run returns when the loop has ended the link, and the cell has been told or is past telling.
func (l *cellLink) run() {
	defer context.AfterFunc(l.e.ctx, func() { _ = l.conn.SetWriteDeadline(time.Now().Add(lastWords)) })()
	l.e.running.Go(func() { l.fail(l.read()) })
	if err := l.uplink.write(l.conn, l.e.stopped); err != nil {
		// The reader may still find whole ticks, such as the last words of a cell that has closed.
		_ = l.conn.SetReadDeadline(time.Now().Add(lastWords))
		select {
		case <-l.uplink.closed:
		case <-l.e.stopped:
		}
	}
}

// end is the loop's last word to the link.
func (l *cellLink) end(reason wire.Reason, text string) {
	_ = l.conn.SetWriteDeadline(time.Now().Add(lastWords))
	l.uplink.close(reason, text)
}

func (l *cellLink) fail(err error) {
	l.mu.Lock()
	l.err = err
	l.mu.Unlock()
	l.e.mailbox.poke()
}

func (l *cellLink) read() error {
	batch, parsed := &tickBatch{}, 0
	for {
		batch.stream = slices.Grow(batch.stream, readSize)
		n, readErr := l.reader.Read(batch.stream[len(batch.stream):cap(batch.stream)])
		batch.stream = batch.stream[:len(batch.stream)+n]
		l.e.count.CellReceivedBytes.Add(float64(n))
		var parseErr error
		parsed, parseErr = batch.findTicks(parsed)
		if len(batch.ticks) > 0 {
			parsed -= l.handOver(batch)
		}
		switch {
		case parseErr != nil:
			return malformed(parseErr)
		case readErr != nil:
			return readErr
		case l.backlog()+len(batch.stream) > l.e.fixed.Cell.Backlog:
			return &linkError{wire.ReasonTooSlow, fmt.Sprintf("ticks that are not yet applied, or not yet ended, have passed cell.backlog (%d bytes)", l.e.fixed.Cell.Backlog)}
		}
	}
}

// findTicks notes each EndTick from an offset on, and returns where the whole messages end.
func (b *tickBatch) findTicks(from int) (int, error) {
	for rest := b.stream[from:]; ; {
		body, after, err := wire.NextMessage(rest)
		if body == nil || err != nil {
			return len(b.stream) - len(rest), err
		}
		if wire.OpKind(body[0]) == wire.OpEndTick {
			var op wire.Op
			if err := wire.ParseOp(body, &op); err != nil {
				return len(b.stream) - len(rest), err
			}
			b.ticks = append(b.ticks, tickEnd{op.Tick, len(b.stream) - len(after)})
		}
		rest = after
	}
}

// handOver moves a batch's whole ticks to ready, and returns how many bytes those were.
func (l *cellLink) handOver(batch *tickBatch) int {
	end := batch.ticks[len(batch.ticks)-1].end
	l.mu.Lock()
	defer l.mu.Unlock()
	if ready := &l.ready; len(ready.ticks) == 0 {
		*ready, *batch = *batch, *ready
		ready.stream, batch.stream = ready.stream[:end], append(batch.stream, ready.stream[end:]...)
	} else { // the loop is behind, and will merge them
		for _, t := range batch.ticks {
			ready.ticks = append(ready.ticks, tickEnd{t.tick, len(ready.stream) + t.end})
		}
		ready.stream = append(ready.stream, batch.stream[:end]...)
		batch.stream, batch.ticks = batch.stream[:copy(batch.stream, batch.stream[end:])], batch.ticks[:0]
	}
	l.ready.at = time.Now()
	l.e.mailbox.poke()
	return end
}

func (l *cellLink) backlog() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.ready.stream)
}

// take returns the ticks that have come, or nil, and why the link has ended, if it has. The ticks
// last until the next call.
func (l *cellLink) take() (*tickBatch, error) {
	if l == nil {
		return nil, nil
	}
	if l.uplink.hasOverflowed() {
		return nil, &linkError{wire.ReasonTooSlow, "the cell has left more than cell.backlog of events unread"}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.ready.ticks) == 0 {
		return nil, l.err
	}
	if cap(l.taken.stream) > spareSize {
		l.taken = tickBatch{}
	}
	l.taken, l.ready = l.ready, tickBatch{stream: l.taken.stream[:0], ticks: l.taken.ticks[:0]}
	return &l.taken, l.err
}
