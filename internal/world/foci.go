package world

import (
	"slices"

	"github.com/throng-relay/throng/aoi"
	"github.com/throng-relay/throng/internal/wire"
)

// A sight is one of a player's foci.
type sight struct {
	follows *Object
	focus   aoi.Point
	nth     uint8
}

// An otherFocus is one beyond a viewer's first, which is the only one that the hot scan knows.
type otherFocus struct {
	sight
	rankedOn aoi.Point
	watcher  aoi.Watcher
}

// setFocus replaces the focus of that number, or takes it away. The foci stay in the order of their numbers.
func (v *Viewer) setFocus(s sight, has bool) {
	all := make([]sight, 0, wire.MaxFoci)
	if v.hasFocus {
		all = append(all, v.sight)
	}
	for _, other := range v.others {
		all = append(all, other.sight)
	}
	at, found := slices.BinarySearchFunc(all, s.nth, func(s sight, nth uint8) int { return int(s.nth) - int(nth) })
	if found {
		all = slices.Delete(all, at, at+1)
	}
	if has {
		all = slices.Insert(all, at, s)
	}
	v.sight, v.hasFocus, v.pending, v.rankStale = s, len(all) > 0, true, true
	if v.hasFocus {
		v.sight, all = all[0], all[1:]
	}
	v.setOthers(all)
}

func (v *Viewer) setOthers(sights []sight) {
	v.rulesDirty = v.rulesDirty || len(sights) != len(v.others)
	for last := len(v.others) - 1; last >= len(sights); last-- {
		v.others[last].watcher.Stop()
		v.others = slices.Delete(v.others, last, last+1)
	}
	for i, s := range sights {
		if i == len(v.others) {
			v.others = append(v.others, new(otherFocus))
		}
		v.others[i].sight = s
	}
}

func (s *sight) follow(w *World) {
	if o := s.follows; o != nil {
		s.focus = w.store.bodies[o.Slot].at
		if o.deadSeq != 0 {
			s.follows = nil
		}
	}
}

func (v *Viewer) followObjects(w *World) {
	v.follow(w)
	for _, other := range v.others {
		other.follow(w)
	}
}

// OtherFoci returns those beyond the first, in the order of their numbers.
func (v *Viewer) OtherFoci() []aoi.Point { return v.appendOtherFoci(nil) }

func (v *Viewer) appendOtherFoci(foci []aoi.Point) []aoi.Point {
	for _, other := range v.others {
		foci = append(foci, other.focus)
	}
	return foci
}

// nearest2 returns the squared distance from a point to the nearest focus.
func (v *Viewer) nearest2(at aoi.Point) float32 {
	d2 := at.DistanceSquared(v.focus)
	for _, other := range v.others {
		d2 = min(d2, at.DistanceSquared(other.focus))
	}
	return d2
}

// hasJumped says whether a focus has moved further than that since the viewer was ranked.
func (v *Viewer) hasJumped(distance float32) bool {
	d2 := v.focus.DistanceSquared(v.rankedOn)
	for _, other := range v.others {
		d2 = max(d2, other.focus.DistanceSquared(other.rankedOn))
	}
	return d2 > distance*distance
}

func (v *Viewer) watch() {
	radius := v.limits.Radius * leaveFactor
	v.room.index.Watch(&v.watcher, v.focus, radius)
	for _, other := range v.others {
		v.room.index.Watch(&other.watcher, other.focus, radius)
	}
}

func (v *Viewer) stopWatching() {
	v.watcher.Stop()
	for _, other := range v.others {
		other.watcher.Stop()
	}
}

func (v *Viewer) reaches(item aoi.Item) bool {
	return v.watcher.Reaches(item) || slices.ContainsFunc(v.others, func(other *otherFocus) bool { return other.watcher.Reaches(item) })
}
