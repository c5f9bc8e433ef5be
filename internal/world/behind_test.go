package world_test

import (
	"errors"
	"fmt"
	"slices"

	"github.com/throng-relay/throng/internal/wire"
	"github.com/throng-relay/throng/internal/world"
)

// With tight budgets a player may be behind. Then all that it gets must still be legal and in order, and once it has caught
// up it must lack nothing.

// checkBehind is check for a sim with tight budgets.
func (s *sim) checkBehind(p *player) error {
	p.owed = append(p.owed, slices.DeleteFunc(slices.Clone(p.due), func(c *call) bool { return c.buffered })...)
	for _, c := range p.heard {
		if c.buffered {
			continue
		}
		if !c.near && (len(p.owed) == 0 || p.owed[0] != c) || c.order <= p.latestCall {
			return fmt.Errorf("call %s is unwanted, doubled or out of order", c.op.Payload)
		}
		p.latestCall = c.order
		if !c.near {
			p.owed = p.owed[1:]
		}
	}
	if p.viewer.CatchingUp() {
		s.roundsBehind++
		return require(p.viewer.Pending(), "it is behind, and asks for no rounds")
	}
	return errors.Join(require(len(p.owed) == 0, "it has caught up, and lacks a call"), p.checkReplicas(), p.checkBuffered())
}

// checkBuffered wants each replica to have the buffered calls for all in its room.
func (p *player) checkBuffered() error {
	for _, r := range p.slots {
		for _, c := range r.buffered {
			if c.op.To.Kind == wire.ToAll && !r.calls[c] && r.scope == wire.Known {
				return fmt.Errorf("object %d lacks its buffered call %s", r.id, c.op.Payload)
			}
		}
	}
	return nil
}

func (p *player) takeLateCall(c *call, item world.Item) error {
	r := p.ids[item.Call.Object]
	spawned := r != nil && r.object == c.object
	if c.near {
		return require(p.view[c.object] && p.everNearDue[c], "a + call came out of view, or to the wrong audience")
	}
	if !spawned {
		surely := c.object != nil && c.object.scope == wire.Known && !c.object.everHidden && c.order > p.admittedOrder
		return require(!surely, "a call came before its Spawn")
	}
	again := r.calls[c] && c.order > p.admittedOrder
	r.calls[c] = true
	return require(!again, "the call came twice since the Spawn")
}
