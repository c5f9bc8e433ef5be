package enet

import "slices"

// Batch collects datagrams. Where one of a peer's datagrams is followed by another and is
// nearly full, it is padded to the MTU, so that runs of one size can be written with UDP GSO.
// The zero Batch is ready for use, and one can serve many peers in turn.
type Batch struct {
	// Data holds the datagrams back to back, and Sizes their lengths. Read them after Seal.
	Data  []byte
	Sizes []int

	owner *framer // of the open datagram, if there is one
	start int     // of the open datagram in Data
	timed bool    // the open datagram has a sent time

	channel uint8 // of the packet between BeginUnsequenced and EndUnsequenced
}

// Reset empties the batch and keeps its memory.
func (b *Batch) Reset() { b.Data, b.Sizes, b.owner = b.Data[:0], b.Sizes[:0], nil }

// reserve makes sure that a datagram of f is open, with room for size more bytes.
func (b *Batch) reserve(f *framer, size int, timed bool) {
	if b.owner == f {
		addTime := timed && !b.timed
		if addTime {
			size += timeSize
		}
		gap := b.gap()
		if size <= gap {
			if addTime {
				b.insertTime()
			}
			return
		}
		if gap > 0 && gap <= int(f.mtu)/5 {
			b.Data = b.Data[:len(b.Data)+gap]
			clear(b.Data[len(b.Data)-gap:])
		}
	}
	b.seal()
	b.owner, b.start, b.timed = f, len(b.Data), timed
	b.Data = slices.Grow(b.Data, int(f.mtu))
	b.Data = f.framing.appendHeader(b.Data, header{f.outAddress, wireTime(f.now), timed})
}

func (b *Batch) gap() int { return b.start + b.owner.room(b.owner.mtu) - len(b.Data) }

// insertTime gives the open datagram the sent time that its first reliable command needs.
func (b *Batch) insertTime() {
	f := b.owner
	b.Data = b.Data[:len(b.Data)+timeSize]
	datagram := b.Data[b.start:]
	copy(datagram[2+timeSize:], datagram[2:])
	f.framing.appendHeader(datagram[:0], header{f.outAddress, wireTime(f.now), true})
	b.timed = true
}

func (b *Batch) seal() {
	if b.owner == nil {
		return
	}
	if datagram := b.Data[b.start:]; len(datagram) > b.owner.framing.headerSize(b.timed) {
		b.owner.framing.sign(datagram)
		b.Sizes = append(b.Sizes, len(datagram))
	} else {
		b.Data = b.Data[:b.start]
	}
	b.owner = nil
}

// Seal closes the open datagram, if there is one.
func (p *Peer) Seal(b *Batch) { b.seal() }

// BeginUnsequenced, called after Flush, returns room in which to write one unsequenced
// packet: all that is left of the open datagram if that is atLeast bytes, or else of a new
// one. It returns nil if atLeast is more than MaxUnfragmented.
func (p *Peer) BeginUnsequenced(b *Batch, channel uint8, atLeast int) []byte {
	limit := p.MaxUnfragmented()
	if atLeast > limit {
		return nil
	}
	fixed := kindUnsequenced.size()
	b.reserve(&p.framer, fixed+max(atLeast, 1), false)
	b.channel = channel
	start := len(b.Data) + fixed
	end := start + min(b.gap()-fixed, limit)
	return b.Data[start:end:end]
}

// EndUnsequenced sends the first n bytes of the room that BeginUnsequenced gave. Nothing
// is sent if n is zero, if there is no such channel or if the peer is not Connected.
func (p *Peer) EndUnsequenced(b *Batch, n int) {
	if n == 0 || p.state != Connected || b.channel >= p.channels {
		return
	}
	p.out.group++
	b.Data = appendCommand(b.Data, kindUnsequenced, flagUnsequenced, b.channel, 0)
	b.Data = append16(append16(b.Data, p.out.group), uint16(n))
	b.Data = b.Data[:len(b.Data)+n]
}
