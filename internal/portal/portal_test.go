package portal

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"reflect"
	"testing"

	"github.com/throng-relay/throng/internal/wire"
)

func ticket() []byte { return bytes.Repeat([]byte{7}, len(wire.Ticket{})) }

func seat(context.Context, Request) Reply { return Reply{Ticket: ticket(), Port: 4001} }

func answering(answer []byte, err error) Destination {
	return Destination{Ask: func(context.Context, []byte) ([]byte, error) { return answer, err }}
}

func TestRequestsAreHeldToTheirLimits(t *testing.T) {
	most := make([]byte, wire.MaxData)
	for name, c := range map[string]struct {
		request Request
		want    Reply
	}{
		"largest":      {Request{Step: Reserve, Data: most, Handover: most, Claims: most[:wire.MaxToken]}, seat(t.Context(), Request{})},
		"data":         {Request{Step: Reserve, Data: append(most, 0)}, Refusal(wire.ReasonTooLarge)},
		"hand-over":    {Request{Step: Reserve, Handover: append(most, 0)}, Refusal(wire.ReasonTooLarge)},
		"claims":       {Request{Step: Reserve, Claims: most}, Refusal(wire.ReasonTooLarge)},
		"whole":        {Request{Step: Commit, Ticket: make([]byte, MaxSize)}, Refusal(wire.ReasonTooLarge)},
		"short ticket": {Request{Step: Commit, Ticket: ticket()[1:]}, Refusal(wire.ReasonProtocolError)},
		"unknown step": {Request{Step: "teleport", Ticket: ticket()}, Refusal(wire.ReasonProtocolError)},
	} {
		to := Destination{Ask: func(ctx context.Context, b []byte) ([]byte, error) { return Handler(seat).Answer(ctx, b), nil }}
		if got, err := to.Call(t.Context(), c.request); err != nil || !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

func TestSenselessDestinationIsUnreachable(t *testing.T) {
	for _, to := range []Destination{answering(nil, io.EOF), answering([]byte("<html>"), nil), answering([]byte(`{"port":1,"ticket":"AA=="}`), nil)} {
		if got, err := to.Call(t.Context(), Request{Step: Reserve}); err == nil || !got.Refused || got.Reason != wire.ReasonUnreachable {
			t.Errorf("got %+v, %v", got, err)
		}
	}
}

func direct(t *testing.T, secret string) *Direct {
	t.Helper()
	d, err := NewDirect([]byte(secret))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = d.Close() })
	return d
}

func TestBothEndsMustKnowTheSecret(t *testing.T) {
	address, err := direct(t, "the right secret").Listen("127.0.0.1:0", seat)
	if err != nil {
		t.Fatal(err)
	}
	reserve := func(d *Direct) (Reply, error) {
		return d.Destination(address.String()).Call(t.Context(), Request{Step: Reserve})
	}
	if got, err := reserve(direct(t, "the right secret")); err != nil || got.Port != 4001 {
		t.Errorf("with the secret: %+v, %v", got, err)
	}
	if _, err := reserve(direct(t, "the wrong secret")); !errors.Is(err, ErrWrongSecret) {
		t.Errorf("the source took a stranger for a relay: %v", err)
	}
	careless := direct(t, "the wrong secret")
	careless.client.Transport.(*http.Transport).TLSClientConfig.VerifyConnection = nil
	if got, err := reserve(careless); err == nil {
		t.Errorf("the destination gave a stranger %+v", got)
	}
}

// Whatever gets past the checks must be safe for the engine to turn into a ticket.
func FuzzMessages(f *testing.F) {
	for _, seed := range []any{Request{Step: Await, Ticket: ticket()}, Request{Step: Reserve, Data: []byte("ann")}, seat(f.Context(), Request{})} {
		encoded, _ := json.Marshal(seed)
		f.Add(encoded)
	}
	f.Fuzz(func(t *testing.T, message []byte) {
		answer := Handler(func(_ context.Context, request Request) Reply {
			if request.Step != Reserve {
				_ = wire.Ticket(request.Ticket)
			}
			return Reply{}
		}).Answer(t.Context(), message)
		if !json.Valid(answer) {
			t.Errorf("answered %q", answer)
		}
		if reply, _ := answering(message, nil).Call(t.Context(), Request{Step: Reserve}); !reply.Refused {
			_ = wire.Ticket(reply.Ticket)
		}
	})
}
