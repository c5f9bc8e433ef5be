package inspect

import (
	"encoding/hex"

	"github.com/throng-relay/throng/internal/replica"
	"github.com/throng-relay/throng/internal/wire"
)

// ObjectInfo describes an object, with its latest state as the cell wrote it.
type ObjectInfo struct {
	ID, Type, Owner uint32
	Layout          string // empty if its type has none
	StateBytes      int
	Fields          []Field // none if the state is shorter than its layout
	Rest            string  // in hex, what is in no field
}

// A Field is one part of a state, as text.
type Field struct{ Name, Value string }

// Object describes one object. It fails if that does not exist.
func Object(cell *replica.Replica, id uint32) (ObjectInfo, error) {
	o, err := cell.World.Object(wire.ObjectID(id))
	if err != nil {
		return ObjectInfo{}, err
	}
	state, layout := cell.World.State(o.Slot), cell.States.Layout(o.Slot)
	info := ObjectInfo{ID: id, Type: o.Type, Owner: uint32(o.Owner), Layout: layout.String(), StateBytes: len(state)}
	if len(state) >= layout.Size() {
		for _, f := range layout.Fields() {
			info.Fields = append(info.Fields, Field{f.Name, f.Show(state)})
		}
		state = state[layout.Size():]
	}
	info.Rest = hex.EncodeToString(state)
	return info, nil
}
