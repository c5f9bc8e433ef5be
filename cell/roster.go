package cell

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/throng-relay/throng/internal/wire"
)

// A roster is the players that have joined and not left, as far as the game has polled.
type roster struct {
	byID map[PlayerID]*player
	lost []PlayerID // of the last connection, still owed an EventLeave
	list []PlayerID // lent by present
}

type player struct {
	names    []string // of its inputs
	groups   []GroupID
	commands *commandStream // nil before Control
	rtt      time.Duration
}

// track follows who has joined, and the names of their inputs.
func (r *roster) track(e *wire.Event) error {
	p := r.byID[e.Player]
	switch e.Kind {
	case wire.EventJoin:
		r.byID[e.Player] = &player{rtt: time.Duration(e.RTTMS) * time.Millisecond}
	case wire.EventStats:
		if p != nil {
			p.rtt = time.Duration(e.RTTMS) * time.Millisecond
		}
	case wire.EventLeave:
		r.forget(e.Player)
	case wire.EventCommand:
		return p.addCommand(e)
	case wire.EventName:
		if p == nil || int(e.Name) > len(p.names) {
			return fmt.Errorf("name %d of player %d came out of turn", e.Name, e.Player)
		}
		if int(e.Name) == len(p.names) {
			p.names = append(p.names, "")
		}
		p.names[e.Name] = string(e.Text)
	case wire.EventInput:
		if p == nil || int(e.Name) >= len(p.names) {
			return fmt.Errorf("input %d of player %d has no name", e.Name, e.Player)
		}
	}
	return nil
}

// forget comes with its EventLeave.
func (r *roster) forget(id PlayerID) {
	if p := r.byID[id]; p != nil && p.commands != nil {
		p.commands.left = true
	}
	delete(r.byID, id)
}

func (r *roster) loseAll() { r.lost = slices.Sorted(maps.Keys(r.byID)) }

func (r *roster) takeLost() PlayerID {
	id := r.lost[0]
	r.lost = r.lost[1:]
	r.forget(id)
	return id
}

func (r *roster) check(id PlayerID) error {
	if r.byID[id] == nil {
		return fmt.Errorf("%w: %d", ErrUnknownPlayer, id)
	}
	return nil
}

func (r *roster) checkOwner(id PlayerID) error {
	if id == 0 {
		return nil
	}
	return r.check(id)
}

// present returns ids without the players who have left. The result is valid until the next call.
func (r *roster) present(ids []PlayerID) []PlayerID {
	r.list = r.list[:0]
	for _, id := range ids {
		if r.byID[id] != nil {
			r.list = append(r.list, id)
		}
	}
	return r.list
}
