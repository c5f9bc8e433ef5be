package cell

import (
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
	dirty dirtiness // unless it is 0, the object is in outbox.dirty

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
