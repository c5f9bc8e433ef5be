package sim

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"sync"
)

// A payload holds its number and its size in one word, and then noise that follows from that word.
//
//	number + size*sizeFactor:4 | noise:rest
const (
	sizeFactor  = 0x9E3779B1
	noiseStarts = 4093
)

var noise = sync.OnceValue(func() []byte {
	b := make([]byte, 1<<20+noiseStarts)
	_, _ = rand.NewChaCha8([32]byte{}).Read(b) // it never fails
	return b
})

// numbered returns a payload of size bytes, and at least four, that number reads back.
func numbered(n, size int) []byte {
	size = max(size, 4)
	word := uint32(n) + uint32(size)*sizeFactor
	return append(binary.LittleEndian.AppendUint32(make([]byte, 0, size), word), noise()[word%noiseStarts:][:size-4]...)
}

// number returns -1 unless b is all of a numbered payload, unchanged.
func number(b []byte) int {
	if len(b) < 4 {
		return -1
	}
	word := binary.LittleEndian.Uint32(b)
	n := word - uint32(len(b))*sizeFactor
	if n >= 1<<24 || !bytes.HasPrefix(noise()[word%noiseStarts:], b[4:]) {
		return -1
	}
	return int(n)
}
