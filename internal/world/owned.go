package world

import "github.com/throng-relay/throng/internal/wire"

// Owned returns an object that the viewer owns and shares a room with, or else nil.
func (w *World) Owned(v *Viewer, id wire.ObjectID) *Object {
	if slot, ok := w.store.slots[id]; ok && w.store.objects[slot].Owner == v.ID && w.store.objects[slot].room == v.room {
		return w.store.objects[slot]
	}
	return nil
}
