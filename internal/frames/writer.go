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
	TickUS uint32 // the cell's interval, as players are told it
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

	packer Packer
	packet []byte
	record wire.Record
}

// Counts are of what has been written, and of what could not be.
type Counts struct {
	States, StateBytes, Calls, Enters int
	Congested                         int // unreliable calls dropped behind a backlog
	NoChannel                         int // plain packets for a channel that their player lacks
}

// packetCost is about what a transport's backlog adds to the bytes of one packet.
const packetCost = 48

// Begin starts on a player whose packets travel whole up to maxPacket bytes.
func (w *Writer) Begin(source *Source, sink Sink, maxPacket int) {
	w.source, w.sink, w.maxPacket = source, sink, maxPacket
	w.packet, w.WorldBytes = w.packet[:0], 0
}
