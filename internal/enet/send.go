package enet

import (
	"iter"
	"time"
)

const (
	// maxFragments and maxSpan together stay within the 24,576 sequence numbers that
	// libenet is sure to accept beyond the last packet that it delivered.
	maxFragments = 20000
	maxSpan      = 2048

	maxBacklog      = 1 << 30
	commandOverhead = 40 // the size of an outgoing
	loosePrefix     = 6
)

// sender holds all that is waiting to be sent or acknowledged.
type sender struct {
	// loose holds encoded commands that no window holds back. Each notes how many commands
	// had entered queue before it, so that the two keep their order where they can.
	//
	//	position:4 | length:2 | command
	loose fifo[byte]
	// queue holds the reliable commands, and unreliable ones that must follow one of them.
	// Those before next have been sent at least once.
	queue fifo[outgoing]
	next  int32

	lost   int32 // commands waiting to be sent again
	flight int32 // bytes of the commands in flight
	window int32

	reliableAt time.Duration // when a reliable command last went
	resendAt   time.Duration // when the first command in flight counts as lost
	progressAt time.Duration // the later of the last acknowledgement and the last idle moment

	payloads fifo[byte] // of queue's packets, whole and back to back
	base     uint32     // the offset of payloads' first byte
	retired  uint32     // commands that have left queue
	progress uint32     // those of them that were reliable data
	group    uint16     // of the last unsequenced packet

	backlog, waiting int
}

type progress uint8

const (
	unsent progress = iota
	inFlight
	lost
	done
)

// outgoing is a command in the queue.
type outgoing struct {
	sentAt       time.Duration
	serial       uint32 // of its last transmission
	start        uint32 // of its packet in payloads
	total        uint32 // the packet's length
	offset       uint32 // within the packet
	length       uint16
	index, count uint16
	seq, subSeq  uint16
	kind         kind
	channel      uint8
	progress     progress
	timeouts     uint8
}

func (o *outgoing) reliable() bool {
	return o.kind != kindUnreliable && o.kind != kindUnreliableFragment
}

func (o *outgoing) endsPacket() bool { return o.index+1 == o.count }
func (o *outgoing) wireSize() int32  { return int32(o.kind.size()) + int32(o.length) }

// cost is the command's share of Backlog.
func (o *outgoing) cost() int {
	if o.channel == controlChannel {
		return 0
	}
	return int(o.length) + commandOverhead
}

// Send queues a copy of data for the next Flush. Order within a channel is kept: an
// unreliable packet waits behind a reliable one that the window holds back.
func (p *Peer) Send(channel uint8, mode Mode, data []byte) error {
	switch {
	case p.state > Connected:
		return ErrClosed
	case channel >= p.channels:
		return ErrChannel
	case len(data) > maxFragments*p.fragmentSize():
		return ErrTooLarge
	case p.out.backlog+len(data) > maxBacklog:
		return ErrFull
	}
	whole := len(data) <= p.MaxUnfragmented()
	if mode == Unsequenced && whole {
		// Its group is numbered as it leaves, in step with those of EndUnsequenced.
		p.out.queueLoose(&outgoing{kind: kindUnsequenced, channel: channel, length: uint16(len(data))}, data)
		return nil
	}
	ch := p.table.get(channel)
	o := outgoing{channel: channel, total: uint32(len(data)), count: 1, kind: kindReliable}
	step := len(data)
	if !whole {
		step = p.fragmentSize()
		o.kind, o.count = kindFragment, uint16((len(data)+step-1)/step)
	}
	if mode == Reliable || ch.outSubSeq == 0xFFFF {
		p.out.queueReliable(ch, &o, data, step)
	} else {
		p.out.queueUnreliable(ch, &o, data, step)
	}
	return nil
}

func (s *sender) queueControl(control *channel, k kind) {
	s.queueReliable(control, &outgoing{kind: k, channel: controlChannel, count: 1}, nil, 0)
}

func (s *sender) queueReliable(ch *channel, o *outgoing, data []byte, step int) {
	o.start, o.subSeq = s.store(data), ch.outSeq+1
	for index := range o.count {
		o.cut(index, step)
		ch.outSeq++
		o.seq = ch.outSeq
		s.push(o)
	}
	ch.outSubSeq = 0
	ch.commands += int32(o.count)
	ch.unsent += int32(o.count)
	ch.packets++
}

func (s *sender) queueUnreliable(ch *channel, o *outgoing, data []byte, step int) {
	ch.outSubSeq++
	o.kind, o.seq, o.subSeq = kindUnreliable, ch.outSeq, ch.outSubSeq
	if o.count > 1 {
		o.kind = kindUnreliableFragment
	}
	follows := ch.unsent > 0
	if follows {
		o.start = s.store(data)
		ch.unsent += int32(o.count)
	}
	for index := range o.count {
		o.cut(index, step)
		if follows {
			s.push(o)
		} else {
			s.queueLoose(o, data)
		}
	}
}

