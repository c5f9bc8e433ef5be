package cell

import (
	"fmt"

	"github.com/throng-relay/throng/internal/layout"
	"github.com/throng-relay/throng/internal/wire"
)

// SetLayout says what the states of one type of object hold, so that the relay can send them in far fewer bytes.
// The fields are in memory order, little-endian and with no padding:
//
//	link.SetLayout(1, "x:f32/0.01 y:f32/0.01 yaw:deg/256 hp:u16 anim:u8")
//
//	u8 i8 u16 i16 u32 i32 f32  arrive exact
//	f32/STEP                   a float, which arrives within half a step
//	deg/N, rad/N               a float angle, within half of one Nth of a turn, and from 0 to one turn
//	quat/BITS                  four floats of a rotation, in any order; 10 bits keep it within 0.3 degrees
//	bytes/N                    exact, as are any bytes after the last field
//
// A state that does not fit, such as one with a NaN, arrives exact, and so do a player's own objects. Call SetLayout
// before the type's first Spawn. A type keeps its layout, and the link gives it to each new relay. A relay that
// knows no layouts sends whole states. A cell has at most 1,024 layouts, each of at most 64 fields and 1,024 bytes.
func (l *Link) SetLayout(objectType uint32, text string) error {
	if l.closed {
		return ErrClosed
	}
	parsed, err := layout.Parse(text)
	if err != nil {
		return fmt.Errorf("%w: layout of type %d: %w", ErrInvalid, objectType, err)
	}
	switch had, ok := l.world.layouts[objectType]; {
	case had == parsed.String():
		return nil
	case ok:
		return fmt.Errorf("%w: type %d has another layout; give this one a new type", ErrInvalid, objectType)
	case len(l.world.layouts) >= wire.MaxLayouts:
		return fmt.Errorf("%w: a cell has at most %d layouts; let objects that are alike share a type", ErrTooLarge, wire.MaxLayouts)
	case l.world.alive[objectType] > 0:
		return fmt.Errorf("%w: objects of type %d are alive; set its layout before the first Spawn", ErrInvalid, objectType)
	}
	l.world.layouts[objectType] = parsed.String()
	l.out.touched = true
	l.out.writeLayout(objectType, parsed.String())
	return nil
}

func (b *outbox) writeLayout(objectType uint32, text string) {
	if b.sending && !b.conn.lacks(wire.CellLayouts) {
		b.write(&wire.Op{Kind: wire.OpLayout, Type: objectType, Text: []byte(text)})
	}
}
