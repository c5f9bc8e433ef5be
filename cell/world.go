package cell

import (
	"cmp"
	"maps"
	"slices"

	"github.com/throng-relay/throng/internal/timeline"
	"github.com/throng-relay/throng/internal/wire"
)

// world is what a relay must be told when the link attaches. It holds nothing about players,
// because they all leave when a link is lost, and their ids may come back as other people's.
type world struct {
	objects  map[ObjectID]*object
	buffered bufferedCalls // on no object
	names    []string
	nameIDs  map[string]uint32
	settings map[settingKey]wire.Op // the latest Tune for all, Subscribe and Format
	layouts  map[uint32]string      // by type
	alive    map[uint32]int         // objects, by type
	serial   uint64                 // orders spawns and buffered calls

	allowAway *wire.Op // the latest for all
}

type object struct {
	id    ObjectID
	at    Position
	state []byte
	dirty dirtiness // unless it is 0, the object is in Link.dirty

	past *timeline.Track // nil with no history

	serial                  uint64
	kind                    uint32
	scope                   Scope
	room                    RoomID
	importance              float32 // 0 until it is set
	data, leave, ownerState []byte
	shares, hides           []GroupID
	buffered                bufferedCalls
	interest
}

// dirtiness is what the relay lacks of an object.
type dirtiness uint8

const (
	dirtyState dirtiness = 1 << iota
	dirtyOwnerState
)

type settingKey struct {
	kind    wire.OpKind
	setting wire.Setting
}

type callKey struct {
	name uint32
	room RoomID
}

type bufferedCall struct {
	serial  uint64
	name    uint32
	object  ObjectID
	to      wire.Audience // without its players
	payload []byte
}

type bufferedCalls map[callKey]bufferedCall

func newWorld() world {
	return world{
		objects:  map[ObjectID]*object{},
		nameIDs:  map[string]uint32{},
		settings: map[settingKey]wire.Op{},
		layouts:  map[uint32]string{},
		alive:    map[uint32]int{},
	}
}

func (w *world) nextSerial() uint64 {
	w.serial++
	return w.serial
}

// replay starts a new connection with the whole world. A large one goes in parts, which no player
// sees, because every Accept comes after them. If the game is in the middle of a tick, the last
// part goes when that tick ends.
func (l *Link) replay() {
	l.sending, l.parts.items = true, 0
	w := &l.world
	for _, key := range slices.SortedFunc(maps.Keys(w.settings), compareSettings) {
		op := w.settings[key]
		l.write(&op)
	}
	for id, name := range w.names {
		l.write(&wire.Op{Kind: wire.OpName, Name: uint32(id), Text: []byte(name)})
	}
	l.replayLayouts()
	l.replayAway()
	calls := w.buffered.survivors(nil)
	objects := slices.SortedFunc(maps.Values(w.objects), func(a, b *object) int { return cmp.Compare(a.serial, b.serial) })
	for _, o := range objects {
		if l.withholds(o) {
			continue
		}
		l.startItem()
		l.replayObject(o)
		calls = o.buffered.survivors(calls)
	}
	l.replayRiders(objects)
	slices.SortFunc(calls, func(a, b bufferedCall) int { return cmp.Compare(a.serial, b.serial) })
	for _, c := range calls {
		l.startItem()
		l.write(&wire.Op{Kind: wire.OpCall, Name: c.name, Flags: wire.FlagBuffered, Object: c.object, To: c.to, Payload: c.payload})
	}
	l.sendParts()
	if len(l.out) > 0 && !l.touched {
		l.held = 1
	}
	l.flushHeld()
}

func compareSettings(a, b settingKey) int {
	return cmp.Or(cmp.Compare(a.kind, b.kind), cmp.Compare(a.setting, b.setting))
}

func (l *Link) replayObject(o *object) {
	l.write(&wire.Op{
		Kind: wire.OpSpawn, Object: o.id, Type: o.kind, Scope: o.scope, Room: o.room,
		At: o.at, Data: o.data, Leave: o.leave, State: o.state,
	})
	l.replayInterest(o)
	for _, group := range o.hides {
		l.write(&wire.Op{Kind: wire.OpHide, Object: o.id, FromGroup: true, Group: group, On: true})
	}
	for _, group := range o.shares {
		l.write(&wire.Op{Kind: wire.OpShare, Object: o.id, Group: group, On: true})
	}
	if o.importance != 0 {
		l.write(&wire.Op{Kind: wire.OpImportance, Object: o.id, Value: o.importance})
	}
	if len(o.ownerState) > 0 {
		l.write(&wire.Op{Kind: wire.OpOwnerState, Object: o.id, State: o.ownerState})
	}
}

// survivors forgets the calls that were for particular players, and appends the others to dst.
func (b bufferedCalls) survivors(dst []bufferedCall) []bufferedCall {
	for key, call := range b {
		if call.to.Kind == wire.ToPlayer || call.to.Kind == wire.ToList {
			delete(b, key)
		} else {
			dst = append(dst, call)
		}
	}
	return dst
}
