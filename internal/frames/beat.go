package frames

import (
	"time"

	"github.com/throng-relay/throng/internal/wire"
)

// A Beat is the relay's view of the cell's clock.
type Beat struct {
	Tick     wire.Tick     // the newest
	At       time.Time     // when it came, or zero before the first
	Interval time.Duration // as exact as it is known, or 0
	Upstream time.Duration // an edge's round trip to its origin
	// Beacons counts the ticks that every player must hear of, even if nothing in its view has changed.
	Beacons uint32
}
