package cluster

import (
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/throng-relay/throng/internal/wire"
)

// A session is one edge, as its origin sees it.
type session struct {
	name string
	edge players

	snapshotBytes atomic.Int64 // the size of snapshot, for those who may not wait for mu

	mu       sync.Mutex
	snapshot []byte
	fetched  int       // of the snapshot
	lentAt   time.Time // of the last block of ids
	offset   uint64
	partial  []byte // the start of an event
	heardAt  time.Time
}

// players is a celllink.Edge.
type players interface {
	Deliver(events []byte) error
	Has(wire.PlayerID) bool
	Close(wire.Reason)
}

func (s *session) keepSnapshot(snapshot []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.heardAt = time.Now()
	s.setSnapshot(snapshot)
}

func (s *session) setSnapshot(snapshot []byte) {
	s.snapshot = snapshot
	s.snapshotBytes.Store(int64(len(snapshot)))
}

// snapshotPiece gives each piece once, and in order.
func (s *session) snapshotPiece(from, size int) ([]byte, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if from != s.fetched || from >= len(s.snapshot) {
		return nil, errors.New("the origin has no such part of a snapshot")
	}
	piece := s.snapshot[from:min(from+size, len(s.snapshot))]
	s.heardAt = time.Now()
	s.fetched += len(piece)
	if s.fetched == len(s.snapshot) {
		s.setSnapshot(nil)
	}
	return piece, nil
}

func (s *session) mayBorrowIDs(now time.Time) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if now.Sub(s.lentAt) < idBlockGap {
		return false
	}
	s.lentAt = now
	return true
}

// take delivers the whole events of a chunk, and keeps the rest for the next one.
func (s *session) take(c chunk) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	bytes, err := c.from(s.offset)
	if err != nil {
		return err
	}
	s.setSnapshot(nil) // an edge that sends events has no more use for it
	if !c.repeated {
		s.heardAt = time.Now()
	}
	s.offset, s.partial = s.offset+uint64(len(bytes)), append(s.partial, bytes...)
	whole := 0
	for {
		body, rest, err := wire.NextMessage(s.partial[whole:])
		if err != nil {
			return err
		} else if body == nil {
			break
		}
		whole = len(s.partial) - len(rest)
	}
	err = s.edge.Deliver(s.partial[:whole])
	s.partial = s.partial[:copy(s.partial, s.partial[whole:])]
	return err
}
