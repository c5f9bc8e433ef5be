package layout

import "math/bits"

// A code turns a zigzagged difference into a prefix, which names a bucket, and the number's place in that bucket.
// The codes are fixed. Fitting them to the traffic would save about a bit a moving field, but a delta would then
// depend on more than its baseline, and would tell of objects that the player may not see.
type code uint8

const (
	shortCode code = iota << lookupBits // for what moves by small steps
	wordCode                            // for 32 bits of unknown meaning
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

// lookupBits are a prefix and the lowest bit of a place, from which a difference's sign follows.
const lookupBits = maxPrefix + 1

// A reader turns the next bits into a difference, which is (bits & mask) × scale ÷ 2^lookupBits + base.
type reader struct {
	mask  uint64
	base  uint32
	scale int16
	size  uint8
}

// readers is indexed by a code plus the next lookupBits.
var readers = func() (table [2 << lookupBits]reader) {
	for c, buckets := range map[code][]bucket{shortCode: shortBuckets[:], wordCode: wordBuckets[:]} {
		for _, b := range buckets {
			for next := int(b.prefix); next < 1<<lookupBits; next += 1 << b.head {
				n := b.first + uint32(next>>b.head)&b.mask&1
				table[int(c)+next] = reader{
					mask: uint64(b.mask&^1) << b.head, size: b.size,
					base: n>>1 ^ -(n & 1), scale: (1 - 2*int16(n&1)) << (maxPrefix - b.head),
				}
			}
		}
	}
	return table
}()

func (b *bucket) code(n uint32) (bits, size uint64) {
	return uint64(b.prefix) | uint64(n-b.first)<<(b.head&63), uint64(b.size)
}

// smallCodes has the short code of each number that takes up to 15 bits, above its size.
var smallCodes = func() (table [1365]uint32) {
	for n := range uint32(len(table)) {
		bits, size := shortCode.bucketOf(n).code(n)
		table[n] = uint32(bits<<8 | size)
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
