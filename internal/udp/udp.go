// Package udp is the relay's socket layer: one small interface over real or simulated datagrams.
//
// On Linux every socket is read by one of a few gnet event loops and written with raw system
// calls and segmentation offload (GSO). Elsewhere each socket is a net.UDPConn with a goroutine.
package udp

import (
	"errors"
	"net/netip"
	"time"

	"github.com/rs/zerolog"

	"github.com/throng-relay/throng/internal/memory"
)

const (
	// MaxDatagram is the largest datagram that reaches a Handler: ENet's largest MTU.
	MaxDatagram = 4096

	// ListenBuffer is the size that a listener asks for, for each of its two kernel buffers.
	ListenBuffer = 4 << 20
)

// ErrInUse means that another socket holds the port.
var ErrInUse = errors.New("the port is in use")

// A Handler takes the datagrams of a socket.
type Handler interface {
	// Receive runs inline on a reading loop, maybe on several at once, and must not block.
	// The datagram, which may be empty, is valid during the call. From is never IPv4-mapped.
	// Via is comparable, and the same for all datagrams to one local address.
	Receive(via Socket, from netip.AddrPort, datagram []byte, now time.Time)
}

// A Marker is a Handler that knows what memory Receive will touch. A loop fetches that while it reads other sockets.
type Marker interface{ MarkReceive(t *memory.Trail) }

// HandlerFunc makes a Handler of a function.
type HandlerFunc func(via Socket, from netip.AddrPort, datagram []byte, now time.Time)

// Receive calls f.
func (f HandlerFunc) Receive(via Socket, from netip.AddrPort, datagram []byte, now time.Time) {
	f(via, from, datagram, now)
}

// A Socket sends from one local address.
type Socket interface {
	// LocalAddr is a concrete address, never a wildcard.
	LocalAddr() netip.AddrPort

	// Send writes len(sizes) datagrams, which lie back to back in data, and returns how many could
	// not be sent. Each run of equal sizes, with one shorter after it, is a single GSO write.
	// It never blocks, and is safe from any goroutine and after Close.
	Send(to netip.AddrPort, data []byte, sizes []int) (dropped int)
}

// A Listener is a port that many peers share.
type Listener interface {
	// Addrs lists the concrete addresses that the listener is known to answer on.
	Addrs() []netip.AddrPort

	// Close frees the port. A Receive that is under way may outlast it.
	Close() error
}

// A Port is one player's own socket. Its methods may be called from inside a Handler.
type Port interface {
	Socket

	// Connect narrows the port to one peer, whose datagrams go to h from now on. Until then,
	// datagrams from anyone go to OpenPort's handler. It does not block, and loses nothing.
	// Neither an empty datagram nor an ICMP error stops a port.
	Connect(remote netip.AddrPort, h Handler)

	// Close frees the port without waiting for the loops, so a Receive under way may outlast it.
	Close() error
}

// A Network opens sockets. It is safe for concurrent use.
type Network interface {
	// Listen binds "host:port". Port 0 picks a free one. An empty host or "::" means every local
	// address, and "0.0.0.0" every IPv4 one. A taken port gives ErrInUse.
	Listen(address string, h Handler) (Listener, error)

	// OpenPort binds one concrete address. A taken port gives ErrInUse.
	OpenPort(local netip.AddrPort, h Handler) (Port, error)

	// Stats asks the kernel about every socket, so it is for scrapes and not for each tick.
	Stats() Stats

	// Close closes every socket and waits for the handlers to return. No Handler may call it.
	Close() error
}

// A Contender is a Network whose loops can hold up a core while they wait.
type Contender interface {
	// SetContended says whether other goroutines want every core. Meanwhile the loops poll, once in
	// each ReadPause. It is for one goroutine, which must not call it after Close.
	SetContended(on bool)
}

// Stats describes a Network since it was made.
type Stats struct {
	GSO          bool   // segmentation offload is in use
	GSOFallbacks uint64 // GSO writes that were refused and sent again without it
	Read         uint64 // datagrams read from all sockets
	KernelDrops  uint64 // datagrams that the kernel dropped at our sockets; Linux only
	Oversized    uint64 // datagrams dropped for being longer than MaxDatagram
}

// Options tune a Network. The zero value works.
type Options struct {
	Portable bool // use the portable path on Linux too
	NoGSO    bool

	// ReadPause is the longest that a busy loop rests after a batch, so that reads bunch up.
	// A loop that is idle or behind does not rest.
	ReadPause time.Duration

	// AfterReads is called after each batch of reads, before any pause, maybe on several loops
	// at once. On the portable path a batch is one datagram.
	AfterReads func()

	Log zerolog.Logger
}

// New starts a Network on real sockets.
func New(options Options) (Network, error) {
	if options.AfterReads == nil {
		options.AfterReads = func() {}
	}
	if options.Portable {
		return newPortable(options), nil
	}
	return newTuned(options)
}
