package world

import (
	"math"
	"slices"
	"time"

	"github.com/throng-relay/throng/aoi"
	"github.com/throng-relay/throng/internal/pick"
	"github.com/throng-relay/throng/internal/wire"
)

const (
	// rankEvery leaves room for a late tick within the promised 250 ms.
	rankEvery = 225 * time.Millisecond
	// Each viewer is also ranked at its own point of a cycle, or one late round would bunch them up for good.
	rankCycle = 200 * time.Millisecond
	// keepFactor is the hysteresis: under a cap of N, the nearest N/2 always enter, and an object in
	// view may stay while it is among the nearest keepFactor × N.
	keepFactor = 2
	// A search is first tried out to where the last one suggests that aimFactor × N lie. It stands if
	// it finds keepFactor × N, and needs no selection unless it finds mostFactor × N.
	aimFactor, mostFactor = 2.3, 2.6
	// jumpShare is the share of its radius by which a focus may move before it is ranked out of turn.
	jumpShare = 0.25
)

// An area is a square of the ground, a power of two wide, that holds the focus of a crowded viewer
// who sees no further than that width.
type area struct {
	x, y, width float32
}

func (w *World) scheduleRank(v *Viewer) {
	phase := time.Duration(float32(rankCycle) * scatter(uint32(v.ID)))
	inTurn := v.rankStale && (w.now+w.interval-v.rankedAt >= rankEvery || (w.now+phase)/rankCycle != (v.rankedAt+phase)/rankCycle)
	v.rankDue = inTurn || v.rulesDirty || v.hasJumped(v.limits.Radius*jumpShare)
	if !v.rankDue {
		return
	}
	if len(v.room.areas) == 0 {
		w.crowded = append(w.crowded, v.room)
	}
	_, exponent := math.Frexp(float64(max(v.limits.Radius*leaveFactor, 1)))
	width := math.Ldexp(1, exponent)
	middle := func(at float32) float32 { return float32((math.Floor(float64(at)/width) + 0.5) * width) }
	v.room.areas[area{middle(v.focus.X), middle(v.focus.Y), float32(width)}] = struct{}{}
	for _, other := range v.others {
		v.room.areas[area{middle(other.focus.X), middle(other.focus.Y), float32(width)}] = struct{}{}
	}
	v.room.weigh = v.room.weigh || w.isWeighted(v)
}

// indexCrowds indexes the exact positions round the viewers that are due to be ranked. It is work that they share.
func (w *World) indexCrowds() {
	const reach = 1 + math.Sqrt2/2 + 0.05 // from the middle to a corner, and on by one width
	clear(w.ruled)
	for _, r := range w.crowded {
		slots := w.nearby[:0]
		for a := range r.areas {
			had := len(slots)
			found := r.index.Near(slots, aoi.Point{X: a.x, Y: a.y}, a.width*reach)
			slots = found[:had]
			for _, slot := range found[had:] {
				if !w.seen.has(slot) {
					w.seen.add(slot)
					slots = append(slots, slot)
				}
			}
		}
		for _, slot := range slots {
			w.seen.remove(slot)
			if w.bodies[slot].flags&(touched|hasHides|linked) != 0 {
				w.ruled.add(slot)
			}
		}
		r.crowd.Build(slots, func(slot uint32) aoi.Point { return w.bodies[slot].at })
		if r.weigh {
			r.crowd.Weigh(w.traitsOf)
		}
		r.weigh = false
		clear(r.areas)
		w.nearby = slots
	}
	clear(w.crowded)
	w.crowded = w.crowded[:0]
}

// applyCap marks entries as chosen or cut, if the cap binds and it is the viewer's turn.
func (u *Update) applyCap() {
	v, most := u.v, u.v.limits.MaxVisible
	switch {
	case v.crowded && v.rankDue:
		u.markView()
		u.findNearest()
		u.choose(len(u.keys) >= keepFactor*most)
	case v.crowded:
		v.pending = v.rankStale
	case most > 0 && len(v.entries) > most && u.contenders() > most:
		u.markView()
		pick.Smallest(u.keys, keepFactor*most)
		u.keys = u.keys[:min(len(u.keys), keepFactor*most)]
		u.choose(true)
		if v.deferred { // it has chosen among only some of its candidates
			v.rankStale, v.rankedAt = true, u.w.now-rankEvery
		}
	}
}

// findNearest puts in keys the objects that rank first among those that the cap applies to.
func (u *Update) findNearest() {
	v, most, radius := u.v, u.v.limits.MaxVisible, u.v.limits.Radius*leaveFactor
	if u.weighted {
		u.foci = v.appendOtherFoci(append(u.foci[:0], v.focus))
		u.keys = v.room.crowd.Best(u.keys, u.foci, keepFactor*most, (*capRanking)(u))
		return
	}
	for reach := lower(v.rankReach, radius); ; reach = radius {
		u.keys = v.room.crowd.Nearest(u.keys, v.focus, reach, int(mostFactor*float64(most)), u.isOutsideCap)
		if len(u.keys) >= keepFactor*most || reach == radius {
			break
		}
	}
	v.rankReach = 0
	if len(u.keys) >= keepFactor*most {
		v.rankReach = float32(math.Sqrt(float64(pick.Rank(slices.Max(u.keys))) * aimFactor * float64(most) / float64(len(u.keys))))
	}
}

