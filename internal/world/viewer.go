package world

import (
	"slices"
	"sort"
	"time"

	"github.com/throng-relay/throng/aoi"
	"github.com/throng-relay/throng/internal/memory"
	"github.com/throng-relay/throng/internal/wire"
)

// A Viewer is one player's side of the world. Update touches it during a round, and the goroutine
// that owns the world at all other times.
type Viewer struct {
	ID wire.PlayerID

	// What every round reads comes first.
	room       *room // nil until it is ready
	roomID     wire.RoomID
	version    uint32 // of the settings from which limits was made
	limits     Limits
	follows    *Object
	focus      aoi.Point
	hasFocus   bool
	rulesDirty bool // its own rules, focus or limits have changed
	pending    bool // has work even if nothing changes
	crowded    bool // the cap binds: entries is then just the view, and watcher is stopped
	rankDue    bool
	movedSeq   uint32 // when in this round it came to its room
	visible    int
	entries    []entry // its candidates, by slot
	inbox      []notice
	offers     []uint32
	pacer      pacer
	watcher    aoi.Watcher

	accepted  bool
	dismissed moment // zero if it has not been
	roomIndex int
	groups    []wire.GroupID
	past      []membership // those that it gave up in this round, oldest first
	known     bitset       // by slot: the objects of known scope that it has been told of
	overrides [settingCount]override
	held      []*Call // until it is ready
	heldBytes int
	rankedAt  time.Duration
	rankedOn  aoi.Point
	rankReach float32 // how far its next search should go; 0 if not known
	rankStale bool
}

// A membership is a viewer's room and groups, until the op that changed one of them.
type membership struct {
	room   wire.RoomID
	groups []wire.GroupID
	until  uint32
}

// saveMembership must come before each change of room or groups.
func (w *World) saveMembership(v *Viewer) {
	if seq := w.next(); v.Ready() {
		v.past = append(v.past, membership{v.roomID, v.groups, seq})
	}
}

func (v *Viewer) membership() membership { return membership{room: v.roomID, groups: v.groups} }

// membershipAt is for what is judged after the round by the rules of its own moment.
func (v *Viewer) membershipAt(seq uint32) membership {
	if at := sort.Search(len(v.past), func(i int) bool { return v.past[i].until > seq }); at < len(v.past) {
		return v.past[at]
	}
	return v.membership()
}

// A notice is an item with its place among the round's ops.
type notice struct {
	Item
	seq uint32
}

func (v *Viewer) post(seq uint32, item Item) { v.inbox = append(v.inbox, notice{item, seq}) }

// Prefetch starts to load what the viewer's next Update will read.
func (v *Viewer) Prefetch() {
	memory.PrefetchSlice(v.entries)
}

// Visible returns the number of objects in view.
func (v *Viewer) Visible() int { return v.visible }

// Held returns the bytes of the calls that wait for the viewer to be ready.
func (v *Viewer) Held() int { return v.heldBytes }

// Pending says whether the viewer needs another round even if the cell falls silent.
func (v *Viewer) Pending() bool { return v.pending && v.Ready() }

// Ready says whether the world streams to the viewer.
func (v *Viewer) Ready() bool { return v.room != nil }

// Room returns the room that the viewer is in.
func (v *Viewer) Room() wire.RoomID { return v.roomID }

// Focus returns the centre of the view, if there is one.
func (v *Viewer) Focus() (aoi.Point, bool) { return v.focus, v.hasFocus }

// Accept starts holding reliable calls for the viewer.
func (v *Viewer) Accept() { v.accepted = true }

// Add returns a viewer that the cell may already address, and that gets nothing until Admit.
func (w *World) Add(id wire.PlayerID) *Viewer {
	v := &Viewer{ID: id, pacer: newPacer(id)}
	w.viewers[id] = v
	return v
}

// Admit starts the world for a viewer, or starts it again from nothing. It must come before the
// round's first Apply.
func (w *World) Admit(v *Viewer) {
	w.exitRoom(v)
	v.entries, v.visible, v.inbox, v.offers = v.entries[:0], 0, v.inbox[:0], v.offers[:0]
	v.past = nil
	clear(v.known)
	w.next()
	w.enterRoom(v)
	w.next()
	w.replay(v, w.buffered)
	for _, c := range v.held {
		v.post(w.seq, Item{Kind: Deliver, Call: c})
	}
	v.held, v.heldBytes = nil, 0
}

// A moment is a place among all ops.
type moment struct {
	round uint64
	seq   uint32
}

// Dismiss keeps all later calls from a viewer that is about to be forgotten.
func (w *World) Dismiss(v *Viewer) {
	if v.dismissed.round == 0 {
		v.dismissed = moment{w.round, w.seq}
	}
}

func (v *Viewer) wasDismissedBefore(c *Call) bool {
	d := v.dismissed
	return d.round != 0 && (c.round > d.round || c.round == d.round && c.seq > d.seq)
}

// Forget drops all that is kept for a player, who need not have a viewer here. Its objects stay.
func (w *World) Forget(id wire.PlayerID) {
	for o := range w.hidden[id] {
		o.hides.players = withMember(o.hides.players, id, false)
	}
	delete(w.hidden, id)
	v := w.viewers[id]
	if v == nil {
		return
	}
	w.exitRoom(v)
	for _, group := range v.groups {
		_ = w.setMember(v, group, false) // leaving a group cannot pass a limit
	}
	delete(w.viewers, id)
}

func (w *World) enterRoom(v *Viewer) {
	r := w.room(v.roomID)
	v.room, v.roomIndex, v.movedSeq, v.rulesDirty, v.crowded = r, len(r.viewers), w.seq, true, false
	r.viewers = append(r.viewers, v)
	w.reconcileRoom(v, r)
	sets := []objectSet{r.unbounded, w.owned[v.ID]}
	for _, id := range v.groups {
		sets = append(sets, w.groups[id].shared)
	}
	for _, set := range sets {
		for o := range set {
			v.offers = append(v.offers, uint32(o.Slot))
		}
	}
}

func (w *World) reconcileRoom(v *Viewer, r *room) {
	for e := r.known.Front(); e != nil; e = e.Next() {
		w.reconcile(v, e.Value.(*Object))
	}
}

func (w *World) exitRoom(v *Viewer) {
	r := v.room
	if r == nil {
		return
	}
	last := len(r.viewers) - 1
	r.viewers[last].roomIndex = v.roomIndex
	r.viewers[v.roomIndex] = r.viewers[last]
	r.viewers = slices.Delete(r.viewers, last, last+1)
	v.watcher.Stop()
	v.room = nil
	w.releaseRoom(r)
}

func (w *World) moveViewer(v *Viewer, to wire.RoomID) {
	from := v.room
	if v.roomID == to {
		return
	}
	w.saveMembership(v)
	v.roomID = to
	if from == nil {
		return
	}
	w.reconcileRoom(v, from)
	w.exitRoom(v)
	w.enterRoom(v)
	w.next()
	for i, c := range w.buffered {
		if c.to.Kind == wire.ToAll || c.to.Kind == wire.ToAllBut { // it has had the others
			w.replay(v, w.buffered[i:i+1])
		}
	}
}

func (v *Viewer) setFocus(on *Object, at aoi.Point, has bool) {
	v.follows, v.focus, v.hasFocus, v.pending = on, at, has, true
	v.rankStale = true
}
