package frames

import (
	"github.com/throng-relay/throng/internal/memory"
	"github.com/throng-relay/throng/internal/transport"
	"github.com/throng-relay/throng/internal/wire"
	"github.com/throng-relay/throng/internal/world"
)

// For a native player, items become records, and states fill the rest of the datagrams.

// headerSize is the most that a packet's kind and tick take.
const headerSize = 1 + wire.MaxVar

// A Stream is what one native player has been told since its last Reset.
type Stream struct {
	Epoch       uint8
	TakesDeltas bool // set before the first turn
	TakesTime   bool // set with it

	deltas   deltaStream
	settings settings
	names    []bool // by id
}

type settings struct {
	radius, sendrate float32
	tickUS           uint32
}

// Reset starts the next epoch.
func (s *Stream) Reset() {
	sequence := s.deltas.baselines.sequence
	*s = Stream{Epoch: (s.Epoch + 1) % wire.Epochs, TakesDeltas: s.TakesDeltas, TakesTime: s.TakesTime}
	s.deltas.baselines.sequence = sequence
}

// MaxState returns the longest state that travels unreliably in packets of a size.
func (s *Stream) MaxState(maxPacket int) int {
	if s.TakesDeltas {
		return maxPacket - deltasOverhead
	}
	return maxPacket - headerSize - MaxOverhead
}

// whyWhole returns the reason for a state of this player's to go whole, given one that holds if it gets deltas.
func (w *Writer) whyWhole(s *Stream, otherwise Reason) Reason {
	switch {
	case !s.TakesDeltas:
		return OldPlayer
	case !w.source.Deltas:
		return Disabled
	}
	return otherwise
}

// RecordPacket returns a Stream packet with one record, for use outside a turn.
func RecordPacket(tick wire.Tick, record *wire.Record) []byte {
	return wire.AppendRecord(wire.AppendHeader(nil, wire.PacketStream, tick), record)
}

// Record adds a reliable record. EndPacket must follow.
func (w *Writer) Record(record wire.Record) {
	w.record = record
	w.addRecord(wire.PacketStream)
}

// NativeItems adds a round's records. EndPacket must follow.
func (w *Writer) NativeItems(s *Stream, v *world.Viewer, items []world.Item, congested bool) {
	limits := v.Limits()
	if now := (settings{limits.Radius, limits.Sendrate, w.source.TickUS}); now != s.settings {
		s.settings = now
		w.Record(wire.Record{Kind: wire.RecordSettings, Radius: now.radius, Sendrate: now.sendrate, TickUS: now.tickUS})
	}
	w.prefetchSpawns(items)
	for _, item := range items {
		switch {
		case item.Kind == world.Deliver:
			w.addCall(s, item, congested)
		case item.Kind == world.FinalState:
			w.addState(item.Object.Slot, w.source.World.Age(item.Object), w.whyWhole(s, Reliable))
		case s.TakesDeltas:
			if item.Kind == world.Spawn {
				w.addLayout(&s.deltas, item.Object.Slot)
			}
			w.addObject(item)
			w.follow(&s.deltas, v, item)
		default:
			w.addObject(item)
		}
	}
}

// prefetchSpawns matters when views change fast, as they do under overload.
func (w *Writer) prefetchSpawns(items []world.Item) {
	for _, item := range items {
		if item.Kind == world.Spawn {
			memory.Prefetch(&w.source.States.history.tracks[item.Object.Slot])
			memory.PrefetchSlice(w.source.World.State(item.Object.Slot))
		}
	}
}

func (w *Writer) addState(slot wire.Slot, age uint32, why Reason) {
	r := &w.record
	r.Kind, r.Slot, r.Age, r.State = wire.RecordState, slot, age, w.source.World.State(slot)
	w.countWhole(slot, len(r.State), why)
	w.WorldBytes += w.addRecord(wire.PacketStream)
}

