package frames

import (
	"fmt"

	"github.com/throng-relay/throng/internal/layout"
	"github.com/throng-relay/throng/internal/wire"
)

// A typeLayout is the layout of one type of object.
type typeLayout struct {
	*layout.Layout
	id, objectType uint32
}

var noLayout = &typeLayout{Layout: layout.None}

// Layouts are those that one cell has set.
type Layouts struct {
	all    []*typeLayout // by id, from 1
	byType map[uint32]*typeLayout
}

// Set gives a layout to the objects of a type that spawn from now on.
func (ls *Layouts) Set(objectType uint32, text string) error {
	parsed, err := layout.Parse(text)
	switch {
	case err != nil:
		return fmt.Errorf("layout of type %d: %w", objectType, err)
	case ls.byType[objectType] != nil:
		return fmt.Errorf("type %d has a layout already", objectType)
	case len(ls.all) >= wire.MaxLayouts:
		return fmt.Errorf("the layout of type %d is past the limit of %d layouts", objectType, wire.MaxLayouts)
	case ls.byType == nil:
		ls.byType = map[uint32]*typeLayout{}
	}
	l := &typeLayout{parsed, uint32(len(ls.all) + 1), objectType}
	ls.all, ls.byType[objectType] = append(ls.all, l), l
	return nil
}

func (ls *Layouts) find(objectType uint32) *typeLayout {
	if l := ls.byType[objectType]; l != nil {
		return l
	}
	return noLayout
}

// AppendSnapshot appends the ops that would set them all again.
func (ls *Layouts) AppendSnapshot(ops []byte) []byte {
	for _, l := range ls.all {
		ops = wire.AppendOp(ops, &wire.Op{Kind: wire.OpLayout, Type: l.objectType, Text: []byte(l.String())})
	}
	return ops
}
