package enet

import (
	cryptorand "crypto/rand"
	"errors"
	"io"
	"math/rand/v2"
	"net/netip"
	"time"
)

// maxProbes bounds the search for a free id at one address.
const maxProbes = 64

// Verdict is what an Acceptor made of a datagram.
type Verdict uint8

// The verdicts.
const (
	Answered         Verdict = iota // part of a handshake that is not complete
	Accepted                        // the client proved its address
	Garbage                         // not ENet
	Unknown                         // of no handshake in progress
	Compressed                      // the client seems to compress
	ChecksumMismatch                // one end uses a checksum and the other does not
)

func (v Verdict) String() string {
	return nameOf(v, "answered", "accepted", "garbage", "unknown", "compressed", "checksum_mismatch")
}

// Known tells an Acceptor of the caller's peers, which it keys on address and PeerID.
type Known interface {
	Taken(from netip.AddrPort, id uint16) bool
}

// Acceptor is the server's side of the handshake. It answers CONNECT once, with a cookie in
// the two fields that an acknowledgement echoes, and makes a Peer only when the echo comes.
// It is not safe for concurrent use.
type Acceptor struct {
	// PathLimit, if set, gives the largest datagram that may reach an address. The client is told
	// no larger an MTU, which is the only way to lower the size of what it sends.
	PathLimit func(to netip.Addr, now time.Time) int

	cfg      *Config
	random   *rand.ChaCha8
	capacity int
	attempts []attempt // a ring
	oldest   int
	index    map[attemptKey]int
}

type attemptKey struct {
	local, from netip.AddrPort
	id          uint16
}

type attempt struct {
	key      attemptKey
	began    time.Time
	offer    handshake // as the client is told it
	framing  framing
	cookie   ack
	data     uint32
	remoteID uint16
	repeated bool // the cookie went more than once, so its echo measures no round trip
	accepted bool // kept to recognise late copies of the CONNECT
}

// NewAcceptor returns an Acceptor that remembers the latest capacity handshakes. Cookies are
// seeded from random, or from the system's generator if that is nil or fails.
func NewAcceptor(cfg *Config, capacity int, random io.Reader) *Acceptor {
	var seed [32]byte
	_, _ = cryptorand.Read(seed[:]) // documented never to fail
	if random != nil {
		_, _ = io.ReadFull(random, seed[:])
	}
	return &Acceptor{cfg: cfg, random: rand.NewChaCha8(seed), capacity: max(capacity, 1), index: map[attemptKey]int{}}
}

// Receive takes a datagram that matches no Peer, heard on the socket local. It appends any
// answer, which is never longer than the datagram, to reply and returns that as out. With
// Accepted it returns the new Peer, to which the caller must give the same datagram.
func (a *Acceptor) Receive(reply []byte, local, from netip.AddrPort, datagram []byte, now time.Time, known Known) (out []byte, p *Peer, v Verdict) {
	id, ok := PeerID(datagram)
	if !ok {
		return reply, nil, Garbage
	}
	key := attemptKey{local, from, id}
	if id == NoPeer {
		out, v = a.receiveConnect(reply, key, datagram, now, known)
		return out, nil, v
	}
	if at := a.find(key, now); at != nil && !at.accepted {
		return a.receiveHalfOpen(reply, at, datagram, now)
	}
	if !plausible(datagram) {
		return reply, nil, Garbage
	}
	return reply, nil, Unknown
}

func (a *Acceptor) receiveConnect(reply []byte, key attemptKey, datagram []byte, now time.Time, known Known) ([]byte, Verdict) {
	f, c := parseConnect(datagram, a.cfg.Checksum)
	if c == nil {
		return reply, diagnose(datagram, a.cfg.Checksum)
	}
	request, _ := c.handshake()
	if a.PathLimit != nil {
		request.mtu = min(request.mtu, uint32(clampMTU(a.PathLimit(key.from.Addr(), now))))
	}
	f.connectID = request.connectID
	// A repeated CONNECT tries the same ids in the same order, and so finds its attempt.
	for probe := range uint32(maxProbes) {
		key.id = uint16((request.connectID%NoPeer + probe*1021 + uint32(request.id)*67) % NoPeer)
		at, taken := a.find(key, now), known != nil && known.Taken(key.from, key.id)
		same := at != nil && at.framing == f && at.remoteID == request.id
		switch {
		case same && at.accepted && taken:
			return reply, Answered
		case same && !at.accepted && !taken:
			at.repeated = true
			return at.appendVerify(reply), Answered
		case at == nil && !taken:
			return a.begin(key, f, request, u32(c[44:]), now).appendVerify(reply), Answered
		}
	}
	return reply, Unknown
}

// parseConnect finds a CONNECT with no checksum, or with one of either kind.
func parseConnect(datagram []byte, summed bool) (framing, command) {
	f := framing{dialect: dialect(u16(datagram) & flagBits)}
	if !summed {
		return f, f.parseConnect(datagram)
	}
	f.checksum = crc32Sum
	if c := f.parseConnect(datagram); c != nil {
		return f, c
	}
	f.checksum = crc64Sum
	return f, f.parseConnect(datagram)
}

func (f framing) parseConnect(datagram []byte) command {
	if f.dialect != stock && f.dialect != csharp {
		return nil
	}
	_, commands, err := f.parse(datagram)
	if err != nil {
		return nil
	}
	c, _, _ := nextCommand(commands)
	if c == nil || c.kind() != kindConnect || !c.wantsAck() {
		return nil
	}
	if _, ok := c.handshake(); !ok {
		return nil
	}
	return c
}

