package enet

import "encoding/binary"

// A datagram is a header and then commands. All fields are big-endian.
//
//	header   timed:1b compressed:1b session:2b peer:12b | [sent time:2] | [checksum:4 or 8]
//	command  acknowledge:1b unsequenced:1b -:2b kind:4b | channel:1 | reliable sequence:2 | body
//
// The bodies:
//
//	ACKNOWLEDGE          sequence:2 | sent time:2
//	CONNECT              see handshake
//	VERIFY_CONNECT       see handshake
//	DISCONNECT           code:4
//	PING
//	RELIABLE             length:2 | payload
//	UNRELIABLE           unreliable sequence:2 | length:2 | payload
//	UNSEQUENCED          group:2 | length:2 | payload
//	FRAGMENT             see fragment
//	UNRELIABLE_FRAGMENT  see fragment
//	BANDWIDTH_LIMIT      incoming:4 | outgoing:4
//	THROTTLE_CONFIGURE   interval:4 | acceleration:4 | deceleration:4

type kind uint8

const (
	kindPadding kind = iota
	kindAck
	kindConnect
	kindVerify
	kindDisconnect
	kindPing
	kindReliable
	kindUnreliable
	kindFragment
	kindUnsequenced
	kindBandwidth
	kindThrottle
	kindUnreliableFragment
)

// fixedSizes holds each kind's size without its payload, one byte a kind.
const fixedSizes = "\x00\x08\x30\x2c\x08\x04\x06\x08\x18\x08\x0c\x10\x18\x00\x00\x00"

func (k kind) size() int { return int(fixedSizes[k&kindMask]) }

const (
	kindMask        = 0x0F
	flagAcknowledge = 0x80
	flagUnsequenced = 0x40
	unusedFlags     = 0x30
	controlChannel  = 0xFF

	sessionShift = 12
	sessionMask  = 3
	flagBits     = 0xC000
	timeSize     = 2
)

// dialect is the header bit that announces a sent time. The other flag bit means compression.
type dialect uint16

const (
	stock  dialect = 0x8000
	csharp dialect = 0x4000
)

func u16(b []byte) uint16 { return binary.BigEndian.Uint16(b) }
func u32(b []byte) uint32 { return binary.BigEndian.Uint32(b) }

func append16(b []byte, v uint16) []byte { return binary.BigEndian.AppendUint16(b, v) }
func append32(b []byte, v uint32) []byte { return binary.BigEndian.AppendUint32(b, v) }

// PeerID returns the id by which the receiver of a datagram knows its sender.
func PeerID(datagram []byte) (id uint16, ok bool) {
	if len(datagram) < 2 {
		return 0, false
	}
	return u16(datagram) & NoPeer, true
}

// framing is what the two ends of a connection must agree on to read each other's headers.
type framing struct {
	connectID uint32
	dialect   dialect
	checksum  checksum
}

type header struct {
	address  uint16 // session and peer id
	sentTime uint16
	timed    bool
}

func (f framing) headerSize(timed bool) int {
	size := 2 + int(f.checksum)
	if timed {
		size += timeSize
	}
	return size
}

// parse checks a datagram's header, and returns it and the commands.
func (f framing) parse(datagram []byte) (header, []byte, error) {
	if len(datagram) < 2 || len(datagram) > MaxDatagram {
		return header{}, nil, ErrMalformed
	}
	word := u16(datagram)
	if word&flagBits&^uint16(f.dialect) != 0 {
		return header{}, nil, ErrCompressed
	}
	h := header{address: word &^ flagBits, timed: word&uint16(f.dialect) != 0}
	size := f.headerSize(h.timed)
	if len(datagram) < size {
		return h, nil, ErrMalformed
	}
	if h.timed {
		h.sentTime = u16(datagram[2:])
	}
	if f.checksum != noChecksum && !f.verify(datagram, size) {
		return h, nil, ErrChecksum
	}
	return h, datagram[size:], nil
}

// appendHeader leaves the checksum for sign to fill in.
func (f framing) appendHeader(b []byte, h header) []byte {
	if h.timed {
		b = append16(append16(b, h.address|uint16(f.dialect)), h.sentTime)
	} else {
		b = append16(b, h.address)
	}
	for range f.checksum / 4 {
		b = append32(b, 0)
	}
	return b
}

// command is one whole command, payload included, whose length nextCommand has checked.
type command []byte

