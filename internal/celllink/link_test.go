package celllink

import (
	"context"
	"errors"
	"io"
	"net"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/rs/zerolog"

	"github.com/throng-relay/throng/internal/netsim"
	"github.com/throng-relay/throng/internal/schedule"
	"github.com/throng-relay/throng/internal/telemetry"
	"github.com/throng-relay/throng/internal/wire"
)

const testBacklog = 8 << 20

// withAcceptor gives a test an acceptor, and a way to open links that have sent a handshake with no secret.
func withAcceptor(t *testing.T, secret string, test func(a *Acceptor, dial func() net.Conn)) {
	synctest.Test(t, func(t *testing.T) {
		ctx, stop := context.WithCancel(t.Context())
		streams, mailbox := netsim.New(1), schedule.NewMailbox()
		listener := streams.StreamListener()
		a := NewAcceptor(ctx, Options{Secret: []byte(secret), Backlog: testBacklog, Monitor: telemetry.New(zerolog.Nop(), nil), Mailbox: mailbox})
		a.Serve([]net.Listener{listener})
		test(a, func() net.Conn {
			conn, err := listener.Dial(ctx)
			if err == nil {
				_, err = conn.Write(wire.AppendProof(wire.AppendLinkHello(nil, wire.Greeting{}), nil))
			}
			if err != nil {
				t.Fatal(err)
			}
			synctest.Wait()
			return conn
		})
		stop()
		mailbox.Close()
		if err := errors.Join(a.Close(), streams.Close()); err != nil {
			t.Error(err)
		}
	})
}

func closedWith(t *testing.T, conn net.Conn, want wire.Reason) {
	t.Helper()
	stream, _ := io.ReadAll(conn)
	var last []byte
	for len(stream) > 0 {
		last, stream, _ = wire.NextMessage(stream)
	}
	var event wire.Event
	if err := wire.ParseEvent(last, &event); err != nil || event.Kind != wire.EventClose || event.Reason != want {
		t.Errorf("the link ended with %+v (%v), want %v", event, err, want)
	}
}

func TestOneCellAtATime(t *testing.T) {
	withAcceptor(t, "", func(a *Acceptor, dial func() net.Conn) {
		first := dial()
		closedWith(t, dial(), wire.ReasonCellBusy)
		a.Detach(&Error{Reason: wire.ReasonKicked})
		closedWith(t, first, wire.ReasonKicked)
		dial()
		if a.Attached() == nil {
			t.Error("the next cell is not attached")
		}
	})
}

func TestACellWithoutTheSecretIsRefused(t *testing.T) {
	withAcceptor(t, "a secret", func(a *Acceptor, dial func() net.Conn) {
		closedWith(t, dial(), wire.ReasonWrongSecret)
		if a.Attached() != nil {
			t.Error("it is attached")
		}
	})
}

func states(bytes int) (stream []byte) {
	for len(stream) < bytes {
		stream = wire.AppendState(stream, 1, wire.Position{}, make([]byte, 1000))
	}
	return stream
}

func TestACellThatOutrunsTheLoopIsPushedBack(t *testing.T) {
	withAcceptor(t, "", func(a *Acceptor, dial func() net.Conn) {
		const ticks, tickSize = 100, 256 << 10
		conn := dial()
		var written atomic.Int64
		go func() {
			for tick := range wire.Tick(ticks) {
				if _, err := conn.Write(wire.AppendOp(states(tickSize), &wire.Op{Kind: wire.OpEndTick, Tick: tick})); err == nil {
					written.Add(1)
				}
			}
		}()
		synctest.Wait()
		if written.Load() > ticks/2 {
			t.Errorf("%d ticks were read while the loop took none", written.Load())
		}
		for next := wire.Tick(0); next < ticks; synctest.Wait() {
			batch, err := a.Attached().Take()
			if err != nil || batch == nil || batch.Ticks[0].Tick != next || len(batch.Stream) > 2*pushBackAt {
				t.Fatalf("at tick %d the link gave %v", next, err)
			}
			next += wire.Tick(len(batch.Ticks))
		}
	})
}

func TestATickThatNeverEndsIsNotHandedOver(t *testing.T) {
	withAcceptor(t, "", func(a *Acceptor, dial func() net.Conn) {
		conn := dial()
		go func() { _, _ = conn.Write(states(testBacklog + 1)) }()
		synctest.Wait()
		var why *Error
		if batch, err := a.Attached().Take(); batch != nil || !errors.As(err, &why) || why.Reason != wire.ReasonTooSlow {
			t.Errorf("the link gave %v", err)
		}
	})
}
