package transport

import (
	"net/netip"
	"time"
)

// A Dialer opens a player's connections. A client.Options.Socket that is also a Dialer is used in place of ENet, and
// no datagram is read from it or written to it.
type Dialer interface {
	// Dial never blocks.
	Dial(to netip.AddrPort, now time.Time) DialedConn
	// Wait returns true as soon as a connection may have something to receive, or false after the timeout.
	Wait(timeout time.Duration) bool
}

// A ClientConn is a player's end of a connection, with one channel. It belongs to one goroutine, and never blocks.
type ClientConn interface {
	// Send queues a copy of a packet. It does nothing once the connection is ending.
	Send(mode Mode, packet []byte)
	// Flush sends what is due.
	Flush(now time.Time)
	// Disconnect ends the connection once its reliable packets are confirmed or, if abrupt, at the next Flush.
	Disconnect(abrupt bool)

	Stage() Stage
	// End returns why the connection is Closed, and the code that the relay gave.
	End() (why End, code uint32)
	// Backlog returns the bytes that are queued or unconfirmed, and the part of them that has not gone once.
	Backlog() (all, unsent int)
	// Unconfirmed counts the reliable packets from the oldest that is not confirmed onwards.
	Unconfirmed() int
	RTT() time.Duration
	// Deadline returns when Flush is next needed. It is zero once the connection has ended.
	Deadline() time.Time
}

// A DialedConn is a ClientConn that fetches its own packets.
type DialedConn interface {
	ClientConn
	// Receive hands over the packets that have arrived, and says whether the relay was heard at all.
	// A packet must not be kept past the call.
	Receive(now time.Time, take func(packet []byte)) (heard bool)
	// Release forgets the connection without a word to the relay.
	Release()
}

// Stage is how far a ClientConn has come.
type Stage uint8

// The stages, in the order that a connection passes through them.
const (
	Connecting Stage = iota
	Connected
	Disconnecting
	Closed
)
