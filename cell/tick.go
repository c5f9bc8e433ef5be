package cell

import (
	"fmt"
	"math"

	"github.com/throng-relay/throng/internal/wire"
)

const (
	maxTickBytes   = 64 << 20
	maxMergedBytes = maxTickBytes / 2
	stateOverhead  = 32 // more than a State or an OwnerState adds to its bytes
)

// An outbox gathers ops and changed objects, until EndTick hands both to the connection as one
// tick. While that is backed up they go on gathering, which merges ticks.
type outbox struct {
	tick    Tick      // the one being built
	touched bool      // it has changes, so what follows is not a whole tick
	sending bool      // ops is being filled: conn has had the world
	held    int       // ended ticks that wait for the link
	ops     []byte    // not yet handed to conn
	dirty   []*object // whose states must follow them

	conn     *connection      // or nil
	commands []*commandStream // in the order of Control; each tick says how far they have got
	parts    parts
}

// Tick returns the number of the tick being built, which the next EndTick ends. The first is 1.
func (l *Link) Tick() Tick { return l.out.tick }

// EndTick sends all that has been done since the last one, and the relay fans it out.
//
// While the link is backed up, ticks merge: each object's latest state and owner state win, and
// all else stays in order. A later Poll, Wait or EndTick sends the merged tick, and past 32 MiB
// spreads its states over several. If all else passes 64 MiB, the link detaches with
// ReasonTooSlow and starts again.
func (l *Link) EndTick() {
	l.history.endTick()
	l.out.endTick()
}

func (b *outbox) endTick() {
	b.tick++
	b.touched = false
	if b.sending {
		b.held++
	}
	b.flushHeld()
}

func (b *outbox) flushHeld() {
	if b.sending && b.held > 0 && !b.touched && !b.conn.backedUp() {
		b.flush()
	}
}

func (b *outbox) flush() {
	size := b.mergedPartSize()
	for _, o := range b.dirty {
		if len(b.ops) >= size && len(b.parts.cut) < b.held-1 {
			b.cutPart()
		}
		b.writeState(o)
	}
	b.sendParts()
	b.dirty = b.dirty[:0]
	b.held = 0
	b.writeApplied()
	b.write(&wire.Op{Kind: wire.OpEndTick, Tick: b.tick - 1})
	if b.sending {
		b.ops = b.conn.send(b.ops)
	}
}

// mergedPartSize says where to cut the held ticks, which can make one part each at most.
func (b *outbox) mergedPartSize() int {
	if b.held == 1 {
		return math.MaxInt
	}
	total := len(b.ops)
	for _, o := range b.dirty {
		if o.dirty&dirtyState != 0 {
			total += len(o.state) + stateOverhead
		}
		if o.dirty&dirtyOwnerState != 0 {
			total += len(o.ownerState) + stateOverhead
		}
	}
	if total <= maxMergedBytes {
		return math.MaxInt
	}
	return max(partBytes, total/b.held)
}

func (b *outbox) markDirty(o *object, what dirtiness) {
	b.touched = true
	if !b.sending {
		return
	}
	if o.dirty == 0 {
		b.dirty = append(b.dirty, o)
	}
	o.dirty |= what
}

func (b *outbox) writeState(o *object) {
	if o.dirty&dirtyState != 0 {
		b.ops = wire.AppendState(b.ops, o.id, o.at, o.state)
	}
	if o.dirty&dirtyOwnerState != 0 {
		b.ops = wire.AppendOp(b.ops, &wire.Op{Kind: wire.OpOwnerState, Object: o.id, State: o.ownerState})
	}
	o.dirty = 0
}

func (b *outbox) add(op *wire.Op) {
	b.touched = true
	b.write(op)
}

func (b *outbox) write(op *wire.Op) {
	if !b.sending {
		return
	}
	if b.ops = wire.AppendOp(b.ops, op); len(b.ops) <= maxTickBytes {
		return
	}
	cause := ending{ReasonTooLarge, fmt.Sprintf("one tick passed %d MiB", maxTickBytes>>20)}
	if b.held > 0 {
		cause = ending{ReasonTooSlow, fmt.Sprintf("more than %d MiB waited for the relay", maxTickBytes>>20)}
	}
	b.conn.end(cause)
	b.stop()
}

func (b *outbox) stop() {
	for _, o := range b.dirty {
		o.dirty = 0
	}
	b.sending, b.held, b.ops, b.dirty = false, 0, nil, nil
}

// lacks says whether ops are going to a relay without a capability.
func (b *outbox) lacks(capability uint32) bool { return b.sending && b.conn.lacks(capability) }

func (b *outbox) attach(conn *connection) { b.conn, b.sending, b.parts.items = conn, true, 0 }

func (b *outbox) detach() {
	b.stop()
	b.parts.adjustGap(b.conn.hasParts())
	b.conn = nil
}

// finish says whether all the ticks that have ended got written.
func (b *outbox) finish() bool {
	if !b.sending {
		return true
	}
	if b.held > 0 && !b.touched {
		b.flush()
	}
	b.sending = false
	return b.conn.finish(closeTimeout) && b.held == 0
}
