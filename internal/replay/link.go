package replay

import (
	"bufio"
	"context"
	"crypto/hmac"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"github.com/throng-relay/throng/internal/wire"
)

const (
	handshakeTime = 5 * time.Second
	needed        = wire.CellLayouts | wire.CellInterest
)

// A link is a cell's connection that carries ops as they are, which package cell does not.
type link struct {
	conn   net.Conn
	reader *bufio.Reader
	plain  bool
	events chan wire.Event // joins and leaves; closed after err is set
	err    error
}

func attach(ctx context.Context, o Options) (*link, error) {
	conn, err := o.Dial(ctx)
	if err != nil {
		return nil, err
	}
	l := &link{conn: conn, reader: bufio.NewReader(conn), events: make(chan wire.Event, 1024)}
	defer time.AfterFunc(handshakeTime, func() { conn.Close() }).Stop()
	if err := l.shakeHands(o.Secret); err != nil {
		conn.Close()
		return nil, err
	}
	go l.listen()
	return l, nil
}

func (l *link) shakeHands(secret []byte) error {
	ours := wire.Greeting{Capabilities: needed}
	_, _ = rand.Read(ours.Nonce[:]) // it cannot fail
	body, err := l.ask(wire.AppendLinkHello(nil, ours))
	if err != nil {
		return err
	}
	theirs, err := wire.ParseChallenge(body)
	if err != nil {
		return err
	}
	if theirs.Capabilities&needed != needed {
		return fmt.Errorf("%w: the relay is too old for a recording's layouts and rules of interest", errors.ErrUnsupported)
	}
	if body, err = l.ask(wire.AppendProof(nil, wire.MAC(secret, wire.RoleCell, theirs.Nonce, ours.Nonce))); err != nil {
		return err
	}
	attached, err := wire.ParseLinkAttached(body)
	if err == nil && !hmac.Equal(attached.MAC, wire.MAC(secret, wire.RoleRelay, theirs.Nonce, ours.Nonce)) {
		return errors.New("the relay does not know the cell's secret")
	}
	l.plain = attached.Plain
	return err
}

func (l *link) ask(message []byte) ([]byte, error) {
	if _, err := l.conn.Write(message); err != nil {
		return nil, err
	}
	return l.read()
}

// read returns a message's body, or the relay's reason for closing.
func (l *link) read() ([]byte, error) {
	size, err := binary.ReadUvarint(l.reader)
	if err == nil && (size == 0 || size > wire.MaxMessage) {
		return nil, errors.New("that is no Throng relay's cell port")
	}
	var body []byte
	if err == nil {
		body = make([]byte, size)
		_, err = io.ReadFull(l.reader, body)
	}
	if err != nil {
		return nil, fmt.Errorf("the link to the relay has ended: %w", err)
	}
	var event wire.Event
	if wire.EventKind(body[0]) == wire.EventClose && wire.ParseEvent(body, &event) == nil {
		return nil, fmt.Errorf("the relay closed the link (%v): %s", event.Reason, event.Text)
	}
	return body, nil
}

func (l *link) listen() {
	defer close(l.events)
	for {
		var body []byte
		if body, l.err = l.read(); l.err != nil {
			return
		}
		var e wire.Event
		if wire.ParseEvent(body, &e) == nil && (e.Kind == wire.EventJoin || e.Kind == wire.EventLeave) {
			l.events <- wire.Event{Kind: e.Kind, Player: e.Player, Code: e.Code, Data: e.Data}
		}
	}
}

func (l *link) close() {
	l.conn.Close()
	for range l.events { // until listen has ended
		continue
	}
}
