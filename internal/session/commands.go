package session

import (
	"errors"
	"time"

	"github.com/throng-relay/throng/internal/telemetry"
	"github.com/throng-relay/throng/internal/transport"
	"github.com/throng-relay/throng/internal/wire"
)

// commands is a player's command stream to one cell. The relay passes each command on once and in order. One that it
// cannot take yet is not confirmed, and so comes again.
type commands struct {
	// Under the connection's lock.
	received uint32
	limit    uint32 // the last number for which the cell has room

	// The loop writes these, and turns read them.
	object  wire.ObjectID
	applied wire.Applied
	due     bool
}

// Control carries out the cell's Control. A player of a release without commands never hears of it.
func (s *Session) Control(object wire.ObjectID) error {
	n, ok := s.dialect.(*native)
	if !ok {
		return errors.New("plain players send no commands")
	}
	if n.shares&wire.PlayerInputs == 0 {
		return nil
	}
	s.locked(func() {
		if n.commands == nil {
			n.commands = &commands{limit: wire.CommandWindow}
			n.commandStream++
		}
		n.commands.object = object
		n.sendRecord(&wire.Record{Kind: wire.RecordControl, Stream: n.commandStream, Object: object})
	})
	return nil
}

// Applied carries out the cell's Applied, and says whether the player needs a turn for it. It copies the state now, since
// the round may have later ticks.
func (s *Session) Applied(number, depth uint32) bool {
	n, ok := s.dialect.(*native)
	if !ok || n.commands == nil {
		return false
	}
	m, w := n.commands, s.shared.Source.World
	m.applied = wire.Applied{Tick: w.Tick(), Stream: n.commandStream, Number: number, Depth: depth, State: m.applied.State[:0]}
	if o := w.Owned(s.viewer, m.object); o != nil {
		m.applied.Object, m.applied.Slot, m.applied.State = o.ID, o.Slot, append(m.applied.State, w.State(o.Slot)...)
	}
	m.due = true
	return !s.Away()
}

func (n *native) writeApplied(t *Turn) {
	s, m := n.session, n.commands
	m.due, m.limit, m.applied.Received = false, m.applied.Number+wire.CommandWindow, m.received
	t.events = wire.AppendApplied(t.events[:0], &m.applied)
	if len(t.events) <= s.maxPacket || !s.link.Congested { // a larger one travels reliably
		s.conn.Send(0, transport.Unsequenced, t.events)
	}
}

func (n *native) receiveCommands(packet []byte, now time.Time) {
	in, m := &n.session.in, n.commands
	header, rest, err := wire.ParseCommandsHeader(packet)
	var command wire.Command
	for number := header.First; err == nil && len(rest) > 0; number++ {
		rest, err = wire.ParseCommand(rest, &command)
		isNext := err == nil && m != nil && in.open && header.Stream == n.commandStream && number == m.received+1
		if isNext && int32(m.limit-number) >= 0 && in.offerCommand(number, &command, now) {
			m.received = number
		}
	}
	if err != nil {
		in.fail(wire.ReasonFromError(err))
	}
}

// offerCommand says whether a command is on its way to the cell.
func (in *inbound) offerCommand(number uint32, c *wire.Command, now time.Time) bool {
	if !in.messages.AllowN(now, 1) || !in.volume.AllowN(now, len(c.Payload)) {
		return false
	}
	var small [wire.MaxCommand + 32]byte
	event := wire.AppendCommandEvent(small[:0], in.id, number, c)
	if !in.uplink.Offer(in.queue, event, in.shared.Players.InputBacklog/unreliableShare, false) {
		return false
	}
	in.count++
	return true
}

// openInputs returns the records of an Inputs packet, or none if a later input has come.
func (n *native) openInputs(packet []byte) []byte {
	in, had := &n.session.in, &n.requests
	header, records, err := wire.ParseInputsHeader(packet)
	switch {
	case err != nil:
		in.fail(wire.ReasonFromError(err))
	case header.Overtaken(had.sequence, had.received):
		in.drop(telemetry.DropInputOrder)
	default:
		had.reading = header.Sequence
		return records
	}
	return nil
}
