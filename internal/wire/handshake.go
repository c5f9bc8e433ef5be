package wire

import (
	"crypto/hmac"
	"crypto/sha256"
)

// The cell link opens with LinkHello, Challenge, Proof and LinkAttached. Their Append functions
// write the length too, and their Parse functions take a body that NextMessage returned.
// In place of either of its own the relay may send EventClose.
const (
	kindChallenge    = 1
	kindProof        = 2
	kindLinkAttached = 2
)

// Nonce makes one handshake's proofs useless in another.
type Nonce = [16]byte

// The roles of MAC.
const (
	RoleCell  = "cell"
	RoleRelay = "relay"
)

// MAC returns the proof that one end knows the secret, which is empty without a secret.
// Compare it with hmac.Equal.
func MAC(secret []byte, role string, relayNonce, cellNonce Nonce) []byte {
	if len(secret) == 0 {
		return nil
	}
	mac := hmac.New(sha256.New, secret)
	mac.Write([]byte(role))
	mac.Write(relayNonce[:])
	mac.Write(cellNonce[:])
	return mac.Sum(nil)
}

// Greeting is the content of the cell's Hello and of the relay's Challenge.
//
//	1 | "THRG" | version:var capabilities:var nonce:[16]    Hello
//	1 |          version:var capabilities:var nonce:[16]    Challenge
type Greeting struct {
	Capabilities uint32
	Nonce        Nonce
}

func (g *Greeting) code(c *codec) {
	c.greeting(&g.Capabilities)
	c.array(g.Nonce[:])
}

// AppendLinkHello appends the cell's first message.
func AppendLinkHello(dst []byte, g Greeting) []byte {
	c := openFrame(dst)
	c.opening()
	g.code(&c)
	return c.closeFrame(len(dst))
}

// ParseLinkHello returns ErrVersion for anything that does not start as this version's Hello.
func ParseLinkHello(body []byte) (g Greeting, err error) {
	c := codec{b: body}
	c.opening()
	g.code(&c)
	return g, c.end()
}

// AppendChallenge appends the relay's first message.
func AppendChallenge(dst []byte, g Greeting) []byte {
	c := openFrame(dst)
	c.kind(kindChallenge)
	g.code(&c)
	return c.closeFrame(len(dst))
}

// ParseChallenge reads the relay's first message.
func ParseChallenge(body []byte) (g Greeting, err error) {
	c := codec{b: body}
	c.kind(kindChallenge)
	g.code(&c)
	return g, c.end()
}

// AppendProof appends the cell's second message.
//
//	2 | mac:bytes
func AppendProof(dst, mac []byte) []byte {
	c := openFrame(dst)
	c.kind(kindProof)
	c.bytes(&mac, sha256.Size, "mac")
	return c.closeFrame(len(dst))
}

// ParseProof reads the cell's second message.
func ParseProof(body []byte) (mac []byte, err error) {
	c := codec{b: body}
	c.kind(kindProof)
	c.bytes(&mac, sha256.Size, "mac")
	return mac, c.end()
}

// LinkAttached ends the handshake.
//
//	2 | plain:u8 mac:bytes zone:text
type LinkAttached struct {
	Plain     bool
	MAC, Zone []byte
}

func (a *LinkAttached) code(c *codec) {
	c.kind(kindLinkAttached)
	c.boolean(&a.Plain)
	c.bytes(&a.MAC, sha256.Size, "mac")
	c.text(&a.Zone, counted, "zone")
}

// AppendLinkAttached appends the relay's second message.
func AppendLinkAttached(dst []byte, a LinkAttached) []byte {
	c := openFrame(dst)
	a.code(&c)
	return c.closeFrame(len(dst))
}

// ParseLinkAttached reads the relay's second message.
func ParseLinkAttached(body []byte) (a LinkAttached, err error) {
	c := codec{b: body}
	a.code(&c)
	return a, c.end()
}
