package roster

import (
	"bytes"
	"context"
	"errors"
	"net"

	"github.com/throng-relay/throng/internal/portal"
	"github.com/throng-relay/throng/internal/session"
	"github.com/throng-relay/throng/internal/telemetry"
	"github.com/throng-relay/throng/internal/wire"
)

// A transfer is one player's way out. It has a goroutine of its own, since it waits for the network.
type transfer struct {
	cancel context.CancelFunc
	failed func(wire.Reason) // runs on the loop
	ticket wire.Ticket       // of the latest invitation
}

// transferForCell carries out the cell's Transfer.
func (ps *Portals) transferForCell(p *Player, destination string, handover []byte) {
	failed := func(reason wire.Reason) { p.Session.Notify(wire.Event{Kind: wire.EventTransferFailed, Reason: reason}) }
	if p.Session.Away() {
		failed(wire.ReasonAway)
		return
	}
	destinations, err := ps.destinations(destination)
	switch {
	case ps.roster.plain:
		err = errors.New("a plain player cannot follow a portal")
	case p.transfer != nil:
		err = errors.New("the player is in a portal already")
	}
	if err != nil {
		ps.roster.cell.Warn(err)
		failed(wire.ReasonUnreachable)
		return
	}
	ps.start(p, destinations, handover, failed)
}

func (ps *Portals) destinations(name string) ([]portal.Destination, error) {
	_, _, notAddress := net.SplitHostPort(name)
	switch {
	case notAddress == nil && ps.direct == nil:
		return nil, errors.New("a portal to an address needs portal.secret_file")
	case notAddress == nil:
		return []portal.Destination{ps.direct.Destination(name)}, nil
	case ps.cluster == nil:
		return nil, errors.New("a portal to a zone needs cluster.url; an address is written host:port")
	}
	return ps.cluster.Destinations(name), nil
}

// peers returns the other relays of this zone that have room for a native player.
func (ps *Portals) peers() []portal.Destination {
	if ps.cluster == nil || ps.roster.plain {
		return nil
	}
	return ps.cluster.Peers()
}

func (ps *Portals) canPassOn() bool { return len(ps.peers()) > 0 }

// passOn sends a newcomer, whom the cell has not heard of, to a relay that has room.
func (ps *Portals) passOn(p *Player) {
	r := ps.roster
	ps.start(p, ps.peers(), nil, func(wire.Reason) {
		if reason, refused := r.Desk.Enqueue(p.member); refused {
			r.End(p, session.Ending{Reason: reason})
		} else {
			r.sendPlace(p)
		}
	})
}

// evacuate says whether a player of a draining relay is on its way to another. If that fails, it calls failed.
func (ps *Portals) evacuate(p *Player, failed func(wire.Reason)) bool {
	if p.transfer != nil {
		p.transfer.failed = failed
	} else if peers := ps.peers(); ps.edge && len(peers) > 0 {
		ps.start(p, peers, nil, failed)
	}
	return p.transfer != nil
}

func (ps *Portals) start(p *Player, destinations []portal.Destination, handover []byte, failed func(wire.Reason)) {
	r, m, id := ps.roster, p.member, p.ID()
	if p.Session.Viewer() == nil && !p.wasAccepted { // it came through a portal, and no cell has had what it brought
		handover = m.Handover
	}
	attempt, cancel := context.WithTimeout(ps.ctx, portal.ArrivalTime)
	t := &transfer{cancel: cancel, failed: failed}
	p.transfer = t
	steps := portal.Transfer{
		Player: id, Log: r.monitor.Log.Portals,
		Request:    portal.Request{Step: portal.Reserve, Data: m.Data, Claims: m.Claims, Handover: bytes.Clone(handover), Sealed: m.Sealed()},
		Invite:     func(invitation *wire.Record) { ps.whileCurrent(p, t, func() { ps.invite(p, invitation) }) },
		Release:    func() bool { return ps.whileCurrent(p, t, func() { ps.release(p) }) },
		AwaitLeave: func(ctx context.Context) bool { return ps.cluster == nil || id == 0 || ps.cluster.AwaitLeave(ctx, id) },
	}
	steps.Request.Web = webScheme(p.Session.Conn().Peer())
	ps.underWay.Add(1)
	r.running.Go(func() {
		defer ps.underWay.Add(-1)
		defer cancel()
		if reason, released := steps.Run(ps.ctx, attempt, destinations); !released {
			ps.whileCurrent(p, t, func() {
				ps.abandon(p)
				t.failed(reason)
			})
		}
	})
}

// whileCurrent runs work on the loop, unless the transfer has been abandoned.
func (ps *Portals) whileCurrent(p *Player, t *transfer, work func()) (ran bool) {
	ps.roster.mailbox.Ask(func() {
		_, closing := p.Session.Closing()
		ran = p.transfer == t && !closing
		if ran {
			work()
		}
	})
	return ran
}

func (ps *Portals) invite(p *Player, invitation *wire.Record) {
	p.transfer.ticket = invitation.Ticket
	ps.roster.sendRecord(p, invitation)
}

// release ends the session, and has the cell told before the destination's is.
func (ps *Portals) release(p *Player) {
	r := ps.roster
	p.nextID = telemetry.SessionIDOf(p.transfer.ticket[:])
	p.transfer = nil
	r.End(p, session.Ending{Reason: wire.ReasonTransferred})
	if r.hasCell() {
		r.cell.Link.Uplink.Flush()
	}
}

// abandon keeps a player here.
func (ps *Portals) abandon(p *Player) {
	if t := p.transfer; t != nil {
		p.transfer = nil
		t.cancel()
		ps.roster.sendRecord(p, &wire.Record{Kind: wire.RecordPortalCancel})
	}
}
