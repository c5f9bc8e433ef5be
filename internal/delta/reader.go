package delta

import (
	"fmt"

	"github.com/throng-relay/throng/internal/layout"
	"github.com/throng-relay/throng/internal/wire"
)

// A reader goes through the entries of one packet.
type reader struct {
	decoder  *Decoder
	run      layout.Run // has the packet, and the place in it
	to       *frame
	from     *frame // of the last age; nil before the first
	states   []byte // as the game reads them
	complete bool
}

var errCutShort = fmt.Errorf("%w: an entry of a Deltas packet is cut short", wire.ErrMalformed)

func (r *reader) readAll() error {
	for b := r.run.Packet; r.run.At < len(b); {
		gap, n := wire.Var(b[r.run.At:])
		if r.run.At += n; n <= 0 || r.run.At >= len(b) {
			return errCutShort
		}
		if slot := uint64(r.run.Next) + uint64(gap); slot >= wire.MaxSlots {
			return fmt.Errorf("%w: a Deltas packet has slot %d", wire.ErrMalformed, slot)
		}
		slot := r.run.Next + wire.Slot(gap)
		r.run.Next = slot + 1
		switch mark := b[r.run.At]; {
		case mark == wire.AgeMark(0):
			if err := r.readFull(slot); err != nil {
				return err
			}
			continue
		case mark&1 == 0 && r.from == nil, mark&1 != 0 && mark > wire.AgeMark(wire.MaxAge):
			return fmt.Errorf("%w: a delta has no age, or one above %d", wire.ErrMalformed, wire.MaxAge)
		case mark&1 != 0:
			r.decoder.used = r.to.tick - wire.Tick(mark>>1)
			r.from = r.decoder.baselines.find(r.decoder.used)
			r.run.At++
		}
		base := r.from.find(slot)
		if base == nil || len(r.to.rounded) > maxBytes { // without its baseline, a delta's end cannot be found
			r.complete = false
			return nil
		}
		if err := r.readDeltas(base); err != nil {
			return err
		}
	}
	return nil
}

// readDeltas reads one delta, and the run that it starts.
func (r *reader) readDeltas(base *layout.Entry) error {
	l, from, run := r.decoder.Layout(uint32(base.Layout)), r.from, &r.run
	rounded := r.room(base.Size)
	run.At += l.ApplyDelta(rounded, window(from.rounded, int(base.Start)), int(base.Size), (*layout.DeltaWindow)(run.Packet[run.At:run.At+Slack]))
	if run.At > len(run.Packet) {
		return errCutShort
	}
	r.add(l, *base)
	left := from.entries[from.next:]
	if len(left) == 0 || left[0].Size != base.Size || left[0].Layout != base.Layout || r.decoder.noRuns {
		return nil
	}
	to := r.to
	r.room(base.Size)
	most := min(cap(to.entries)-len(to.entries), (min(cap(to.rounded)-len(to.rounded), cap(r.states)-len(r.states))-windowSize)/max(int(base.Size), 1))
	run.Baselines, run.Base, run.From = from.entries, from.next, from.rounded
	run.Like = layout.Entry{Start: uint32(len(to.rounded)), Size: base.Size, Layout: base.Layout}
	run.To, run.Rounded, run.States = to.entries[len(to.entries):][:most], to.rounded[len(to.rounded):], r.states[len(r.states):]
	count := l.ApplyRun(run)
	from.next, to.entries = run.Base, to.entries[:len(to.entries)+count]
	r.advance(count * int(base.Size))
	return nil
}

// readFull skips a state whose Layout record is still on its way.
func (r *reader) readFull(slot wire.Slot) error {
	id, rounded, rest, err := wire.ParseFull(r.run.Packet[r.run.At:])
	r.run.At = len(r.run.Packet) - len(rest)
	switch l := r.decoder.Layout(id); {
	case err != nil:
		return err
	case l == nil:
		r.complete = false
	case !l.Holds(len(rounded)):
		return fmt.Errorf("%w: a state of %d bytes does not fit layout %d", wire.ErrMalformed, len(rounded), id)
	default:
		e := layout.Entry{Slot: slot, Size: uint16(len(rounded)), Layout: uint16(id)}
		copy(r.room(e.Size)[:], rounded)
		r.add(l, e)
	}
	return nil
}

// room makes room for a state at least, and returns the window of the rounded one.
func (r *reader) room(size uint16) *layout.StateWindow {
	r.to.reserve(1, int(size))
	r.states = grow(r.states, int(size)+windowSize)
	return window(r.to.rounded, len(r.to.rounded))
}

// add takes the rounded state that has been put in the room.
func (r *reader) add(l *layout.Layout, e layout.Entry) {
	e.Start = uint32(len(r.to.rounded))
	l.Restore(window(r.states, len(r.states)), window(r.to.rounded, len(r.to.rounded)), int(e.Size))
	r.to.entries = append(r.to.entries, e)
	r.advance(int(e.Size))
}

func (r *reader) advance(bytes int) {
	r.to.rounded, r.states = r.to.rounded[:len(r.to.rounded)+bytes], r.states[:len(r.states)+bytes]
}

const windowSize = len(layout.StateWindow{})

func window(states []byte, start int) *layout.StateWindow {
	return (*layout.StateWindow)(states[start : start+windowSize])
}
