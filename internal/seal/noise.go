package seal

import (
	"crypto/ecdh"
	"crypto/subtle"
	"io"

	"github.com/flynn/noise"
)

// newHandshake starts Noise_NK_25519_ChaChaPoly_SHA256. The player has no private key, and passes nil.
func newHandshake(relay PublicKey, private *PrivateKey, prologue []byte, random io.Reader) *noise.HandshakeState {
	dh := &x25519{}
	config := noise.Config{
		CipherSuite: noise.NewCipherSuite(dh, noise.CipherChaChaPoly, noise.HashSHA256),
		Pattern:     noise.HandshakeNK, Prologue: prologue, Random: random, Initiator: private == nil,
	}
	if private == nil {
		config.PeerStatic = relay[:]
	} else {
		dh.static = private.key
		config.StaticKeypair = noise.DHKey{Private: private.key.Bytes(), Public: relay[:]}
	}
	state, _ := noise.NewHandshakeState(config) // it fails only over a pre-shared key
	return state
}

// x25519 is noise.DH25519 at half the cost: that one derives the public key again for every exchange.
type x25519 struct {
	static, ephemeral *ecdh.PrivateKey
	ephemeralPrivate  []byte
}

func (*x25519) DHLen() int     { return keySize }
func (*x25519) DHName() string { return "25519" }

func (x *x25519) GenerateKeypair(random io.Reader) (noise.DHKey, error) {
	x.ephemeralPrivate = make([]byte, keySize)
	_, err := io.ReadFull(random, x.ephemeralPrivate)
	if err == nil {
		x.ephemeral, err = ecdh.X25519().NewPrivateKey(x.ephemeralPrivate)
	}
	if err != nil {
		return noise.DHKey{}, err
	}
	return noise.DHKey{Private: x.ephemeralPrivate, Public: x.ephemeral.PublicKey().Bytes()}, nil
}

func (x *x25519) DH(private, public []byte) ([]byte, error) {
	peer, err := ecdh.X25519().NewPublicKey(public)
	if err != nil {
		return nil, err
	}
	if subtle.ConstantTimeCompare(private, x.ephemeralPrivate) == 1 {
		return x.ephemeral.ECDH(peer)
	}
	return x.static.ECDH(peer)
}