func (c command) kind() kind      { return kind(c[0] & kindMask) }
func (c command) wantsAck() bool  { return c[0]&flagAcknowledge != 0 }
func (c command) channel() uint8  { return c[1] }
func (c command) seq() uint16     { return u16(c[2:]) }
func (c command) payload() []byte { return c[c.kind().size():len(c):len(c)] }

// subSeq is the body's first field: an unreliable sequence number, a group, a reliable
// packet's first sequence number, or the number that is acknowledged.
func (c command) subSeq() uint16 { return u16(c[4:]) }

// nextCommand splits off the first command. It returns nil at the end or at padding.
func nextCommand(b []byte) (c command, rest []byte, err error) {
	if len(b) == 0 || b[0] == byte(kindPadding) {
		return nil, nil, nil
	}
	k := kind(b[0] & kindMask)
	size := k.size()
	if size == 0 || size > len(b) {
		return nil, nil, ErrMalformed
	}
	switch k {
	case kindReliable:
		size += int(u16(b[4:]))
	case kindUnreliable, kindUnsequenced, kindFragment, kindUnreliableFragment:
		size += int(u16(b[6:]))
	}
	if size > len(b) {
		return nil, nil, ErrMalformed
	}
	return command(b[:size]), b[size:], nil
}

func appendCommand(b []byte, k kind, flags, channel uint8, seq uint16) []byte {
	return append(b, byte(k)|flags, channel, byte(seq>>8), byte(seq))
}

// ack names a reliable command, and echoes the sent time of the datagram that brought it.
type ack struct {
	seq, sentTime uint16
	channel       uint8
}

func (c command) ack() ack { return ack{c.subSeq(), u16(c[6:]), c.channel()} }

func (a ack) append(b []byte) []byte {
	return append16(append16(appendCommand(b, kindAck, 0, a.channel, a.seq), a.seq), a.sentTime)
}

// fragment places a payload in its packet.
//
//	sub-sequence:2 | length:2 | count:4 | index:4 | total:4 | offset:4 | payload
type fragment struct{ count, index, total, offset uint32 }

func (c command) fragment() fragment {
	return fragment{u32(c[8:]), u32(c[12:]), u32(c[16:]), u32(c[20:])}
}

func (f fragment) append(b []byte) []byte {
	return append32(append32(append32(append32(b, f.count), f.index), f.total), f.offset)
}

func (f fragment) holds(payload []byte) bool {
	return f.index < f.count && f.count <= f.total && len(payload) > 0 &&
		uint64(f.offset)+uint64(len(payload)) <= uint64(f.total)
}

// throttle is libenet's rule for dropping its own unreliable packets as its round trip grows.
type throttle struct{ interval, acceleration, deceleration uint32 }

func throttleOff() throttle { return throttle{5000, 32, 0} }

func (t throttle) append(b []byte) []byte {
	return append32(append32(append32(b, t.interval), t.acceleration), t.deceleration)
}

// handshake is the body of CONNECT, which data:4 follows, and of VERIFY_CONNECT.
//
//	sender's id:2 | session to the client:1 | session to the server:1 | mtu:4 | window:4 |
//	channels:4 | bandwidth in:4 | bandwidth out:4 | throttle:12 | connect id:4
type handshake struct {
	id                 uint16
	toClient, toServer uint8
	mtu, channels      uint32
	throttle           throttle
	connectID          uint32
}

func (c command) handshake() (h handshake, ok bool) {
	h = handshake{
		id: u16(c[4:]), toClient: c[6], toServer: c[7],
		mtu: min(max(u32(c[8:]), MinMTU), MaxDatagram), channels: u32(c[16:]),
		throttle:  throttle{u32(c[28:]), u32(c[32:]), u32(c[36:])},
		connectID: u32(c[40:]),
	}
	return h, h.id < NoPeer && h.channels >= 1 && h.channels <= MaxChannels
}

func (h handshake) append(b []byte) []byte {
	b = append(append16(b, h.id), h.toClient, h.toServer)
	b = append32(append32(append32(b, h.mtu), maxWindow), h.channels)
	b = append32(append32(b, 0), 0) // no bandwidth limits
	return append32(h.throttle.append(b), h.connectID)
}

func address(id uint16, session uint8) uint16 {
	return id | uint16(session&sessionMask)<<sessionShift
}
