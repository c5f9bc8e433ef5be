// Package inputs is the two ends of a player's command stream. It has no I/O and no clock.
//
//	Pacer → Sender → Commands packets → relay → Buffer → the cell's tick
//	  ▲────────▲───── Applied packets ◀─ relay ◀───┘
//
// Commands are numbered from 1. None is ever dropped, so the player's replay matches what the cell will do.
package inputs

import (
	"fmt"
	"iter"

	"github.com/throng-relay/throng/internal/wire"
)

const (
	// A packet ends once it has packetSize bytes, so that with its last command it fits the smallest datagram.
	packetSize = 350
	// maxPackets bounds one round of repeats.
	maxPackets = 6
)

// A window holds the latest commands by number, and reuses their memory.
type window [wire.CommandWindow]wire.Command

func (w *window) at(number uint32) *wire.Command { return &w[number%wire.CommandWindow] }

func (w *window) put(number uint32, command wire.Command) {
	kept := w.at(number)
	command.Payload = append(kept.Payload[:0], command.Payload...)
	*kept = command
}

// A Sender keeps a player's commands until the cell has applied them.
type Sender struct {
	Stream uint8

	made, received, applied uint32 // the last numbers
	commands                window
	packet                  []byte
}

// Room returns how many commands Add can take.
func (s *Sender) Room() int { return wire.CommandWindow - int(s.made-s.applied) }

// Add copies a command, for which there must be room.
func (s *Sender) Add(command wire.Command) {
	s.made++
	s.commands.put(s.made, command)
}

// Packets yields the commands that the relay has not confirmed, oldest first. Each packet lasts until the next.
func (s *Sender) Packets() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for last, count := s.received, 0; last != s.made && count < maxPackets; count++ {
			s.packet = wire.AppendCommandsHeader(s.packet[:0], wire.CommandsHeader{Stream: s.Stream, First: last + 1})
			for last != s.made && len(s.packet) < packetSize {
				last++
				s.packet = wire.AppendCommand(s.packet, s.commands.at(last))
			}
			if !yield(s.packet) {
				return
			}
		}
	}
}

// Confirm takes the numbers of the newest Applied packet.
func (s *Sender) Confirm(received, applied uint32) error {
	if waiting := s.made - s.applied; received-s.applied > waiting || applied-s.applied > received-s.applied {
		return fmt.Errorf("the relay has command %d and the cell has applied %d, where %d to %d are possible", received, applied, s.applied, s.made)
	}
	s.received, s.applied = received, applied
	return nil
}

// Unapplied yields the payloads of the commands after the last that was applied, oldest first.
func (s *Sender) Unapplied() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for last, end := s.applied, s.made; last != end && yield(s.commands.at(last+1).Payload); {
			last++
		}
	}
}
