package cell

import (
	"errors"
	"time"

	"github.com/throng-relay/throng/internal/wire"
)

// An inbox decodes the relay's messages into events, a batch at a time.
type inbox struct {
	batch  []byte // whole messages taken from the connection
	unread []byte // what Poll has not yet parsed of batch
	event  wire.Event
}

func (in *inbox) refill(conn *connection) {
	in.batch = conn.take(in.batch)
	in.unread = in.batch
}

// warn makes an EventWarning the next event. The last batch must have been read.
func (in *inbox) warn(text string) {
	in.unread = wire.AppendEvent(nil, &wire.Event{Kind: wire.EventWarning, Text: []byte(text)})
}

// decodeNext reads one message, and says whether it made an event. An error drops the rest of the batch.
func (in *inbox) decodeNext(players *roster, event *Event) (bool, error) {
	body, rest, err := wire.NextMessage(in.unread)
	in.unread = rest
	if err == nil {
		err = wire.ParseEvent(body, &in.event)
	}
	if err == nil {
		err = players.track(&in.event)
	}
	if err == nil && in.event.Kind != wire.EventName && in.event.Kind != wire.EventCommand {
		translate(&in.event, players, event)
		return true, nil
	}
	if err != nil && !errors.Is(err, wire.ErrUnknownKind) {
		in.unread = nil
		return false, err
	}
	return false, nil
}

var eventKinds = [...]EventKind{
	wire.EventJoin: EventJoin, wire.EventReady: EventReady, wire.EventLeave: EventLeave,
	wire.EventInput: EventInput, wire.EventPacket: EventPacket, wire.EventStats: EventStats,
	wire.EventEnter: EventEnter, wire.EventExit: EventExit, wire.EventDensity: EventDensity,
	wire.EventGovernor: EventGovernor, wire.EventWarning: EventWarning,
	wire.EventTransferFailed: EventTransferFailed, wire.EventZoneCall: EventZoneCall,
	wire.EventAway: EventAway, wire.EventBack: EventBack,
}

func translate(e *wire.Event, players *roster, event *Event) {
	*event = Event{
		Kind: eventKinds[e.Kind], Player: e.Player, Object: e.Object,
		Payload: e.Payload, Flags: Flags(e.Flags), Channel: e.Channel, Tick: e.Tick,
		Data: e.Data, Claims: e.Claims, Handover: e.Handover, Kept: e.Kept, Code: e.Code, Channels: int(e.Channels),
		Address: e.From, RTT: time.Duration(e.RTTMS) * time.Millisecond, Loss: e.Loss, Reason: e.Reason,
	}
	switch e.Kind {
	case wire.EventInput:
		event.Name = players.byID[e.Player].names[e.Name]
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
