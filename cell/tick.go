package cell

import (
	"fmt"

	"github.com/throng-relay/throng/internal/wire"
)

// Ops gather in Link.out and changed objects in Link.dirty, until EndTick hands both to the
// connection as one tick. While that is backed up they go on gathering, which merges ticks.

const maxTickBytes = 64 << 20

// Tick returns the number of the tick being built, which the next EndTick ends. The first is 1.
func (l *Link) Tick() Tick { return l.tick }

// EndTick sends all that has been done since the last one, and the relay fans it out.
//
// While the link is backed up, ticks merge: each object's latest state wins, and all else stays
// in order. A later Poll, Wait or EndTick sends the merged tick. If it passes 64 MiB, the link
// detaches with ReasonTooSlow and starts again.
func (l *Link) EndTick() {
	l.tick++
	l.touched, l.held = false, l.sending
	l.flushHeld()
}

func (l *Link) flushHeld() {
	if l.sending && l.held && !l.touched && !l.conn.backedUp() {
		l.flush()
	}
}

func (l *Link) flush() {
	for _, o := range l.dirty {
		l.writeState(o)
	}
	l.dirty = l.dirty[:0]
	l.held = false
	l.write(&wire.Op{Kind: wire.OpEndTick, Tick: l.tick - 1})
	if l.sending {
		l.out = l.conn.send(l.out)
	}
}

func (l *Link) writeState(o *object) {
	if o.dirty {
		o.dirty = false
		l.out = wire.AppendState(l.out, o.id, o.at, o.state)
	}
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
	if l.held {
		cause = ending{ReasonTooSlow, fmt.Sprintf("more than %d MiB waited for the relay", maxTickBytes>>20)}
	}
	l.conn.end(cause)
	l.stopSending()
}

func (l *Link) stopSending() {
	for _, o := range l.dirty {
		o.dirty = false
	}
	l.sending, l.held, l.out, l.dirty = false, false, nil, nil
}
