package celllink

import "github.com/throng-relay/throng/internal/wire"

// maxQueueNames bounds the definitions that a queue keeps for a tap that starts later.
const maxQueueNames = 64 << 10

// A tap copies players' inputs for a recording. It is guarded by its uplink's lock.
type tap struct {
	limit  int // 0 when it is off
	era    uint32
	events []byte
	lost   bool
}

// note sees all that is queued, which includes joins and their claims.
func (t *tap) note(q *Queue, messages []byte) {
	for {
		body, rest, _ := wire.NextMessage(messages)
		if body == nil {
			return
		}
		message := messages[:len(messages)-len(rest)]
		switch wire.EventKind(body[0]) {
		case wire.EventName:
			t.copy(q, message)
			if len(q.names) < maxQueueNames {
				q.names = append(q.names, message...)
			}
		case wire.EventInput, wire.EventPacket, wire.EventCommand:
			t.copy(q, message)
		}
		messages = rest
	}
}

func (t *tap) copy(q *Queue, message []byte) {
	switch {
	case t.limit == 0:
	case len(t.events) > t.limit:
		t.lost = true
	case q.era != t.era:
		q.era, t.events = t.era, append(append(t.events, q.names...), message...)
	default:
		t.events = append(t.events, message...)
	}
}

// Tap starts copying inputs afresh, each player's after the names that it has defined. A limit of 0 bytes stops that.
func (u *Uplink) Tap(limit int) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.tap = tap{limit: limit, era: u.tap.era + 1}
}

// TakeTapped returns the inputs since the last call, and whether some did not fit. It keeps spare for the next ones.
func (u *Uplink) TakeTapped(spare []byte) (events []byte, lost bool) {
	u.mu.Lock()
	defer u.mu.Unlock()
	events, u.tap.events = u.tap.events, spare[:0]
	return events, u.tap.lost
}
