package wire

// CellInterest is the capability bit of the ops in this file.
const CellInterest = 1 << 2

// The ops that refine interest, and their fields in wire order.
const (
	OpSize     OpKind = iota + 31 // Object Value
	OpRange                       // Object Value
	OpAttach                      // Object Parent
	OpPrivate                     // Object Group On
	OpNthFocus                    // Player Nth Focus Object At
)

const (
	// MaxExtent bounds a size and a range.
	MaxExtent = 1e6
	// MaxDepth is how many parents may be above a rider.
	MaxDepth = 8
	// MaxRiders is how many riders one object may carry, theirs included.
	MaxRiders = 1 << 10
	// MaxFoci is how many foci one player may have. They are numbered from 0.
	MaxFoci = 8
)

func (op *Op) codeInterest(c *codec) {
	if op.Kind == OpNthFocus {
		number(c, &op.Player)
		enum(c, &op.Nth, MaxFoci-1, "number of a focus")
		enum(c, &op.Focus, FocusPoint, "kind of focus")
		number(c, &op.Object)
		c.position(&op.At)
		return
	}
	number(c, &op.Object)
	switch op.Kind {
	case OpAttach:
		number(c, &op.Parent)
	case OpPrivate:
		number(c, &op.Group)
		c.boolean(&op.On)
	default:
		c.float(&op.Value)
		c.require(op.Value >= 0 && op.Value <= MaxExtent, "a size or a range is from 0 to 1,000,000")
	}
}
