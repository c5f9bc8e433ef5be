package enet

import "time"

// A framer is what shapes a connection's outgoing datagrams: their header and their size.
type framer struct {
	now        time.Duration // at the latest Receive or Flush
	framing    framing
	outAddress uint16
	mtu        uint16 // in use
	agreedMTU  uint16
	overhead   uint16
}

// room returns how much of a datagram of some size is ENet's.
func (f *framer) room(size uint16) int { return int(size) - int(f.overhead) }

func (f *framer) fragmentSize() int {
	return f.room(f.mtu) - f.framing.headerSize(true) - kindFragment.size()
}
