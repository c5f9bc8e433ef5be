package world_test

import (
	"errors"
	"fmt"
	"slices"

	"github.com/throng-relay/throng/internal/wire"
	"github.com/throng-relay/throng/internal/world"
)

const stateFraming = 2

// A client is what a player can know from its updates alone.
type client struct {
	slots  map[wire.Slot]*replica
	ids    map[wire.ObjectID]*replica
	view   set[*object]
	counts map[world.Kind]int
	states map[wire.ObjectID]int // unreliable ones
	exits  map[wire.Slot]uint64  // the round in which each last left the view
	bytes  int
	heard  []*call // in this round
	told   int     // items and states, in this round
}

type replica struct {
	*object
	toldOwner                 wire.PlayerID
	toldState, toldOwnerState string
	final, fresh              bool // its state came reliably; it spawned in this round
	calls                     set[*call]
}

func newClient() client {
	return client{
		slots: map[wire.Slot]*replica{}, ids: map[wire.ObjectID]*replica{}, view: set[*object]{},
		counts: map[world.Kind]int{}, states: map[wire.ObjectID]int{}, exits: map[wire.Slot]uint64{},
	}
}

// consume takes in an update, and returns its size on a wire or the first illegal thing in it.
func (s *sim) consume(p *player, u *world.Update) (size int, err error) {
	p.told = len(u.Items) + len(u.States)
	for i, item := range u.Items {
		p.counts[item.Kind]++
		if item.Kind == world.Deliver {
			err = s.takeCall(p, item)
		} else if err = s.takeItem(p, item); item.Kind == world.Enter || item.Kind == world.FinalState {
			size += stateFraming + len(s.w.State(item.Object.Slot))
		}
		size += 4
		if err != nil {
			return 0, fmt.Errorf("item %d of %v: %w", i, describe(u.Items), err)
		}
	}
	if err := s.checkFamilies(p, u); err != nil {
		return 0, fmt.Errorf("%v: %w", describe(u.Items), err)
	}
	seen := set[wire.Slot]{}
	for _, slot := range u.States {
		r, state := p.slots[slot], string(s.w.State(slot))
		if r == nil || !p.view[r.object] || seen[slot] || state != r.state || len(state) > p.link.MaxRecord {
			return 0, fmt.Errorf("the state of slot %d is out of view, doubled, wrong or too long", slot)
		}
		if confirmed := p.link.ConfirmedRound; confirmed != 0 && p.exits[slot] >= confirmed {
			return 0, fmt.Errorf("the state of slot %d could overtake its exit", slot)
		}
		r.toldState, r.final, seen[slot] = state, false, true
		p.states[r.id]++
		size += stateFraming + len(state)
	}
	return size, nil
}

// checkFamilies wants a parent to enter first, unless the rider had a + call to hear before that. And if a rider gets a new
// state, its parent must not be left with an old one.
func (s *sim) checkFamilies(p *player, u *world.Update) error {
	entered, updated := set[*object]{}, set[*object]{}
	for _, item := range u.Items {
		if item.Kind == world.Deliver {
			continue
		}
		o := s.serials[string(item.Object.Data)]
		updated[o] = updated[o] || item.Kind == world.FinalState
		if item.Kind != world.Enter || entered[o] {
			continue
		}
		entered[o] = true
		for rider := range o.riders {
			called := slices.ContainsFunc(p.heard, func(c *call) bool { return c.near && c.object == rider })
			if entered[rider] && !called && !p.before[o] && !s.tight {
				return fmt.Errorf("object %d entered after its rider %d", o.id, rider.id)
			}
		}
	}
	for _, slot := range u.States {
		if r := p.slots[slot]; r != nil {
			updated[r.object] = true
		}
	}
	for _, slot := range u.States {
		r := p.slots[slot]
		if r == nil || r.parent == nil || s.tight || p.link.Congested || r.toldState == r.state {
			continue
		}
		if parent := r.parent; p.view[parent] && !updated[parent] && p.ids[parent.id].toldState != parent.state {
			return fmt.Errorf("object %d was updated without its parent %d", r.id, parent.id)
		}
	}
	return nil
}

