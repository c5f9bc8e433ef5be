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

// narrowing is what searches have found.
type narrowing struct {
	recheckAt     time.Duration
	recheckResent uint32 // Stats.Resent at the end of the last search
	size          uint16 // 0 unless a search has failed
	oversized     bool   // the queue had a command past that size
}

// agree sets the MTU that the handshake gave.
func (p *Peer) agree(mtu uint16) {
	p.agreedMTU, p.mtu = mtu, mtu
	if p.cfg.Probe {
		p.startSearch()
		p.mtu = MinMTU
	}
}

func (p *Peer) startSearch() {
	if p.mtu > MinMTU {
		// Its numbers are as far as can be from those of the commands in the queue.
		p.search = &search{dueAt: p.now, target: p.mtu, passed: MinMTU, base: p.out.control.outSeq + 1<<15}
	}
}

// suspectSize follows resends, which may mean that the path has shrunk.
func (p *Peer) suspectSize() {
	n := &p.narrowing
	if p.cfg.Probe && p.search == nil && !p.leaving && p.now >= n.recheckAt && uint32(p.path.Resent)-n.recheckResent >= recheckResends {
		p.startSearch()
	}
}

func (p *Peer) continueSearch(b *Batch) {
	s := p.search
	switch {
	case s.misses >= maxMisses:
		p.narrowTo(s.passed)
	case s.rounds >= maxRounds:
		p.endSearch(s.target)
	case s.rounds > 0 && p.heardAt <= s.sentAt && !s.answered:
		s.dueAt = p.now + p.path.timeout()
	default:
		p.sendRound(b)
	}
}

func (p *Peer) sendRound(b *Batch) {
	s := p.search
	p.sendProbe(b, targetProbe, s.target)
	if s.misses >= quietMisses {
		for range probeCopies - 1 {
			p.sendProbe(b, targetProbe, s.target)
		}
		for i, size := range fallbackSizes {
			if s.passed < size && size < s.target {
				p.sendProbe(b, uint16(i), size)
			}
		}
	}
	s.rounds++
	if s.rounds > 1 {
		p.sendProbe(b, roundProbe+s.rounds, 0)
	}
	s.sentAt, s.dueAt, s.answered = p.now, p.now+p.path.timeout(), false
}

func (p *Peer) sendProbe(b *Batch, number, size uint16) {
	b.seal()
	b.reserve(p, kindPing.size(), true)
	b.Data = appendCommand(b.Data, kindPing, flagAcknowledge, controlChannel, p.search.base+number)
	b.Data = append(b.Data, make([]byte, max(b.start+p.room(size)-len(b.Data), 0))...)
	b.seal()
}

func (p *Peer) receiveProbeAck(seq uint16) {
	s := p.search
	switch number := seq - s.base; {
	case number == targetProbe:
		p.endSearch(s.target)
	case number < targetProbe && fallbackSizes[number] < s.target:
		s.passed = max(s.passed, fallbackSizes[number])
		p.mtu = max(p.mtu, s.passed)
	case number == roundProbe+s.rounds && !s.answered:
		s.answered = true
		s.misses++
		s.dueAt = p.now + roundGrace
		if s.misses == maxMisses {
			s.dueAt = p.now + p.path.timeout()
		}
	}
}

func (p *Peer) endSearch(mtu uint16) {
	p.mtu, p.search = mtu, nil
	p.narrowing.recheckAt, p.narrowing.recheckResent = p.now+recheckInterval, uint32(p.path.Resent)
}

func (p *Peer) narrowTo(size uint16) {
	p.endSearch(size)
	p.narrowing.size = size
	room := int32(p.room(size) - p.framing.headerSize(true))
	for _, o := range p.out.queue.all() {
		if o.reliable() && o.progress != done && o.wireSize() > room {
			p.narrowing.oversized = true
		}
	}
}

// NarrowedTo returns the size that datagrams have been cut to, because the path drops larger ones, or
// else 0.
func (p *Peer) NarrowedTo() int {
	if p.mtu == p.agreedMTU {
		return 0
	}
	return int(p.narrowing.size)
}

// Stuck says whether either end has queued a reliable command that is too large for the path. A
// command has its number from birth and cannot be cut again, so only a new connection helps.
func (p *Peer) Stuck() bool {
	if p.NarrowedTo() == 0 || p.leaving || p.state == Closed {
		return false
	}
	// An ENet sender pings unless it awaits an acknowledgement. So a peer that neither pings nor gets
	// any further with its data is repeating a command that cannot pass, or else is silent.
	return p.narrowing.oversized || p.now-p.advancedAt >= stuckAfter
}
