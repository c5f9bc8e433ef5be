package frames

import (
	"encoding/binary"

	"github.com/throng-relay/throng/internal/wire"
)

// A coding is what follows the gap and the age of an entry. It is half of a cache line.
type coding struct {
	key     uint32 // tells whether it is the one that is looked for
	size    uint16 // 0 if the state must go whole
	age     uint8  // 0 in full; if size is 0, the Reason
	counter uint8
	// The bytes, or if they are too many, where they are.
	//
	//	start:4 | arena:4
	short [shortBody]byte
}

const shortBody = 24

var le = binary.LittleEndian

// An arena holds the long codings that one goroutine has made in a round.
type arena struct {
	id    uint32 // 0 for a lane's own
	bytes []byte
}

// maxArena is when a lane starts afresh within a round, and when a precoder's worker leaves the rest to the lanes.
const maxArena = 4 << 20

// code codes a track's captured state against the baseline of the given age, or with age 0 in full.
func (a *arena) code(to *coding, key uint32, t *track, age uint8) {
	to.key, to.age, to.counter = key, age, t.counter
	b, start, state := a.bytes, len(a.bytes), t.rounded(t.tick)
	if baseline := t.rounded(t.tick - wire.Tick(age)); age > 0 && baseline != nil && len(baseline) == len(state) {
		b = t.layout.AppendDelta(b, state, baseline)
	}
	if size := len(b) - start; size == 0 || size > len(state)+2 { // the delta of noise is longer than the state
		b, to.age = wire.AppendFull(b[:start], t.layout.id, state), 0
	}
	if to.size = uint16(len(b) - start); to.size <= shortBody {
		copy(to.short[:], b[start:])
		b = b[:start]
	} else {
		le.PutUint32(to.short[:], uint32(start))
		le.PutUint32(to.short[4:], a.id)
	}
	a.bytes = b
}

func (c *coding) place() (start, arena uint32) {
	return le.Uint32(c.short[:]), le.Uint32(c.short[4:])
}
