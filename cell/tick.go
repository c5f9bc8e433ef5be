package cell

import (
	"fmt"
	"math"

	"github.com/throng-relay/throng/internal/wire"
)

// Ops gather in Link.out and changed objects in Link.dirty, until EndTick hands both to the
// connection as one tick. While that is backed up they go on gathering, which merges ticks.

const (
	maxTickBytes   = 64 << 20
	maxMergedBytes = maxTickBytes / 2
	stateOverhead  = 32 // more than a State or an OwnerState adds to its bytes
)

// Tick returns the number of the tick being built, which the next EndTick ends. The first is 1.
func (l *Link) Tick() Tick { return l.tick }

// EndTick sends all that has been done since the last one, and the relay fans it out.
//
// While the link is backed up, ticks merge: each object's latest state and owner state win, and
// all else stays in order. A later Poll, Wait or EndTick sends the merged tick, and past 32 MiB
// spreads its states over several. If all else passes 64 MiB, the link detaches with
// ReasonTooSlow and starts again.
func (l *Link) EndTick() {
	l.history.endTick()
	l.tick++
	l.touched = false
	if l.sending {
		l.held++
	}
	l.flushHeld()
}

func (l *Link) flushHeld() {
	if l.sending && l.held > 0 && !l.touched && !l.conn.backedUp() {
		l.flush()
	}
}

func (l *Link) flush() {
	size := l.mergedPartSize()
	for _, o := range l.dirty {
		if len(l.out) >= size && len(l.parts.cut) < l.held-1 {
			l.cutPart()
		}
		l.writeState(o)
	}
	l.sendParts()
	l.dirty = l.dirty[:0]
	l.held = 0
	l.writeApplied()
	l.write(&wire.Op{Kind: wire.OpEndTick, Tick: l.tick - 1})
	if l.sending {
		l.out = l.conn.send(l.out)
	}
}

// mergedPartSize says where to cut the held ticks, which can make one part each at most.
func (l *Link) mergedPartSize() int {
	if l.held == 1 {
		return math.MaxInt
	}
	total := len(l.out)
	for _, o := range l.dirty {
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
	return max(partBytes, total/l.held)
}

func (l *Link) markDirty(o *object, what dirtiness) {
	l.touched = true
	if !l.sending {
		return
	}
	if o.dirty == 0 {
		l.dirty = append(l.dirty, o)
	}
	o.dirty |= what
}

func (l *Link) writeState(o *object) {
	if o.dirty&dirtyState != 0 {
		l.out = wire.AppendState(l.out, o.id, o.at, o.state)
	}
	if o.dirty&dirtyOwnerState != 0 {
		l.out = wire.AppendOp(l.out, &wire.Op{Kind: wire.OpOwnerState, Object: o.id, State: o.ownerState})
	}
	o.dirty = 0
}

// submit checks an op, and then adds it to the tick.
func (l *Link) submit(op *wire.Op) error {
	if err := l.check(op); err != nil {
		return err
	}
	l.add(op)
	return nil
}

func (l *Link) check(op *wire.Op) error {
	if l.closed {
		return ErrClosed
	}
	return wire.CheckOp(op)
}

func (l *Link) add(op *wire.Op) {
	l.touched = true
	l.write(op)
}

func (l *Link) write(op *wire.Op) {
	if !l.sending {
		return
	}
	if l.out = wire.AppendOp(l.out, op); len(l.out) <= maxTickBytes {
		return
	}
	cause := ending{ReasonTooLarge, fmt.Sprintf("one tick passed %d MiB", maxTickBytes>>20)}
	if l.held > 0 {
		cause = ending{ReasonTooSlow, fmt.Sprintf("more than %d MiB waited for the relay", maxTickBytes>>20)}
	}
	l.conn.end(cause)
	l.stopSending()
}

func (l *Link) stopSending() {
	for _, o := range l.dirty {
		o.dirty = 0
	}
	l.sending, l.held, l.out, l.dirty = false, 0, nil, nil
}