// contenders puts in keys the entries that would be in view by distance if there were no cap.
func (u *Update) contenders() int {
	u.keys = u.keys[:0]
	for i := range u.v.entries {
		e := &u.v.entries[i]
		u.rule(e)
		if d2 := u.distance2(e.slot); e.flags&pinned == 0 && u.wants(e, d2) && !u.isDead(e.slot) {
			u.keys = append(u.keys, pick.Key(u.rank(e.slot, d2), uint32(e.slot)))
		}
	}
	return len(u.keys)
}

// rank orders objects under the cap. Where nothing but one distance counts, that is its square.
func (u *Update) rank(slot wire.Slot, d2 float32) float32 {
	if u.weighted {
		return u.weightedRank(slot)
	}
	return d2
}

func (u *Update) isDead(slot wire.Slot) bool {
	return u.w.bodies[slot].flags&touched != 0 && u.w.objects[slot].deadSeq != 0
}

// markView notes which slots are in view, and which are outside the cap because they are pinned.
func (u *Update) markView() {
	for i := range u.v.entries {
		e := &u.v.entries[i]
		u.rule(e)
		if e.flags&pinned != 0 {
			u.skips.add(uint32(e.slot))
		} else if e.flags&inView != 0 {
			u.marks.add(uint32(e.slot))
		}
	}
}

func (u *Update) isOutsideCap(slot uint32) bool {
	if u.w.ruled.has(slot) {
		return u.w.objects[slot].deadSeq != 0 || u.w.viewRule(wire.Slot(slot), u.v) != ByDistance
	}
	return u.skips.has(slot)
}

// choose picks the view from keys, the nearest objects. With more, there may be others beyond them.
func (u *Update) choose(more bool) {
	v, most, keys := u.v, u.v.limits.MaxVisible, u.eligible()
	binds := more || len(keys) > most
	if len(keys) > most {
		pick.Smallest(keys, most/2)
		rest := keys[most/2:]
		for i, key := range rest {
			rest[i] = key | key&newcomer<<32 // now after all that are in view, however far
		}
		pick.Smallest(rest, most-most/2)
		keys = keys[:most]
	}
	u.install(keys)
	v.crowded, v.rankDue, v.rankStale, v.rankedAt, v.rankedOn = binds, false, false, u.w.now, v.focus
	for _, other := range v.others {
		other.rankedOn = other.focus
	}
	v.pending = !binds // its watcher must search again
}

// newcomer is set in the key of an object that is not in view. It lies above any slot, so that
// those in view win ties, and a crowd on one point does not churn.
const newcomer = 1 << 31

// eligible turns keys into those that may enter, and all in view that are no further than the last.
func (u *Update) eligible() []uint64 {
	keys, kept, last, enter2 := u.keys, 0, uint64(0), u.enter2
	if u.weighted { // such keys hold no distance, but only objects that are near enough
		enter2 = math.MaxFloat32
	}
	for _, key := range keys {
		keys[kept], last = key|newcomer, max(last, key)
		kept += count(pick.Rank(key) <= enter2) &^ count(u.marks.has(uint32(key)))
	}
	keys = keys[:kept]
	for _, e := range u.v.entries {
		if e.flags&(inView|pinned|barred) != inView || u.isDead(e.slot) {
			continue
		}
		d2 := u.distance2(e.slot)
		if rank := u.rank(e.slot, d2); rank <= pick.Rank(last) && d2 <= u.leave2 {
			keys = append(keys, pick.Key(rank, uint32(e.slot)))
		}
	}
	u.keys = keys
	return keys
}

// install makes the keys the view, and clears what markView set.
func (u *Update) install(keys []uint64) {
	v, entering := u.v, u.arrivals[:0]
	for _, key := range keys {
		if slot := uint32(key) &^ newcomer; u.marks.has(slot) {
			u.marks.remove(slot)
		} else {
			entering = append(entering, slot)
		}
	}
	for i := range v.entries {
		e := &v.entries[i]
		e.flags &^= cut
		if u.marks.has(uint32(e.slot)) {
			e.flags |= cut
		}
		u.marks.remove(uint32(e.slot))
		u.skips.remove(uint32(e.slot))
	}
	for _, slot := range entering {
		u.skips.add(slot)
	}
	u.arrivals = entering
	u.insertEntries(u.withoutEntries(entering))
	for i := range v.entries {
		if e := &v.entries[i]; u.skips.has(uint32(e.slot)) {
			u.skips.remove(uint32(e.slot))
			e.flags |= chosen
		}
	}
}
