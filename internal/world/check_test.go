package world_test

import (
	"errors"
	"fmt"
	"slices"

	"github.com/throng-relay/throng/internal/wire"
)

// check compares a client with the model after a round.
func (s *sim) check(p *player) error {
	if s.tight {
		return s.checkBehind(p)
	}
	if err := p.checkReplicas(); err != nil {
		return err
	}
	capped, err := s.checkView(p)
	if err == nil && s.unpaced {
		err = p.checkCurrent()
	}
	return errors.Join(err, s.checkCap(p, capped), p.checkCalls(), p.checkNearCalls(), s.checkReplays(p))
}

func (p *player) checkReplicas() error {
	for _, r := range p.slots {
		if r.dead || !p.mayKnow(r.object) || r.toldOwner != r.owner || r.scope != wire.Known && !p.view[r.object] {
			return fmt.Errorf("object %d is left behind or has the wrong owner: %+v", r.id, *r.object)
		}
	}
	return nil
}

// checkView returns the objects that may be in view, but compete under a cap.
func (s *sim) checkView(p *player) (capped []*object, err error) {
	hasCap := s.spatial && s.setting(p, wire.SettingMaxVisible) > 0
	for _, o := range s.objects {
		want := s.sees(p, o)
		if p.rule(o) == "rider" {
			want = p.view[o.parent]
		}
		if want && hasCap && p.rule(o) == "distance" {
			capped = append(capped, o)
		} else if p.view[o] != want {
			return nil, fmt.Errorf("object %d in view: %t, want %t by %s; %v away, object %+v", o.id, !want, want, p.rule(o), s.share(p, o), *o)
		}
		if o.scope == wire.Known && p.mayKnow(o) && p.ids[o.id] == nil {
			return nil, fmt.Errorf("known object %d has not been spawned", o.id)
		}
	}
	return capped, require(p.viewer.Visible() == len(p.view) && len(s.w.View(p.viewer)) == len(p.view), "Visible or View is wrong")
}

// checkCap holds the view to its size in every round, and to a good ranking within the promised time.
func (s *sim) checkCap(p *player, capped []*object) error {
	most := int(s.setting(p, wire.SettingMaxVisible))
	rank := func(o *object) float32 { return float32((0.25 + s.share(p, o)) / float64(o.importance)) }
	var all []float32
	var visible, dismounted int
	for _, o := range capped {
		all = append(all, rank(o))
		if p.view[o] {
			visible++
		}
		if p.view[o] && o.detachedAt > 0 && s.rounds-o.detachedAt < int(rankPromise/s.interval) {
			dismounted++ // it stays until the view is next ranked
		}
	}
	if visible-dismounted > most {
		return fmt.Errorf("%d objects are in view under a cap of %d", visible, most)
	}
	slices.Sort(all)
	ranked := visible >= min(len(all), most/2)
	if len(all) <= most {
		ranked = visible == len(all)
	}
	for _, o := range capped {
		d := rank(o)
		mustBeIn := len(all) > most && d < all[most/2] && s.isWithin(p, o, 1)
		mustBeOut := len(all) > 3*most && d > all[3*most-1]
		ranked = ranked && (!mustBeIn || p.view[o]) && (!mustBeOut || !p.view[o])
	}
	if ranked {
		delete(s.unranked, p)
	} else if since, ok := s.unranked[p]; !ok {
		s.unranked[p] = s.now - s.interval // it was not ranked later than that
	} else if s.now-since >= rankPromise {
		return fmt.Errorf("%d of %d are in view under a cap of %d, and not well ranked for %v", visible, len(all), most, s.now-since)
	}
	return nil
}

func (p *player) checkCurrent() error {
	for o := range p.view {
		if r := p.ids[o.id]; r.toldState != o.state || o.owner == p.id && r.toldOwnerState != o.ownerState {
			return fmt.Errorf("object %d has state %q and owner state %q, want %q and %q", o.id, r.toldState, r.toldOwnerState, o.state, o.ownerState)
		}
	}
	return nil
}

// checkCalls wants exactly the calls that were due, among which only replays and + calls may come.
func (p *player) checkCalls() error {
	due, latest := p.due, 0
	for _, c := range p.heard {
		if len(due) > 0 && due[0] == c {
			due = due[1:]
		} else if !c.near && (!c.buffered || c.object == nil) {
			return fmt.Errorf("call %s is unwanted or out of order", c.op.Payload)
		}
		if !c.buffered {
			if c.order <= latest {
				return fmt.Errorf("call %s is doubled or late", c.op.Payload)
			}
			latest = c.order
		}
	}
	if len(due) > 0 {
		return fmt.Errorf("call %s is missing", due[0].op.Payload)
	}
	return nil
}

func (p *player) checkNearCalls() error {
	for _, c := range p.nearDue {
		before := p.before[c.object] && !c.barredBefore
		after := p.view[c.object] && p.barredAt[c.object] < c.order
		if (before || after) && !slices.Contains(p.heard, c.call) {
			return fmt.Errorf("+ call %s is missing", c.op.Payload)
		}
	}
	return nil
}

// checkReplays wants each new replica to have its buffered calls, save where the audience may have
// changed since its Spawn.
func (s *sim) checkReplays(p *player) error {
	for _, r := range p.slots {
		for _, c := range r.buffered {
			unsure := r.scope == wire.Known && (c.op.To.Kind == wire.ToOwner || c.op.To.Kind == wire.ToGroup)
			if r.fresh && !unsure && c.isFor(p) && !r.calls[c] {
				return fmt.Errorf("object %d spawned without its buffered call %s", r.id, c.op.Payload)
			}
		}
		for c := range r.calls {
			stale := c.buffered && c.order <= s.roundOrder && !s.wasBuffered[c]
			steady := c.op.To.Kind != wire.ToOwner && c.op.To.Kind != wire.ToGroup
			if r.fresh && !slices.Contains(p.due, c) && (stale || steady && !c.isFor(p)) {
				return fmt.Errorf("object %d spawned with call %s, which was cleared or is for others", r.id, c.op.Payload)
			}
		}
		r.fresh = false
	}
	return nil
}
