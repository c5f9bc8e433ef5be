package delta

import (
	"math"
	"time"

	"github.com/throng-relay/throng/internal/wire"
)

// A confirmation rides on an input if it can, because a datagram of its own costs the relay about as much as 25
// states. It goes alone once it has waited this long, or for this many ticks or packets.
const (
	maxWait    = 200 * time.Millisecond
	maxTicks   = 8
	maxPackets = 16
)

// Receipts remembers which of the latest Deltas packets were complete. Its zero value is ready.
type Receipts struct {
	started         bool
	newest, missing uint32

	// Of the packets that have not been confirmed.
	waiting             int
	firstAt             time.Time
	firstTick, lastTick wire.Tick
}

// Add notes a complete packet.
func (r *Receipts) Add(h wire.DeltasHeader, now time.Time) {
	switch ahead := int32(h.Sequence - r.newest); {
	case !r.started:
		r.started, r.newest, r.missing = true, h.Sequence, math.MaxUint32
	case ahead > 0:
		r.newest, r.missing = h.Sequence, ^((^r.missing<<1 | 1) << uint32(ahead-1))
	case ahead < 0:
		r.missing &^= 1 << uint32(^ahead)
	}
	if r.waiting == 0 {
		r.firstAt, r.firstTick = now, h.Tick
	}
	r.waiting++
	r.lastTick = h.Tick
}

// Waiting says whether there is news for the relay.
func (r *Receipts) Waiting() bool { return r.waiting > 0 }

// Full says that Take must come before the next Add, or packets may pass out of reach unconfirmed.
func (r *Receipts) Full() bool { return r.waiting >= maxPackets }

// Overdue says whether the news is worth a datagram of its own.
func (r *Receipts) Overdue(now time.Time) bool {
	return r.Waiting() && (now.Sub(r.firstAt) >= maxWait || r.lastTick.After(r.firstTick+maxTicks-1))
}

// Take returns the confirmation to send.
func (r *Receipts) Take() wire.Request {
	r.waiting = 0
	return wire.Request{Kind: wire.RequestReceived, Sequence: r.newest, Missing: r.missing}
}
