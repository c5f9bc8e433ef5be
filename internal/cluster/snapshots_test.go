package cluster

import (
	"fmt"
	"testing"
	"time"
)

func TestSnapshotsTakeAFifthOfTheTimeAtMost(t *testing.T) {
	const cost = 50 * time.Millisecond
	for _, c := range []struct{ edges, want int }{{1, 10}, {1000, 40}} {
		var limit snapshotLimit
		start, made := time.Unix(0, 0), 0
		for now, i := start, 0; now.Sub(start) < 10*time.Second; i++ {
			took := time.Millisecond
			if edge := fmt.Sprint(i % c.edges); limit.allows(edge, 0, now) {
				made, took = made+1, cost
				limit.charge(edge, now, now.Add(cost))
			}
			now = now.Add(took)
		}
		if made != c.want || len(limit.madeAt) > 5 {
			t.Errorf("%d edges got %d snapshots in 10 s, want %d; %d are remembered", c.edges, made, c.want, len(limit.madeAt))
		}
	}
}

func TestUnfetchedSnapshotsAreBounded(t *testing.T) {
	fetching, sending := &session{}, &session{edge: &recorder{}}
	o := &origin{sessions: map[uint64]*session{1: fetching, 2: sending}}
	allowed := func() bool { return o.snapshots.allows("next", o.snapshotBytes(), time.Now()) }
	half := make([]byte, maxSnapshotBytes/2)
	fetching.keepSnapshot(half)
	sending.keepSnapshot(half)
	if _, err := fetching.snapshotPiece(0, 100); err != nil || allowed() {
		t.Fatalf("got %v, or another snapshot is allowed", err)
	}
	if _, err := fetching.snapshotPiece(0, 100); err == nil {
		t.Error("a piece was given twice")
	}
	if rest, err := fetching.snapshotPiece(100, len(half)); len(rest) != len(half)-100 || !allowed() {
		t.Errorf("got %d bytes and %v, or no other snapshot is allowed", len(rest), err)
	}
	if err := sending.take(chunk{}); err != nil || o.snapshotBytes() != 0 {
		t.Errorf("got %v, and %d bytes are kept for an edge that is past fetching", err, o.snapshotBytes())
	}
}

func TestAnEdgeIsLentOneBlockOfIDsASecond(t *testing.T) {
	s, lent := &session{}, 0
	for ms := range int64(5000) {
		if s.mayBorrowIDs(time.UnixMilli(ms)) {
			lent++
		}
	}
	if lent != 5 {
		t.Errorf("lent %d blocks in 5 s", lent)
	}
}
