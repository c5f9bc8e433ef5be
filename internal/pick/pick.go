// Package pick finds the smallest few of many keys without sorting them all.
package pick

import (
	"math"
	"math/bits"
	"slices"
)

// Key orders by rank, which must not be negative, and then by id. Its top bit is clear.
func Key(rank float32, id uint32) uint64 {
	return uint64(math.Float32bits(rank))<<32 | uint64(id)
}

// Rank returns the rank that Key was given.
func Rank(key uint64) float32 { return math.Float32frombits(uint32(key >> 32)) }

// Smallest reorders keys so that the smallest k come first, in no order, and keys[k] is the next.
func Smallest(keys []uint64, k int) {
	for tries := 2 * bits.Len(uint(len(keys))); k < len(keys) && len(keys) > 1; tries-- {
		if tries == 0 { // unlucky pivots, or many equal keys
			slices.Sort(keys)
			return
		}
		switch at := partition(keys); {
		case at == k:
			return
		case at > k:
			keys = keys[:at]
		default:
			keys, k = keys[at+1:], k-at-1
		}
	}
}

// partition puts a pivot in its sorted place and returns that place. The loop has no branch on
// the keys, because a processor would guess it wrongly half of the time.
func partition(keys []uint64) int {
	last, middle := len(keys)-1, len(keys)/2
	a, b, c := keys[0], keys[middle], keys[last]
	pivot := max(min(a, b), min(max(a, b), c))
	switch pivot {
	case a:
		keys[0], keys[last] = c, a
	case b:
		keys[middle], keys[last] = c, b
	}
	below := 0
	for i, key := range keys[:last] {
		keys[i], keys[below] = keys[below], key
		_, borrow := bits.Sub64(key, pivot, 0)
		below += int(borrow)
	}
	keys[below], keys[last] = pivot, keys[below]
	return below
}
