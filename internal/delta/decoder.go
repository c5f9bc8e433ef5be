// Package delta is a player's side of Deltas packets: it keeps baselines, decodes states against them, and says
// which packets to confirm.
//
// Baselines belong to slots and ticks, not to objects. So a packet can be decoded whatever has become of the
// reliable records about its objects.
package delta

import (
	"fmt"

	"github.com/throng-relay/throng/internal/layout"
	"github.com/throng-relay/throng/internal/wire"
)

// A Decoder serves one epoch of one session. Its zero value is ready.
type Decoder struct {
	layouts   []*layout.Layout // by id
	baselines baselines
	started   bool
	newest    uint32 // the sequence that last moved the baselines' window
}

// An Entry says where one slot's state is.
type Entry struct {
	Slot   wire.Slot
	start  uint32
	size   uint16
	layout uint16
}

// A Packet is what has been decoded. It lasts until the next Decode.
type Packet struct {
	Entries []Entry
	// Complete says that every entry was decoded and kept, so that the packet may be confirmed.
	Complete bool

	rounded []byte
}

// Define takes a Layout record.
func (d *Decoder) Define(id uint32, text string) error {
	l, err := layout.Parse(text)
	if err != nil {
		return fmt.Errorf("%w: layout %d: %w", wire.ErrMalformed, id, err)
	}
	if d.Layout(id) != nil {
		return fmt.Errorf("%w: layout %d came twice", wire.ErrMalformed, id)
	}
	if missing := int(id) + 1 - len(d.layouts); missing > 0 {
		d.layouts = append(d.layouts, make([]*layout.Layout, missing)...)
	}
	d.layouts[id] = l
	return nil
}

// Layout returns nil for an id that has not been defined.
func (d *Decoder) Layout(id uint32) *layout.Layout {
	switch {
	case id == 0:
		return layout.None
	case id < uint32(len(d.layouts)):
		return d.layouts[id]
	}
	return nil
}

// AppendState appends an entry's state, as the game reads it.
func (d *Decoder) AppendState(dst []byte, p *Packet, e Entry) []byte {
	dst = append(dst, p.rounded[e.start:e.start+uint32(e.size)]...)
	if e.layout != 0 {
		d.layouts[e.layout].Restore(dst[len(dst)-int(e.size):])
	}
	return dst
}

// Decode reads the entries of a packet of the current epoch. An error is a fault of the relay's.
func (d *Decoder) Decode(h wire.DeltasHeader, entries []byte) (p Packet, err error) {
	if !d.started || int32(h.Sequence-d.newest) > 0 {
		d.started, d.newest = true, h.Sequence
		d.baselines.keep(h.Tick, h.Keep)
	}
	f := d.baselines.open(h.Tick)
	if f == nil {
		return p, nil
	}
	first, before := len(f.entries), len(f.rounded)
	p.Complete, err = d.decode(f, entries)
	d.baselines.grown(f, first, before)
	p.Entries, p.rounded = f.entries[first:], f.rounded
	return p, err
}

var errCutShort = fmt.Errorf("%w: an entry of a Deltas packet is cut short", wire.ErrMalformed)

func (d *Decoder) decode(f *frame, b []byte) (complete bool, err error) {
	var from *frame
	var age uint8
	complete = true
	for slot := uint64(0); len(b) > 0; slot++ {
		gap, n := uint32(b[0]), 1
		if gap >= 0x80 {
			gap, n = wire.Var(b)
		}
		if n <= 0 || n >= len(b) {
			return false, errCutShort
		}
		b, slot = b[n:], slot+uint64(gap)
		switch mark := b[0]; {
		case slot >= wire.MaxSlots:
			return false, fmt.Errorf("%w: a Deltas packet has slot %d", wire.ErrMalformed, slot)
		case mark == wire.AgeMark(0):
			var known bool
			if b, known, err = d.decodeFull(f, wire.Slot(slot), b); err != nil {
				return false, err
			}
			complete = complete && known
			continue
		case mark&1 != 0:
			age, b = mark>>1, b[1:]
			from = d.baselines.find(f.tick - wire.Tick(age))
		}
		if age == 0 || age > wire.MaxAge {
			return false, fmt.Errorf("%w: a delta has age %d", wire.ErrMalformed, age)
		}
		base := from.find(wire.Slot(slot))
		if base == nil || len(f.rounded) > maxBytes { // without its baseline, a delta's end cannot be found
			return false, nil
		}
		state := f.room(int(base.size))
		n = d.Layout(uint32(base.layout)).ApplyDelta(state, from.rounded[base.start:][:base.size], b)
		if n > len(b) {
			return false, errCutShort
		}
		f.add(*base)
		b = b[n:]
	}
	return complete, nil
}

// decodeFull skips a state whose Layout record is still on its way.
func (d *Decoder) decodeFull(f *frame, slot wire.Slot, b []byte) (rest []byte, known bool, err error) {
	id, rounded, rest, err := wire.ParseFull(b)
	l := d.Layout(id)
	if err != nil || l == nil {
		return rest, false, err
	}
	if !l.Holds(len(rounded)) {
		return nil, false, fmt.Errorf("%w: a state of %d bytes does not fit layout %d", wire.ErrMalformed, len(rounded), id)
	}
	copy(f.room(len(rounded)), rounded)
	f.add(Entry{Slot: slot, size: uint16(len(rounded)), layout: uint16(id)})
	return rest, true, nil
}
