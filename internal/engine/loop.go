package engine

import (
	"cmp"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/throng-relay/throng/internal/wire"
)

const (
	// sweepEvery is the grain of resends, pings and late acknowledgements.
	sweepEvery = 10 * time.Millisecond
	// Once the cell has been silent for two of its ticks, within these bounds, rounds go on without
	// it, idleRoundEvery apart, for as long as a player has something pending.
	minSilence, maxSilence = 60 * time.Millisecond, 200 * time.Millisecond
	idleRoundEvery         = 20 * time.Millisecond
	choresEvery            = time.Second

	never = math.MaxInt64
)

// A mailbox carries work to the loop. Each poster bounds what it posts.
type mailbox struct {
	poked chan struct{}
	mu    sync.Mutex
	work  []func()
}

func newMailbox() mailbox { return mailbox{poked: make(chan struct{}, 1)} }

func (m *mailbox) post(work func()) {
	m.mu.Lock()
	m.work = append(m.work, work)
	m.mu.Unlock()
	m.poke()
}

func (m *mailbox) poke() {
	select {
	case m.poked <- struct{}{}:
	default:
	}
}

func (m *mailbox) take() []func() {
	m.mu.Lock()
	defer m.mu.Unlock()
	work := m.work
	m.work = nil
	return work
}

// ask runs work on the loop, between rounds, and waits for it. After Close it does nothing.
func (e *Engine) ask(work func()) {
	done := make(chan struct{})
	e.mailbox.post(func() {
		work()
		close(done)
	})
	select {
	case <-done:
	case <-e.stopped:
	}
}

// A schedule says when the loop next has something to do.
type schedule struct {
	roundWanted bool // even if no tick comes
	drainWanted bool
	tickAt      time.Time
	roundAt     time.Time
	choresAt    time.Time
}

func (e *Engine) run() {
	defer close(e.stopped)
	timer := time.NewTimer(0)
	defer timer.Stop()
	for {
		select {
		case <-e.mailbox.poked:
		case <-timer.C:
		case <-e.ctx.Done():
			e.shutDown()
			return
		}
		e.step()
		if len(e.roster.players)+len(e.roster.lobby) > 0 {
			timer.Reset(sweepEvery)
		} else {
			timer.Reset(choresEvery / 4)
		}
	}
}

func (e *Engine) step() {
	e.now = time.Now()
	// Ticks are taken before the mail, so that whatever a tick answers has been seen here too.
	ticks, lost := e.cell.take()
	for _, work := range e.mailbox.take() {
		work()
	}
	e.greetSome()
	e.seatWaiting()
	switch {
	case ticks != nil || e.isIdleRoundDue():
		lost = cmp.Or(e.round(ticks), lost)
	case e.earliest.Load() <= int64(e.since(e.now)):
		e.sweep()
	}
	e.endDoomed()
	if lost != nil {
		e.detach(lost)
	}
	if !e.now.Before(e.schedule.choresAt) {
		e.chores()
	}
	e.deliverMail()
	e.serveLobby(false)
	e.afterReads()
	e.publishGauges()
}

func (e *Engine) isIdleRoundDue() bool {
	s := &e.schedule
	silence := min(max(2*e.cellState.interval, minSilence), maxSilence)
	return s.drainWanted || s.roundWanted && e.now.Sub(s.tickAt) >= silence && e.now.Sub(s.roundAt) >= idleRoundEvery
}

// round applies whole ticks, if there are any, and fans the result out. An error ends the cell link.
func (e *Engine) round(ticks *tickBatch) error {
	s, w := &e.schedule, e.world
	s.roundWanted, s.roundAt = false, e.now
	w.Begin(e.since(e.now), e.cellState.interval)
	e.startWorlds()
	if err := e.applyTicks(ticks); err != nil {
		return err // nobody may see part of a tick
	}
	woken := e.fanOut.begin()
	e.earliest.Store(never)
	for _, p := range e.roster.players {
		p.inRound = p.viewer != nil && w.Prepare(p.viewer)
		if p.inRound || e.needsTurn(p) {
			woken = append(woken, p)
		}
	}
	w.Seal()
	e.frames.Refresh(w)
	e.serve(woken)
	w.Finish()

	if ticks != nil {
		busy := time.Since(e.now)
		s.tickAt = e.now
		e.count.FanOut.Observe(busy.Seconds())
		e.govern(busy, len(ticks.ticks))
	}
	e.reportDensity()
	if s.drainWanted {
		s.drainWanted = false
		e.endDoomed()
		e.dismissAll()
	}
	return nil
}

// sweep gives a turn to the players whose connections have something due.
func (e *Engine) sweep() {
	woken := e.fanOut.begin()
	e.earliest.Store(never)
	for _, p := range e.roster.players {
		if e.needsTurn(p) {
			woken = append(woken, p)
		}
	}
	e.serve(woken)
}

// needsTurn says whether a player has something due. If not, it notes when it will.
func (e *Engine) needsTurn(p *player) bool {
	due := p.conn.due.Load()
	if p.hasMail || due <= int64(e.since(e.now)) {
		return true
	}
	e.expect(due)
	return false
}

// expect makes sure of a sweep by the given time.
func (e *Engine) expect(due int64) {
	for {
		earliest := e.earliest.Load()
		if due >= earliest || e.earliest.CompareAndSwap(earliest, due) {
			return
		}
	}
}

// deliverMail gives a turn to the players whom the loop has told something.
func (e *Engine) deliverMail() {
	woken := e.fanOut.begin()
	for _, p := range e.roster.mailed {
		if p.hasMail && p.phase != ended {
			p.hasMail = false // it may be listed twice
			woken = append(woken, p)
		}
	}
	clear(e.roster.mailed)
	e.roster.mailed = e.roster.mailed[:0]
	e.serve(woken)
}

func (e *Engine) chores() {
	e.schedule.choresAt = e.now.Add(choresEvery)
	e.tendWaiting()
	e.expireOffers()
	e.expireSeats()
	e.roster.forgetTombstones(e.now)
	confirmed, visible := e.world.Round(), 0
	for _, p := range e.roster.players {
		if p.phase == joining && e.now.Sub(p.since) > joinTimeout {
			e.doom(p, ending{reason: wire.ReasonJoinTimeout})
		}
		if p.viewer != nil && p.viewer.Ready() {
			confirmed, visible = min(confirmed, p.confirmedRound), visible+p.viewer.Visible()
		}
		p.place = e.placeOf(p)
	}
	e.world.Reclaim(confirmed)
	e.count.Visible.Set(float64(visible))
	e.governor.visible = visible

	// Neighbours who are served one after the other find their objects in the processor's cache.
	slices.SortFunc(e.roster.players, func(a, b *player) int { return cmp.Compare(a.place, b.place) })
	for i, p := range e.roster.players {
		p.index = i
	}
}

// placeOf numbers squares one radius wide along a Z curve.
func (e *Engine) placeOf(p *player) uint64 {
	if p.viewer == nil {
		return 0
	}
	focus, _ := p.viewer.Focus()
	width := max(e.world.Settings().Radius, 1)
	x, y := uint32(int32(focus.X/width)+1<<15), uint32(int32(focus.Y/width)+1<<15)
	place := uint64(p.viewer.Room()) << 32
	for bit := range 16 {
		place |= uint64(x>>bit&1)<<(2*bit) | uint64(y>>bit&1)<<(2*bit+1)
	}
	return place
}
