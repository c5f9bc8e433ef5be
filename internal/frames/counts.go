package frames

import "iter"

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

type typeCounts [TypeCounters]TypeCount

func (t *typeCounts) add(counter uint8, states, bytes int) {
	c := &t[counter%TypeCounters]
	c.States += states
	c.Bytes += bytes
}

func (t *typeCounts) merge(other *typeCounts) {
	for counter, c := range other {
		t.add(uint8(counter), c.States, c.Bytes)
	}
}

// ByType yields the counters that have been used.
func (c *Counts) ByType() iter.Seq2[uint8, TypeCount] {
	return func(yield func(uint8, TypeCount) bool) {
		for counter, count := range &c.byType {
			if count.States != 0 && !yield(uint8(counter), count) {
				return
			}
		}
	}
}
