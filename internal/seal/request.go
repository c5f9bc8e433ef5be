package seal

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"hash"
	"io"
	"net/netip"
	"time"
)

// The handshake. No answer is longer than a Request.
//
//	Request  kind:1 | tunnel:3 | version:1 | suite:1 | key id:4 | Noise's first message:48 | cookie:16
//	Cookie   kind:1 | tunnel:3 | cookie:16
//	Reply    kind:1 | tunnel:3 | Noise's second message:48
//	Refusal  kind:1 | tunnel:3 | reason:1
const (
	version, suite = 1, 1

	keyIDAt     = headerSize + 2
	messageAt   = keyIDAt + len(KeyID{})
	messageSize = keySize + tagSize
	cookieAt    = messageAt + messageSize
	cookieSize  = 16
	requestSize = cookieAt + cookieSize
)

// A Request opens a tunnel.
type Request [requestSize]byte

// ParseRequest checks a datagram of KindRequest.
func ParseRequest(datagram []byte) (*Request, error) {
	switch {
	case len(datagram) < requestSize || Kind(datagram[0]) != KindRequest:
		return nil, ErrMalformed
	case datagram[headerSize] != version || datagram[headerSize+1] != suite:
		return nil, ErrVersion
	case len(datagram) > requestSize:
		return nil, ErrMalformed
	}
	return (*Request)(datagram), nil
}

// KeyID names the key that the player has.
func (r *Request) KeyID() KeyID { return KeyID(r[keyIDAt:]) }

// Repeats says whether two requests are the same but for their cookies.
func (r *Request) Repeats(other *Request) bool {
	return [cookieAt]byte(r[:]) == [cookieAt]byte(other[:])
}

func (r *Request) tunnel() TunnelID {
	_, id, _ := Header(r[:])
	return id
}

func (r *Request) prologue() []byte { return append([]byte("THRG"), r[:messageAt]...) }

// Answer does the relay's Diffie-Hellman, and returns the Reply and the relay's end of the tunnel.
func (r *Request) Answer(key *PrivateKey, random io.Reader) (reply []byte, t *Tunnel, err error) {
	state := newHandshake(key.Public(), key, r.prologue(), random)
	if _, _, _, err := state.ReadMessage(nil, r[messageAt:cookieAt]); err != nil {
		return nil, nil, ErrForged
	}
	reply, toRelay, toPlayer, err := state.WriteMessage(appendHeader(nil, KindReply, r.tunnel()), nil)
	if err != nil {
		return nil, nil, err
	}
	return reply, newTunnel(r.tunnel(), toPlayer.UnsafeKey(), toRelay.UnsafeKey()), nil
}

// AppendRefusal appends the answer to a Request that the relay cannot serve.
func AppendRefusal(dst []byte, id TunnelID, reason uint8) []byte {
	return append(appendHeader(dst, KindRefusal, id), reason)
}

// cookiePeriod is the least that a cookie lasts, and half of the most.
const cookiePeriod = 10 * time.Second

// Cookies prove a player's address, with nothing kept for it. A cookie is good for one request between two addresses.
type Cookies struct {
	mac     hash.Hash
	scratch []byte
}

// NewCookies returns Cookies with a secret of their own.
func NewCookies() *Cookies {
	secret := make([]byte, sha256.Size)
	_, _ = rand.Read(secret) // it never fails
	return &Cookies{mac: hmac.New(sha256.New, secret)}
}

// Check says whether a request has its cookie. If not, it appends the Cookie datagram to answer with.
func (c *Cookies) Check(dst []byte, r *Request, local, from netip.AddrPort, now time.Time) (answer []byte, proved bool) {
	period := now.UnixNano() / int64(cookiePeriod)
	if hmac.Equal(r[cookieAt:], c.cookie(r, local, from, period-1)) {
		return dst, true
	}
	cookie := c.cookie(r, local, from, period)
	if hmac.Equal(r[cookieAt:], cookie) {
		return dst, true
	}
	return append(appendHeader(dst, KindCookie, r.tunnel()), cookie...), false
}

func (c *Cookies) cookie(r *Request, local, from netip.AddrPort, period int64) []byte {
	b := binary.LittleEndian.AppendUint64(c.scratch[:0], uint64(period))
	for _, address := range [...]netip.AddrPort{local, from} {
		ip := address.Addr().As16()
		b = binary.LittleEndian.AppendUint16(append(b, ip[:]...), address.Port())
	}
	b = append(b, r[:cookieAt]...)
	c.mac.Reset()
	c.mac.Write(b)
	c.scratch = c.mac.Sum(b[:0])
	return c.scratch[:cookieSize]
}
