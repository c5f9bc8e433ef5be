package frames

import (
	"github.com/throng-relay/throng/internal/transport"
	"github.com/throng-relay/throng/internal/wire"
	"github.com/throng-relay/throng/internal/world"
)

// A Source is what a round's packets are made from. It does not change during a fan-out.
type Source struct {
	World  *world.World
	States *States
	Format Format
	Beat   Beat
	TickUS uint32 // the cell's interval, as players are told it
	Deltas bool   // sync.deltas
}

// A Sink takes one player's packets, and copies what it keeps.
type Sink interface {
	Send(channel uint8, mode transport.Mode, packet []byte)
}

// A Writer makes the packets of one player after another. The zero Writer is ready for Begin.
type Writer struct {
	// Counts grow until the Writer's owner empties them.
	Counts Counts
	// WorldBytes is about what the current player's reliable backlog has grown by for objects and buffered calls.
	WorldBytes int

	source    *Source
	sink      Sink
	maxPacket int

	packer      Packer
	deltaPacker deltaPacker
	whole       []wire.Slot // the states of a player that takes deltas which have none
	cuts        []int
	packet      []byte
	record      wire.Record
}

// packetCost is about what a transport's backlog adds to the bytes of one packet.
const packetCost = 48

// Begin starts on a player whose packets travel whole up to maxPacket bytes.
func (w *Writer) Begin(source *Source, sink Sink, maxPacket int) {
	w.source, w.sink, w.maxPacket = source, sink, maxPacket
	w.packet, w.WorldBytes = w.packet[:0], 0
}

// countWhole counts one state that is sent by itself.
func (w *Writer) countWhole(slot wire.Slot, bytes int, why Reason) {
	w.Counts.States++
	w.Counts.StateBytes += bytes
	w.Counts.Whole[why]++
	w.Counts.byType.add(w.source.States.records[slot].counter, 1, bytes)
}
