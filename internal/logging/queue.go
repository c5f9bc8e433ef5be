package logging

import (
	"bytes"
	"io"
	"sync"
	"time"
)

const (
	// maxQueued bounds the bytes of lines that wait for the reader.
	maxQueued = 1 << 20
	// flushTime is the longest that anything waits for the reader.
	flushTime = 500 * time.Millisecond
)

// A queue is a writer that never waits for its reader, and drops the lines that do not fit. Its goroutine runs only
// while lines wait, so it needs no Close.
//
// zerolog's diode does not fit: it counts drops only once the reader is back, itself writes to standard error when
// writers collide, and waits without limit in Close.
type queue struct {
	out      io.Writer
	caughtUp func(dropped uint64) // if not nil, is called when the reader has taken all that came before a gap

	mu         sync.Mutex
	lines      [][]byte
	size       int
	idle       chan struct{} // nil while no goroutine runs; closed when it ends
	writingAt  time.Time     // when the line in hand was offered to the reader
	dropped    uint64
	unreported uint64
}

func (q *queue) Write(line []byte) (int, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.size > 0 && q.size+len(line) > maxQueued {
		q.dropped++
		q.unreported++
		return len(line), nil
	}
	q.lines = append(q.lines, bytes.Clone(line))
	q.size += len(line)
	if q.idle == nil {
		q.idle, q.writingAt = make(chan struct{}), time.Now()
		go q.run()
	}
	return len(line), nil
}

func (q *queue) run() {
	for {
		line, gap, more := q.next()
		switch {
		case !more:
			return
		case gap > 0:
			q.caughtUp(gap)
		default:
			_, err := q.out.Write(line)
			q.written(line, err)
		}
	}
}

// next returns a line to write, or else a gap to report.
func (q *queue) next() (line []byte, gap uint64, more bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.lines) > 0 {
		line, q.lines[0], q.lines = q.lines[0], nil, q.lines[1:]
		q.writingAt = time.Now()
		return line, 0, true
	}
	gap, q.unreported = q.unreported, 0
	if gap > 0 && q.caughtUp != nil {
		return nil, gap, true
	}
	close(q.idle)
	q.idle = nil
	return nil, 0, false
}

func (q *queue) written(line []byte, err error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.size -= len(line)
	if err != nil {
		q.dropped++
	}
}

func (q *queue) flush() {
	q.mu.Lock()
	idle, deadline := q.idle, q.writingAt.Add(flushTime)
	q.mu.Unlock()
	if idle != nil {
		select {
		case <-idle:
		case <-time.After(time.Until(deadline)):
		}
	}
}

// Bounded returns a writer whose writes wait for the reader of w for half a second at most.
func Bounded(w io.Writer) io.Writer { return boundedWriter{&queue{out: w}} }

type boundedWriter struct{ queue *queue }

func (w boundedWriter) Write(text []byte) (int, error) {
	defer w.queue.flush()
	return w.queue.Write(text)
}
