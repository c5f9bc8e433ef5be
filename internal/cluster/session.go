package cluster

import (
	"sync"
	"time"

	"github.com/throng-relay/throng/internal/wire"
)

// A session is one edge, as its origin sees it.
type session struct {
	name string
	edge players

	mu       sync.Mutex
	snapshot []byte
	offset   uint64
	partial  []byte // the start of an event
	heardAt  time.Time
}

// players is an engine.Edge.
type players interface {
	Deliver(events []byte) error
	Has(wire.PlayerID) bool
	Close(wire.Reason)
}

// take delivers the whole events of a chunk, and keeps the rest for the next one.
func (s *session) take(c chunk) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	bytes, err := c.from(s.offset)
	if err != nil {
		return err
	}
	s.heardAt, s.offset, s.partial = time.Now(), s.offset+uint64(len(bytes)), append(s.partial, bytes...)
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
