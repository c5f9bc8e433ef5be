package enet

import "time"

// A sequence number further ahead than this is one from the past.
const maxAhead = 1<<15 - 1

// Receive takes one datagram and hands its packets to h. An error means that the datagram,
// or the rest of it, was malformed or not for this connection, which carries on.
func (p *Peer) Receive(datagram []byte, now time.Time, h Handler) error {
	head, commands, err := p.framing.parse(datagram)
	if p.state == Connecting {
		head.address &= NoPeer // the session is not agreed yet
	}
	if err != nil {
		return err
	}
	if head.address != p.inAddress {
		return ErrForeign
	}
	p.advance(now)
	heardAt := p.heardAt
	review, err := p.receiveCommands(head, commands, h)
	if p.out.next > 0 && p.state != Closed {
		if p.heardAt-heardAt >= p.path.timeout() {
			p.out.endBackoff()
			review = true
		}
		if review {
			p.out.retire(&p.table)
			p.out.detectLoss(&p.path, &p.framer)
		}
	}
	return err
}

func (p *Peer) receiveCommands(head header, commands []byte, h Handler) (acked bool, err error) {
	for {
		var c command
		if c, commands, err = nextCommand(commands); c == nil {
			return acked, err
		}
		switch k := c.kind(); {
		case c.wantsAck() && !head.timed:
			err = ErrMalformed
		case k == kindDisconnect:
			p.receiveDisconnect(c, head)
		case p.state == Closed, p.state == Connecting && k != kindVerify:
			continue
		case k == kindAck:
			acked = p.receiveAck(c.ack()) || acked
		case !p.leaving:
			err = p.receiveCommand(c, head, h)
		}
		if err != nil {
			return acked, err
		}
		p.heardAt = p.now
	}
}

func (p *Peer) receiveCommand(c command, head header, h Handler) (err error) {
	taken, delay := true, p.cfg.AckDelay
	switch c.kind() {
	case kindPing, kindBandwidth, kindThrottle:
		p.advancedAt = p.now
	case kindConnect:
		return ErrMalformed
	case kindVerify:
		err, delay = p.receiveVerify(c, head), 0
	case kindFragment:
		// Its sender is likely to be held up by its window, or to have a time-out running short.
		delay = 0
		taken, err = p.receiveData(c, h)
	default:
		taken, err = p.receiveData(c, h)
	}
	if taken && err == nil && c.wantsAck() && p.state != Closed {
		p.acks.add(ack{c.seq(), head.sentTime, c.channel()}, len(c), p.now, delay)
	}
	return err
}

func (p *Peer) receiveDisconnect(c command, head header) {
	if p.state != Closed {
		p.close(CauseRemote, u32(c[4:]))
	}
	// It goes alone: a disconnecting libenet drops a datagram at any other acknowledgement.
	if c.wantsAck() && p.outAddress != NoPeer {
		p.acks.clear()
		p.acks.add(ack{c.seq(), head.sentTime, c.channel()}, 0, p.now, 0)
	}
}

// receiveData reports whether the command may be acknowledged.
func (p *Peer) receiveData(c command, h Handler) (taken bool, err error) {
	if c.channel() >= p.channels {
		return false, ErrMalformed
	}
	k, size := c.kind(), uint64(len(c.payload()))
	if k == kindFragment || k == kindUnreliableFragment {
		f := c.fragment()
		if !f.holds(c.payload()) {
			return false, ErrMalformed
		}
		size = uint64(f.total)
	}
	if size > uint64(p.cfg.maxPacket()) {
		p.close(CauseTooLarge, p.cfg.TooLargeCode)
		p.farewell = true
		return false, nil
	}
	switch k {
	case kindUnsequenced:
		if p.groups.add(c.subSeq()) {
			h.Packet(c.channel(), Unsequenced, c.payload())
		}
	case kindUnreliable, kindUnreliableFragment:
		err = p.receiveUnreliable(p.table.get(c.channel()), c, h)
	default:
		return p.receiveReliable(p.table.get(c.channel()), c, h)
	}
	return true, err
}

