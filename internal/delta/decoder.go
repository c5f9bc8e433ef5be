// Package delta is a player's side of Deltas packets: it keeps baselines, decodes states against them, and says
// which packets to confirm.
//
// Baselines belong to slots and ticks, not to objects. So a packet can be decoded whatever has become of the
// reliable records about its objects.
package delta

import (
	"fmt"
	"slices"

	"github.com/throng-relay/throng/internal/layout"
	"github.com/throng-relay/throng/internal/wire"
)

// A Decoder serves one epoch of one session. Its zero value is ready.
type Decoder struct {
	layouts   []*layout.Layout // by id
	baselines baselines
	started   bool
	newest    uint32 // the sequence that last moved the baselines' window
	noRuns    bool   // for tests, which hold ApplyRun against the rest
}

// A Packet is what has been decoded. It lasts until the next Decode, and lends its memory to that.
type Packet struct {
	Entries []layout.Entry
	// Complete says that every entry was decoded and kept, so that the packet may be confirmed.
	Complete bool

	states []byte
	start  uint32 // of the first entry, in its frame
}

// State returns an entry's state, as the game reads it.
func (p *Packet) State(e layout.Entry) []byte {
	start := int(e.Start - p.start)
	end := start + int(e.Size)
	return p.states[start:end:end]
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

// Slack is the spare capacity that saves Decode from copying a packet.
const Slack = len(layout.DeltaWindow{})

// Decode reads the entries of a packet of the current epoch. An error is a fault of the relay's.
func (d *Decoder) Decode(p *Packet, h wire.DeltasHeader, entries []byte) (err error) {
	*p = Packet{states: p.states[:0]}
	if !d.started || int32(h.Sequence-d.newest) > 0 {
		d.started, d.newest = true, h.Sequence
		d.baselines.keep(h.Tick, h.Keep)
	}
	f := d.baselines.open(h.Tick)
	if f == nil {
		return nil
	}
	first, before := len(f.entries), len(f.rounded)
	r := reader{decoder: d, to: f, states: p.states, complete: true}
	r.run.Packet = slices.Grow(entries, Slack)
	err = r.readAll()
	d.baselines.grown(f, first, before)
	*p = Packet{f.entries[first:], r.complete && err == nil, r.states, uint32(before)}
	return err
}
