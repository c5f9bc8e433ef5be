package layout

import (
	"encoding/hex"
	"strconv"
	"strings"
)

// Show returns the field's value in a state as the game wrote it, which must be at least as long as the layout.
// Bytes are in hex, and a quaternion is four numbers.
func (f *Field) Show(state []byte) string {
	b := state[f.Offset:][:f.Size]
	switch f.Kind {
	case Bytes:
		return hex.EncodeToString(b)
	case U8, U16, U32, I8, I16, I32:
		var word [8]byte
		copy(word[:], b)
		n := le.Uint64(word[:])
		if unused := 64 - 8*f.Size; f.Kind == I8 || f.Kind == I16 || f.Kind == I32 {
			return strconv.FormatInt(int64(n)<<unused>>unused, 10)
		}
		return strconv.FormatUint(n, 10)
	}
	var floats []string
	for at := 0; at < len(b); at += 4 {
		floats = append(floats, strconv.FormatFloat(floatAt(b, at), 'g', -1, 32))
	}
	return strings.Join(floats, " ")
}
