package cell

import (
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/throng-relay/throng/internal/wire"
)

// Poll yields the events that have arrived, and never blocks. If the loop breaks, the rest wait
// for the next Poll. When 4 MiB are waiting, the link stops reading until the game catches up.
func (l *Link) Poll() iter.Seq[Event] {
	return func(yield func(Event) bool) {
		l.flushHeld()
		taken := false
		var event Event
		for l.next(&event, &taken) && yield(event) {
		}
	}
}

// next takes at most one batch a Poll, so that a Poll ends however fast events come.
func (l *Link) next(event *Event, taken *bool) bool {
	for !l.closed {
		switch {
		case len(l.unread) > 0:
			if l.decodeNext(event) {
				return true
			}
		case len(l.lost) > 0:
			*event = Event{Kind: EventLeave, Player: l.lost[0], Reason: ReasonRelayLost}
			l.lost = l.lost[1:]
			l.forgetPlayer(event.Player)
			return true
		case l.conn == nil:
			return l.adopt(event)
		case l.conn.drained():
			l.detach(event)
			return true
		case *taken:
			return false
		default:
			*taken = true
			l.batch = l.conn.take(l.batch)
			l.unread = l.batch
		}
	}
	return false
}

func (l *Link) adopt(event *Event) bool {
	select {
	case a := <-l.dialer.arrivals:
		if *event, l.conn = a.event, a.conn; l.conn != nil {
			l.plain = a.event.Plain
			l.replay()
		}
		return true
	default:
		return false
	}
}

func (l *Link) detach(event *Event) {
	*event = l.conn.cause().event()
	l.stopSending()
	l.parts.adjustGap(l.conn.hasParts())
	l.conn = nil
	l.lost = slices.Sorted(maps.Keys(l.players))
}

// decodeNext reads one message, and says whether it made an event.
func (l *Link) decodeNext(event *Event) bool {
	body, rest, err := wire.NextMessage(l.unread)
	l.unread = rest
	if err == nil {
		err = wire.ParseEvent(body, &l.event)
	}
	if err == nil {
		err = l.track(&l.event)
	}
	if err == nil && l.event.Kind != wire.EventName && l.event.Kind != wire.EventCommand {
		l.translate(&l.event, event)
		return true
	}
	if err != nil && !errors.Is(err, wire.ErrUnknownKind) {
		l.unread = nil
		l.conn.abandon(ending{ReasonProtocolError, err.Error()})
	}
	return false
}

// track follows who has joined, and the names of their inputs.
func (l *Link) track(e *wire.Event) error {
	p := l.players[e.Player]
	switch e.Kind {
	case wire.EventJoin:
		l.players[e.Player] = &player{rtt: time.Duration(e.RTTMS) * time.Millisecond}
	case wire.EventStats:
		if p != nil {
			p.rtt = time.Duration(e.RTTMS) * time.Millisecond
		}
	case wire.EventLeave:
		l.forgetPlayer(e.Player)
	case wire.EventCommand:
		return p.addCommand(e)
	case wire.EventName:
		if p == nil || int(e.Name) > len(p.names) {
			return fmt.Errorf("name %d of player %d came out of turn", e.Name, e.Player)
		}
		if int(e.Name) == len(p.names) {
			p.names = append(p.names, "")
		}
		p.names[e.Name] = string(e.Text)
	case wire.EventInput:
		if p == nil || int(e.Name) >= len(p.names) {
			return fmt.Errorf("input %d of player %d has no name", e.Name, e.Player)
		}
	}
	return nil
}

var eventKinds = [...]EventKind{
	wire.EventJoin: EventJoin, wire.EventReady: EventReady, wire.EventLeave: EventLeave,
	wire.EventInput: EventInput, wire.EventPacket: EventPacket, wire.EventStats: EventStats,
	wire.EventEnter: EventEnter, wire.EventExit: EventExit, wire.EventDensity: EventDensity,
	wire.EventGovernor: EventGovernor, wire.EventWarning: EventWarning,
	wire.EventTransferFailed: EventTransferFailed, wire.EventZoneCall: EventZoneCall,
	wire.EventAway: EventAway, wire.EventBack: EventBack,
}

func (l *Link) translate(e *wire.Event, event *Event) {
	*event = Event{
		Kind: eventKinds[e.Kind], Player: e.Player, Object: e.Object,
		Payload: e.Payload, Flags: Flags(e.Flags), Channel: e.Channel, Tick: e.Tick,
		Data: e.Data, Claims: e.Claims, Handover: e.Handover, Kept: e.Kept, Code: e.Code, Channels: int(e.Channels),
		Address: e.From, RTT: time.Duration(e.RTTMS) * time.Millisecond, Loss: e.Loss, Reason: e.Reason,
	}
	switch e.Kind {
	case wire.EventInput:
		event.Name = l.players[e.Player].names[e.Name]
		if !e.Reliable {
			event.Flags = Unreliable
		}
	case wire.EventDensity:
		for _, s := range e.Spots {
			event.Spots = append(event.Spots, Spot{s.Room, s.X, s.Y, int(s.Players), int(s.Objects)})
		}
	case wire.EventGovernor:
		event.Governor = Governor{int(e.Level), e.FarRate, int(e.MaxVisible), e.Radius}
	case wire.EventWarning:
		event.Text = string(e.Text)
	case wire.EventZoneCall:
		event.Zone, event.Name = string(e.Zone), string(e.Text)
	}
}
