package celllink

import (
	"crypto/hmac"
	"crypto/rand"
	"encoding/binary"
	"io"

	"github.com/throng-relay/throng/internal/wire"
)

// handshakeSize is more than any message of the handshake takes.
const handshakeSize = 512

// challenge returns the Attached message for a cell that has proved the secret.
func (l *Link) challenge() ([]byte, error) {
	body, err := l.readHandshake()
	if err != nil {
		return nil, err
	}
	hello, err := wire.ParseLinkHello(body)
	if err != nil {
		return nil, Malformed(err)
	}
	l.Capabilities = hello.Capabilities & wire.CellCapabilities
	ours := wire.Greeting{Capabilities: wire.CellCapabilities}
	_, _ = rand.Read(ours.Nonce[:]) // it cannot fail
	if _, err := l.conn.Write(wire.AppendChallenge(nil, ours)); err != nil {
		return nil, err
	}
	body, err = l.readHandshake()
	if err != nil {
		return nil, err
	}
	proof, err := wire.ParseProof(body)
	if err != nil {
		return nil, Malformed(err)
	}
	o := l.options
	if !hmac.Equal(proof, wire.MAC(o.Secret, wire.RoleCell, ours.Nonce, hello.Nonce)) {
		return nil, &Error{wire.ReasonWrongSecret, "the cell's secret is not the relay's, or only one of them has one"}
	}
	mac := wire.MAC(o.Secret, wire.RoleRelay, ours.Nonce, hello.Nonce)
	return wire.AppendLinkAttached(nil, wire.LinkAttached{Plain: o.Plain, MAC: mac, Zone: []byte(o.Zone)}), nil
}

func (l *Link) readHandshake() ([]byte, error) {
	size, err := binary.ReadUvarint(l.reader)
	if err != nil {
		return nil, err
	}
	if size == 0 || size > handshakeSize {
		return nil, &Error{wire.ReasonVersion, "this is a Throng relay's cell port, and that was no cell's handshake"}
	}
	body := make([]byte, size)
	_, err = io.ReadFull(l.reader, body)
	return body, err
}
