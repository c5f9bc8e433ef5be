package wire

import (
	"fmt"
	"math/bits"
)

// MaxVar is the most bytes that a var takes.
const MaxVar = 5

// AppendVar appends a var.
func AppendVar(dst []byte, v uint32) []byte {
	for ; v >= 0x80; v >>= 7 {
		dst = append(dst, byte(v)|0x80)
	}
	return append(dst, byte(v))
}

// VarSize returns how many bytes AppendVar takes for v.
func VarSize(v uint32) int { return (bits.Len32(v|1) + 6) / 7 }

// Var reads a var and returns its size: 0 if b ends first, and -1 if it passes 32 bits.
func Var(b []byte) (v uint32, size int) {
	for i, c := range b {
		if i == MaxVar-1 && c > 0x0F {
			return 0, -1
		}
		v |= uint32(c&0x7F) << (7 * i & 31)
		if c < 0x80 {
			return v, i + 1
		}
	}
	return 0, 0
}

// NextMessage splits the first message off the cell link's stream. Its body starts with the
// kind. If the message has not all arrived, body is nil and rest is the whole stream.
//
//	length:var | kind:u8 | fields
func NextMessage(stream []byte) (body, rest []byte, err error) {
	length, n := Var(stream)
	switch {
	case n == 0:
		return nil, stream, nil
	case n < 0 || length == 0:
		return nil, stream, fmt.Errorf("%w: its length is zero or too long", ErrMalformed)
	case length > MaxMessage:
		return nil, stream, fmt.Errorf("%w: a message is %d bytes; the most is %d", ErrTooLarge, length, MaxMessage)
	}
	end := n + int(length)
	if end > len(stream) {
		return nil, stream, nil
	}
	return stream[n:end:end], stream[end:], nil
}

// openFrame leaves one byte for the length, which is enough for most messages.
func openFrame(dst []byte) codec { return codec{b: append(dst, 0), mode: appending} }

// closeFrame writes the length of the message whose frame was opened at start.
func (c *codec) closeFrame(start int) []byte {
	b := c.b
	length := len(b) - start - 1
	if extra := VarSize(uint32(length)) - 1; extra > 0 {
		b = append(b, "\x00\x00\x00\x00"[:extra]...)
		copy(b[start+1+extra:], b[start+1:])
	}
	AppendVar(b[:start], uint32(length))
	return b
}
