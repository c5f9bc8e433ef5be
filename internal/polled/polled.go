// Package polled gives a player a UDP socket that is read without blocking.
//
// On Linux it stays outside Go's poller, so that a datagram's arrival wakes no thread.
package polled

import (
	"net/netip"
	"time"
)

const (
	// BatchSize is the most datagrams that one Read returns.
	BatchSize = 32
	// MaxDatagram is the largest datagram that is read whole.
	MaxDatagram = 4096

	receiveBuffer = 4 << 20
)

// Conn is an unconnected UDP socket for one goroutine.
type Conn interface {
	// Read fills b with the datagrams that wait. Fewer than BatchSize means that none is left.
	Read(b *Batch) (int, error)
	WriteTo(datagram []byte, to netip.AddrPort) error
	// Wait returns true as soon as there may be a datagram to read, or false after the timeout.
	Wait(timeout time.Duration) bool
	Close() error
}

// Batch is a set of receive buffers, which many sockets can use in turn. It must not be copied.
type Batch struct {
	systemBatch
	sizes [BatchSize]int
	from  [BatchSize]netip.AddrPort
	data  [BatchSize][MaxDatagram]byte
}

// Datagram returns one result of the last Read.
func (b *Batch) Datagram(i int) ([]byte, netip.AddrPort) { return b.data[i][:b.sizes[i]], b.from[i] }

// Open makes a socket that can reach peer. It is bound to loopback if peer is.
func Open(peer netip.Addr) (Conn, error) {
	var local netip.Addr // every address
	switch {
	case peer.IsLoopback() && peer.Is4():
		local = netip.AddrFrom4([4]byte{127, 0, 0, 1})
	case peer.IsLoopback():
		local = netip.IPv6Loopback()
	case peer.Zone() != "":
		return openPortable(local)
	}
	return openSystem(local)
}

func unmap(a netip.AddrPort) netip.AddrPort { return netip.AddrPortFrom(a.Addr().Unmap(), a.Port()) }
