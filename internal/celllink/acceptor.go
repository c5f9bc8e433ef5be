package celllink

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/throng-relay/throng/internal/link"
	"github.com/throng-relay/throng/internal/schedule"
	"github.com/throng-relay/throng/internal/telemetry"
	"github.com/throng-relay/throng/internal/wire"
)

const (
	handshakeTimeout = 5 * time.Second
	// handshakeLimit is how many cells one listener lets try at once. Past it, the oldest makes way.
	handshakeLimit = 64
	// linkBuffer keeps a backlog in the uplink, where urgent inputs can overtake, and not in the kernel.
	linkBuffer = 128 << 10
)

// ErrNoCell is returned for what needs a cell.
var ErrNoCell = errors.New("no cell is attached")

// Options are fixed for the life of an Acceptor.
type Options struct {
	Secret  []byte
	Plain   bool
	Zone    string
	Backlog int

	Monitor *telemetry.Monitor
	Mailbox *schedule.Mailbox // is poked when a link has attached, has ticks, or has failed
}

// An Acceptor lets one cell at a time attach. It is safe for concurrent use.
type Acceptor struct {
	options   Options
	ctx       context.Context
	listeners []net.Listener
	attached  atomic.Pointer[Link]
	running   sync.WaitGroup
}

// Listen opens a listener for each URL.
func Listen(urls []string) (listeners []net.Listener, err error) {
	for _, url := range urls {
		listener, err := link.Listen(url)
		if err != nil {
			return nil, errors.Join(fmt.Errorf("cell.listen: %w", err), closeAll(listeners))
		}
		listeners = append(listeners, listener)
	}
	return listeners, nil
}

func closeAll(listeners []net.Listener) (err error) {
	for _, listener := range listeners {
		err = errors.Join(err, listener.Close())
	}
	return err
}

// NewAcceptor returns an Acceptor that works until ctx ends. Close must follow, once the mailbox is closed.
func NewAcceptor(ctx context.Context, options Options) *Acceptor {
	return &Acceptor{options: options, ctx: ctx}
}

// Serve takes cells from the listeners. It is called once, before Addrs.
func (a *Acceptor) Serve(listeners []net.Listener) {
	a.listeners = listeners
	for _, listener := range listeners {
		a.running.Go(func() { a.accept(listener) })
	}
}

func (a *Acceptor) accept(listener net.Listener) {
	var recent []context.CancelFunc
	for {
		conn, err := listener.Accept()
		if a.ctx.Err() != nil || errors.Is(err, net.ErrClosed) {
			if conn != nil {
				_ = conn.Close()
			}
			return
		}
		if err != nil { // out of descriptors, say
			a.options.Monitor.Log.Cells.Warn().Err(err).Msg("cannot accept a cell")
			time.Sleep(100 * time.Millisecond)
			continue
		}
		if len(recent) == handshakeLimit {
			recent[0]()
			recent = recent[1:]
		}
		trying, cancel := context.WithTimeout(a.ctx, handshakeTimeout)
		recent = append(recent, cancel)
		a.running.Go(func() {
			defer cancel()
			a.serve(trying, conn)
		})
	}
}

// serve runs a link from its handshake, which ends with trying, to its close.
func (a *Acceptor) serve(trying context.Context, conn net.Conn) {
	defer conn.Close()
	l := newLink(&a.options, conn)
	l.pushBack = true
	interrupt := context.AfterFunc(trying, func() { _ = conn.SetDeadline(time.Now()) })
	attached, err := l.challenge()
	if !interrupt() {
		err = &Error{wire.ReasonTimeout, "the handshake took too long"}
	}
	l.Uplink.Put(&l.Uplink.reports, attached) // before anything else can be
	if err == nil && !a.attach(l) {
		err = &Error{wire.ReasonCellBusy, "another cell is attached"}
	}
	if err != nil {
		a.refuse(l, err)
		return
	}
	if buffered, ok := conn.(interface{ SetWriteBuffer(int) error }); ok {
		_ = buffered.SetWriteBuffer(linkBuffer) // only a tuning
	}
	l.run(a.ctx)
}

func (a *Acceptor) attach(l *Link) bool {
	defer a.options.Mailbox.Poke()
	return a.attached.CompareAndSwap(nil, l)
}

func (a *Acceptor) refuse(l *Link, err error) {
	refusal := &Error{wire.ReasonLeft, err.Error()}
	if errors.As(err, &refusal) {
		_ = l.conn.SetDeadline(time.Now().Add(lastWords))
		_, _ = l.conn.Write(closeMessage(refusal.Reason, refusal.Text)) // it is refused whether it hears or not
	}
	m := a.options.Monitor
	m.CellRefusal(refusal.Reason.String()).Inc()
	m.Log.Cells.Warn().Str("address", l.Address()).Stringer("reason", refusal.Reason).Err(err).Msg("cell refused")
}

// Follow makes a stream, which needs no handshake, an edge's cell. It returns when that has ended.
func (a *Acceptor) Follow(stream net.Conn) {
	defer stream.Close()
	if l := newLink(&a.options, stream); a.attach(l) {
		l.run(a.ctx)
	}
}

// Attached returns the link of the cell that has proved itself, or nil.
func (a *Acceptor) Attached() *Link { return a.attached.Load() }

// Detach ends the attached link, and makes way for the next. The cell is told why, if that is an *Error.
func (a *Acceptor) Detach(why error) {
	if l := a.attached.Swap(nil); l != nil {
		l.end(why)
	}
}

// Flush has the attached cell's queued events written.
func (a *Acceptor) Flush() {
	if l := a.Attached(); l != nil {
		l.Uplink.Flush()
	}
}

// DeliverZoneCall passes another zone's call to the cell.
func (a *Acceptor) DeliverZoneCall(zone, name string, payload []byte) error {
	l := a.Attached()
	if l == nil {
		return ErrNoCell
	}
	defer l.Uplink.Flush()
	message := wire.AppendEvent(nil, &wire.Event{Kind: wire.EventZoneCall, Zone: []byte(zone), Text: []byte(name), Payload: payload})
	if !l.Uplink.Offer(&l.Uplink.reports, message, 16*wire.MaxMessage, false) {
		return errors.New("its cell is too far behind")
	}
	return nil
}

// Addrs returns the URLs at which a cell can attach.
func (a *Acceptor) Addrs() []string {
	urls := make([]string, len(a.listeners))
	for i, listener := range a.listeners {
		urls[i] = listener.Addr().Network() + "://" + listener.Addr().String()
	}
	return urls
}

// Close closes the listeners, and waits for the links.
func (a *Acceptor) Close() error {
	defer a.running.Wait()
	return closeAll(a.listeners)
}
