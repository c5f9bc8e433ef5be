package layout

import "math"

// A player decodes every state that it gets, so this file works on windows of a fixed size, in which no access needs a
// bounds check. What follows the state or the delta in a window may be anything.
type (
	// A StateWindow starts with a state.
	StateWindow = [MaxSize + Slack]byte
	// A DeltaWindow starts with a delta.
	DeltaWindow = [maxDelta + 7]byte
)

// maxDelta is a power of two above the longest code for each of the most values.
const maxDelta = 2048

// ApplyDelta writes a rounded state of the baseline's size, which must be one that Holds, and returns the delta's size.
func (l *Layout) ApplyDelta(state, baseline *StateWindow, size int, delta *DeltaWindow) int {
	bits := addDifferences(state, baseline, l.valuesOf(size), delta)
	for _, a := range l.angles {
		n := int32(le.Uint32(wordAt(state, a.offset)))
		if n < 0 {
			n += a.parts
		} else if n >= a.parts {
			n -= a.parts
		}
		le.PutUint32(wordAt(state, a.offset), uint32(n))
	}
	return int((bits + 7) / 8)
}

// addDifferences returns how many bits it has read. It stands alone so that its variables stay in registers.
func addDifferences(state, baseline *StateWindow, values []value, delta *DeltaWindow) uint {
	// The word holds the next bits: spare of them, and enough for a look-up after those. The spare bits stop at end.
	const loaded = 64 - 7 - lookupBits
	word, spare, end := le.Uint64(delta[:])>>1, uint(loaded), uint(1+loaded)
	_, _ = state[0], baseline[0]
	for i := range values {
		v := &values[i]
		r := &readers[uint8(word)%(1<<lookupBits)|uint8(v.code)]
		size := uint(r.size)
		if size > spare {
			bit := end - spare
			word, spare, end = le.Uint64(delta[bit/8%maxDelta:][:8])>>(bit%8), loaded, bit+loaded
		}
		difference := uint32(int64(word&r.mask)*int64(r.scale)>>lookupBits) + r.base
		le.PutUint32(wordAt(state, v.offset), le.Uint32(wordAt(baseline, v.offset))+difference)
		word, spare = word>>(size&63), spare-size
	}
	return end - spare
}

func wordAt(state *StateWindow, offset uint16) []byte {
	at := int(offset % MaxSize)
	return state[at : at+4 : at+4]
}

// Restore turns a rounded state, of a size that Holds, into what the game reads. No float is added to another, so no
// compiler can fuse two operations.
func (l *Layout) Restore(state, rounded *StateWindow, size int) {
	const short = 64 // a copy of fixed size needs no call
	if size <= short {
		block := *(*[short]byte)(rounded[:])
		*(*[short]byte)(state[:]) = block
	} else {
		copy(state[:size], rounded[:])
	}
	for _, s := range l.scaled {
		steps := int32(le.Uint32(wordAt(rounded, s.offset)))
		le.PutUint32(wordAt(state, s.offset), math.Float32bits(float32(float64(steps)*s.step)))
	}
	for i := range l.quats {
		restoreQuat(state[l.quats[i].Offset:], &l.quats[i])
	}
}
