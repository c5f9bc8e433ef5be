package enet

import "time"

const (
	maxWindow     = 64 << 10
	minWindowMTUs = 3

	assumedRTT = 200 * time.Millisecond
	// pollAllowance covers a peer that reads its socket once a tick and delays its acknowledgements.
	pollAllowance        = 100 * time.Millisecond
	reorderAllowance     = 2 * time.Millisecond
	maxBackoff           = time.Second
	maxDisconnectBackoff = 500 * time.Millisecond
	maxDoublings         = 4
)

// path is what has been learnt of the way to the peer, and decides when a command is lost.
type path struct {
	Stats
	deviation time.Duration
	measured  bool

	newest uint32 // the serial of the latest transmission known to have arrived

	// A round begins with a time-out and lasts for one timeout().
	roundAt         time.Duration
	acked, timedOut int // bytes since roundAt
	badRounds       int
}

func (t *path) count(resend bool) {
	const weight = 1.0 / 32
	t.Sent++
	t.Loss -= t.Loss * weight
	if resend {
		t.Resent++
		t.Loss += weight
	} else if t.Loss < 1e-6 {
		t.Loss = 0
	}
}

func (t *path) measure(rtt time.Duration) {
	t.LatestRTT = rtt
	if !t.measured {
		t.measured, t.RTT, t.MinRTT, t.deviation = true, rtt, rtt, rtt/4
		return
	}
	t.deviation += ((rtt - t.RTT).Abs() - t.deviation) / 4
	t.RTT += (rtt - t.RTT) / 8
	t.MinRTT = min(t.MinRTT, rtt)
}

func (t *path) timeout() time.Duration {
	if !t.measured {
		return assumedRTT + pollAllowance
	}
	return t.RTT + max(pollAllowance, 4*t.deviation)
}

// overtaken says whether something sent after o has been acknowledged.
func (t *path) overtaken(o *outgoing) bool { return int32(t.newest-o.serial) > 0 }

// lostAt returns when a command in flight is to be given up for lost.
func (t *path) lostAt(o *outgoing) time.Duration {
	wait := t.timeout()
	switch {
	case o.kind == kindDisconnect:
		wait = min(wait<<o.timeouts, maxDisconnectBackoff)
	case t.overtaken(o):
		wait = min(wait, t.RTT+max(t.RTT/4, 2*t.deviation, reorderAllowance))
	default:
		wait = max(wait, min(wait<<o.timeouts, maxBackoff))
	}
	return o.sentAt + wait
}

// detectLoss takes overdue commands out of flight, and works out when to look again.
func (s *sender) detectLoss(t *path, f *framer) {
	s.resendAt = never
	timedOut := 0
	sent := s.queue.all()[:s.next]
	for i := range sent {
		o := &sent[i]
		if o.progress != inFlight {
			continue
		}
		if at := t.lostAt(o); at > f.now {
			s.resendAt = min(s.resendAt, at)
			continue
		}
		if !t.overtaken(o) {
			o.timeouts = min(o.timeouts+1, maxDoublings)
			timedOut += int(o.wireSize())
		}
		o.progress = lost
		s.flight -= o.wireSize()
		s.lost++
	}
	if timedOut > 0 {
		s.noteTimeout(t, f, timedOut)
	}
}

// noteTimeout halves the window when, round after round, most of what is sent times out.
// Random loss leaves it alone: there the bulk of each round is still acknowledged.
func (s *sender) noteTimeout(t *path, f *framer, bytes int) {
	t.timedOut += bytes
	if f.now-t.roundAt < t.timeout() {
		return
	}
	if t.acked < t.timedOut/2 {
		t.badRounds++
	} else {
		t.badRounds = 0
	}
	if t.badRounds >= 2 {
		s.window = max(s.window/2, minWindowMTUs*int32(f.agreedMTU))
	}
	t.roundAt, t.acked, t.timedOut = f.now, 0, 0
}

// endBackoff is for when the peer is heard after a silence: the path is probably back.
func (s *sender) endBackoff() {
	sent := s.queue.all()[:s.next]
	for i := range sent {
		sent[i].timeouts = 0
	}
}

// receiveAck reports whether a was news.
func (p *Peer) receiveAck(a ack) bool {
	s, t := &p.out, &p.path
	o := p.out.findSent(&p.table, a.channel, a.seq)
	if o == nil && p.probe.search != nil && a.channel == controlChannel {
		p.probe.receiveAck(&p.framer, t, a.seq)
	}
	if o == nil || o.progress == done {
		return false
	}
	if o.progress == lost {
		s.lost--
	} else {
		s.flight -= o.wireSize()
	}
	o.progress = done
	s.progressAt, p.unproven = p.now, false
	s.window = min(s.window+o.wireSize(), maxWindow)
	t.acked += int(o.wireSize())

	// The echoed time tells which transmission arrived.
	if a.sentTime == wireTime(o.sentAt) {
		t.measure(p.now - o.sentAt)
		if !t.overtaken(o) {
			t.newest = o.serial
		}
	} else if rtt := time.Duration(wireTime(p.now)-a.sentTime) * time.Millisecond; rtt < p.cfg.timeout() {
		t.measure(rtt)
	}
	if o.kind == kindDisconnect {
		p.close(CauseLocal, p.code)
	}
	return true
}

func (s *sender) findSent(channels *channelTable, channel uint8, seq uint16) *outgoing {
	ch := channels.used(channel)
	if ch == nil {
		return nil
	}
	sent := s.queue.all()[:s.next]
	oldest := ch.outSeq - uint16(ch.commands) + 1
	// A channel's numbers are consecutive, so the command is at least this far along.
	i := int(seq - oldest)
	if i >= int(ch.commands) {
		return nil
	}
	for i < len(sent) {
		switch o := &sent[i]; {
		case o.channel != channel || !o.reliable():
			i++
		case o.seq == seq:
			return o
		default:
			i += int(seq - o.seq)
		}
	}
	return nil
}
