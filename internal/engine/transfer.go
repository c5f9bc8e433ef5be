package engine

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"net"
	"time"

	"github.com/throng-relay/throng/internal/portal"
	"github.com/throng-relay/throng/internal/wire"
)

// This is the source's side of a portal. Package portal shows the steps.

// passingLimit is how many newcomers may be on their way to another relay at once.
const passingLimit = 4096

// A transfer is one player's way out. It has a goroutine of its own, since it waits for the network.
type transfer struct {
	e       *Engine
	player  *player
	id      wire.PlayerID // 0 for a newcomer that is passed on
	request portal.Request
	ctx     context.Context // ends if the player does, or the cell
	cancel  context.CancelFunc
	failed  func(wire.Reason) // runs on the loop
}

// transferForCell carries out the cell's Transfer.
func (e *Engine) transferForCell(p *player, destination string, handover []byte) {
	failed := func(reason wire.Reason) {
		e.cell.uplink.tell(p.in.queue, &wire.Event{Kind: wire.EventTransferFailed, Player: p.id, Reason: reason})
	}
	destinations, err := e.destinations(destination)
	switch {
	case e.plain:
		err = errors.New("a plain player cannot follow a portal")
	case p.transfer != nil:
		err = errors.New("the player is in a portal already")
	}
	if err != nil {
		e.warn(err)
		failed(wire.ReasonUnreachable)
		return
	}
	e.startTransfer(p, destinations, handover, failed)
}

func (e *Engine) destinations(name string) ([]portal.Destination, error) {
	_, _, notAddress := net.SplitHostPort(name)
	switch {
	case notAddress == nil && e.direct == nil:
		return nil, errors.New("a portal to an address needs portal.secret_file")
	case notAddress == nil:
		return []portal.Destination{e.direct.Destination(name)}, nil
	case e.cluster == nil:
		return nil, errors.New("a portal to a zone needs cluster.url; an address is written host:port")
	}
	return e.cluster.Destinations(name), nil
}

// peers returns the other relays of this zone that have room for a native player.
func (e *Engine) peers() []portal.Destination {
	if e.cluster == nil || e.plain {
		return nil
	}
	return e.cluster.Peers()
}

// passOn sends a newcomer, whom the cell has not heard of, to a relay that has room.
func (e *Engine) passOn(p *player, peers []portal.Destination) {
	p.passing = true
	e.roster.passing++
	e.startTransfer(p, peers, nil, func(wire.Reason) {
		if reason, refused := e.refusesSeat(); refused {
			e.end(p, ending{reason: reason})
			return
		}
		p.passing = false
		e.roster.passing--
		e.enqueue(p)
	})
}

func (e *Engine) startTransfer(p *player, destinations []portal.Destination, handover []byte, failed func(wire.Reason)) {
	if p.viewer == nil && !p.wasAccepted { // it came through a portal, and no cell has had what it brought
		handover = p.handover
	}
	t := &transfer{e: e, player: p, id: p.id, failed: failed}
	t.request = portal.Request{Step: portal.Reserve, Data: p.data, Claims: p.claims, Handover: bytes.Clone(handover)}
	t.ctx, t.cancel = context.WithTimeout(e.ctx, portal.ArrivalTime)
	p.transfer = t
	e.transfers.Add(1)
	e.running.Go(func() {
		defer e.transfers.Add(-1)
		defer t.cancel()
		if reason, ok := t.run(destinations); !ok {
			t.whileCurrent(func() {
				e.abandonTransfer(p)
				t.failed(reason)
			})
		}
	})
}

// abandonTransfer keeps a player here.
func (e *Engine) abandonTransfer(p *player) {
	if t := p.transfer; t != nil {
		p.transfer = nil
		t.cancel()
		e.say(p, &wire.Record{Kind: wire.RecordPortalCancel})
	}
}

// whileCurrent runs work on the loop, unless the transfer has been abandoned.
func (t *transfer) whileCurrent(work func()) (ran bool) {
	t.e.ask(func() {
		if ran = t.player.transfer == t && !t.player.doomed; ran {
			work()
		}
	})
	return ran
}

func (t *transfer) run(destinations []portal.Destination) (_ wire.Reason, ok bool) {
	e := t.e
	to, seat := t.reserve(destinations)
	if seat.Refused {
		return seat.Reason, false
	}
	t.whileCurrent(func() {
		e.say(t.player, &wire.Record{Kind: wire.RecordPortal, Text: []byte(cmp.Or(seat.Host, to.Host)), Port: seat.Port, Ticket: wire.Ticket(seat.Ticket)})
	})
	arrival := portal.Reply{Pending: true}
	for arrival.Pending {
		arrival = t.call(t.ctx, to, portal.Request{Step: portal.Await, Ticket: seat.Ticket})
	}
	if arrival.Refused || !t.whileCurrent(t.release) {
		t.call(e.ctx, to, portal.Request{Step: portal.Cancel, Ticket: seat.Ticket})
		return arrival.Reason, false
	}
	t.commit(to, seat.Ticket)
	return 0, true
}

func (t *transfer) reserve(destinations []portal.Destination) (to portal.Destination, seat portal.Reply) {
	seat = portal.Refusal(wire.ReasonUnreachable)
	for _, to = range destinations {
		if seat = t.call(t.ctx, to, t.request); !seat.Refused {
			break
		}
	}
	return to, seat
}

func (t *transfer) release() {
	t.player.transfer = nil
	t.e.end(t.player, ending{reason: wire.ReasonTransferred})
	t.e.afterReads()
}

func (t *transfer) commit(to portal.Destination, ticket []byte) {
	ctx, cancel := context.WithTimeout(t.e.ctx, portal.CommitTime)
	defer cancel()
	if t.e.cluster != nil && t.id != 0 && !t.e.cluster.AwaitLeave(ctx, t.id) {
		t.call(t.e.ctx, to, portal.Request{Step: portal.Cancel, Ticket: ticket}) // or it would be live in both
		return
	}
	for {
		reply := t.call(ctx, to, portal.Request{Step: portal.Commit, Ticket: ticket})
		if !reply.Refused {
			return
		}
		if reply.Reason != wire.ReasonUnreachable || ctx.Err() != nil {
			t.e.log.portals.Error().Uint32("player", uint32(t.id)).Stringer("reason", reply.Reason).Msg("a player was released, but its destination did not take it")
			return
		}
		time.Sleep(100 * time.Millisecond)
	}
}

func (t *transfer) call(ctx context.Context, to portal.Destination, request portal.Request) portal.Reply {
	reply, err := to.Call(ctx, request)
	if errors.Is(err, portal.ErrWrongSecret) {
		reply.Reason = wire.ReasonWrongSecret
	}
	if err != nil && !errors.Is(err, context.Canceled) {
		t.e.log.portals.Warn().Err(err).Str("step", string(request.Step)).Msg("a portal's destination did not answer")
	}
	return reply
}
