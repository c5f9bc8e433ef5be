package seal

import (
	"bytes"
	"errors"
	"io"
	"time"

	"github.com/flynn/noise"
)

const requestInterval = 250 * time.Millisecond

// ErrWeakKey means a public key of low order, under which nothing would be secret.
var ErrWeakKey = errors.New("the relay's key is not one that throng keygen makes")

// An Initiator is a player's side of the handshake.
type Initiator struct {
	relay     PublicKey
	ephemeral [keySize]byte
	state     *noise.HandshakeState
	request   Request
	hasCookie bool
	dueAt     time.Time
	refusal   uint8
}

// NewInitiator starts a handshake, whose first Request is due at once.
func NewInitiator(relay PublicKey, id TunnelID, random io.Reader, now time.Time) (*Initiator, error) {
	i := &Initiator{relay: relay, dueAt: now}
	if _, err := io.ReadFull(random, i.ephemeral[:]); err != nil {
		return nil, err
	}
	keyID := relay.ID()
	copy(i.request[:], append(append(appendHeader(nil, KindRequest, id), version, suite), keyID[:]...))
	if err := i.start(); err != nil {
		return nil, ErrWeakKey
	}
	return i, nil
}

func (i *Initiator) start() error {
	i.state = newHandshake(i.relay, nil, i.request.prologue(), bytes.NewReader(i.ephemeral[:]))
	message, _, _, err := i.state.WriteMessage(nil, nil)
	copy(i.request[messageAt:], message)
	return err
}

// Deadline returns when Request is next due.
func (i *Initiator) Deadline() time.Time { return i.dueAt }

// Request returns the datagram to send, or nil if none is due.
func (i *Initiator) Request(now time.Time) []byte {
	if now.Before(i.dueAt) {
		return nil
	}
	i.dueAt = now.Add(requestInterval)
	return i.request[:]
}

// Receive takes a datagram with the handshake's tunnel id. A good Reply gives the tunnel, and the Initiator is then
// of no more use.
func (i *Initiator) Receive(datagram []byte, now time.Time) (*Tunnel, error) {
	kind, id, ok := Header(datagram)
	if !ok || id != i.request.tunnel() {
		return nil, ErrMalformed
	}
	switch body := datagram[headerSize:]; {
	case kind == KindCookie && len(body) == cookieSize:
		copy(i.request[cookieAt:], body)
		if !i.hasCookie { // only once, or forged cookies would set the pace
			i.hasCookie, i.dueAt = true, now
		}
	case kind == KindRefusal && len(body) == 1:
		i.refusal = body[0]
	case kind == KindReply && len(body) == messageSize:
		_, toRelay, toPlayer, err := i.state.ReadMessage(nil, body)
		if err != nil {
			_ = i.start() // Noise gives a state up after a failure; this worked before, and makes the same Request
			return nil, ErrForged
		}
		return newTunnel(id, toRelay.UnsafeKey(), toPlayer.UnsafeKey()), nil
	default:
		return nil, ErrMalformed
	}
	return nil, nil
}

// Refusal returns the reason of the latest Refusal, or 0. Anyone on the path could have sent it.
func (i *Initiator) Refusal() uint8 { return i.refusal }
