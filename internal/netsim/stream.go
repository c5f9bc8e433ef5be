package netsim

import (
	"bytes"
	"context"
	"io"
	"net"
	"os"
	"sync"
	"time"
)

// streamBuffer is how much a stream holds, each way, before its writer waits.
const streamBuffer = 256 << 10

// A StreamListener accepts lossless in-memory connections, which are buffered like TCP's.
type StreamListener struct {
	dialled chan net.Conn
	done    chan struct{}
	close   func()
}

var _ net.Listener = (*StreamListener)(nil)

// StreamListener makes a listener. It and its connections are closed apart from the Net.
func (n *Net) StreamListener() *StreamListener {
	done := make(chan struct{})
	return &StreamListener{dialled: make(chan net.Conn), done: done, close: sync.OnceFunc(func() { close(done) })}
}

// Dial waits until the listener accepts the connection.
func (l *StreamListener) Dial(ctx context.Context) (net.Conn, error) {
	up, down := newPipe(), newPipe()
	select {
	case l.dialled <- &stream{in: up, out: down}:
		return &stream{in: down, out: up}, nil
	case <-l.done:
		return nil, net.ErrClosed
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// Accept waits for a Dial.
func (l *StreamListener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.dialled:
		return conn, nil
	case <-l.done:
		return nil, net.ErrClosed
	}
}

// Close ends Accept and Dial. Connections stay open.
func (l *StreamListener) Close() error {
	l.close()
	return nil
}

// Addr is a loopback address that stands for the listener.
func (l *StreamListener) Addr() net.Addr { return streamAddr() }

func streamAddr() net.Addr { return &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: 4002} }

// A pipe is one direction of a stream.
type pipe struct {
	mu                         sync.Mutex
	changed                    chan struct{} // closed and replaced at every change
	buffer                     bytes.Buffer
	readBy, writeBy            time.Time
	readerClosed, writerClosed bool
}

func newPipe() *pipe { return &pipe{changed: make(chan struct{})} }

func (p *pipe) read(b []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for {
		switch {
		case p.readerClosed:
			return 0, net.ErrClosed
		case passed(p.readBy):
			return 0, os.ErrDeadlineExceeded
		case p.buffer.Len() > 0 || len(b) == 0:
			p.announce()
			return p.buffer.Read(b)
		case p.writerClosed:
			return 0, io.EOF
		}
		p.wait(p.readBy)
	}
}

func (p *pipe) write(b []byte) (written int, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for {
		switch {
		case p.writerClosed:
			return written, net.ErrClosed
		case p.readerClosed:
			return written, io.ErrClosedPipe
		case passed(p.writeBy):
			return written, os.ErrDeadlineExceeded
		}
		if room := min(streamBuffer-p.buffer.Len(), len(b)-written); room > 0 {
			p.buffer.Write(b[written : written+room])
			written += room
			p.announce()
		}
		if written == len(b) {
			return written, nil
		}
		p.wait(p.writeBy)
	}
}

// wait lets go of p.mu until a change or the deadline.
func (p *pipe) wait(deadline time.Time) {
	changed := p.changed
	p.mu.Unlock()
	defer p.mu.Lock()
	var expired <-chan time.Time
	if !deadline.IsZero() {
		expired = time.After(time.Until(deadline))
	}
	select {
	case <-changed:
	case <-expired:
	}
}

func (p *pipe) announce() {
	close(p.changed)
	p.changed = make(chan struct{})
}

func (p *pipe) update(change func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change()
	p.announce()
}

func passed(deadline time.Time) bool { return !deadline.IsZero() && !time.Now().Before(deadline) }

type stream struct{ in, out *pipe }

func (s *stream) Read(b []byte) (int, error)  { return s.in.read(b) }
func (s *stream) Write(b []byte) (int, error) { return s.out.write(b) }
func (s *stream) LocalAddr() net.Addr         { return streamAddr() }
func (s *stream) RemoteAddr() net.Addr        { return streamAddr() }

func (s *stream) Close() error {
	s.in.update(func() { s.in.readerClosed = true })
	s.out.update(func() { s.out.writerClosed = true })
	return nil
}

func (s *stream) SetDeadline(t time.Time) error {
	s.in.update(func() { s.in.readBy = t })
	return s.SetWriteDeadline(t)
}

func (s *stream) SetReadDeadline(t time.Time) error {
	s.in.update(func() { s.in.readBy = t })
	return nil
}

func (s *stream) SetWriteDeadline(t time.Time) error {
	s.out.update(func() { s.out.writeBy = t })
	return nil
}
