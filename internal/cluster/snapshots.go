package cluster

import (
	"errors"
	"maps"
	"time"
)

const (
	// snapshotRest is how many times as long as a snapshot took the origin waits before it makes the next.
	snapshotRest = 4
	// snapshotGap is the least time between any two snapshots, and edgeSnapshotGap between two for one edge.
	snapshotGap, edgeSnapshotGap = 10 * time.Millisecond, time.Second
	// maxSnapshotBytes bounds the snapshots that wait to be fetched. The last one may go past it.
	maxSnapshotBytes = 256 << 20
)

var errBusy = errors.New("the origin is busy with snapshots; ask again")

// A snapshotLimit keeps edges from taking the origin's time or memory by asking for snapshots.
type snapshotLimit struct {
	nextAt time.Time
	madeAt map[string]time.Time // by edge name, for edgeSnapshotGap
}

func (l *snapshotLimit) allows(edge string, heldBytes int, now time.Time) bool {
	maps.DeleteFunc(l.madeAt, func(_ string, at time.Time) bool { return now.Sub(at) >= edgeSnapshotGap })
	_, recent := l.madeAt[edge]
	return !recent && heldBytes < maxSnapshotBytes && !now.Before(l.nextAt)
}

func (l *snapshotLimit) charge(edge string, began, now time.Time) {
	if l.madeAt == nil {
		l.madeAt = map[string]time.Time{}
	}
	l.madeAt[edge] = now
	l.nextAt = now.Add(max(snapshotRest*now.Sub(began), snapshotGap))
}
