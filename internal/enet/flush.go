package enet

import (
	"encoding/binary"
	"time"
)

// Deadline returns when Flush is next needed, which may be in the past. It is zero once
// the connection is closed and has nothing more to say.
func (p *Peer) Deadline() time.Time {
	s := &p.out
	at := min(p.acks.dueAt, s.resendAt, p.timeoutAt())
	if p.probe.search != nil {
		at = min(at, p.probe.search.dueAt)
	}
	switch {
	case p.state == Closed:
		if !p.farewell && p.acks.len() == 0 {
			return time.Time{}
		}
		at = p.now
	case p.state == Connecting:
	case s.loose.len() > 0 || s.canSendQueued(&p.framer) || p.readyToLeave():
		at = p.now
	case s.queue.len() == 0:
		at = min(at, s.reliableAt+p.cfg.pingInterval())
	}
	return p.epoch.Add(at)
}

func (p *Peer) timeoutAt() time.Duration {
	if p.out.next > 0 {
		return min(p.heardAt, p.out.progressAt) + p.cfg.timeout()
	}
	return p.heardAt + p.cfg.timeout()
}

func (s *sender) windowOpen(f *framer) bool { return s.flight+int32(f.agreedMTU) <= s.window }

func (s *sender) canSendQueued(f *framer) bool {
	return (s.lost > 0 || int(s.next) < min(s.queue.len(), maxSpan)) && s.windowOpen(f)
}

func (p *Peer) readyToLeave() bool {
	return p.state == Disconnecting && !p.leaving && p.out.backlog == 0
}

// Flush runs the time-outs and appends all that is due to b: acknowledgements, resends,
// queued packets and a ping. The last datagram stays open until Seal.
func (p *Peer) Flush(b *Batch, now time.Time) {
	p.advance(now)
	if p.state != Closed && p.now >= p.timeoutAt() {
		p.close(CauseTimeout, 0)
	}
	switch p.state {
	case Connecting:
		p.sendConnect(b)
	case Closed:
		p.acks.send(b, &p.framer)
		p.sendFarewell(b)
	default:
		p.flushOpen(b)
	}
}

// OwesAcks says whether FlushAcks has anything to append.
func (p *Peer) OwesAcks() bool { return p.acks.len() > 0 }

// FlushAcks appends the acknowledgements that are owed, due or not, and nothing else. The last
// datagram stays open until Seal.
func (p *Peer) FlushAcks(b *Batch, now time.Time) {
	p.advance(now)
	p.acks.send(b, &p.framer)
}

// advance never lets time run backwards: callers on several goroutines read the clock
// before they take their lock.
func (p *Peer) advance(now time.Time) { p.now = max(p.now, now.Sub(p.epoch)) }

func (p *Peer) flushOpen(b *Batch) {
	s := &p.out
	if p.readyToLeave() {
		p.leave()
	}
	if s.queue.len() == 0 && p.now-s.reliableAt >= p.cfg.pingInterval()/2 {
		p.out.queueControl(&p.table.control, kindPing)
	}
	if p.now >= s.resendAt {
		p.out.detectLoss(&p.path, &p.framer)
	}
	if p.unproven && s.lost > 0 && p.acks.len() == 0 {
		p.acks.add(p.cookie, 0, p.now, 0)
	}
	p.acks.send(b, &p.framer)
	if s.lost > 0 {
		p.sendLost(b)
		p.suspectSize()
	}
	if int(s.next) < s.queue.len() {
		p.sendQueued(b)
	}
	s.sendLoose(b, &p.framer, s.queue.len())
	if p.probe.search != nil && p.now >= p.probe.search.dueAt {
		p.continueSearch(b)
	}
	if p.now >= p.trimAt {
		p.trim()
	}
}

func (p *Peer) sendFarewell(b *Batch) {
	if p.farewell {
		p.farewell = false
		b.reserve(&p.framer, kindDisconnect.size(), false)
		b.Data = append32(appendCommand(b.Data, kindDisconnect, flagUnsequenced, controlChannel, 0), p.code)
	}
}

func (p *Peer) sendLost(b *Batch) {
	s := &p.out
	sent := s.queue.all()[:s.next]
	for i := 0; i < len(sent) && s.lost > 0 && s.windowOpen(&p.framer); i++ {
		if sent[i].progress == lost {
			s.lost--
			p.transmit(b, &sent[i])
		}
	}
}

func (p *Peer) sendQueued(b *Batch) {
	s := &p.out
	if s.next == 0 {
		s.progressAt = p.now
	}
	for queue := s.queue.all(); int(s.next) < len(queue); s.next++ {
		o := &queue[s.next]
		if o.reliable() && (!s.windowOpen(&p.framer) || s.next >= maxSpan) {
			break
		}
		p.table.get(o.channel).unsent--
		s.sendLoose(b, &p.framer, int(s.next))
		s.waiting -= o.cost()
		p.transmit(b, o)
	}
}

// sendLoose sends the loose commands that were queued before the queue's command at index.
func (s *sender) sendLoose(b *Batch, f *framer, index int) {
	for s.loose.len() > 0 {
		entry := s.loose.all()
		if int32(u32(entry)-s.retired) > int32(index) {
			return
		}
		c := command(entry[loosePrefix:][:u16(entry[4:])])
		if c.kind() == kindUnsequenced {
			s.group++
			binary.BigEndian.PutUint16(c[4:], s.group)
		}
		b.reserve(f, len(c), false)
		b.Data = append(b.Data, c...)
		size := loosePrefix + len(c)
		s.loose.drop(size)
		s.backlog -= size
		s.waiting -= size
	}
}

func (p *Peer) transmit(b *Batch, o *outgoing) {
	s := &p.out
	b.reserve(&p.framer, int(o.wireSize()), o.reliable())
	b.Data = o.append(b.Data, s.packet(o))
	switch o.kind {
	case kindDisconnect:
		b.Data = append32(b.Data, p.code)
	case kindThrottle:
		b.Data = throttleOff().append(b.Data)
	case kindUnreliable, kindUnreliableFragment:
		o.progress = done
		return
	}
	p.path.count(o.progress == lost)
	o.progress, o.sentAt, o.serial = inFlight, p.now, uint32(p.path.Sent)
	s.flight += o.wireSize()
	s.reliableAt = p.now
	s.resendAt = min(s.resendAt, p.path.lostAt(o))
}

// wireTime is a time as a header carries it.
func wireTime(t time.Duration) uint16 { return uint16(t / time.Millisecond) }