// diagnose guesses why a datagram for NoPeer is not a CONNECT.
func diagnose(datagram []byte, summed bool) Verdict {
	const shortest, longest = 12, 56 // libenet compresses only where that saves bytes
	if u16(datagram)&flagBits == flagBits && len(datagram) >= shortest && len(datagram) < longest {
		return Compressed
	}
	if _, c := parseConnect(datagram, !summed); c != nil {
		return ChecksumMismatch
	}
	return Garbage
}

// plausible says whether a datagram could belong to a connection that has been forgotten.
func plausible(datagram []byte) bool {
	f := framing{dialect: stock}
	if u16(datagram)&flagBits == uint16(csharp) {
		f.dialect = csharp
	}
	_, commands, err := f.parse(datagram)
	for _, size := range [...]checksum{noChecksum, crc32Sum, crc64Sum} {
		if err == nil && len(commands) > int(size) && wellFormed(commands[size:]) {
			return true
		}
	}
	return false
}

func wellFormed(commands []byte) bool {
	c, commands, err := nextCommand(commands)
	if c == nil {
		return false
	}
	for c != nil && c[0]&unusedFlags == 0 {
		c, commands, err = nextCommand(commands)
	}
	return c == nil && err == nil
}

func (a *Acceptor) find(key attemptKey, now time.Time) *attempt {
	if i, ok := a.index[key]; ok && now.Sub(a.attempts[i].began) < a.cfg.timeout() {
		return &a.attempts[i]
	}
	return nil
}

// begin records an attempt, in the place of the oldest if the table is full.
func (a *Acceptor) begin(key attemptKey, f framing, request handshake, data uint32, now time.Time) *attempt {
	i := len(a.attempts)
	if i < a.capacity {
		a.attempts = append(a.attempts, attempt{})
	} else {
		i, a.oldest = a.oldest, (a.oldest+1)%a.capacity
		// An attempt that expired may have lost its key to a later one.
		if old := a.attempts[i].key; a.index[old] == i {
			delete(a.index, old)
		}
	}
	offer := request
	offer.id, offer.mtu = key.id, min(request.mtu, uint32(a.cfg.mtu()))
	// New sessions tell this connection from the last one in the client's slot.
	offer.toClient, offer.toServer = (request.toClient+1)&sessionMask, (request.toServer+1)&sessionMask
	cookie := a.random.Uint64()
	a.attempts[i] = attempt{
		key: key, began: now, offer: offer, framing: f, data: data, remoteID: request.id,
		cookie: ack{uint16(cookie), uint16(cookie >> 16), controlChannel},
	}
	a.index[key] = i
	return &a.attempts[i]
}

func (a *Acceptor) receiveHalfOpen(reply []byte, at *attempt, datagram []byte, now time.Time) ([]byte, *Peer, Verdict) {
	head, commands, err := at.framing.parse(datagram)
	switch {
	case errors.Is(err, ErrCompressed):
		return reply, nil, Compressed
	case err != nil || !wellFormed(commands):
		return reply, nil, Garbage
	case head.address != address(at.key.id, at.offer.toServer):
		return reply, nil, Unknown
	}
	for c, rest, _ := nextCommand(commands); c != nil; c, rest, _ = nextCommand(rest) {
		if c.kind() == kindAck && c.ack() == at.cookie {
			return reply, a.accept(at, now), Accepted
		}
		if c.kind() == kindDisconnect && c.wantsAck() && head.timed {
			return at.appendAck(reply, ack{c.seq(), head.sentTime, c.channel()}), nil, Answered
		}
	}
	// The client no longer repeats CONNECT, and its echo was lost: ask for it again.
	if len(datagram) >= at.framing.headerSize(true)+kindPing.size() {
		at.repeated = true
		reply = at.appendCookie(reply, kindPing)
	}
	return reply, nil, Answered
}

func (a *Acceptor) accept(at *attempt, now time.Time) *Peer {
	at.accepted = true
	p := newPeer(a.cfg, now, at.framing)
	p.state, p.connectData = Connected, at.data
	p.inAddress, p.outAddress = address(at.key.id, at.offer.toServer), at.clientAddress()
	p.channels = uint8(at.offer.channels)
	p.table.control.outSeq = at.cookie.seq
	p.agree(uint16(at.offer.mtu))
	if !at.repeated {
		p.path.measure(max(now.Sub(at.began), 0))
	}
	p.out.queueControl(&p.table.control, kindThrottle)
	return p
}

func (at *attempt) clientAddress() uint16 { return address(at.remoteID, at.offer.toClient) }

func (at *attempt) appendVerify(b []byte) []byte { return at.appendCookie(b, kindVerify) }

func (at *attempt) appendCookie(b []byte, k kind) []byte {
	start := len(b)
	b = at.framing.appendHeader(b, header{at.clientAddress(), at.cookie.sentTime, true})
	b = appendCommand(b, k, flagAcknowledge, controlChannel, at.cookie.seq)
	if k == kindVerify {
		b = at.offer.append(b)
	}
	at.framing.sign(b[start:])
	return b
}

func (at *attempt) appendAck(b []byte, a ack) []byte {
	start := len(b)
	b = a.append(at.framing.appendHeader(b, header{address: at.clientAddress()}))
	at.framing.sign(b[start:])
	return b
}
