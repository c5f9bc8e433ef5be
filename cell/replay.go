package cell

import (
	"cmp"
	"maps"
	"slices"

	"github.com/throng-relay/throng/internal/wire"
)

// A replay starts a new connection with the whole world. A large one goes in parts, which no player
// sees, because every Accept comes after them. If the game is in the middle of a tick, the last
// part goes when that tick ends.
type replay struct {
	world *world
	out   *outbox
}

// run returns a warning for the game if the relay is too old for what it has asked.
func (r replay) run() (warning string) {
	w := r.world
	for _, key := range slices.SortedFunc(maps.Keys(w.settings), compareSettings) {
		op := w.settings[key]
		r.out.write(&op)
	}
	for id, name := range w.names {
		r.out.write(&wire.Op{Kind: wire.OpName, Name: uint32(id), Text: []byte(name)})
	}
	r.writeLayouts()
	r.writeAway()
	calls := w.buffered.survivors(nil)
	objects := slices.SortedFunc(maps.Values(w.objects), func(a, b *object) int { return cmp.Compare(a.serial, b.serial) })
	for _, o := range objects {
		if r.withholds(o) {
			continue
		}
		r.out.startItem()
		r.writeObject(o)
		calls = o.buffered.survivors(calls)
	}
	warning = r.writeRiders(objects)
	slices.SortFunc(calls, func(a, b bufferedCall) int { return cmp.Compare(a.serial, b.serial) })
	for _, c := range calls {
		r.out.startItem()
		r.out.write(&wire.Op{Kind: wire.OpCall, Name: c.name, Flags: wire.FlagBuffered, Object: c.object, To: c.to, Payload: c.payload})
	}
	r.out.sendParts()
	if len(r.out.ops) > 0 && !r.out.touched {
		r.out.held = 1
	}
	r.out.flushHeld()
	return warning
}

func (r replay) writeLayouts() {
	for _, objectType := range slices.Sorted(maps.Keys(r.world.layouts)) {
		r.out.writeLayout(objectType, r.world.layouts[objectType])
	}
}

func (r replay) writeAway() {
	if op := r.world.allowAway; op != nil && !r.out.conn.lacks(wire.CellAway) {
		r.out.write(op)
	}
}

// withholds says whether a replay leaves an object out, because the relay would show it to everyone.
func (r replay) withholds(o *object) bool { return o.private && r.out.conn.lacks(wire.CellInterest) }

func (r replay) writeObject(o *object) {
	r.out.write(&wire.Op{
		Kind: wire.OpSpawn, Object: o.id, Type: o.kind, Scope: o.scope, Room: o.room,
		At: o.at, Data: o.data, Leave: o.leave, State: o.state,
	})
	r.writeInterest(o)
	for _, group := range o.hides {
		r.out.write(&wire.Op{Kind: wire.OpHide, Object: o.id, FromGroup: true, Group: group, On: true})
	}
	for _, group := range o.shares {
		r.out.write(&wire.Op{Kind: wire.OpShare, Object: o.id, Group: group, On: true})
	}
	if o.importance != 0 {
		r.out.write(&wire.Op{Kind: wire.OpImportance, Object: o.id, Value: o.importance})
	}
	if len(o.ownerState) > 0 {
		r.out.write(&wire.Op{Kind: wire.OpOwnerState, Object: o.id, State: o.ownerState})
	}
}

// writeInterest follows an object's Spawn.
func (r replay) writeInterest(o *object) {
	if r.out.conn.lacks(wire.CellInterest) {
		return
	}
	if o.private {
		r.out.write(&wire.Op{Kind: wire.OpPrivate, Object: o.id, Group: o.privateTo, On: true})
	}
	if o.size != 0 {
		r.out.write(&wire.Op{Kind: wire.OpSize, Object: o.id, Value: o.size})
	}
	if o.sightRange != 0 {
		r.out.write(&wire.Op{Kind: wire.OpRange, Object: o.id, Value: o.sightRange})
	}
}

// writeRiders follows all the Spawns, since a rider may be older than its parent.
func (r replay) writeRiders(objects []*object) (warning string) {
	if r.out.conn.lacks(wire.CellInterest) {
		if slices.ContainsFunc(objects, func(o *object) bool { return o.private || o.parent != nil || o.size+o.sightRange > 0 }) {
			return "the relay is too old for sizes, ranges and riders, and has not been sent the private objects"
		}
		return ""
	}
	for _, o := range objects {
		if o.parent != nil {
			r.out.startItem()
			r.out.write(&wire.Op{Kind: wire.OpAttach, Object: o.id, Parent: o.parent.id})
		}
	}
	return ""
}

func compareSettings(a, b settingKey) int {
	return cmp.Or(cmp.Compare(a.kind, b.kind), cmp.Compare(a.setting, b.setting))
}
