// Package transport is the seam between sessions and the ways in which packets travel. A Conn is called for each
// packet, and never for each state.
//
// A turn writes to a connection in this order, the first four steps under its lock:
//
//	Send             queues packets
//	Flush            puts what is due into the lane's Scratch
//	Reserve, Commit  add unsequenced packets in place
//	Seal
//	Write            hands all of it to the network, and never waits
package transport

import (
	"net/netip"
	"sync"
	"time"

	"github.com/throng-relay/throng/internal/seal"
)

// Mode says how a packet is delivered.
type Mode uint8

// The modes.
const (
	Reliable    Mode = iota // once, and in order within its channel
	Unreliable              // at most once, and never out of its channel's order
	Unsequenced             // at most once, in any order
)

// A Network brings connections to a Server. It is safe for concurrent use.
type Network interface {
	// Listen opens the welcome port. It is called once.
	Listen(server Server) error
	// Addrs lists the addresses of the welcome port.
	Addrs() []netip.AddrPort
	// OpenPort opens a port for one player, whose connections also go to the Server. A port that is taken gives an
	// error that matches ErrInUse.
	OpenPort(local netip.AddrPort) (Port, error)
	// SetKeys gives the keys under which players may seal their connections. One that it no longer lists is kept for
	// as long as sessions need it.
	SetKeys(keys []*seal.PrivateKey)
	// AddSessions changes the count of sessions that need a key, whether or not they have a connection.
	AddSessions(key seal.KeyID, n int)
	// SetContended says whether a fan-out wants every core.
	SetContended(on bool)
	// Close closes every port, and waits for the calls to handlers that are under way.
	Close() error
}

// A Server takes a Network's connections. Its methods run on the network's goroutines, and must not block.
type Server interface {
	// Accept returns the first handler of a connection whose address is proved, or nil to forget it. It must not call
	// the connection, except for Peer.
	Accept(c Conn, now time.Time) Handler
	// AfterReads follows each batch of packets.
	AfterReads()
}

// A Port is one player's own.
type Port interface {
	// Dedicate narrows the port to one of the connections that came to it.
	Dedicate(c Conn)
	Close()
}

// A Handler takes what arrives on a connection. It is called under the connection's lock, and must not block.
type Handler interface {
	// Packet must not keep data past the call.
	Packet(channel uint8, mode Mode, data []byte, now time.Time)
	// Reschedule gives the connection's Deadline, after an arrival that may have changed it.
	Reschedule(deadline time.Time)
}

// A Conn is one connection from a proved address. All methods but Peer, Write and Release need its lock.
type Conn interface {
	sync.Locker

	Peer() Peer
	SetHandler(h Handler)
	// Trust lifts the tight limits on what the connection may have the relay hold, once it has a session.
	Trust()
	// Pause leaves reliable packets with their sender, for as long as it is on.
	Pause(on bool)
	// Excuse keeps time that the relay itself has lost from counting as the peer's silence.
	Excuse(lost time.Duration)
	// Disconnect ends the connection with a code, once its reliable packets are confirmed or, if abrupt, at once.
	Disconnect(code uint32, abrupt bool)

	Status() Status
	Path() Path
	// Deadline returns when Flush is next needed. It is zero once the connection has ended.
	Deadline() time.Time

	// Send queues a copy of a packet. It does nothing once the connection is ending. A packet past Status.MaxPacket
	// goes reliably, whatever the mode.
	Send(channel uint8, mode Mode, packet []byte)
	Flush(s *Scratch, now time.Time)
	// Reserve returns room for one unsequenced packet on channel 0, or nil if atLeast is past Status.MaxPacket.
	Reserve(s *Scratch, atLeast int) []byte
	// Commit sends the first n bytes of that room.
	Commit(s *Scratch, n int)
	Seal(s *Scratch)
	// Write returns the bytes that the turn has put on the network.
	Write(s *Scratch) int

	// Release forgets the connection without a word to its peer.
	Release()
}

// Peer is what is fixed when a connection opens.
type Peer struct {
	Local, Remote netip.AddrPort
	Code          uint32 // that the client connected with
	Channels      int
	ID            uint32 // tells it from other connections between the same addresses
	Sealing       Sealing
	Key           seal.KeyID // unless it is Clear
	Transport     Kind
}

// Sealing says whether a connection is encrypted.
type Sealing uint8

// The sealings.
const (
	Clear Sealing = iota
	Sealed
	SealedRetired  // under a key that is only kept for the sessions that began with it
	SealedUnproved // under a certificate whose hash the player has fetched in clear
)

// Status is how a connection stands.
type Status struct {
	End  End
	Code uint32 // that the peer disconnected with
	// Blocked says that states would only queue, so they should wait until they can go fresh.
	Blocked bool

	MaxPacket   int    // the largest that travels in one piece; it may change from turn to turn
	Backlog     int    // bytes that are queued or unconfirmed
	Unsent      int    // the part of Backlog that has not gone once
	Unconfirmed int    // reliable packets of channel 0, from the oldest that is not confirmed onwards
	Progress    uint32 // changes whenever the oldest unconfirmed data is confirmed
}

// End says why a connection has ended.
type End uint8

// The ends.
const (
	Open         End = iota // it has not, though it may be delivering its last packets
	Disconnected            // by Conn.Disconnect
	Left                    // the peer disconnected
	TimedOut
	TooLarge  // the peer sent a packet past the limit, or a packet cannot pass its path
	Panicked  // on what the peer sent
	Malformed // the peer broke the framing of a stream
)

// Path describes the way to a peer. Round trips are zero until one has been measured.
type Path struct {
	RTT, MinRTT, LatestRTT time.Duration
	Loss                   float32 // the share of resends among recent reliable transmissions
	Resent                 uint64
	HeardAt                time.Time
}
