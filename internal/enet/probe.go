package enet

import "time"

// Some paths silently drop large datagrams. A search finds out, with probes: PINGs outside the send
// queue, each in a datagram of its own that zeros pad to the size on trial. Any ENet acknowledges them.
//
// Each round after the first ends with a probe that is not padded. A round is a miss only if that
// one is answered, so an outage proves nothing. It takes 18 large probes lost in such rounds to
// call a path narrow, which at 25% loss each way is less than one search in a million.
const (
	quietMisses = 3 // before smaller sizes are tried too
	maxMisses   = 8
	probeCopies = 3
	maxRounds   = 48 // after which a peer is taken not to answer probes
	// roundGrace gives a large probe time to catch up with the small one.
	roundGrace = 40 * time.Millisecond

	// A size that has passed is tried again after this many resends, but not too often.
	recheckResends  = 4
	recheckInterval = 5 * time.Second

	// stuckAfter is several of the peer's ping intervals.
	stuckAfter = 2 * time.Second
)

// fallbackSizes are tried below a size that fails. MinMTU is taken on trust.
var fallbackSizes = [...]uint16{1400, 1200, 1000, 800}

// A probe's sequence number, less search.base, is an index of fallbackSizes or one of these.
const (
	targetProbe = uint16(len(fallbackSizes))
	roundProbe  = targetProbe + 1 // plus the round
)

// search is one trial of a datagram size.
type search struct {
	sentAt, dueAt  time.Duration // of the latest round, and of the next
	target, passed uint16        // the size on trial, and the largest below it that has arrived
	base           uint16
	rounds, misses uint16
	answered       bool // the latest round's small probe
}

// A prober runs searches, sets the framer's MTU by them, and keeps what they have found.
type prober struct {
	search *search // nil in steady play

	recheckAt     time.Duration
	recheckResent uint32 // Stats.Resent at the end of the last search
	size          uint16 // 0 unless a search has failed
	oversized     bool   // the queue had a command past that size
}

// agree sets the MTU that the handshake gave.
func (p *Peer) agree(mtu uint16) {
	p.agreedMTU, p.mtu = mtu, mtu
	if p.cfg.Probe {
		p.probe.start(&p.framer, &p.table.control)
		p.mtu = MinMTU
	}
}

func (r *prober) start(f *framer, control *channel) {
	if f.mtu > MinMTU {
		// Its numbers are as far as can be from those of the commands in the queue.
		r.search = &search{dueAt: f.now, target: f.mtu, passed: MinMTU, base: control.outSeq + 1<<15}
	}
}

// suspectSize follows resends, which may mean that the path has shrunk.
func (p *Peer) suspectSize() {
	n := &p.probe
	if p.cfg.Probe && p.probe.search == nil && !p.leaving && p.now >= n.recheckAt && uint32(p.path.Resent)-n.recheckResent >= recheckResends {
		p.probe.start(&p.framer, &p.table.control)
	}
}

func (p *Peer) continueSearch(b *Batch) {
	s := p.probe.search
	switch {
	case s.misses >= maxMisses:
		p.probe.narrowTo(&p.framer, &p.path, s.passed, p.out.queue.all())
	case s.rounds >= maxRounds:
		p.probe.end(&p.framer, &p.path, s.target)
	case s.rounds > 0 && p.heardAt <= s.sentAt && !s.answered:
		s.dueAt = p.now + p.path.timeout()
	default:
		s.sendRound(b, &p.framer, &p.path)
	}
}

func (s *search) sendRound(b *Batch, f *framer, t *path) {
	s.sendProbe(b, f, targetProbe, s.target)
	if s.misses >= quietMisses {
		for range probeCopies - 1 {
			s.sendProbe(b, f, targetProbe, s.target)
		}
		for i, size := range fallbackSizes {
			if s.passed < size && size < s.target {
				s.sendProbe(b, f, uint16(i), size)
			}
		}
	}
	s.rounds++
	if s.rounds > 1 {
		s.sendProbe(b, f, roundProbe+s.rounds, 0)
	}
	s.sentAt, s.dueAt, s.answered = f.now, f.now+t.timeout(), false
}

func (s *search) sendProbe(b *Batch, f *framer, number, size uint16) {
	b.seal()
	b.reserve(f, kindPing.size(), true)
	b.Data = appendCommand(b.Data, kindPing, flagAcknowledge, controlChannel, s.base+number)
	b.Data = append(b.Data, make([]byte, max(b.start+f.room(size)-len(b.Data), 0))...)
	b.seal()
}

func (r *prober) receiveAck(f *framer, t *path, seq uint16) {
	s := r.search
	switch number := seq - s.base; {
	case number == targetProbe:
		r.end(f, t, s.target)
	case number < targetProbe && fallbackSizes[number] < s.target:
		s.passed = max(s.passed, fallbackSizes[number])
		f.mtu = max(f.mtu, s.passed)
	case number == roundProbe+s.rounds && !s.answered:
		s.answered = true
		s.misses++
		s.dueAt = f.now + roundGrace
		if s.misses == maxMisses {
			s.dueAt = f.now + t.timeout()
		}
	}
}

func (r *prober) end(f *framer, t *path, mtu uint16) {
	f.mtu, r.search = mtu, nil
	r.recheckAt, r.recheckResent = f.now+recheckInterval, uint32(t.Resent)
}

func (r *prober) narrowTo(f *framer, t *path, size uint16, queue []outgoing) {
	r.end(f, t, size)
	r.size = size
	room := int32(f.room(size) - f.framing.headerSize(true))
	for _, o := range queue {
		if o.reliable() && o.progress != done && o.wireSize() > room {
			r.oversized = true
		}
	}
}

// NarrowedTo returns the size that datagrams have been cut to, because the path drops larger ones, or
// else 0.
func (p *Peer) NarrowedTo() int {
	if p.mtu == p.agreedMTU {
		return 0
	}
	return int(p.probe.size)
}

// Stuck says whether either end has queued a reliable command that is too large for the path. A
// command has its number from birth and cannot be cut again, so only a new connection helps.
func (p *Peer) Stuck() bool {
	if p.NarrowedTo() == 0 || p.leaving || p.state == Closed {
		return false
	}
	// An ENet sender pings unless it awaits an acknowledgement. So a peer that neither pings nor gets
	// any further with its data is repeating a command that cannot pass, or else is silent.
	return p.probe.oversized || p.now-p.advancedAt >= stuckAfter
}
