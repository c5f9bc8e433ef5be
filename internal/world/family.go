package world

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/throng-relay/throng/internal/wire"
)

// A family is an object with its riders, and theirs. wire.MaxRiders and wire.MaxDepth bound the work of each op on one.
// How a family enters a view and is paced is in riders.go.
type family struct {
	parent *Object
	riders []*Object // oldest first. One that dies stays until the round ends, so that its last calls find their audience
	load   int       // its living riders, and theirs
}

// isLinked says whether an object is in a family, without a cache miss for the many that are not.
func (s *objectStore) isLinked(slot wire.Slot) bool { return s.bodies[slot].flags&linked != 0 }

// Parent returns the id of the object that this one rides on, or 0.
func (o *Object) Parent() wire.ObjectID {
	if o.parent == nil {
		return 0
	}
	return o.parent.ID
}

func (w *World) attach(o *Object, id wire.ObjectID) error {
	if id == 0 {
		w.detach(o)
		return nil
	}
	parent, err := w.store.find(id)
	if err != nil || parent == o.parent {
		return err
	}
	if err := o.checkParent(parent); err != nil {
		return err
	}
	w.detach(o)
	at, _ := slices.BinarySearchFunc(parent.riders, o, byBirth)
	o.parent, parent.riders = parent, slices.Insert(parent.riders, at, o)
	w.store.touch(o)
	parent.addLoad(1 + o.load)
	w.store.flagTraits(o)
	w.store.flagTraits(parent)
	return nil
}

func byBirth(a, b *Object) int { return cmp.Compare(a.bornSeq, b.bornSeq) }

func (o *Object) checkParent(parent *Object) error {
	for above := parent; above != nil; above = above.parent {
		if above == o {
			return fmt.Errorf("object %d would ride on itself", o.ID)
		}
	}
	switch root := parent.root(); {
	case parent.room != o.room:
		return fmt.Errorf("object %d is in room %d, and its parent %d in room %d", o.ID, o.room.id, parent.ID, parent.room.id)
	case parent.depth()+1+o.height() > wire.MaxDepth:
		return fmt.Errorf("attaching object %d would pass the limit of %d parents above a rider", o.ID, wire.MaxDepth)
	case o.root() != root && root.load+1+o.load > wire.MaxRiders:
		return fmt.Errorf("object %d is past the limit of %d riders", root.ID, wire.MaxRiders)
	}
	return nil
}

func (o *Object) root() *Object {
	for o.parent != nil {
		o = o.parent
	}
	return o
}

// brings returns how many riders come into view with the object, and not with another.
func (o *Object) brings() int { return o.load * count(o.parent == nil) }

func (o *Object) depth() (parents int) {
	for ; o.parent != nil; o = o.parent {
		parents++
	}
	return parents
}

func (o *Object) height() (levels int) {
	for _, rider := range o.riders {
		if rider.deadSeq == 0 {
			levels = max(levels, 1+rider.height())
		}
	}
	return levels
}

func (o *Object) addLoad(riders int) {
	for ; o != nil; o = o.parent {
		o.load += riders
	}
}

func (w *World) detach(o *Object) {
	if o.parent == nil {
		return
	}
	w.snapshots.preserve(o)
	w.store.touch(o)
	o.parent.addLoad(-1 - o.load)
	w.store.unlink(o)
	if w.unbounded(o) { // no watcher has kept it as a candidate
		w.poster.offerToRoom(o)
	}
}

func (s *objectStore) unlink(o *Object) {
	parent := o.parent
	at, _ := slices.BinarySearchFunc(parent.riders, o, byBirth)
	o.parent, parent.riders = nil, slices.Delete(parent.riders, at, at+1)
	s.flagTraits(o)
	s.flagTraits(parent) // which is not retired: a dead rider that it still has died before it
}

// dissolve is for an object that is about to die. Its riders live on.
func (w *World) dissolve(o *Object) {
	for i := len(o.riders) - 1; i >= 0; i-- {
		if rider := o.riders[i]; rider.deadSeq == 0 {
			w.detach(rider)
		}
	}
	o.parent.addLoad(-1)
	w.store.touchCarriers(o)
}

// moveFamily takes an object and its riders to a room, parents first.
func (w *World) moveFamily(o *Object, to wire.RoomID) {
	w.snapshots.preserve(o)
	w.moveObject(o, to)
	for _, rider := range o.riders {
		if rider.deadSeq == 0 {
			w.moveFamily(rider, to)
		}
	}
}

// viewRule is rule, for an object that may be in a family. It reads every rider, so it is not for the loop's ops.
func (s *objectStore) viewRule(slot wire.Slot, v *Viewer) Rule {
	o := s.objects[slot]
	switch rule := o.rule(v); {
	case rule != ByDistance || !s.isLinked(slot):
		return rule
	case slices.ContainsFunc(o.riders, func(rider *Object) bool { return rider.deadSeq == 0 && s.viewRule(rider.Slot, v).pins() }):
		return Carrying
	case o.parent != nil:
		return Riding
	}
	return ByDistance
}