func (p *Peer) receiveReliable(ch *channel, c command, h Handler) (taken bool, err error) {
	ahead := c.seq() - ch.inSeq
	// A fragment out of turn shows loss in a large transfer. A lost acknowledgement would double libenet's
	// wait for that fragment, and with it the wait for all that it sent later.
	if ahead != 1 && c.kind() == kindFragment {
		p.acks.repeat = true
	}
	switch {
	case ahead == 0 || ahead > maxAhead:
		p.advancedAt = p.now
		return true, nil
	case p.paused:
		p.advancedAt = p.now
		return false, nil
	case ahead > 1:
		if taken = p.needPending().holdReliable(c, p.cfg.maxPacket()); taken {
			p.acks.dueAt = p.now // tells the sender of the gap
		}
		return taken, nil
	case c.kind() == kindFragment && !p.needPending().admit(c, p.cfg.maxPacket()):
		return false, nil
	}
	if err := p.takeReliable(ch, c, h); err != nil {
		return false, err
	}
	if p.pending != nil && len(p.pending.early) > 0 {
		err = p.catchUp(ch, c.channel(), h)
	}
	return true, err
}

// takeReliable takes the channel's next reliable command.
func (p *Peer) takeReliable(ch *channel, c command, h Handler) (err error) {
	packet := c.payload()
	if c.kind() == kindFragment {
		if packet, err = p.pending.assemble(c); err != nil {
			return err
		}
		ch.assembling = packet == nil
	} else if ch.assembling {
		return ErrMalformed
	}
	ch.inSeq, ch.inSubSeq, p.advancedAt = c.seq(), 0, p.now
	if !ch.assembling {
		p.deliver(c.channel(), Reliable, packet, h)
	}
	return nil
}

// catchUp takes the commands that were waiting for the channel to get this far.
func (p *Peer) catchUp(ch *channel, id uint8, h Handler) error {
	q := p.pending
	for !p.leaving {
		for n := q.takeUnreliable(id, ch.inSeq); n != nil; n = q.release(n) {
			// A bad fragment spoils only its own packet, which was free to be lost.
			_ = p.receiveUnreliable(ch, n.command, h)
		}
		n := q.takeReliable(id, ch.inSeq+1)
		if n == nil {
			break
		}
		err := p.takeReliable(ch, n.command, h)
		q.release(n)
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *Peer) receiveUnreliable(ch *channel, c command, h Handler) (err error) {
	if ahead := c.seq() - ch.inSeq; ahead != 0 {
		if ahead <= maxAhead {
			p.needPending().holdUnreliable(c)
		}
		return nil
	}
	if c.subSeq() <= ch.inSubSeq {
		return nil
	}
	packet := c.payload()
	if c.kind() == kindUnreliableFragment {
		if packet, err = p.needPending().collect(c, p.now); packet == nil {
			return err
		}
	}
	ch.inSubSeq = c.subSeq()
	p.deliver(c.channel(), Unreliable, packet, h)
	return nil
}

func (p *Peer) deliver(channel uint8, mode Mode, packet []byte, h Handler) {
	if !p.leaving {
		h.Packet(channel, mode, packet)
	}
}

func (p *Peer) needPending() *pending {
	if p.pending == nil {
		p.pending = newPending(p.cfg.maxPending())
	}
	p.pending.used = true
	return p.pending
}

const groupWindowSize = 1024

// groupWindow remembers which of the latest unsequenced packets have come.
type groupWindow struct {
	newest uint16
	seen   [groupWindowSize / 64]uint64
}

// add reports whether a group is new. One that is too old to tell is not.
func (w *groupWindow) add(group uint16) bool {
	switch ahead := int16(group - w.newest); {
	case ahead <= -groupWindowSize:
		return false
	case ahead >= groupWindowSize:
		*w = groupWindow{newest: group}
	case ahead > 0:
		for w.newest != group {
			w.newest++
			w.seen[w.newest%groupWindowSize/64] &^= 1 << (w.newest % 64)
		}
	}
	word, bit := &w.seen[group%groupWindowSize/64], uint64(1)<<(group%64)
	fresh := *word&bit == 0
	*word |= bit
	return fresh
}