func (w *Writer) addObject(item world.Item) {
	source, o, r := w.source.World, item.Object, &w.record
	r.Slot, r.Owner = o.Slot, o.Owner
	switch item.Kind {
	case world.Spawn:
		r.Kind, r.Object, r.Type, r.Scope, r.Data = wire.RecordSpawn, o.ID, o.Type, o.Scope, o.Data
	case world.Enter:
		r.Kind, r.State = wire.RecordEnter, source.State(o.Slot)
		w.Counts.Enters++
	case world.Leave:
		r.Kind = wire.RecordLeave
	case world.Remove, world.Destroy:
		r.Kind, r.Destroyed = wire.RecordRemove, item.Kind == world.Destroy
	case world.NewOwner:
		r.Kind = wire.RecordOwner
	case world.OwnerState:
		r.Kind, r.State = wire.RecordOwnerState, o.OwnerState
	}
	w.WorldBytes += w.addRecord(wire.PacketStream)
}

func (w *Writer) addCall(s *Stream, item world.Item, congested bool) {
	call, kind := item.Call, uint8(wire.PacketStream)
	if call.Unreliable && !item.InView {
		if congested {
			w.Counts.Congested++
			return
		}
		kind = wire.PacketLoose
	}
	if missing := int(call.Name) + 1 - len(s.names); missing > 0 {
		s.names = append(s.names, make([]bool, missing)...)
	}
	if !s.names[call.Name] {
		if !s.TakesTime && w.source.World.Name(call.Name) == wire.TeleportName {
			return
		}
		s.names[call.Name] = true
		w.Record(wire.Record{Kind: wire.RecordName, Name: call.Name, Text: []byte(w.source.World.Name(call.Name))})
	}
	r := &w.record
	r.Kind, r.Name, r.Object, r.Payload = wire.RecordCall, call.Name, call.Object, call.Payload
	if cost := w.addRecord(kind); call.Buffered {
		w.WorldBytes += cost
	}
	w.Counts.Calls++
}

// addRecord adds w.record to the open packet, and returns about what that adds to a backlog. Packets end before they
// would need fragments, so that one lost datagram costs one unreliable packet.
func (w *Writer) addRecord(kind uint8) (cost int) {
	if len(w.packet) > 0 && w.packet[0] != kind {
		w.EndPacket()
	}
	before, tick := len(w.packet), w.source.World.Tick()
	if before == 0 {
		w.packet = wire.AppendHeader(w.packet, kind, tick)
	}
	w.packet = wire.AppendRecord(w.packet, &w.record)
	size := len(w.packet) - before
	if before > 0 && len(w.packet) > w.maxPacket {
		record := w.packet[before:]
		w.packet = w.packet[:before]
		w.EndPacket()
		w.packet = append(wire.AppendHeader(w.packet, kind, tick), record...)
	}
	return size + size/4 + 1 // packets may be half empty, and each has its cost
}

// EndPacket sends the open packet of records, if there is one.
func (w *Writer) EndPacket() {
	if len(w.packet) == 0 {
		return
	}
	mode := transport.Unreliable
	if w.packet[0] == wire.PacketStream {
		mode = transport.Reliable
	}
	w.sink.Send(0, mode, w.packet)
	w.packet = w.packet[:0]
}

// NativeStates writes states straight into a flushed connection's datagrams, each of which can be read alone.
func (w *Writer) NativeStates(s *Stream, v *world.Viewer, slots []wire.Slot, conn transport.Conn, scratch *transport.Scratch) {
	w.Counts.States += len(slots)
	if why := w.whyWhole(s, notWhole); why != notWhole {
		w.Counts.Whole[why] += len(slots)
		w.wholeStates(s, slots, conn, scratch)
		s.deltas.saving = 0
	} else if len(slots) > 0 {
		before := w.Counts.StateBytes
		w.deltaStates(s, slots, conn, scratch)
		if v.Limits().Budget > 0 {
			s.deltas.measureSaving(w.source.States, slots, w.Counts.StateBytes-before)
		}
	}
}

func (w *Writer) wholeStates(s *Stream, slots []wire.Slot, conn transport.Conn, scratch *transport.Scratch) {
	states, tick := w.source.States, w.source.World.Tick()
	w.packer.Begin(states, slots)
	w.packer.count(&w.Counts.byType)
	for next := 0; next < len(slots); {
		room := conn.Reserve(scratch, headerSize+states.Size(slots[next]))
		if room == nil { // the path has just narrowed; the next round sends this state reliably
			next++
			continue
		}
		header := len(wire.AppendHeader(room[:0], wire.PacketStates+s.Epoch, tick))
		used, packed := w.packer.Pack(room[header:], next)
		conn.Commit(scratch, header+used)
		w.Counts.StateBytes += used
		next += packed
	}
}
