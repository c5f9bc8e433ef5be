package client

import (
	"sync"
	"time"

	"github.com/throng-relay/throng/internal/delta"
	"github.com/throng-relay/throng/internal/layout"
	"github.com/throng-relay/throng/internal/wire"
)

// deltas is what the player keeps for the Deltas packets of one epoch.
type deltas struct {
	decoder  delta.Decoder
	receipts delta.Receipts

	// Of the packet being read.
	packet *delta.Packet // borrowed until all of it has been yielded
	unread []layout.Entry
	tick   Tick

	tickAt time.Time // the time of the Poll in which that tick began
	skims  bool      // its packets are not kept as baselines
}

var decodeBuffers = sync.Pool{New: func() any { return new(delta.Packet) }}

// openDeltas decodes a whole packet at once, so that it can be confirmed however slowly the game takes its events.
func (c *Client) openDeltas(packet []byte, now time.Time) error {
	d := &c.world.deltas
	header, entries, err := wire.ParseDeltasHeader(packet)
	if err != nil || header.Epoch != c.world.epoch {
		return err
	}
	if d.packet == nil {
		d.packet = decodeBuffers.Get().(*delta.Packet)
	}
	// The relay will use the newest tick that is confirmed. So of a long backlog only the first and the last few are kept,
	// or a process that has fallen behind would fall further for want of memory.
	if header.Tick != d.tick {
		d.skims, d.tickAt = c.backlogged && now.Equal(d.tickAt), now
	}
	decode := d.decoder.Decode
	if d.skims {
		decode = d.decoder.Skim
	}
	if err := decode(d.packet, header, entries); err != nil {
		return err
	}
	d.unread, d.tick = d.packet.Entries, header.Tick
	c.world.clock.hear(wire.PacketDeltas, header.Tick, now)
	if d.packet.Complete {
		d.receipts.Add(header, now)
	}
	if d.receipts.Full() {
		d.confirm(c.session)
	}
	return nil
}

// yieldDeltas goes through a decoded packet. It is the hot path.
func (c *Client) yieldDeltas(yield func(*Event) bool) bool {
	d, e, objects := &c.world.deltas, &c.event, &c.world.objects
	entries, packet, tick := d.unread, d.packet, d.tick
	*e = Event{Kind: EventState, Tick: tick}
	d.unread = nil
	for i, entry := range entries {
		o := objects.guess(entry.Slot)
		if o == nil {
			o = objects.learn(entry.Slot)
		}
		if o == nil || !tick.After(o.tick) {
			c.network.stats.StaleStates++
			continue
		}
		o.tick = tick
		e.Object, e.Index, e.State = o.id, int(objects.last), packet.State(entry)
		if !yield(e) || c.closed {
			d.unread = entries[i+1:]
			return false
		}
	}
	d.packet = nil
	decodeBuffers.Put(packet)
	return true
}

// confirmIfDue comes just before a flush, which may carry commands.
func (d *deltas) confirmIfDue(s *session, now time.Time, withCommands bool) {
	r := &d.receipts
	if r.Waiting() && (withCommands || len(s.outbox.open) > 0 || r.Overdue(now)) {
		d.confirm(s)
	}
}

func (d *deltas) confirm(s *session) {
	received := d.receipts.Take()
	s.request(wire.PacketLoose, &received)
}
