package engine

import (
	"github.com/throng-relay/throng/internal/enet"
	"github.com/throng-relay/throng/internal/world"
)

// The last step for a plain player: the game's own bytes go out as they came in. It all runs in the
// player's turn, under its connection's lock.

// A format is how the cell wants its states sent to plain players.
type format struct {
	channel     uint8
	concatenate bool
	prefix      []byte
}

func (p *player) composePlain(l *lane) {
	f := &p.e.cellState.format
	for _, item := range l.update.Items {
		switch o := item.Object; {
		case item.Kind == world.Deliver:
			p.sendPlain(uint8(item.Call.Name), plainMode(item), item.Call.Payload)
			l.tally.calls++
		case item.Kind == world.Enter:
			p.sendIfAny(l, nil, o.Data)
			p.sendIfAny(l, f.prefix, p.e.world.State(o.Slot))
			l.tally.enters++
		case item.Kind == world.FinalState:
			p.sendIfAny(l, f.prefix, p.e.world.State(o.Slot))
			l.tally.states++
		case item.Kind == world.OwnerState:
			p.sendIfAny(l, nil, o.OwnerState)
		case item.InView:
			p.sendIfAny(l, nil, o.LeaveData)
		}
	}
	p.sendPlainStates(l, f)
	p.conn.peer.Flush(&l.batch, l.now)
}

func plainMode(item world.Item) enet.Mode {
	switch {
	case !item.Call.Unreliable || item.InView:
		return enet.Reliable
	case item.Call.Unsequenced:
		return enet.Unsequenced
	}
	return enet.Unreliable
}

func (p *player) sendIfAny(l *lane, prefix, body []byte) {
	if len(body) > 0 {
		l.packet = append(append(l.packet[:0], prefix...), body...)
		p.sendPlain(p.e.cellState.format.channel, enet.Reliable, l.packet)
	}
}

func (p *player) sendPlainStates(l *lane, f *format) {
	l.packet = append(l.packet[:0], f.prefix...)
	flush := func() {
		if len(l.packet) > len(f.prefix) {
			p.sendPlain(f.channel, enet.Unreliable, l.packet)
			l.packet = l.packet[:len(f.prefix)]
		}
	}
	for _, slot := range l.update.States {
		state := p.e.world.State(slot)
		if !f.concatenate || len(l.packet)+len(state) > p.link.MaxRecord+stateHeadroom {
			flush()
		}
		l.packet = append(l.packet, state...)
		l.tally.stateBytes += len(state)
	}
	flush()
	l.tally.states += len(l.update.States)
}

func (p *player) sendPlain(channel uint8, mode enet.Mode, packet []byte) {
	if int(channel) >= p.conn.peer.Channels() {
		p.e.count.drops[dropCellMessage].Inc()
		return
	}
	_ = p.conn.peer.Send(channel, mode, packet) // it fails only on a closed connection, which ends the session
}
