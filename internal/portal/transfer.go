package portal

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/rs/zerolog"

	"github.com/throng-relay/throng/internal/seal"
	"github.com/throng-relay/throng/internal/wire"
)

// A Transfer is the source's side of one player's way out. Its functions may wait.
type Transfer struct {
	Player  wire.PlayerID // for the log; 0 for a newcomer that is passed on
	Request Request       // to reserve with
	Log     zerolog.Logger

	// Invite sends the player the record that tells it where to go.
	Invite func(*wire.Record)
	// Release ends the player's session here, and says whether it was still there to end.
	Release func() bool
	// AwaitLeave says whether the cell has heard that the player is gone.
	AwaitLeave func(context.Context) bool
}

// Run takes the steps, and says whether the player has been released. Until then it gives up when attempt ends, and
// afterwards only when ctx does.
func (t *Transfer) Run(ctx, attempt context.Context, destinations []Destination) (_ wire.Reason, released bool) {
	to, seat := t.reserve(attempt, destinations)
	if seat.Refused {
		return seat.Reason, false
	}
	invitation := &wire.Record{Kind: wire.RecordPortal, Text: []byte(cmp.Or(seat.Host, to.Host)), Port: seat.Port, Ticket: wire.Ticket(seat.Ticket)}
	if t.needsKey() {
		invitation.Kind, invitation.Data = wire.RecordSealedPortal, seat.Key
	}
	t.Invite(invitation)
	arrival := Reply{Pending: true}
	for arrival.Pending {
		arrival = t.call(attempt, to, Request{Step: Await, Ticket: seat.Ticket})
	}
	if arrival.Refused || !t.Release() {
		t.call(ctx, to, Request{Step: Cancel, Ticket: seat.Ticket})
		return arrival.Reason, false
	}
	t.commit(ctx, to, seat.Ticket)
	return 0, true
}

func (t *Transfer) needsKey() bool { return t.Request.Sealed && t.Request.Web == "" }

func (t *Transfer) reserve(ctx context.Context, destinations []Destination) (to Destination, seat Reply) {
	seat = Refusal(wire.ReasonUnreachable)
	for _, to = range destinations {
		seat = t.call(ctx, to, t.Request)
		if !seat.Refused && t.Request.Web != "" && !seat.Web { // as from a release that has no web port
			t.call(ctx, to, Request{Step: Cancel, Ticket: seat.Ticket})
			seat = Refusal(wire.ReasonUnreachable)
		}
		if !seat.Refused && t.needsKey() && len(seat.Key) != len(seal.PublicKey{}) { // as from a release that cannot seal
			t.Log.Warn().Uint32("player", uint32(t.Player)).Msg("a portal's destination has no players.key_files, so a sealed player cannot go there")
			t.call(ctx, to, Request{Step: Cancel, Ticket: seat.Ticket})
			seat = Refusal(wire.ReasonEncryptionRequired)
		}
		if !seat.Refused {
			break
		}
	}
	return to, seat
}

func (t *Transfer) commit(ctx context.Context, to Destination, ticket []byte) {
	trying, cancel := context.WithTimeout(ctx, CommitTime)
	defer cancel()
	if !t.AwaitLeave(trying) {
		t.call(ctx, to, Request{Step: Cancel, Ticket: ticket}) // or it would be live in both
		return
	}
	for {
		reply := t.call(trying, to, Request{Step: Commit, Ticket: ticket})
		if !reply.Refused {
			return
		}
		if reply.Reason != wire.ReasonUnreachable || trying.Err() != nil {
			t.Log.Error().Uint32("player", uint32(t.Player)).Stringer("reason", reply.Reason).Msg("a player was released, but its destination did not take it")
			return
		}
		time.Sleep(100 * time.Millisecond)
	}
}

func (t *Transfer) call(ctx context.Context, to Destination, request Request) Reply {
	reply, err := to.Call(ctx, request)
	if errors.Is(err, ErrWrongSecret) {
		reply.Reason = wire.ReasonWrongSecret
	}
	if err != nil && !errors.Is(err, context.Canceled) {
		t.Log.Warn().Err(err).Str("step", string(request.Step)).Msg("a portal's destination did not answer")
	}
	return reply
}
