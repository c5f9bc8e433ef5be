package cluster

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/throng-relay/throng/internal/wire"
)

const (
	// maxZoneCalls and maxZoneCallBytes bound the calls that wait to be sent.
	maxZoneCalls     = 4096
	maxZoneCallBytes = 64 << 20
)

// A zoneCall travels as the ZoneCall event that the other cell gets. The reply is empty, or says
// why it was not delivered.
type zoneCall struct {
	zone, name string
	event      []byte
}

// CallZone implements engine.Cluster.
func (n *Node) CallZone(zone, name string, payload []byte) error {
	event := wire.AppendEvent(nil, &wire.Event{Kind: wire.EventZoneCall, Zone: []byte(n.config.Cluster.Zone), Text: []byte(name), Payload: payload})
	if len(n.calls) == cap(n.calls) || n.callBytes.Load() > maxZoneCallBytes { // only the engine's loop adds
		return fmt.Errorf("call %q to zone %q was dropped: too many are waiting", name, zone)
	}
	n.callBytes.Add(int64(len(event)))
	n.calls <- zoneCall{zone, name, event}
	return nil
}

// sendZoneCalls sends one call at a time, which keeps their order.
func (n *Node) sendZoneCalls() {
	for {
		select {
		case call := <-n.calls:
			n.callBytes.Add(-int64(len(call.event)))
			if err := n.sendZoneCall(call); err != nil {
				n.engine.Warn(fmt.Errorf("call %q to zone %q may not have arrived: %w", call.name, call.zone, err))
			}
		case <-n.ctx.Done():
			return
		}
	}
}

func (n *Node) sendZoneCall(call zoneCall) error {
	origin, found := n.originOf(call.zone)
	for !found && time.Since(n.born) < memberLife && pause(n.ctx, beat/4) { // the list may not have come yet
		origin, found = n.originOf(call.zone)
	}
	if !found {
		return errors.New("no such zone has a cell")
	}
	ctx, cancel := context.WithTimeout(n.ctx, requestTime)
	defer cancel()
	reply, err := n.nats.client().RequestWithContext(ctx, subject(origin.ID, "call"), call.event)
	if err == nil && len(reply.Data) > 0 {
		err = errors.New(string(reply.Data))
	}
	return err
}

func (n *Node) answerZoneCalls() error {
	return n.nats.subscribe(subject(n.id, "call"), func(message *nats.Msg) {
		var reply []byte
		if err := n.deliverZoneCall(message.Data); err != nil {
			reply = []byte(err.Error())
		}
		n.complain(message.Respond(reply), "cannot answer a call from another zone")
	})
}

func (n *Node) deliverZoneCall(message []byte) error {
	event, err := parseZoneCall(message)
	if err != nil {
		return err
	}
	return n.engine.DeliverZoneCall(string(event.Zone), string(event.Text), event.Payload)
}

func parseZoneCall(message []byte) (event wire.Event, err error) {
	if body, _, _ := wire.NextMessage(message); body == nil || wire.ParseEvent(body, &event) != nil || event.Kind != wire.EventZoneCall {
		return event, wire.ErrMalformed
	}
	return event, nil
}
