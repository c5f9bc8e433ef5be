// Package enet speaks the ENet 1.3 wire protocol, as either end of a connection.
//
// It owns no socket, clock or lock. The caller hands datagrams to [Peer.Receive], queues
// packets with [Peer.Send], and by [Peer.Deadline] calls [Peer.Flush] and [Peer.Seal] and
// writes out the [Batch]. Connections begin with [Dial] or at an [Acceptor].
package enet

import (
	"cmp"
	"errors"
	"time"
)

const (
	// MaxDatagram is the largest UDP payload that either end may send.
	MaxDatagram = 4096
	// MinMTU is the smallest MTU that ENet allows.
	MinMTU = 576
	// MaxChannels is the most channels that a connection can have.
	MaxChannels = 255
	// NoPeer is the id in the header of a CONNECT, whose sender has not been given one yet.
	NoPeer = 0xFFF
)

// Errors of Receive. None of them ends the connection.
var (
	ErrMalformed  = errors.New("enet: malformed datagram")
	ErrForeign    = errors.New("enet: datagram of another connection")
	ErrChecksum   = errors.New("enet: wrong checksum")
	ErrCompressed = errors.New("enet: compressed datagram; turn compression off at the sender")
)

// Errors of Send. The packet is not queued.
var (
	ErrClosed   = errors.New("enet: connection is closing or closed")
	ErrChannel  = errors.New("enet: no such channel")
	ErrTooLarge = errors.New("enet: packet needs more than 20,000 fragments")
	ErrFull     = errors.New("enet: more than 1 GiB is queued")
)

// Mode says how a packet is delivered. An Unreliable or Unsequenced packet that does not
// fit one datagram travels as unreliable fragments, and arrives as Unreliable.
type Mode uint8

const (
	// Reliable packets arrive once, and in order within their channel.
	Reliable Mode = iota
	// Unreliable packets may be lost, but never arrive out of their channel's order. The
	// 65,536th in a row goes as Reliable, because their sequence number cannot wrap.
	Unreliable
	// Unsequenced packets arrive at most once, in any order.
	Unsequenced
)

// Handler takes the packets that a Peer receives. It may call Send and the Disconnect methods.
type Handler interface {
	// Packet must not keep data past the call.
	Packet(channel uint8, mode Mode, data []byte)
}

// Config is shared by peers and must not change once in use. Zero fields get defaults.
type Config struct {
	// MTU is the largest UDP payload to send (1200). The peer's is used if it is smaller.
	MTU int
	// Overhead is what the caller adds to each datagram. It counts towards the MTU.
	Overhead int
	// MaxPacket is the largest incoming packet (32 MiB). A larger one is CauseTooLarge.
	MaxPacket int
	// TooLargeCode is the code of the DISCONNECT that answers a larger one.
	TooLargeCode uint32
	// MaxPending bounds the bytes held for reordering (4 MiB). Past it,
	// early data is left unacknowledged, while the fragments of reliable packets
	// may take about twice MaxPacket more, over all channels.
	MaxPending int
	// Timeout ends a connection that is silent, or acknowledges nothing, for this long (10 s).
	Timeout time.Duration
	// AckDelay is how long a few acknowledgements may wait for other data (none).
	AckDelay time.Duration
	// PingInterval is the longest time without a reliable command (500 ms).
	PingInterval time.Duration
	// Checksum adds libenet's CRC-32 to every datagram, or ENet-CSharp's CRC-64 for a client that
	// connects with that. Both ends must agree on whether there is one.
	Checksum bool
	// Probe keeps datagrams to MinMTU until a larger size is seen to arrive, and falls back from a
	// size that stops arriving. See NarrowedTo and Stuck.
	Probe bool
}

func (c *Config) mtu() int               { return clampMTU(cmp.Or(c.MTU, 1200)) }
func (c *Config) maxPacket() int         { return cmp.Or(c.MaxPacket, 32<<20) }
func (c *Config) maxPending() int        { return cmp.Or(c.MaxPending, 4<<20) }
func (c *Config) timeout() time.Duration { return cmp.Or(c.Timeout, 10*time.Second) }

func (c *Config) pingInterval() time.Duration {
	return cmp.Or(c.PingInterval, 500*time.Millisecond)
}

func clampMTU(mtu int) int { return min(max(mtu, MinMTU), MaxDatagram) }

// State is the stage of a connection's life.
type State uint8

// The states, in the order that a connection passes through them.
const (
	Connecting State = iota
	Connected
	Disconnecting
	Closed
)

func (s State) String() string {
	return nameOf(s, "connecting", "connected", "disconnecting", "closed")
}

// Cause says why a connection ends.
type Cause uint8

// The causes.
const (
	CauseNone     Cause = iota
	CauseLocal          // Disconnect or DisconnectNow was called
	CauseRemote         // the peer sent DISCONNECT
	CauseTimeout        // see Config.Timeout
	CauseTooLarge       // see Config.MaxPacket
)

func (c Cause) String() string {
	return nameOf(c, "none", "local", "remote", "timeout", "too_large")
}

func nameOf[T ~uint8](value T, names ...string) string {
	if int(value) >= len(names) {
		return "invalid"
	}
	return names[value]
}

// Stats describes the path to a peer. Round trips include the peer's delay in
// acknowledging, and are zero until one has been measured.
type Stats struct {
	RTT, MinRTT time.Duration
	// LatestRTT is the last sample, which shows a growing queue seconds before RTT does.
	LatestRTT time.Duration
	// Loss is the share of resends among recent reliable commands.
	Loss float32
	// Sent counts transmissions of reliable commands, and Resent those that were repeats.
	Sent, Resent uint64
}