func describe(items []world.Item) (text []string) {
	names := []string{"", "Spawn", "Enter", "Leave", "Remove", "Destroy", "FinalState", "NewOwner", "OwnerState"}
	for _, item := range items {
		if item.Kind == world.Deliver {
			text = append(text, fmt.Sprintf("%s(%d)", item.Call.Payload, item.Call.Object))
		} else {
			text = append(text, fmt.Sprintf("%s(%d)", names[item.Kind], item.Object.ID))
		}
	}
	return text
}

func require(ok bool, otherwise string) error {
	if ok {
		return nil
	}
	return errors.New(otherwise)
}

func (s *sim) takeItem(p *player, item world.Item) error {
	o, r := s.serials[string(item.Object.Data)], p.slots[item.Object.Slot]
	if item.Kind == world.Spawn {
		err := errors.Join(require(r == nil, "the slot is known"), require(p.ids[o.id] == nil, "the id is alive"), require(p.permitted[o] || s.tight && !p.isHidden(o), "the object is barred"))
		r = &replica{object: o, toldOwner: item.Object.Owner, fresh: true, calls: set[*call]{}}
		p.slots[item.Object.Slot], p.ids[o.id] = r, r
		return err
	}
	if r == nil || r.object != o {
		return errors.New("the object has not been spawned")
	}
	visible := p.view[o]
	if item.InView {
		p.exits[item.Object.Slot] = s.w.Round()
	}
	if item.Kind == world.Destroy && visible && o.sawDeath[p.id] && !s.tight && (r.toldState != o.state || !r.final) {
		return errors.New("its last state has not come reliably")
	}
	switch item.Kind {
	case world.Enter:
		p.view[o], r.toldOwner, r.toldState, r.final = true, item.Object.Owner, string(s.w.State(item.Object.Slot)), true
		return errors.Join(require(!visible, "it is in view already"), require(o.dead || p.mayKnow(o), "its state is barred"))
	case world.Leave:
		delete(p.view, o)
		return require(visible && item.InView && o.scope == wire.Known, "it is out of view, or not of known scope")
	case world.Remove, world.Destroy:
		delete(p.view, o)
		delete(p.slots, item.Object.Slot)
		delete(p.ids, o.id)
		return errors.Join(require(item.InView == visible, "InView is wrong"), require(item.Kind == world.Remove || o.dead, "it is alive"))
	case world.FinalState:
		r.toldState, r.final = string(s.w.State(item.Object.Slot)), true
		return errors.Join(require(visible, "it is out of view"), require(p.mayKnow(o) || o.sawDeath[p.id], "its state is barred"), require(item.Object.Changed == o.changed, "its age is wrong"))
	case world.NewOwner:
		r.toldOwner = item.Object.Owner
		return nil
	case world.OwnerState:
		r.toldOwnerState = string(item.Object.OwnerState)
		return require(visible && o.owner == p.id && r.toldOwner == p.id, "the player is not its owner")
	}
	return errors.New("unknown kind")
}

func (s *sim) takeCall(p *player, item world.Item) error {
	c := s.calls[string(item.Call.Payload)]
	p.heard = append(p.heard, c)
	if s.tight {
		return p.takeLateCall(c, item)
	}
	r := p.ids[item.Call.Object]
	if c.near {
		due := slices.ContainsFunc(p.nearDue, func(n nearCall) bool { return n.call == c })
		if !due || !p.view[c.object] || item.InView != c.object.dead {
			return errors.New("a + call came out of view, or to the wrong audience")
		}
	}
	if r == nil || r.object != c.object {
		live := c.object == nil || slices.Contains(p.due, c)
		early := c.object != nil && c.object.scope == wire.Known && c.order > s.roundOrder
		return errors.Join(require(live, "a replay came without a Spawn"), require(!early, "a call came before its Spawn"))
	}
	again := r.calls[c]
	r.calls[c] = true
	return require(!again, "the call came twice since the Spawn")
}
