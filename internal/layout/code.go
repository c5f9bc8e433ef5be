package layout

import "math/bits"

// A code turns a zigzagged difference into a prefix, which names a bucket, and the number's place in that bucket.
// The codes are fixed. Fitting them to the traffic would save about a bit a moving field, but a delta would then
// depend on more than its baseline, and would tell of objects that the player may not see.
type code uint8

const (
	shortCode code = iota // for what moves by small steps
	wordCode              // for 32 bits of unknown meaning
)

type bucket struct {
	first      uint32
	mask       uint32 // of the place
	prefix     uint8  // its first bit is the lowest
	head, size uint8  // bits of the prefix, and of all
}

// maxPrefix and maxCode are in bits.
const maxPrefix, maxCode = 6, 37

func newBucket(prefix, head, width uint8, first uint32) bucket {
	return bucket{first, uint32(1<<width - 1), prefix, head, head + width}
}

var shortBuckets = [...]bucket{
	newBucket(0b0, 1, 0, 0),
	newBucket(0b001, 3, 2, 1),
	newBucket(0b011, 3, 4, 5),
	newBucket(0b101, 3, 6, 21),
	newBucket(0b00111, 5, 8, 85),
	newBucket(0b01111, 5, 10, 341),
	newBucket(0b10111, 5, 14, 1365),
	newBucket(0b11111, 5, 32, 0),
}

// wordBuckets has one for each length of a number.
var wordBuckets = func() (all [33]bucket) {
	all[0] = newBucket(0, 1, 0, 0)
	for width := range uint8(32) {
		all[1+width] = newBucket(width<<1|1, maxPrefix, width, 1<<width)
	}
	return all
}()

// byPrefix finds a bucket by the code and the next bits.
var byPrefix = func() (table [2 << maxPrefix]bucket) {
	for c, buckets := range [][]bucket{shortCode: shortBuckets[:], wordCode: wordBuckets[:]} {
		for _, b := range buckets {
			for next := int(b.prefix); next < 1<<maxPrefix; next += 1 << b.head {
				table[c<<maxPrefix|next] = b
			}
		}
	}
	return table
}()

func (c code) bucketOf(n uint32) *bucket {
	if c == wordCode {
		return &wordBuckets[bits.Len32(n)]
	}
	if last := &shortBuckets[6]; n > last.first+last.mask {
		return &shortBuckets[7]
	}
	return &shortBuckets[min((bits.Len32(3*n+1)-1)/2, 6)] // bucket k starts at (4^k - 1)/3
}
