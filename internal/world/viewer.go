package world

import (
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
	room        *room // nil until it is ready
	roomID      wire.RoomID
	version     uint32 // of the settings from which limits was made
	limits      Limits
	sight       // its first focus
	others      []*otherFocus
	hasFocus    bool
	rulesDirty  bool // its own rules, focus or limits have changed
	pending     bool // has work even if nothing changes
	crowded     bool // the cap binds: entries is then just the view, and watcher is stopped
	rankDue     bool
	sharesScan  bool  // its last scan was mostly its neighbour's
	pinnedStale bool  // it has a new room or group, which may hold objects that it sees at any distance
	deferred    bool  // it may have candidates from resumeBirth on that are not yet entries
	surge       uint8 // how often its least share of a round's budget is doubled
	era         uint32
	visible     int
	posted      int      // units of work in its inbox that could have waited
	backlog     *backlog // nil unless it is behind
	entries     []entry  // its candidates, by slot
	inbox       []notice
	offers      []uint32
	exits       []exit       // oldest first
	past        []membership // those that it gave up in this round, oldest first
	movedSeq    uint64       // when it came to its room
	pacer       pacer
	watcher     aoi.Watcher

	accepted     bool
	suspended    bool
	dismissedSeq uint64 // 0 if it has not been dismissed
	regroupedSeq uint64 // when its groups last changed
	resumeBirth  uint64
	groups       []wire.GroupID
	known        bitset               // by slot: the objects of known scope that it has been told of
	reentered    map[wire.Slot]uint32 // the round of the exit before, for each entry with that flag
	overrides    [settingCount]override
	held         []heldCall // until it is ready
	heldBytes    int
	owed         map[*Call]uint64 // the buffered calls that were held and have yet to go, with their notices' seq
	rankedAt     time.Duration
	rankedOn     aoi.Point
	rankReach    float32 // how far its next search should go; 0 if not known
	rankStale    bool
}

// A membership is a viewer's room and groups, until the op that changed one of them.
type membership struct {
	room   wire.RoomID
	groups []wire.GroupID
	until  uint64
}

// saveMembership must come before each change of room or groups, which takes place at seq.
func (v *Viewer) saveMembership(seq uint64) {
	v.queueLog()
	if v.Ready() {
		v.past = append(v.past, membership{v.roomID, v.groups, seq})
	}
}

func (v *Viewer) membership() membership { return membership{room: v.roomID, groups: v.groups} }

// membershipAt is for what is judged after the round by the rules of its own moment.
func (v *Viewer) membershipAt(seq uint64) membership {
	if at := sort.Search(len(v.past), func(i int) bool { return v.past[i].until > seq }); at < len(v.past) {
		return v.past[at]
	}
	return v.membership()
}

// A notice is an item with its place among the ops.
type notice struct {
	Item
	seq   uint64
	about *Object // set if it is a step that had to wait, and holds only while the player has that object in view
}

// Mark marks the memory that most of the viewer's Updates touch.
func (v *Viewer) Mark(t *memory.Trail) {
	const room = 8 // for a list to grow before it is marked again
	memory.MarkStart(t, v, 7)
	memory.MarkSlice(t, v.entries, room)
	memory.MarkSlice(t, v.exits, room)
}

// Visible returns the number of objects in view.
func (v *Viewer) Visible() int { return v.visible }

// Held returns the bytes of the calls that wait for the viewer to be ready, or to catch up.
func (v *Viewer) Held() int {
	if v.backlog != nil {
		return v.heldBytes + v.backlog.bytes
	}
	return v.heldBytes
}

// CatchingUp says whether the viewer is owed more than its latest round could give it.
func (v *Viewer) CatchingUp() bool { return v.deferred || v.backlog.horizon() != noHorizon }

// Pending says whether the viewer needs another round even if the cell falls silent.
func (v *Viewer) Pending() bool { return v.pending && v.Ready() }

// Ready says whether the world streams to the viewer.
func (v *Viewer) Ready() bool { return v.room != nil }

// Room returns the room that the viewer is in.
func (v *Viewer) Room() wire.RoomID { return v.roomID }

// Focus returns the viewer's first focus, if it has one.
func (v *Viewer) Focus() (aoi.Point, bool) { return v.focus, v.hasFocus }

// Accept starts holding reliable calls for the viewer.
func (v *Viewer) Accept() { v.accepted = true }

// Add returns a viewer that the cell may already address, and that gets nothing until Admit.
func (w *World) Add(id wire.PlayerID) *Viewer {
	v := &Viewer{ID: id, pacer: newPacer(id), era: w.era}
	w.viewers[id] = v
	return v
}

// Admit starts the world for a viewer, or starts it again from nothing. It must come before the
// round's first Apply.
func (w *World) Admit(v *Viewer) {
	w.exitRoom(v)
	v.entries, v.visible, v.inbox, v.offers = v.entries[:0], 0, v.inbox[:0], v.offers[:0]
	v.past, v.exits, v.reentered, v.owed, v.deferred = nil, nil, nil, nil, false
	clear(v.known)
	if v.backlog != nil {
		v.backlog.keepOnlyCalls()
	}
	w.next()
	held := w.calls.takeHeld(v, w.seq+1)
	v.suspended = false
	w.enterRoom(v)
	w.next()
	w.calls.postHeld(v, held)
}

// Dismiss keeps all later calls from a viewer that is about to be forgotten.
func (w *World) Dismiss(v *Viewer) {
	if v.dismissedSeq == 0 {
		v.dismissedSeq = w.seq
	}
}

func (w *World) enterRoom(v *Viewer) {
	r := w.rooms.open(v.roomID)
	v.room, v.movedSeq = r, w.seq
	v.rulesDirty, v.pinnedStale, v.crowded = true, true, false
	r.viewers.set(v, true)
	if v.backlog == nil {
		r.current.set(v, true)
	} else {
		v.backlog.logAt = len(r.log)
	}
	known := r.known.items
	if r.shuffled {
		known = w.poster.inBirthOrder(known)
	}
	w.poster.sendRun(v, run{kind: rulesChanged, objects: known})
}

func (w *World) exitRoom(v *Viewer) {
	r := v.room
	if r == nil {
		return
	}
	v.queueLog()
	r.viewers.set(v, false)
	r.current.set(v, false)
	v.stopWatching()
	v.room = nil
	w.rooms.release(r)
}

func (w *World) moveViewer(v *Viewer, to wire.RoomID) {
	from := v.room
	if v.roomID == to {
		return
	}
	v.saveMembership(w.next())
	v.roomID = to
	if from == nil {
		return
	}
	w.poster.sendRun(v, run{kind: roomLeft, objects: from.known.items})
	w.exitRoom(v)
	w.enterRoom(v)
	w.next()
	w.poster.sendRun(v, run{kind: roomReplayed, calls: w.calls.buffered.items})
}
