package session

import (
	"slices"
	"time"

	"github.com/throng-relay/throng/internal/telemetry"
	"github.com/throng-relay/throng/internal/transport"
	"github.com/throng-relay/throng/internal/wire"
)

const resyncEvery = time.Second

// requests is what a native player has sent.
type requests struct {
	received  uint32 // Stream packets
	sequence  uint32 // of the newest Inputs packet that had an input
	reading   uint32 // the sequence of the latest
	names     []inputName
	namesTold int // to this cell
	stale     bool
	epoch     uint8 // that ends being stale
	ready     bool
	resyncAt  time.Time
}

type inputName struct {
	text   string
	urgent bool
}

func (n *native) receive(_ uint8, _ transport.Mode, packet []byte, now time.Time) {
	switch takesInputs := n.shares&wire.PlayerInputs != 0; {
	case len(packet) == 0:
		n.session.in.fail(wire.ReasonProtocolError)
	case packet[0] == wire.PacketStream:
		n.requests.received++
		n.receiveRecords(packet[1:], true, now)
	case packet[0] == wire.PacketLoose:
		n.receiveRecords(packet[1:], false, now)
	case packet[0] == wire.PacketInputs && takesInputs:
		n.receiveRecords(n.openInputs(packet), false, now)
	case packet[0] == wire.PacketCommands && takesInputs:
		n.receiveCommands(packet, now)
	default:
		n.session.in.fail(wire.ReasonProtocolError)
	}
}

func (n *native) receiveRecords(rest []byte, reliable bool, now time.Time) {
	in := &n.session.in
	var request wire.Request
	for len(rest) > 0 && !in.failed {
		var err error
		rest, err = wire.ParseRequest(rest, &request)
		switch {
		case err != nil:
			in.fail(wire.ReasonFromError(err))
		case request.Kind == wire.RequestReceived && n.told.TakesDeltas:
			n.told.Confirm(request.Sequence, request.Missing)
		case request.Kind == wire.RequestPing && n.told.TakesTime:
			n.ping(request.Stamp, now)
		case request.Kind == wire.RequestReceived, request.Kind == wire.RequestPing, !reliable && request.Kind != wire.RequestInput:
			in.fail(wire.ReasonProtocolError)
		case in.allow(len(request.Payload), reliable, now):
			n.request(&request, reliable, now)
		}
	}
}

func (n *native) request(r *wire.Request, reliable bool, now time.Time) {
	in, had := &n.session.in, &n.requests
	open := in.open && !had.stale
	switch r.Kind {
	case wire.RequestName:
		if int(r.Name) != len(had.names) {
			in.fail(wire.ReasonProtocolError)
			return
		}
		had.names = append(had.names, inputName{string(r.Text), slices.Contains(in.shared.Players.Urgent, string(r.Text))})
	case wire.RequestEpoch:
		had.stale = had.stale && r.Epoch != had.epoch
	case wire.RequestInput:
		if !reliable {
			had.sequence = had.reading // so a packet of only pings or confirmations costs no input
		}
		switch named := int(r.Name) < len(had.names); {
		case !named && !reliable && had.sequence != 0: // it has overtaken its name
			in.drop(telemetry.DropInputOrder)
		case !named:
			in.fail(wire.ReasonProtocolError)
		case open:
			n.input(r, reliable)
		default:
			in.drop(telemetry.DropInputNoCell)
		}
	case wire.RequestAway:
		n.session.absence.asked = r.On
	case wire.RequestReady:
		if open && !had.ready {
			had.ready = true
			n.wantsWorld(in.uplink) // first, so that the loop knows before the cell can answer
			in.notify(wire.Event{Kind: wire.EventReady})
		}
	case wire.RequestResync:
		if open && had.ready && !now.Before(had.resyncAt) {
			had.resyncAt = now.Add(resyncEvery)
			n.wantsWorld(in.uplink)
		}
	}
}

func (n *native) input(r *wire.Request, reliable bool) {
	in, had := &n.session.in, &n.requests
	for ; had.namesTold <= int(r.Name); had.namesTold++ {
		in.notify(wire.Event{Kind: wire.EventName, Name: uint32(had.namesTold), Text: []byte(had.names[had.namesTold].text)})
	}
	var small [256]byte
	in.forward(wire.AppendInput(small[:0], in.id, r.Name, reliable, r.Tick, r.Payload), reliable, had.names[r.Name].urgent)
}
