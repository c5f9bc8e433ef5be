package celllink

import (
	"time"

	"github.com/throng-relay/throng/internal/wire"
)

// A Batch is one or more whole ticks, as they came.
type Batch struct {
	Stream []byte
	Ticks  []TickEnd
	At     time.Time // when the last one arrived
}

// A TickEnd is where in the stream a tick's EndTick message ends.
type TickEnd struct {
	Tick wire.Tick
	End  int
}

// findTicks notes each EndTick from an offset on, and returns where the whole messages end.
func (b *Batch) findTicks(from int) (int, error) {
	for rest := b.Stream[from:]; ; {
		body, after, err := wire.NextMessage(rest)
		if body == nil || err != nil {
			return len(b.Stream) - len(rest), err
		}
		if wire.OpKind(body[0]) == wire.OpEndTick {
			var op wire.Op
			if err := wire.ParseOp(body, &op); err != nil {
				return len(b.Stream) - len(rest), err
			}
			b.Ticks = append(b.Ticks, TickEnd{op.Tick, len(b.Stream) - len(after)})
		}
		rest = after
	}
}

// takeTicks moves the whole ticks of another batch to the end of this one, and returns how many bytes those were.
func (b *Batch) takeTicks(from *Batch) int {
	end := from.Ticks[len(from.Ticks)-1].End
	if len(b.Ticks) == 0 {
		*b, *from = *from, *b
		b.Stream, from.Stream = b.Stream[:end], append(from.Stream, b.Stream[end:]...)
		return end
	}
	for _, t := range from.Ticks {
		b.Ticks = append(b.Ticks, TickEnd{t.Tick, len(b.Stream) + t.End})
	}
	b.Stream = append(b.Stream, from.Stream[:end]...)
	from.Stream, from.Ticks = from.Stream[:copy(from.Stream, from.Stream[end:])], from.Ticks[:0]
	return end
}
