package frames

import (
	"github.com/throng-relay/throng/internal/transport"
	"github.com/throng-relay/throng/internal/wire"
	"github.com/throng-relay/throng/internal/world"
)

// For a plain player, the game's own bytes go out as they came in.

// A Format is how the cell wants its states sent to plain players.
type Format struct {
	Channel     uint8
	Concatenate bool
	Prefix      []byte
}

// MaxPlainState returns the longest state that travels unreliably in packets of a size.
func (f *Format) MaxPlainState(maxPacket int) int { return maxPacket - len(f.Prefix) }

// Plain sends a round's items and states to a player that has so many channels.
func (w *Writer) Plain(update *world.Update, channels int) {
	source, prefix := w.source.World, w.source.Format.Prefix
	for _, item := range update.Items {
		o := item.Object
		switch {
		case item.Kind == world.Deliver:
			w.sendPlain(uint8(item.Call.Name), channels, plainMode(item), item.Call.Payload)
			w.Counts.Calls++
		case item.Kind == world.Enter:
			w.sendIfAny(channels, nil, o.Data)
			w.sendIfAny(channels, prefix, source.State(o.Slot))
			w.Counts.Enters++
		case item.Kind == world.FinalState:
			w.sendIfAny(channels, prefix, source.State(o.Slot))
			w.countWhole(o.Slot, len(source.State(o.Slot)), PlainPlayer)
		case item.Kind == world.OwnerState:
			w.sendIfAny(channels, nil, o.OwnerState)
		case item.InView:
			w.sendIfAny(channels, nil, o.LeaveData)
		}
	}
	w.sendPlainStates(update.States, channels)
}

func plainMode(item world.Item) transport.Mode {
	switch {
	case !item.Call.Unreliable || item.InView:
		return transport.Reliable
	case item.Call.Unsequenced:
		return transport.Unsequenced
	}
	return transport.Unreliable
}

func (w *Writer) sendIfAny(channels int, prefix, body []byte) {
	if len(body) > 0 {
		w.packet = append(append(w.packet[:0], prefix...), body...)
		w.sendPlain(w.source.Format.Channel, channels, transport.Reliable, w.packet)
		w.WorldBytes += len(w.packet) + len(w.packet)/8 + packetCost
	}
}

func (w *Writer) sendPlainStates(slots []wire.Slot, channels int) {
	f := &w.source.Format
	w.packet = append(w.packet[:0], f.Prefix...)
	flush := func() {
		if len(w.packet) > len(f.Prefix) {
			w.sendPlain(f.Channel, channels, transport.Unreliable, w.packet)
			w.packet = w.packet[:len(f.Prefix)]
		}
	}
	for _, slot := range slots {
		state := w.source.World.State(slot)
		if !f.Concatenate || len(w.packet)+len(state) > w.maxPacket {
			flush()
		}
		w.packet = append(w.packet, state...)
		w.countWhole(slot, len(state), PlainPlayer)
	}
	flush()
}

func (w *Writer) sendPlain(channel uint8, channels int, mode transport.Mode, packet []byte) {
	if int(channel) >= channels {
		w.Counts.NoChannel++
		return
	}
	w.sink.Send(channel, mode, packet)
}