// cut makes o the fragment with that index.
func (o *outgoing) cut(index uint16, step int) {
	o.index, o.offset = index, uint32(int(index)*step)
	o.length = uint16(min(uint32(step), o.total-o.offset))
}

func (s *sender) store(data []byte) (start uint32) {
	start = s.base + uint32(s.payloads.len())
	copy(s.payloads.extend(len(data)), data)
	return start
}

func (s *sender) packet(o *outgoing) []byte {
	return s.payloads.all()[o.start-s.base:][:o.total:o.total]
}

func (s *sender) push(o *outgoing) {
	s.queue.extend(1)[0] = *o
	s.backlog += o.cost()
	s.waiting += o.cost()
}

func (s *sender) queueLoose(o *outgoing, packet []byte) {
	room := s.loose.extend(loosePrefix + int(o.wireSize()))
	o.append(append16(append32(room[:0], s.retired+uint32(s.queue.len())), uint16(o.wireSize())), packet)
	s.backlog += len(room)
	s.waiting += len(room)
}

// append encodes the command. The body of a control command is left to the caller.
func (o *outgoing) append(b, packet []byte) []byte {
	var flags uint8
	if o.kind == kindUnsequenced {
		flags = flagUnsequenced
	} else if o.reliable() {
		flags = flagAcknowledge
	}
	b = appendCommand(b, o.kind, flags, o.channel, o.seq)
	switch o.kind {
	case kindReliable:
		b = append16(b, o.length)
	case kindUnreliable, kindUnsequenced:
		b = append16(append16(b, o.subSeq), o.length)
	case kindFragment, kindUnreliableFragment:
		b = append16(append16(b, o.subSeq), o.length)
		b = fragment{uint32(o.count), uint32(o.index), o.total, o.offset}.append(b)
	}
	return append(b, packet[o.offset:][:o.length]...)
}

// retire removes the finished commands at the front of the queue.
func (s *sender) retire(channels *channelTable) {
	queue := s.queue.all()
	n, bytes := 0, 0
	for ; n < len(queue) && queue[n].progress == done; n++ {
		o := &queue[n]
		s.backlog -= o.cost()
		if o.endsPacket() {
			bytes += int(o.total)
		}
		if o.reliable() {
			ch := channels.get(o.channel)
			ch.commands--
			if o.channel != controlChannel {
				s.progress++
			}
			if o.endsPacket() {
				ch.packets--
			}
		}
	}
	s.queue.drop(n)
	s.payloads.drop(bytes)
	s.next -= int32(n)
	s.retired += uint32(n)
	s.base += uint32(bytes)
}

func (s *sender) dropQueue(channels *channelTable) {
	for _, o := range s.queue.all() {
		ch := channels.get(o.channel)
		ch.commands, ch.unsent, ch.packets = 0, 0, 0
	}
	*s = sender{window: maxWindow, resendAt: never, group: s.group, progress: s.progress}
}

// Backlog returns the bytes that are queued or unconfirmed, with an overhead for each command.
func (p *Peer) Backlog() int { return p.out.backlog }

// Waiting returns the part of Backlog that has not been sent once.
func (p *Peer) Waiting() int { return p.out.waiting }

// Progress returns a number that changes whenever the oldest unconfirmed data is confirmed, be it
// one fragment. Pings do not change it.
func (p *Peer) Progress() uint32 { return p.out.progress }

// UnconfirmedCount returns how many reliable packets a channel has, from the oldest that
// is not wholly acknowledged onwards. Later ones count even if they are acknowledged.
func (p *Peer) UnconfirmedCount(channel uint8) int {
	count, _ := p.out.unconfirmed(&p.table, channel)
	return count
}

// Unconfirmed yields the packets that UnconfirmedCount counts, whole and in order, even
// after a time-out. They are valid until the next call that changes the Peer.
func (p *Peer) Unconfirmed(channel uint8) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		_, queue := p.out.unconfirmed(&p.table, channel)
		for i := range queue {
			o := &queue[i]
			if o.channel == channel && o.reliable() && o.endsPacket() && !yield(p.out.packet(o)) {
				return
			}
		}
	}
}

// unconfirmed returns UnconfirmedCount, and the queue from the channel's oldest unacknowledged command.
func (s *sender) unconfirmed(channels *channelTable, channel uint8) (int, []outgoing) {
	ch := channels.used(channel)
	if ch == nil || ch.packets == 0 || channel == controlChannel {
		return 0, nil
	}
	count, queue := int(ch.packets), s.queue.all()
	for i := range queue {
		switch o := &queue[i]; {
		case o.channel != channel || !o.reliable():
		case o.progress != done:
			return count, queue[i:]
		case o.endsPacket():
			count--
		}
	}
	return 0, nil
}
