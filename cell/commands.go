package cell

import (
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/throng-relay/throng/internal/inputs"
	"github.com/throng-relay/throng/internal/wire"
)

// Command is what a player does in one tick.
type Command struct {
	Player PlayerID
	Object ObjectID // as given to Control
	// Missing says that the player's command is late, and that Payload and Seen are empty. It comes in a later tick, so
	// a game that leaves the object as it is keeps the player's prediction exact.
	Missing bool
	Number  uint32 // from 1; if Missing, that of the one awaited
	Payload []byte // valid until the next Poll
	Seen    Time   // the time on the player's screen, as the player claims
}

// A commandStream is one player's commands.
type commandStream struct {
	id     PlayerID
	object ObjectID
	left   bool
	tick   Tick // in which due was worked out
	due    int
	buffer inputs.Buffer
}

// Control starts a player's command stream, and names the object that the commands move. From then on the player gets that
// object's exact state in every tick, with the last command that it includes, for as long as it owns the object and shares its
// room. Call it again for another object, or with 0 for none. It fails with errors.ErrUnsupported on a relay that takes no commands.
func (l *Link) Control(player PlayerID, object ObjectID) error {
	if object != 0 && l.world.objects[object] == nil {
		return unknownObject(object)
	}
	if l.conn.lacks(wire.CellInputs) {
		return fmt.Errorf("%w: this relay takes no commands", errors.ErrUnsupported)
	}
	if err := l.submitOnPlayer(&wire.Op{Kind: wire.OpControl, Player: player, Object: object}); err != nil {
		return err
	}
	p := l.players.byID[player]
	if p.commands == nil {
		p.commands = &commandStream{id: player, tick: l.out.tick - 1}
		l.out.commands = append(l.out.commands, p.commands)
	}
	p.commands.object = object
	return nil
}

// Commands yields the commands of this tick. Call it once a tick, after Poll, and set the states that they lead to before
// EndTick. A player that has begun to send has one, perhaps Missing, or two while it makes up for ticks that had none. Each
// comes once and in order. If the loop breaks, the next call in this tick yields the rest.
func (l *Link) Commands() iter.Seq[Command] {
	return func(yield func(Command) bool) {
		for i := 0; i < len(l.out.commands) && !l.closed; i++ {
			l.out.touched = true // the states of a held tick do not include these commands
			if !l.out.commands[i].yieldDue(l.out.tick, yield) {
				return
			}
		}
	}
}

func (s *commandStream) yieldDue(tick Tick, yield func(Command) bool) bool {
	missing := false
	if s.tick != tick && !s.left {
		s.tick = tick
		s.due, missing = s.buffer.StartTick()
	}
	if missing {
		return yield(Command{Player: s.id, Object: s.object, Missing: true, Number: s.buffer.Taken() + 1})
	}
	for s.due > 0 && !s.left {
		s.due--
		c := s.buffer.Take()
		if !yield(Command{Player: s.id, Object: s.object, Number: s.buffer.Taken(), Payload: c.Payload, Seen: c.Seen()}) {
			return false
		}
	}
	return true
}

func (p *player) addCommand(e *wire.Event) error {
	if p == nil || p.commands == nil || !p.commands.buffer.Add(e.Number, wire.Command{Tick: e.Tick, Fraction: e.Fraction, Payload: e.Payload}) {
		return fmt.Errorf("command %d of player %d came out of turn", e.Number, e.Player)
	}
	return nil
}

// writeApplied follows a tick's states, since the relay pairs each number with the state that it has then.
func (b *outbox) writeApplied() {
	b.commands = slices.DeleteFunc(b.commands, func(s *commandStream) bool { return s.left })
	for _, s := range b.commands {
		b.write(&wire.Op{Kind: wire.OpApplied, Player: s.id, Number: s.buffer.Taken(), Depth: s.buffer.Depth()})
	}
}
