// Package webconn is what both ends of a browser's connection share: the frames on its stream, the protocol that
// confirms them, and the goroutines that wait for a WebSocket or a WebTransport session so that nobody else does.
//
//	Send → End → Pump → Link ··· Link → End → packets
//
// The stream is a run of frames, wherever WebSocket's messages happen to cut it:
//
//	kind:u8 | length:var | body
package webconn

import (
	"encoding/binary"
	"errors"
	"math"
)

// The kinds of frame. Others are skipped.
const (
	kindReliable   = 1 // a packet
	kindUnreliable = 2 // a packet that its sender was free to drop
	kindPing       = 3 // number:var
	kindPong       = 4 // number:var, of the latest Ping, which confirms all that came before that
	kindClose      = 5 // code:var
)

const maxVar = 5

var (
	errMalformed = errors.New("a frame is malformed")
	errTooLarge  = errors.New("a frame is too large")
)

type frame struct {
	kind uint8
	body []byte
}

func appendFrame(dst []byte, kind uint8, body []byte) []byte {
	return append(binary.AppendUvarint(append(dst, kind), uint64(len(body))), body...)
}

func appendNumber(dst []byte, kind uint8, number uint32) []byte {
	var body [maxVar]byte
	return appendFrame(dst, kind, binary.AppendUvarint(body[:0], uint64(number)))
}

// parseFrame returns the first frame of b and its size, which is 0 if it has not all come.
func parseFrame(b []byte, maxBody int) (f frame, size int, err error) {
	if len(b) < 2 {
		return f, 0, nil
	}
	length, n := binary.Uvarint(b[1:min(len(b), 1+maxVar)])
	switch {
	case n <= 0 && len(b) > maxVar:
		return f, 0, errMalformed
	case length > uint64(maxBody):
		return f, 0, errTooLarge
	case n <= 0 || len(b) < 1+n+int(length):
		return f, 0, nil
	}
	size = 1 + n + int(length)
	return frame{b[0], b[1+n : size]}, size, nil
}

func (f frame) number() (uint32, error) {
	number, n := binary.Uvarint(f.body)
	if n <= 0 || n > maxVar || n != len(f.body) || number > math.MaxUint32 {
		return 0, errMalformed
	}
	return uint32(number), nil
}

// Path is where a relay's web port takes players, and answers a plain GET with a Discovery.
const Path = "/throng/v1"

// Discovery tells a player how to reach the relay by WebTransport.
type Discovery struct {
	WebTransport bool `json:"webtransport"`
	// CertificateHashes are SHA-256, in hex. With none, the certificate is checked as any site's is.
	CertificateHashes []string `json:"certificate_hashes"`
}
