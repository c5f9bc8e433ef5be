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
	newest    uint32    // the sequence that last moved the baselines' window
	used      wire.Tick // of the last delta's baseline
	noRuns    bool      // for tests, which hold ApplyRun against the rest
}

// A Packet is what has been decoded. It lasts until the next Decode, and lends its memory to that.
type Packet struct {
	Entries []layout.Entry
	// Complete says that every entry was decoded and kept, so that the packet may be confirmed.
	Complete bool

	states  []byte
	start   uint32 // of the first entry, in its frame
	skimmed frame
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

// Prefetch starts to load the baselines that the next tick is likely to need.
func (d *Decoder) Prefetch() { d.baselines.prefetch(d.used + 1) }

// Slack is the spare capacity that saves Decode from copying a packet.
const Slack = len(layout.DeltaWindow{})

// Decode reads the entries of a packet of the current epoch. An error is a fault of the relay's.
func (d *Decoder) Decode(p *Packet, h wire.DeltasHeader, entries []byte) error {
	d.begin(p, h)
	f := d.baselines.open(h.Tick)
	if f == nil {
		return nil
	}
	first, before := len(f.entries), len(f.rounded)
	defer d.baselines.grown(f, first, before)
	return d.read(p, f, entries)
}

// Skim is Decode for a packet that is not worth keeping, and so is never complete.
func (d *Decoder) Skim(p *Packet, h wire.DeltasHeader, entries []byte) error {
	d.begin(p, h)
	p.skimmed = frame{tick: h.Tick, entries: p.skimmed.entries[:0], rounded: p.skimmed.rounded[:0]}
	err := d.read(p, &p.skimmed, entries)
	p.Complete = false
	return err
}

func (d *Decoder) begin(p *Packet, h wire.DeltasHeader) {
	p.Entries, p.Complete = nil, false
	if !d.started || int32(h.Sequence-d.newest) > 0 {
		d.started, d.newest = true, h.Sequence
		d.baselines.keep(h.Tick, h.Keep)
	}
}

func (d *Decoder) read(p *Packet, to *frame, entries []byte) error {
	first, start := len(to.entries), len(to.rounded)
	r := reader{decoder: d, to: to, states: p.states[:0], complete: true}
	r.run.Packet = slices.Grow(entries, Slack)
	err := r.readAll()
	p.Entries, p.Complete, p.states, p.start = to.entries[first:], r.complete && err == nil, r.states, uint32(start)
	return err
}
