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

// A ranker is the stage of an Update that chooses a view under the cap.
type ranker struct {
	u        *Update
	weighted bool // see isWeighted
	keys     []uint64
	foci     []aoi.Point
}

// applyCap marks entries as chosen or cut, if the cap binds and it is the viewer's turn.
func (r *ranker) applyCap() {
	v, most := r.u.v, r.u.v.limits.MaxVisible
	switch {
	case v.crowded && v.rankDue:
		r.markView()
		r.findNearest()
		r.choose(len(r.keys) >= keepFactor*most)
	case v.crowded:
		v.pending = v.rankStale
	case most > 0 && len(v.entries) > most && r.contenders() > most:
		r.markView()
		pick.Smallest(r.keys, keepFactor*most)
		r.keys = r.keys[:min(len(r.keys), keepFactor*most)]
		r.choose(true)
		if v.deferred { // it has chosen among only some of its candidates
			v.rankStale, v.rankedAt = true, r.u.w.now-rankEvery
		}
	}
}

// findNearest puts in keys the objects that rank first among those that the cap applies to.
func (r *ranker) findNearest() {
	v, most, radius := r.u.v, r.u.v.limits.MaxVisible, r.u.v.limits.Radius*leaveFactor
	if r.weighted {
		r.foci = v.appendOtherFoci(append(r.foci[:0], v.focus))
		r.keys = v.room.crowd.Best(r.keys, r.foci, keepFactor*most, r)
		return
	}
	for reach := lower(v.rankReach, radius); ; reach = radius {
		r.keys = v.room.crowd.Nearest(r.keys, v.focus, reach, int(mostFactor*float64(most)), r.isOutsideCap)
		if len(r.keys) >= keepFactor*most || reach == radius {
			break
		}
	}
	v.rankReach = 0
	if len(r.keys) >= keepFactor*most {
		v.rankReach = float32(math.Sqrt(float64(pick.Rank(slices.Max(r.keys))) * aimFactor * float64(most) / float64(len(r.keys))))
	}
}

// contenders puts in keys the entries that would be in view by distance if there were no cap.
func (r *ranker) contenders() int {
	u := r.u
	r.keys = r.keys[:0]
	for i := range u.v.entries {
		e := &u.v.entries[i]
		u.rule(e)
		if d2 := u.distance2(e.slot); e.flags&pinned == 0 && u.wants(e, d2) && !u.w.store.isDead(e.slot) {
			r.keys = append(r.keys, pick.Key(r.rank(e.slot, d2), uint32(e.slot)))
		}
	}
	return len(r.keys)
}

// rank orders objects under the cap. Where nothing but one distance counts, that is its square.
func (r *ranker) rank(slot wire.Slot, d2 float32) float32 {
	if r.weighted {
		return r.weightedRank(slot)
	}
	return d2
}

// markView notes which slots are in view, and which are outside the cap because they are pinned.
func (r *ranker) markView() {
	u := r.u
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

func (r *ranker) isOutsideCap(slot uint32) bool {
	u := r.u
	if u.w.crowds.ruled.has(slot) {
		return u.w.store.objects[slot].deadSeq != 0 || u.w.store.viewRule(wire.Slot(slot), u.v) != ByDistance
	}
	return u.skips.has(slot)
}

// choose picks the view from keys, the nearest objects. With more, there may be others beyond them.
func (r *ranker) choose(more bool) {
	v, most, keys := r.u.v, r.u.v.limits.MaxVisible, r.eligible()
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
	r.install(keys)
	v.crowded, v.rankDue, v.rankStale, v.rankedAt, v.rankedOn = binds, false, false, r.u.w.now, v.focus
	for _, other := range v.others {
		other.rankedOn = other.focus
	}
	v.pending = !binds // its watcher must search again
}

// newcomer is set in the key of an object that is not in view. It lies above any slot, so that
// those in view win ties, and a crowd on one point does not churn.
const newcomer = 1 << 31

// eligible turns keys into those that may enter, and all in view that are no further than the last.
func (r *ranker) eligible() []uint64 {
	u := r.u
	keys, kept, last, enter2 := r.keys, 0, uint64(0), u.enter2
	if r.weighted { // such keys hold no distance, but only objects that are near enough
		enter2 = math.MaxFloat32
	}
	for _, key := range keys {
		keys[kept], last = key|newcomer, max(last, key)
		kept += count(pick.Rank(key) <= enter2) &^ count(u.marks.has(uint32(key)))
	}
	keys = keys[:kept]
	for _, e := range u.v.entries {
		if e.flags&(inView|pinned|barred) != inView || u.w.store.isDead(e.slot) {
			continue
		}
		d2 := u.distance2(e.slot)
		if rank := r.rank(e.slot, d2); rank <= pick.Rank(last) && d2 <= u.leave2 {
			keys = append(keys, pick.Key(rank, uint32(e.slot)))
		}
	}
	r.keys = keys
	return keys
}

// install makes the keys the view, and clears what markView set.
func (r *ranker) install(keys []uint64) {
	u := r.u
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
