package check

import (
	"math"

	"github.com/throng-relay/throng/bench/internal/samplewire"
	"github.com/throng-relay/throng/client"
)

func (c *Checker) checkState(e *client.Event) {
	o := c.find(e)
	if o == nil {
		return
	}
	if !o.inView {
		c.violate(SpawnFirst, "state of object %d, which is not in view", o.id)
		return
	}
	s, ok := c.parse(e)
	if !ok {
		return
	}
	if uint32(e.Tick) <= o.heard || s.Tick < c.changed[e.Index] {
		c.violate(Converges, "object %d went back from its state of tick %d to that of tick %d", o.id, c.changed[e.Index], s.Tick)
	}
	o.heard, c.changed[e.Index] = uint32(e.Tick), s.Tick
}

func (c *Checker) checkEntry(e *client.Event) {
	s, ok := c.parse(e)
	if !ok {
		return
	}
	if s.Owner != uint32(e.Owner) {
		c.violate(FreshOnEntry, "object %d entered with owner %d, not %d", e.Object, e.Owner, s.Owner)
	}
	if c.popsIn(s, uint32(e.Tick)) {
		c.findings.PopIns++
	}
}

// tickOf returns the tick in which a state was written.
func (c *Checker) tickOf(e *client.Event) uint32 {
	if c.poses == nil {
		return samplewire.StateTick(e.State)
	}
	tick := c.tickOfPose(e)
	if tick == 0 && !c.rules.Full { // the full checks report it
		c.violate(Integrity, "the state of object %d is damaged, or another's", e.Object)
	}
	return tick
}

func (c *Checker) parse(e *client.Event) (s samplewire.State, ok bool) {
	id, tick := uint32(e.Object), uint32(e.Tick)
	if c.poses != nil {
		s, ok = c.parsePose(e)
	} else {
		s, ok = samplewire.ParseState(e.State, id)
	}
	switch {
	case !ok:
		c.violate(Integrity, "the state of object %d is damaged, or another's", id)
		return s, false
	case s.Tick > tick:
		c.violate(WholeTicks, "object %d came in tick %d with its state of tick %d", id, tick, s.Tick)
	case s.Tick < tick && c.findings.Recording:
		c.findings.claims = append(c.findings.claims, claim{id, s.Tick, tick, e.Kind == client.EventEnter})
	}
	if id == c.welcome.Avatar {
		c.self = s
	}
	return s, true
}

// popsIn leaves out the first view, and what follows a spawn or a teleport of either party.
func (c *Checker) popsIn(s samplewire.State, tick uint32) bool {
	second := c.welcome.TickRate
	jumped := s.Jumped && tick < s.Tick+second
	if jumped || c.self.Jumped || c.self.Tick == 0 || tick < c.since+second || c.radius == 0 {
		return false
	}
	return math.Hypot(float64(s.X-c.self.X), float64(s.Y-c.self.Y)) < c.rules.Sight(float64(c.radius))
}
