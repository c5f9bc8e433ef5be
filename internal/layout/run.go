package layout

import "github.com/throng-relay/throng/internal/wire"

// An Entry says where a player keeps one slot's rounded state.
type Entry struct {
	Slot         wire.Slot
	Start        uint32
	Size, Layout uint16
}

// A Run is the common part of a Deltas packet: deltas with one age, layout and size, each after a gap of one or two bytes.
// Most of a player's time goes there, and so most of a load tester's. ApplyRun takes about half of the time that
// ApplyDelta and Restore would.
type Run struct {
	Packet []byte    // with the capacity for a DeltaWindow after it
	At     int       // where the next entry starts
	Next   wire.Slot // the slot that a gap of 0 would give

	Baselines []Entry // by slot
	Base      int     // the first of them that has not been passed
	From      []byte  // their states, each in a StateWindow

	Like            Entry   // has the size and the layout, and where the first new state starts
	To              []Entry // room for the new ones
	Rounded, States []byte  // room for as many states, and Slack
}

// ApplyRun decodes entries up to the first that is not of the run, moves At, Next and Base past them, and returns how
// many there were. It may always stop sooner, and it leaves every fault for the caller to find.
func (l *Layout) ApplyRun(r *Run) int {
	size := int(r.Like.Size)
	if size == 0 || r.Base >= len(r.Baselines) {
		return 0
	}
	room := len(r.To)*size + Slack
	r.Rounded, r.States = r.Rounded[:room], r.States[:room]
	_ = r.Packet[:len(r.Packet)+len(DeltaWindow{})]
	count := applyRun(r, l.valuesOf(size), l.angles, l.scaled, &readers)
	for i := range l.quats {
		for f, nth := &l.quats[i], 0; nth < count; nth++ {
			restoreQuat(r.States[nth*size+f.Offset:], f)
		}
	}
	return count
}
