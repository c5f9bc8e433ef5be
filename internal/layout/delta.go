package layout

import "slices"

// Slack is the spare capacity that every rounded state given to this file needs, because values of all sizes are
// loaded and stored as words.
const Slack = 3

// AppendDelta appends the differences of a rounded state from a baseline of the same size.
//
//	a bit 0 | one code for each value | bits 0 up to a whole byte
func (l *Layout) AppendDelta(dst, state, baseline []byte) []byte {
	values := l.valuesOf(len(state))
	var numbers [16]uint32
	dst, bit := slices.Grow(dst, len(values)*maxCode/8+16), 8*uint(len(dst))+1
	dst = append(dst, 0)[:cap(dst)]
	for some := range slices.Chunk(values, len(numbers)) {
		subtract(numbers[:], some, state, baseline)
		bit = writeCodes(dst, bit, numbers[:], some)
	}
	return dst[:(bit+7)/8]
}

// subtract gives each value's difference, zigzagged. It and writeCodes stand apart so that their variables stay in registers.
func subtract(numbers []uint32, values []value, state, baseline []byte) {
	size := len(state)
	numbers, state, baseline = numbers[:len(values)], state[:size+Slack:size+Slack], baseline[:size+Slack:size+Slack]
	for i := range values {
		v := &values[i]
		start, end := int(v.offset), int(v.offset)+4
		d := int32(le.Uint32(state[start:end]) - le.Uint32(baseline[start:end]))
		if v.parts != 0 { // the short way round
			d -= v.parts & ((v.parts/2 - d) >> 31)
			d += v.parts & ((d + v.parts/2) >> 31)
		} else if v.unused != 0 || end > size {
			unused := max(int(v.unused), 8*(end-size)) & 31
			d = d << unused >> unused
		}
		numbers[i] = uint32(d<<1 ^ d>>31)
	}
}

// writeCodes goes on from a bit, and returns the next. It leaves the rest of that one's byte 0.
func writeCodes(dst []byte, bit uint, numbers []uint32, values []value) uint {
	pending := uint64(dst[bit/8])
	for i, n := range numbers[:len(values)] {
		var code, size uint64
		if values[i].code == shortCode && n < uint32(len(smallCodes)) {
			code, size = uint64(smallCodes[n]>>8), uint64(uint8(smallCodes[n]))
		} else {
			code, size = values[i].code.bucketOf(n).code(n)
		}
		at, used := bit/8, bit%8
		pending |= code << used
		le.PutUint64(dst[at:at+8], pending)
		pending, bit = pending>>((used+uint(size))&56), bit+uint(size)
	}
	return bit
}
