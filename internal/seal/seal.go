// Package seal encrypts whole ENet datagrams, as "Sealing" in docs/protocol.md describes. It owns no socket, clock or
// lock.
//
//	player                                relay
//	NewInitiator   ── Request ─────────▶  ParseRequest, Cookies.Check
//	               ◀─────────── Cookie ──
//	               ── Request ─────────▶  ParseRequest, Cookies.Check, Request.Answer
//	Receive        ◀──────────── Reply ──
//	Sealer.Seal    ── Data ────────────▶  Opener.Open, and the same the other way
package seal

import "errors"

// Kind is a datagram's first byte. To ENet its two top bits would mean compression, which is never on.
type Kind uint8

// The kinds.
const (
	KindData Kind = 0xF0 + iota
	KindRequest
	KindCookie
	KindReply
	KindRefusal
)

// A TunnelID tells apart the tunnels between two addresses. The player chooses it, below MaxTunnels.
type TunnelID uint32

const (
	// MaxTunnels is the number of ids.
	MaxTunnels = 1 << 24
	// Overhead is how much longer a Data datagram is than what it holds.
	Overhead = dataHeaderSize + tagSize

	headerSize = 4
	tagSize    = 16
)

// Errors for a datagram that is dropped. None of them changes any state.
var (
	ErrMalformed = errors.New("seal: malformed datagram")
	ErrVersion   = errors.New("seal: another version or suite")
	ErrForged    = errors.New("seal: the datagram was changed, or made with another key")
	ErrReplayed  = errors.New("seal: the datagram has come before, or is too old to tell")
)

// Header reads what every datagram starts with. It returns false for one that is not of this package.
//
//	kind:1 | tunnel:3
func Header(datagram []byte) (Kind, TunnelID, bool) {
	if len(datagram) < headerSize || Kind(datagram[0]) < KindData || Kind(datagram[0]) > KindRefusal {
		return 0, 0, false
	}
	return Kind(datagram[0]), TunnelID(datagram[1]) | TunnelID(datagram[2])<<8 | TunnelID(datagram[3])<<16, true
}

func appendHeader(dst []byte, kind Kind, id TunnelID) []byte {
	return append(dst, byte(kind), byte(id), byte(id>>8), byte(id>>16))
}
