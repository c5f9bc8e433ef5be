package seal

import (
	"crypto/cipher"
	"encoding/binary"
	"math"

	"golang.org/x/crypto/chacha20poly1305"
)

// A Data datagram. The first 8 bytes are the associated data.
//
//	kind:1 | tunnel:3 | counter:4 | ciphertext | tag:16
const dataHeaderSize = headerSize + 4

// windowSize is how far behind the newest datagram another may arrive.
const windowSize = 1024

// A Tunnel is what a handshake gives one end. Its two halves share nothing, so each may have a goroutine of its own.
type Tunnel struct {
	Sealer
	Opener
}

func newTunnel(id TunnelID, send, receive [32]byte) *Tunnel {
	return &Tunnel{Sealer{direction: newDirection(send), id: id}, Opener{direction: newDirection(receive)}}
}

type direction struct {
	aead  cipher.AEAD
	nonce [chacha20poly1305.NonceSize]byte // is here because on the stack it would escape
}

func newDirection(key [32]byte) direction {
	aead, _ := chacha20poly1305.New(key[:]) // it fails only for a key of another size
	return direction{aead: aead}
}

func (d *direction) nonceOf(counter uint32) []byte {
	binary.LittleEndian.PutUint32(d.nonce[4:], counter)
	return d.nonce[:]
}

// A Sealer is the sending half of a tunnel.
type Sealer struct {
	direction
	id   TunnelID
	next uint64
}

// Seal appends a Data datagram. Once the counters are used up it appends nothing, and the silence has the player
// resume in a new tunnel.
func (s *Sealer) Seal(dst, plain []byte) []byte {
	if s.next > math.MaxUint32 {
		return dst
	}
	counter, start := uint32(s.next), len(dst)
	s.next++
	dst = binary.LittleEndian.AppendUint32(appendHeader(dst, KindData, s.id), counter)
	return s.aead.Seal(dst, s.nonceOf(counter), plain, dst[start:])
}

// An Opener is the receiving half of a tunnel.
type Opener struct {
	direction
	window window
}

// Open appends what a Data datagram holds to dst, which must not overlap it.
func (o *Opener) Open(dst, datagram []byte) ([]byte, error) {
	if len(datagram) < Overhead {
		return nil, ErrMalformed
	}
	counter := binary.LittleEndian.Uint32(datagram[headerSize:])
	if !o.window.admits(uint64(counter)) {
		return nil, ErrReplayed
	}
	plain, err := o.aead.Open(dst, o.nonceOf(counter), datagram[dataHeaderSize:], datagram[:dataHeaderSize])
	if err != nil {
		return nil, ErrForged
	}
	o.window.add(uint64(counter))
	return plain, nil
}

// A window remembers which of the latest windowSize counters have come.
type window struct {
	next uint64 // one past the highest
	seen [windowSize / 64]uint64
}

func (w *window) admits(counter uint64) bool {
	return counter >= w.next || w.next-counter <= windowSize && w.seen[counter%windowSize/64]&(1<<(counter%64)) == 0
}

func (w *window) add(counter uint64) {
	if counter >= w.next+windowSize {
		w.seen, w.next = [windowSize / 64]uint64{}, counter
	}
	for ; w.next <= counter; w.next++ {
		w.seen[w.next%windowSize/64] &^= 1 << (w.next % 64)
	}
	w.seen[counter%windowSize/64] |= 1 << (counter % 64)
}
