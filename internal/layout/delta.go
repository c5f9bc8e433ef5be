package layout

import "slices"

// Slack is the spare capacity that every rounded state given to this file needs, because values of all sizes are
// loaded and stored as words.
const Slack = 3

// AppendDelta appends the differences of a rounded state from a baseline of the same size.
//
//	a bit 0 | one code for each value | bits 0 up to a whole byte
func (l *Layout) AppendDelta(dst, state, baseline []byte) []byte {
	size, values := len(state), l.valuesOf(len(state))
	state, baseline = state[:size+Slack], baseline[:size+Slack]
	at := len(dst)
	dst = slices.Grow(dst, len(values)*maxCode/8+16)
	dst = dst[:cap(dst)]
	pending, count := uint64(0), uint8(1)
	for _, v := range values {
		offset := int(v.offset)
		unused := max(int(v.unused), 8*(offset+4-size)) & 31
		d := (intAt(state, offset) - intAt(baseline, offset)) << unused >> unused
		if v.parts != 0 { // the short way round
			d -= v.parts & ((v.parts/2 - d) >> 31)
			d += v.parts & ((d + v.parts/2) >> 31)
		}
		n := uint32(d<<1 ^ d>>31)
		b := v.code.bucketOf(n)
		pending |= (uint64(b.prefix) | uint64(n-b.first)<<(b.head&63)) << (count & 63)
		count += b.size
		le.PutUint64(dst[at:], pending)
		at += int(count / 8)
		pending >>= count & 56
		count %= 8
	}
	dst[at] = byte(pending)
	return dst[:at+int(count+7)/8]
}

// ApplyDelta reads the delta at the start of b, and writes the rounded state, which is as long as the baseline. It
// returns the delta's size. If that is past the end of b, the delta was cut short.
func (l *Layout) ApplyDelta(state, baseline, b []byte) int {
	size := len(baseline)
	state, baseline = state[:size+Slack], baseline[:size+Slack]
	bits := addCodes(state, baseline, l.valuesOf(size), b)
	for _, a := range l.angles {
		n := intAt(state, a.offset)
		if n < 0 {
			n += a.parts
		} else if n >= a.parts {
			n -= a.parts
		}
		le.PutUint32(state[a.offset:], uint32(n))
	}
	return int(bits+7) / 8
}

// addCodes returns how many bits it has read. It stands alone so that its variables stay in registers.
func addCodes(state, baseline []byte, values []value, b []byte) uint {
	bit := uint(1)
	baseline = baseline[:len(state):len(state)]
	state = state[:len(state):len(state)]
	for i := range values {
		v, next := &values[i], wordAt(b, bit/8)>>(bit%8)
		c := &byPrefix[(uint(v.code)<<maxPrefix|uint(next)%(1<<maxPrefix))%uint(len(byPrefix))]
		n := uint32(next>>(c.head&63))&c.mask + c.first
		bit += uint(c.size)
		start, end := int(v.offset), int(v.offset)+4
		le.PutUint32(state[start:end], le.Uint32(baseline[start:end])+(n>>1^-(n&1)))
	}
	return bit
}

// wordAt takes b to be followed by zeros.
func wordAt(b []byte, at uint) uint64 {
	if at+8 <= uint(len(b)) {
		return le.Uint64(b[at : at+8])
	}
	var word uint64
	for i := uint(len(b)); i > at; i-- {
		word = word<<8 | uint64(b[i-1])
	}
	return word
}
