package client

import (
	"fmt"
	"time"

	"github.com/throng-relay/throng/internal/wire"
)

// world is what the relay has told the player, as far as the game has polled it.
type world struct {
	objects  table
	names    map[uint32]string
	epoch    uint8
	radius   float32
	clock    clock
	playback playback
	deltas   deltas
	commands *commands // nil before EventControl
}

// yieldStates goes through a States packet. It is the hot path.
func (c *Client) yieldStates(in *inbox, yield func(*Event) bool) bool {
	b, tick, e, objects := in.unread, in.tick, &c.event, &c.world.objects
	current := in.kind-wire.PacketStates == c.world.epoch
	*e = Event{Kind: EventState, Tick: tick}
	in.unread = nil
	for len(b) > 0 {
		slot, start, end := wire.ShortSlotState(b)
		if end == 0 {
			long, state, rest, err := wire.ParseSlotState(b)
			if err != nil {
				c.violate(err)
				break
			}
			slot, start, end = long, len(b)-len(rest)-len(state), len(b)-len(rest)
		}
		o := objects.guess(slot)
		if o == nil {
			o = objects.learn(slot)
		}
		if o == nil || !current || !tick.After(o.tick) {
			c.network.stats.StaleStates++
			b = b[end:]
			continue
		}
		o.tick = tick
		e.Object, e.Index, e.State = o.id, int(objects.last), b[start:end:end]
		if b = b[end:]; !yield(e) || c.closed {
			in.unread = b
			return false
		}
	}
	return true
}

// applyNextRecord says whether the record has put an event in c.event.
func (c *Client) applyNextRecord(in *inbox, now time.Time) bool {
	var r wire.Record
	var err error
	c.event = Event{}
	in.unread, err = wire.ParseRecord(in.unread, &r)
	switch {
	case err != nil:
	case r.Kind == wire.RecordCall:
		err = c.world.applyCall(&r, in, &c.event)
	case in.kind == wire.PacketLoose:
		err = fmt.Errorf("record %d came in a Loose packet", r.Kind)
	case r.Kind == wire.RecordSpawn:
		err = c.world.applySpawn(&r, in.tick, &c.event)
	case r.Kind >= wire.RecordEnter && r.Kind <= wire.RecordOwnerState:
		err = c.applyToObject(&r, in.tick)
	default:
		err = c.applyToSession(&r, now)
	}
	if err != nil {
		c.violate(err)
	}
	return err == nil && c.event.Kind != 0
}

func (w *world) applyCall(r *wire.Record, in *inbox, e *Event) error {
	name, named := w.names[r.Name]
	if name == wire.TeleportName {
		return w.teleport(r)
	}
	if named {
		*e = Event{Kind: EventCall, Name: name, Object: r.Object, Payload: r.Payload, Tick: in.tick}
	} else if in.kind == wire.PacketStream { // a loose call may have been overtaken by a Reset
		return fmt.Errorf("call %d has no name", r.Name)
	}
	return nil
}

func (w *world) applySpawn(r *wire.Record, tick Tick, e *Event) error {
	if o, _ := w.objects.find(r.Slot); o != nil {
		return fmt.Errorf("object %d spawned in slot %d, which is in use", r.Object, r.Slot)
	}
	w.clock.settled = true
	*e = Event{
		Kind: EventSpawn, Object: r.Object, Index: w.objects.add(r.Slot, r.Object), Tick: tick,
		Type: r.Type, Scope: r.Scope, Owner: r.Owner, Data: r.Data,
	}
	return nil
}

func (c *Client) applyToObject(r *wire.Record, tick Tick) error {
	o, index := c.world.objects.find(r.Slot)
	e := &c.event
	if r.Kind == wire.RecordState {
		tick -= Tick(r.Age)
		if o != nil && o.key&inView != 0 && r.Age > 0 && !o.tick.After(tick) {
			c.world.playback.rest(index, tick, r.State, &c.world.clock)
		}
		if o == nil || !o.takes(tick) {
			if o == nil || o.tick != tick { // it is normal for the last state to come both ways
				c.network.stats.StaleStates++
			}
			return nil
		}
	}
	if o == nil {
		return fmt.Errorf("record %d is for slot %d, which is empty", r.Kind, r.Slot)
	}
	e.Object, e.Index, e.Tick, e.Owner, e.State = o.id, index, tick, r.Owner, r.State
	switch r.Kind {
	case wire.RecordEnter:
		e.Kind, o.tick = EventEnter, tick
		o.key |= inView
	case wire.RecordState:
		e.Kind, o.tick = EventState, tick
	case wire.RecordLeave:
		e.Kind = EventLeave
		o.key &^= inView
	case wire.RecordRemove:
		e.Kind, e.Destroyed = EventRemove, r.Destroyed
		c.world.objects.remove(r.Slot)
	case wire.RecordOwner:
		e.Kind = EventOwner
	case wire.RecordOwnerState:
		e.Kind = EventOwnerState
	}
	return nil
}
