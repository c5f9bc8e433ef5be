package client

import (
	"errors"
	"fmt"
	"iter"
	"time"

	"github.com/throng-relay/throng/internal/inputs"
	"github.com/throng-relay/throng/internal/transport"
	"github.com/throng-relay/throng/internal/wire"
)

// commands is the player's end of one cell's command stream.
type commands struct {
	sender          inputs.Sender
	pacer           inputs.Pacer
	pacedAt, sentAt time.Time
	unsent          bool

	// Of the newest Applied packet.
	heard, hasState  bool
	tick             Tick
	state, predicted []byte
}

// CommandsDue returns how many commands the game should make now. Call it once a frame:
//
//	for range player.CommandsDue() { player.Command(game.Stick()) }
//
// That comes to one for each of the cell's ticks, just early enough for the path's jitter. It is 0 before EventControl, and
// while the cell is 64 commands behind.
func (c *Client) CommandsDue() int {
	m, interval := c.world.commands, c.world.clock.Interval()
	if m == nil || interval == 0 || c.checkJoined() != nil || !c.session.awayAt.IsZero() {
		return 0
	}
	now, ticks := time.Now(), 0.0
	if !m.pacedAt.IsZero() {
		ticks = now.Sub(m.pacedAt).Seconds() / interval
	}
	m.pacedAt = now
	return min(m.pacer.Due(ticks), m.sender.Room())
}

// Command queues what the player does in one tick, in at most 128 bytes, which are copied. The cell gets each command once
// and in order, with the time that the player saw. It fails with ErrNotJoined before EventControl, with ErrBacklog while the
// cell is 64 commands behind, and with errors.ErrUnsupported on a relay that takes no commands.
func (c *Client) Command(payload []byte) error {
	m := c.world.commands
	switch err := c.checkJoined(); {
	case err != nil:
		return err
	case c.session.capabilities&wire.PlayerInputs == 0:
		return fmt.Errorf("%w: this relay takes no commands", errors.ErrUnsupported)
	case m == nil:
		return fmt.Errorf("%w: commands start at EventControl, when the cell calls Control", ErrNotJoined)
	case len(payload) > wire.MaxCommand:
		return fmt.Errorf("%w: the command is %d bytes; the most is %d", ErrTooLarge, len(payload), wire.MaxCommand)
	case m.sender.Room() == 0:
		return fmt.Errorf("%w: the cell has yet to apply %d commands", ErrBacklog, wire.CommandWindow)
	}
	m.sender.Add(wire.NewCommand(c.Seen(), payload))
	m.unsent = true
	return nil
}

// Unapplied yields, oldest first, the commands that the state of the latest EventApplied does not include. They are lent.
func (c *Client) Unapplied() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		if m := c.world.commands; m != nil {
			m.sender.Unapplied()(yield)
		}
	}
}

// Predict returns the state of the player's own object as it will be once the cell has applied every command. It calls
// move, the game's movement rule, on a copy of the latest EventApplied's state for each command of Unapplied. The result
// is lent until the next Predict, and is nil if there is no such object.
func (c *Client) Predict(move func(state, command []byte)) []byte {
	m := c.world.commands
	if m == nil || !m.hasState {
		return nil
	}
	m.predicted = append(m.predicted[:0], m.state...)
	for command := range m.sender.Unapplied() {
		move(m.predicted, command)
	}
	return m.predicted
}

func (w *world) control(r *wire.Record) {
	if m := w.commands; m == nil || m.sender.Stream != r.Stream {
		w.commands = &commands{sender: inputs.Sender{Stream: r.Stream}, pacer: inputs.NewPacer()}
	}
}

// openApplied says whether the packet has put an event in e.
func (w *world) openApplied(packet []byte, now time.Time, e *Event) (bool, error) {
	var a wire.Applied
	m := w.commands
	if err := wire.ParseApplied(packet, &a); err != nil || m == nil || a.Stream != m.sender.Stream || m.heard && !a.Tick.After(m.tick) {
		return false, err
	}
	if err := m.sender.Confirm(a.Received, a.Number); err != nil {
		return false, err
	}
	if a.Number != 0 {
		m.pacer.Observe(a.Depth)
	}
	w.clock.hear(wire.PacketApplied, a.Tick, now)
	o, index := w.objects.find(a.Slot)
	m.heard, m.tick, m.state = true, a.Tick, append(m.state[:0], a.State...)
	m.hasState = o != nil && o.id == a.Object && o.key&inView != 0
	*e = Event{Kind: EventApplied, Object: a.Object, Index: index, Tick: a.Tick, Command: a.Number, State: m.state}
	return m.hasState, nil
}

// sendCommands comes just before a flush, and says whether it sent any. Repeats ride with new commands, and go
// alone only if the game has paused.
func (c *Client) sendCommands(now time.Time) (sent bool) {
	m, live := c.world.commands, c.session.live
	if m == nil || live == nil || !m.unsent && now.Sub(m.sentAt).Seconds() < 2*c.world.clock.Interval() || !live.hasRoom() {
		return false
	}
	m.unsent, m.sentAt = false, now
	for packet := range m.sender.Packets() {
		live.peer.Send(transport.Unsequenced, packet)
		sent = true
	}
	return sent
}

// sendLoose sends a Loose packet. As an Inputs packet it does not wait for a Stream packet that was lost.
func (s *session) sendLoose(packet []byte) {
	if s.capabilities&wire.PlayerInputs == 0 {
		s.live.peer.Send(transport.Unreliable, packet)
		return
	}
	out := &s.outbox
	out.sequence++
	out.inputs = append(wire.AppendInputsHeader(out.inputs[:0], wire.InputsHeader{Sequence: out.sequence, After: out.sent}), packet[1:]...)
	s.live.peer.Send(transport.Unsequenced, out.inputs)
	if cap(out.inputs) > keptMemory {
		out.inputs = nil
	}
}
