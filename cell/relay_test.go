package cell

import (
	"context"
	"crypto/hmac"
	"fmt"
	"net"
	"slices"
	"testing"
	"testing/synctest"

	"github.com/throng-relay/throng/internal/wire"
)

// relay is a scripted relay, at the far end of pipes that hold nothing.
type relay struct {
	t     *testing.T
	link  *Link
	dials chan net.Conn
	conn  net.Conn
	input []byte

	capabilities uint32
}

func withRelay(t *testing.T, secret string, test func(*relay, *Link)) {
	synctest.Test(t, func(t *testing.T) {
		r := &relay{t: t, dials: make(chan net.Conn)}
		link, err := Dial("", Options{Secret: []byte(secret), Dial: func(ctx context.Context) (net.Conn, error) {
			near, far := net.Pipe()
			select {
			case r.dials <- far:
				return near, nil
			case <-ctx.Done():
				return nil, ctx.Err()
			}
		}})
		r.ok(err)
		defer link.Close()
		r.link = link
		test(r, link)
	})
}

func (r *relay) ok(errs ...error) {
	r.t.Helper()
	for _, err := range errs {
		if err != nil {
			r.t.Fatal(err)
		}
	}
}

func (r *relay) next() []byte {
	r.t.Helper()
	for {
		body, rest, err := wire.NextMessage(r.input)
		if r.ok(err); body != nil {
			r.input = rest
			return body
		}
		buffer := make([]byte, readSize)
		n, err := r.conn.Read(buffer)
		r.ok(err)
		r.input = append(r.input, buffer[:n]...)
	}
}

func (r *relay) write(b []byte) {
	r.t.Helper()
	_, err := r.conn.Write(b)
	r.ok(err)
}

// handshake says whether the cell proved the secret, and attaches it regardless.
func (r *relay) handshake(secret string) bool {
	r.conn, r.input = <-r.dials, nil
	hello, err := wire.ParseLinkHello(r.next())
	r.ok(err)
	nonce := wire.Nonce{1}
	r.write(wire.AppendChallenge(nil, wire.Greeting{Capabilities: r.capabilities, Nonce: nonce}))
	proof, err := wire.ParseProof(r.next())
	r.ok(err)
	r.write(wire.AppendLinkAttached(nil, wire.LinkAttached{MAC: wire.MAC([]byte(secret), wire.RoleRelay, nonce, hello.Nonce)}))
	return hmac.Equal(proof, wire.MAC([]byte(secret), wire.RoleCell, nonce, hello.Nonce))
}

func (r *relay) attach() {
	r.t.Helper()
	r.handshake("")
	r.expectEvents("attached 0 left")
}

func (r *relay) send(events ...wire.Event) {
	var b []byte
	for _, e := range events {
		b = wire.AppendEvent(b, &e)
	}
	r.write(b)
}

func (r *relay) poll() []Event {
	synctest.Wait()
	return slices.Collect(r.link.Poll())
}

func (r *relay) expectEvents(want ...string) {
	r.t.Helper()
	var got []string
	for _, e := range r.poll() {
		got = append(got, fmt.Sprint(e.Kind, e.Player, e.Reason))
	}
	if !slices.Equal(got, want) {
		r.t.Fatalf("events %q, want %q", got, want)
	}
}

func (r *relay) readTick() (ops []wire.Op) {
	r.t.Helper()
	for len(ops) == 0 || ops[len(ops)-1].Kind != wire.OpEndTick {
		var op wire.Op
		r.ok(wire.ParseOp(r.next(), &op))
		ops = append(ops, op)
	}
	return ops
}

func (r *relay) expectTick(tick Tick, want ...wire.Op) {
	r.t.Helper()
	got := r.readTick()
	want = append(want, wire.Op{Kind: wire.OpEndTick, Tick: tick})
	for i := range min(len(got), len(want)) {
		if g, w := fmt.Sprintf("%+v", got[i]), fmt.Sprintf("%+v", want[i]); g != w {
			r.t.Fatalf("op %d is\n%s, want\n%s", i, g, w)
		}
	}
}

// backUp ends ticks until the link is backed up, and returns how many the relay must read.
func (r *relay) backUp() (ticks int) {
	for ; !r.link.conn.backedUp(); ticks++ {
		r.ok(r.link.Call("fill", 0, make([]byte, maxQueued)))
		r.link.EndTick()
		synctest.Wait()
	}
	return ticks
}
