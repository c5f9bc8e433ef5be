//go:build outside

package csharp_test

import (
	"bytes"
	"crypto/ecdh"
	"crypto/hkdf"
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"golang.org/x/crypto/chacha20poly1305"

	"github.com/throng-relay/throng/test/internal/crig"
)

// draw returns random bytes, or now and then runs of 0 and 255, which make carries.
func draw(random *rand.Rand, size int) []byte {
	b, extreme := make([]byte, size), random.IntN(3) == 0
	for i := range b {
		b[i] = byte(random.Uint32())
		if extreme {
			b[i] = 255 * min(b[i]&7, 1)
		}
	}
	return b
}

// points returns random ones, and those round 0, the modulus and 2²⁵⁵, with the ignored top bit clear and set.
func points(random *rand.Rand) (all [][]byte) {
	for range 150 {
		all = append(all, draw(random, 32))
	}
	for low := range byte(22) {
		for _, top := range []byte{0, 0x80} {
			small, large := make([]byte, 32), bytes.Repeat([]byte{255}, 32)
			small[0], small[31], large[0], large[31] = low, top, 255-low, 0x7F|top
			all = append(all, small, large)
		}
	}
	return all
}

func cryptoCases(t *testing.T) (lines []string) {
	t.Helper()
	random := rand.New(rand.NewPCG(1, 2))
	for _, point := range points(random) {
		private, err := ecdh.X25519().NewPrivateKey(draw(random, 32))
		crig.Must(t, err)
		public, err := ecdh.X25519().NewPublicKey(point)
		crig.Must(t, err)
		shared, _ := private.ECDH(public) // nil for a point of low order
		lines = append(lines, fmt.Sprintf("x25519,%x,%x,%x", private.Bytes(), point, shared))
	}
	for size := range 600 {
		key, nonce, associated, plain := draw(random, 32), draw(random, 12), draw(random, random.IntN(40)), draw(random, size+size/590*3500)
		aead, err := chacha20poly1305.New(key)
		crig.Must(t, err)
		lines = append(lines, fmt.Sprintf("aead,%x,%x,%x,%x,%x", key, nonce, associated, plain, aead.Seal(nil, nonce, plain, associated)))
	}
	for size := range 100 {
		salt, secret, info := draw(random, size), draw(random, random.IntN(100)), draw(random, random.IntN(100))
		derived, err := hkdf.Key(sha256.New, secret, salt, string(info), max(1+size, size/99*255*sha256.Size))
		crig.Must(t, err)
		lines = append(lines, fmt.Sprintf("hkdf,%x,%x,%x,%x", salt, secret, info, derived))
	}
	return lines
}

func TestPrimitivesAgreeWithGo(t *testing.T) {
	lines, file := cryptoCases(t), kit.Path("crypto.txt")
	crig.Must(t, os.WriteFile(file, []byte(strings.Join(lines, "\n")), 0o600))
	onEachRuntime(t, func(t *testing.T, runtime string) {
		startDriver(t, runtime, "crypto", file).ExpectInOrder(fmt.Sprint("checked ", len(lines)), "done")
	})
}
