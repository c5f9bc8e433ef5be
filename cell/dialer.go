package cell

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"errors"
	"net"
	"time"

	"github.com/throng-relay/throng/internal/wire"
)

const (
	attachTimeout = 5 * time.Second
	firstBackoff  = 50 * time.Millisecond
	lastBackoff   = time.Second
)

// ending is why a connection ended, or never attached.
type ending struct {
	reason Reason
	text   string
}

func (e ending) Error() string { return e.reason.String() + ": " + e.text }

func (e ending) event() Event { return Event{Kind: EventDetached, Reason: e.reason, Text: e.text} }

// endingOf explains an error of the codec, of the relay's, or else of the network.
func endingOf(err error, network Reason) ending {
	if e, ok := errors.AsType[ending](err); ok {
		return e
	}
	for _, codec := range []error{wire.ErrVersion, wire.ErrMalformed, wire.ErrInvalid, wire.ErrTooLarge} {
		if errors.Is(err, codec) {
			return ending{wire.ReasonFromError(err), err.Error()}
		}
	}
	return ending{network, err.Error()}
}

// arrival is EventAttached with its connection, or EventDetached for a failed attempt.
type arrival struct {
	event Event
	conn  *connection
}

// dialer is the goroutine that attaches, serves the connection until it ends, and starts again.
type dialer struct {
	dial     func(context.Context) (net.Conn, error)
	secret   []byte
	arrivals chan arrival
	wake     signal // tells Wait to look again
	cancel   context.CancelFunc
	done     chan struct{}
}

func startDialer(dial func(context.Context) (net.Conn, error), secret []byte) *dialer {
	ctx, cancel := context.WithCancel(context.Background())
	d := &dialer{
		dial: dial, secret: secret, arrivals: make(chan arrival, 4),
		wake: newSignal(), cancel: cancel, done: make(chan struct{}),
	}
	go d.run(ctx)
	return d
}

func (d *dialer) stop() {
	d.cancel()
	<-d.done
}

func (d *dialer) run(ctx context.Context) {
	defer close(d.done)
	var told Reason // why the last attempt failed
	for backoff := firstBackoff; ctx.Err() == nil; backoff = min(2*backoff, lastBackoff) {
		if a, err := d.attach(ctx); err == nil {
			start := time.Now()
			d.announce(ctx, a)
			a.conn.serve(ctx)
			if told = ReasonLeft; time.Since(start) > lastBackoff {
				backoff = firstBackoff
			}
		} else if cause := endingOf(err, ReasonUnreachable); cause.reason != told {
			told = cause.reason
			d.announce(ctx, arrival{event: cause.event()})
		}
		select {
		case <-time.After(backoff):
		case <-ctx.Done():
		}
	}
}

func (d *dialer) announce(ctx context.Context, a arrival) {
	select {
	case d.arrivals <- a:
		d.wake.raise()
	case <-ctx.Done():
	}
}

func (d *dialer) attach(ctx context.Context) (arrival, error) {
	ctx, cancel := context.WithTimeout(ctx, attachTimeout)
	defer cancel()
	socket, err := d.dial(ctx)
	if err != nil {
		return arrival{}, err
	}
	conn := newConnection(socket, d.wake)
	keep := context.AfterFunc(ctx, func() { _ = socket.Close() })
	event, err := d.handshake(conn)
	if !keep() {
		return arrival{}, errors.New("the relay did not answer within 5 s")
	}
	if err != nil {
		_ = socket.Close()
		return arrival{}, err
	}
	return arrival{event, conn}, nil
}

func (d *dialer) handshake(c *connection) (Event, error) {
	hello := wire.Greeting{Capabilities: wire.CellCapabilities}
	_, _ = rand.Read(hello.Nonce[:]) // it never fails
	body, err := c.exchange(wire.AppendLinkHello(nil, hello))
	if err != nil {
		return Event{}, err
	}
	challenge, err := wire.ParseChallenge(body)
	if err != nil {
		return Event{}, err
	}
	c.capabilities = challenge.Capabilities
	body, err = c.exchange(wire.AppendProof(nil, wire.MAC(d.secret, wire.RoleCell, challenge.Nonce, hello.Nonce)))
	if err != nil {
		return Event{}, err
	}
	attached, err := wire.ParseLinkAttached(body)
	if err != nil {
		return Event{}, err
	}
	if len(d.secret) > 0 && !hmac.Equal(attached.MAC, wire.MAC(d.secret, wire.RoleRelay, challenge.Nonce, hello.Nonce)) {
		return Event{}, ending{ReasonWrongSecret, "the relay did not prove that it knows the secret"}
	}
	return Event{Kind: EventAttached, Zone: string(attached.Zone), Plain: attached.Plain}, nil
}
