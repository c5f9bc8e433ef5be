package admission

import (
	"math"
	"sync/atomic"

	"github.com/throng-relay/throng/internal/wire"
)

// IDs numbers players. An edge takes its numbers from blocks that the origin lends.
type IDs struct {
	last wire.PlayerID
	left atomic.Int64 // on an edge
}

// Lend sets aside, at the origin, ids for an edge, and returns the first.
func (ids *IDs) Lend(count int) (first wire.PlayerID) {
	if ids.last > math.MaxUint32-wire.PlayerID(count) {
		ids.last = 0
	}
	first = ids.last + 1
	ids.last += wire.PlayerID(count)
	return first
}

// Use has an edge number its next players from a block.
func (ids *IDs) Use(first wire.PlayerID, count int) {
	ids.last = first - 1
	ids.left.Store(int64(count))
}

// Left returns how many ids an edge has left. Any goroutine may call it.
func (ids *IDs) Left() int { return int(ids.left.Load()) }

// assignID gives a member its id, when a cell first hears of it. An edge's ids last for one cell, since the origin
// that lent them may have been restarted.
func (d *Desk[P]) assignID(m *Member[P]) {
	if d.edge {
		delete(d.byID, m.ID)
		m.ID = 0
		d.IDs.left.Add(-1)
	}
	if m.ID != 0 {
		return
	}
	for m.ID == 0 || d.byID[m.ID] != nil {
		d.IDs.last++
		m.ID = d.IDs.last
	}
	d.byID[m.ID] = m
}
