package client

import (
	"bytes"
	"errors"
	"time"

	"github.com/throng-relay/throng/internal/seal"
	"github.com/throng-relay/throng/internal/wire"
)

// applyToSession takes the records that are not about an object.
func (c *Client) applyToSession(r *wire.Record, now time.Time) error {
	s := c.session
	switch r.Kind {
	case wire.RecordQueued:
		c.event = Event{Kind: EventQueued, Place: int(r.Place)}
	case wire.RecordWelcome:
		c.welcome(r, now)
	case wire.RecordRedirect:
		if !c.options.NoRedirect {
			s.startRedirect(r, now)
		}
	case wire.RecordClose:
		c.cutOff(ending{r.Reason, string(r.Text)})
	case wire.RecordConfirm:
		return s.outbox.confirm(r.Received)
	case wire.RecordSettings:
		interval := time.Duration(r.TickUS) * time.Microsecond
		c.world.radius = r.Radius
		c.world.clock.SetInterval(interval, now)
		c.world.clock.SetSendrate(float64(r.Sendrate))
		c.event = Event{Kind: EventSettings, Radius: r.Radius, Sendrate: r.Sendrate, TickInterval: interval}
	case wire.RecordName:
		if c.world.names == nil {
			c.world.names = map[uint32]string{}
		}
		c.world.names[r.Name] = string(r.Text)
	case wire.RecordLayout:
		return c.world.defineLayout(r, c.options.Interpolate)
	case wire.RecordControl:
		c.world.control(r)
		c.event = Event{Kind: EventControl, Object: r.Object}
	case wire.RecordAway:
		s.awayAllowed = time.Duration(r.AwayMS) * time.Millisecond
	case wire.RecordReset:
		c.reset(r)
	case wire.RecordPortal, wire.RecordSealedPortal:
		return c.openPortal(r, now)
	case wire.RecordPortalCancel:
		c.dropPortal()
		c.departure = ending{}
	}
	return nil
}

func (c *Client) welcome(r *wire.Record, now time.Time) {
	first := c.id == 0 || c.redial.attempts > 0 // a newcomer that a full relay passed on has no world to forget
	c.id, c.maxInput = r.Player, int(min(r.MaxInput, wire.MaxPayload))
	c.joined, c.joinedAt, c.owesReady, c.redial.attempts = true, now, true, 0
	c.world.clock.start(c.session, now)
	if r.TimeoutMS > 0 {
		c.session.timeout = time.Duration(r.TimeoutMS) * time.Millisecond
	}
	if c.arriving && !first {
		c.notices = append(c.notices, Event{Kind: EventReset}, Event{Kind: EventTransferred})
	}
	if c.arriving {
		c.arriving, c.departure = false, ending{}
	}
	c.notices = append(c.notices, Event{Kind: EventJoined, Player: r.Player, Data: bytes.Clone(r.Data)})
}

func (c *Client) reset(r *wire.Record) {
	w := &c.world
	w.objects, w.names, w.deltas, w.epoch = table{}, nil, deltas{}, r.Epoch
	w.playback = playback{render: w.playback.render}
	c.session.request(wire.PacketStream, &wire.Request{Kind: wire.RequestEpoch, Epoch: r.Epoch})
	c.event = Event{Kind: EventReset}
	if r.Cause == wire.ResetCellLost {
		c.joined, c.owesReady, w.clock.settled, w.commands = false, false, false, nil
		c.notices = append(c.notices, Event{Kind: EventCellLost})
	}
}

func (c *Client) openPortal(r *wire.Record, now time.Time) error {
	var key *seal.PublicKey
	if r.Kind == wire.RecordSealedPortal {
		key = new(seal.PublicKey(r.Data))
	} else if c.session.home.key != nil {
		return errors.New("the relay gave a sealed session a portal with no key")
	}
	if c.dropPortal(); c.session.leaving {
		return nil
	}
	hello := wire.Hello{Purpose: wire.PurposePortal, Ticket: bytes.Clone(r.Ticket[:])}
	c.portal = newSession(&c.network, c.session.home.beyond(&c.network, string(r.Text), r.Port, key), hello, now)
	c.portal.held = true
	c.portal.step(now)
	return nil
}
