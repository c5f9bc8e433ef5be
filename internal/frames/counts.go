package frames

import (
	"iter"
	"math/bits"
)

// Counts are of what has been written, and of what could not be.
type Counts struct {
	States, StateBytes, Calls, Enters int
	Congested                         int          // unreliable calls dropped behind a backlog
	NoChannel                         int          // plain packets for a channel that their player lacks
	Whole                             [Reasons]int // the States that were not deltas

	byType typeCounts
}

// A Reason says why a state was not a delta.
type Reason uint8

// The reasons.
const (
	NoBaseline Reason = iota // the player has confirmed no recent state of its size, or the delta was longer
	Owned                    // it is the player's own, and its layout rounds
	Reliable                 // it is at rest, or does not fit a datagram
	Unfit                    // it is too short for its layout, or has a float that cannot be rounded
	TooLong
	NoMemory
	OldPlayer
	PlainPlayer
	Disabled
	Reasons

	notWhole = Reasons
)

func (r Reason) String() string {
	return [Reasons]string{"no_baseline", "owned", "reliable", "unfit", "too_long", "no_memory", "old_player", "plain_player", "disabled"}[r]
}

// TypeCounters is how many counters of object types there are. Whoever spawns an object says which is its type's.
const TypeCounters = 64

// A TypeCount is of the states of one counter, with their framing.
type TypeCount struct{ States, Bytes int }

type typeCounts struct {
	used uint64 // has a bit for each counter that may not be zero
	all  [TypeCounters]TypeCount
}

func (t *typeCounts) add(counter uint8, states, bytes int) {
	c := &t.all[counter%TypeCounters]
	c.States += states
	c.Bytes += bytes
	t.used |= 1 << (counter % TypeCounters)
}

func (t *typeCounts) merge(other *typeCounts) {
	for counter, c := range other.each {
		t.add(counter, c.States, c.Bytes)
	}
}

func (t *typeCounts) reset() {
	for counter := range t.each {
		t.all[counter] = TypeCount{}
	}
	t.used = 0
}

func (t *typeCounts) each(yield func(uint8, TypeCount) bool) {
	for left := t.used; left != 0; left &= left - 1 {
		if counter := bits.TrailingZeros64(left); !yield(uint8(counter), t.all[counter]) {
			return
		}
	}
}

// ByType yields the counters that have been used.
func (c *Counts) ByType() iter.Seq2[uint8, TypeCount] { return c.byType.each }
