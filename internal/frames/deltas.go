package frames

import (
	"slices"

	"github.com/throng-relay/throng/internal/memory"
	"github.com/throng-relay/throng/internal/transport"
	"github.com/throng-relay/throng/internal/wire"
	"github.com/throng-relay/throng/internal/world"
)

// For a player that takes deltas, a turn's states go this way:
//
//	baselines  gives each the age of the newest baseline that the player has confirmed
//	coder      finds the precoder's delta, or codes one from the history
//	packing    joins the deltas
//	Writer     cuts out the player's own objects, and cuts the rest into packets

// deltasOverhead is the most that a Deltas packet adds to its one state.
const deltasOverhead = wire.MaxDeltasHeader + maxHead + 5

// maxSaving bounds the burst that a budget lets through if a player's baselines are all lost at once.
const maxSaving = 0.875

// deltaStream is the part of a Stream that only a player who takes deltas has.
type deltaStream struct {
	baselines baselines
	layouts   []bool      // by id: those that it has been told
	own       []wire.Slot // its objects whose layouts round, rising
	saving    float32
}

// Confirm takes a Received record.
func (s *Stream) Confirm(sequence, missing uint32) { s.deltas.baselines.confirm(sequence, missing) }

// MarkConfirm marks the memory that Confirm will touch.
func (s *Stream) MarkConfirm(t *memory.Trail) { memory.MarkSlice(t, s.deltas.baselines.flights, 2) }

// MarkSend marks the memory that a turn will touch.
func (s *Stream) MarkSend(t *memory.Trail) {
	h := &s.deltas.baselines.held
	if !h.shared {
		memory.MarkSlice(t, h.slots, 8)
	}
	memory.MarkSlice(t, h.runs, 4)
	s.MarkConfirm(t)
	memory.MarkSlice(t, s.deltas.own, 0)
	memory.MarkSlice(t, s.deltas.layouts, 0)
}

// Saving returns the share of their bytes that deltas have lately saved the player's states. It is measured only under a
// budget.
func (s *Stream) Saving() float32 { return s.deltas.saving }

// addLayout precedes a Spawn.
func (w *Writer) addLayout(d *deltaStream, slot wire.Slot) {
	l := w.source.States.history.tracks[slot].layout
	if missing := int(l.id) + 1 - len(d.layouts); missing > 0 {
		d.layouts = append(d.layouts, make([]bool, missing)...)
	}
	if l.id != 0 && !d.layouts[l.id] {
		d.layouts[l.id] = true
		w.record = wire.Record{Kind: wire.RecordLayout, Layout: l.id, Type: l.objectType, Text: []byte(l.String())}
		w.WorldBytes += w.addRecord(wire.PacketStream)
	}
}

// follow keeps up with an item that has been added.
func (w *Writer) follow(d *deltaStream, v *world.Viewer, item world.Item) {
	o := item.Object
	switch item.Kind {
	case world.Leave, world.Remove, world.Destroy:
		d.setOwn(o.Slot, false)
		d.baselines.forget(o.Slot)
	case world.Enter, world.NewOwner:
		own := o.Owner == v.ID && !w.source.States.history.tracks[o.Slot].layout.Exact() && v.Sees(o.Slot)
		if d.setOwn(o.Slot, own) && own && item.Kind == world.NewOwner { // the state that it has may be rounded
			w.addState(o.Slot, 0, Owned)
		}
	}
}

func (d *deltaStream) setOwn(slot wire.Slot, own bool) (changed bool) {
	at, was := slices.BinarySearch(d.own, slot)
	switch {
	case own && !was:
		d.own = slices.Insert(d.own, at, slot)
	case was && !own:
		d.own = slices.Delete(d.own, at, at+1)
		d.baselines.forget(slot) // its mask has bits for entries that were cut out
	}
	return own != was
}

// deltaStates sends the states that must go whole, and then the others.
func (w *Writer) deltaStates(s *Stream, slots []wire.Slot, conn transport.Conn, scratch *transport.Scratch) {
	memory.PrefetchEach(w.source.States.records, s.deltas.own)
	p := w.deltaPacker.pack(w.source, &s.deltas.baselines, slots, &w.Counts.byType)
	w.Counts.Whole[NoBaseline] += p.full
	w.whole, w.cuts = w.whole[:0], w.cuts[:0]
	for _, state := range p.whole {
		w.whole = append(w.whole, state.slot)
		w.Counts.Whole[state.reason]++
	}
	for _, slot := range s.deltas.own {
		if i, found := slices.BinarySearch(p.slots, slot); found {
			w.cutOut(p, i)
		}
	}
	w.wholeStates(s, w.whole, conn, scratch)
	w.cuts = append(w.cuts, len(p.slots))
	w.sendPacking(s, p, w.cuts, conn, scratch)
}

// cutOut has an entry go whole instead. It stays in the packing and the masks, which can thus be shared.
func (w *Writer) cutOut(p *packing, i int) {
	w.whole, w.cuts = append(w.whole, p.slots[i]), append(w.cuts, i)
	w.Counts.Whole[Owned]++
	w.Counts.byType.add(p.codings[i].counter, -1, -int(p.ends[i]-p.start(i)))
	if p.codings[i].age == 0 {
		w.Counts.Whole[NoBaseline]--
	}
}

// sendPacking leaves out the entries whose indexes are cuts. The last cut is the end of the packing.
func (w *Writer) sendPacking(s *Stream, p *packing, cuts []int, conn transport.Conn, scratch *transport.Scratch) {
	held := &s.deltas.baselines
	reach := held.held.reach()
	header := wire.DeltasHeader{Tick: held.tick, Epoch: s.Epoch, Keep: held.keep(reach)}
	skipCuts := func(i int) int {
		for ; len(cuts) > 1 && cuts[0] == i; i++ {
			cuts = cuts[1:]
		}
		return i
	}
	for i := skipCuts(0); i < len(p.slots); {
		first := p.slots[i]
		room := conn.Reserve(scratch, wire.MaxDeltasHeader+p.room(i))
		if room == nil { // the path has just narrowed; the next round sends this state reliably
			held.forget(first)
			i = skipCuts(i + 1)
			continue
		}
		header.Sequence = held.sequence
		b, next := wire.AppendDeltasHeader(room[:0], header), wire.Slot(0)
		headerBytes := len(b)
		for fits := true; fits && i < len(p.slots); {
			var end int
			b, end = p.appendRun(b, len(room), next, i, cuts[0])
			if end > i {
				next = p.slots[end-1] + 1
			}
			fits = end == cuts[0]
			i = skipCuts(end)
		}
		conn.Commit(scratch, len(b))
		held.sent(first, next-1, reach)
		w.Counts.StateBytes += len(b) - headerBytes
	}
}

// measureSaving takes the bytes that the slots have just cost.
func (d *deltaStream) measureSaving(states *States, slots []wire.Slot, bytes int) {
	whole := 0
	for _, slot := range slots {
		whole += states.Size(slot)
	}
	d.saving = min(max((d.saving+1-float32(bytes)/float32(whole))/2, 0), maxSaving)
}
