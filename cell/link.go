package cell

import (
	"bytes"
	"context"
	"errors"
	"net"
	"time"

	"github.com/throng-relay/throng/internal/link"
	"github.com/throng-relay/throng/internal/wire"
)

const closeTimeout = time.Second

// Options are the optional parts of Dial.
type Options struct {
	// Secret is shared with the relay. Each end proves that it knows it, and neither sends it.
	Secret []byte
	// Dial, if set, opens each connection in place of the URL.
	Dial func(context.Context) (net.Conn, error)
}

// Link is a cell's end of its link to the relay. It is not safe for concurrent use.
type Link struct {
	dialer *dialer
	closed bool

	conn  *connection // the one whose events are being polled, or nil
	plain bool        // that relay's players are

	in      inbox
	players roster
	world   world
	history history
	out     outbox
}

// Dial starts attaching to the relay at tcp://HOST:PORT, udp://HOST:PORT or unix://PATH, and
// returns at once. It fails only for a malformed URL. The link retries and reattaches by itself
// until Close, and tells of it with EventAttached and EventDetached.
func Dial(url string, options Options) (*Link, error) {
	dial := options.Dial
	if dial == nil {
		dialer, err := link.NewDialer(url)
		if err != nil {
			return nil, err
		}
		dial = dialer.Dial
	}
	return &Link{
		dialer:  startDialer(dial, bytes.Clone(options.Secret)),
		players: roster{byID: map[PlayerID]*player{}},
		world:   newWorld(),
		out:     outbox{tick: 1, parts: parts{gap: firstPartGap}},
	}, nil
}

// Wait blocks until Poll has something to read or ctx ends, for games that do not tick on a timer.
func (l *Link) Wait(ctx context.Context) error {
	for !l.closed {
		l.out.flushHeld()
		if l.pending() {
			return nil
		}
		select {
		case <-l.dialer.wake:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return ErrClosed
}

func (l *Link) pending() bool {
	if l.conn != nil {
		return len(l.in.unread) > 0 || l.conn.pending()
	}
	return len(l.players.lost) > 0 || len(l.dialer.arrivals) > 0
}

// Close gives ended ticks a second to reach the relay, and ends the link. Changes since the last
// EndTick are dropped. It returns an error if an ended tick could not be written.
func (l *Link) Close() error {
	if l.closed {
		return nil
	}
	written := l.out.finish()
	l.closed = true
	l.dialer.stop()
	if !written {
		return errors.New("the link was backed up, and its last ticks were not sent")
	}
	return nil
}

// submit checks an op, and then adds it to the tick.
func (l *Link) submit(op *wire.Op) error {
	if err := l.check(op); err != nil {
		return err
	}
	l.out.add(op)
	return nil
}

func (l *Link) check(op *wire.Op) error {
	if l.closed {
		return ErrClosed
	}
	return wire.CheckOp(op)
}
