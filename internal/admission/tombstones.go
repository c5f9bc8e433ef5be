package admission

import (
	"time"

	"github.com/throng-relay/throng/internal/wire"
)

const (
	tombstoneLife  = time.Minute
	tombstoneLimit = 65536
)

// tombstones let a player who missed the end of its session learn the reason when it tries to resume.
type tombstones struct {
	reasons map[wire.Secret]wire.Reason
	queue   []tombstone // oldest first
}

type tombstone struct {
	secret wire.Secret
	at     time.Time
}

func newTombstones() tombstones { return tombstones{reasons: map[wire.Secret]wire.Reason{}} }

func (t *tombstones) add(secret wire.Secret, reason wire.Reason, now time.Time) {
	t.reasons[secret] = reason
	t.queue = append(t.queue, tombstone{secret, now})
	t.expire(now)
}

func (t *tombstones) expire(now time.Time) {
	for len(t.queue) > tombstoneLimit || len(t.queue) > 0 && now.Sub(t.queue[0].at) > tombstoneLife {
		delete(t.reasons, t.queue[0].secret)
		t.queue = t.queue[1:]
	}
}
