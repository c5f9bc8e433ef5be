package replica

import "slices"

// BeginSnapshot is called between rounds. It is not refused for the sake of edges, so only one may be under way.
func (r *Replica) BeginSnapshot() *Snapshot {
	return &Snapshot{r.States.Layouts.AppendSnapshot(nil), r.World.BeginSnapshot(), r.appendCellState(nil), r.detached}
}

// Captured says whether Plain would return at once.
func (s *Snapshot) Captured() bool {
	select {
	case <-s.world.Done():
		return true
	default:
		return false
	}
}

// Plain waits for the ops as a cell would send them. It fails if the cell is lost or stop is closed before they are captured.
func (s *Snapshot) Plain(stop <-chan struct{}) (ops []byte, ok bool) {
	select {
	case <-s.world.Done():
	case <-s.detached:
	case <-stop:
	}
	if !s.Captured() {
		return nil, false
	}
	return slices.Concat(s.layouts, s.world.Ops(), s.cellState), true
}

// GovernorLevel returns the governor's step.
func (r *Replica) GovernorLevel() int { return r.level }
