package engine

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/throng-relay/throng/internal/memory"
	"github.com/throng-relay/throng/internal/roster"
	"github.com/throng-relay/throng/internal/schedule"
	"github.com/throng-relay/throng/internal/session"
	"github.com/throng-relay/throng/internal/transport"
)

// laneShare is how many neighbours a lane takes at a time. It yields the core between shares,
// which keeps an input from waiting for more than a fraction of a millisecond.
const laneShare = 24

// maxClockAge is how old a turn's time may be. A share of slow turns would otherwise put off a round's pause.
const maxClockAge = time.Millisecond

// A fanOut is a list of players that are each to have one turn.
type fanOut struct {
	players   []*roster.Player
	round     bool      // the turns include the world's round
	stretches []stretch // one for each lane
}

// A stretch is one lane's own part of the players, so that neighbours share one core's cache. When that is used up, the
// lane takes from the others'.
type stretch struct {
	taken atomic.Int64
	end   int
	rest  []*roster.Player // of the share that its lane was in when the fan-out paused
}

// begin returns an empty list, for share.
func (f *fanOut) begin() []*roster.Player {
	clear(f.players)
	f.players = f.players[:0]
	return f.players
}

func (f *fanOut) share(players []*roster.Player) {
	count := min(runtime.GOMAXPROCS(0), (len(players)+laneShare-1)/laneShare)
	if cap(f.stretches) < count {
		f.stretches = make([]stretch, count)
	}
	f.players, f.stretches = players, f.stretches[:count]
	for i := range f.stretches {
		f.stretches[i].taken.Store(int64(i * len(players) / count))
		f.stretches[i].end = (i + 1) * len(players) / count
	}
}

// take returns the next share for a lane, or nothing.
func (f *fanOut) take(lane int) []*roster.Player {
	for i := range f.stretches {
		s := &f.stretches[(lane+i)%len(f.stretches)]
		if end := int(s.taken.Add(laneShare)); end-laneShare < s.end {
			return f.players[end-laneShare : min(end, s.end)]
		}
	}
	return nil
}

func (f *fanOut) isDone() bool {
	for i := range f.stretches {
		if s := &f.stretches[i]; int(s.taken.Load()) < s.end || len(s.rest) > 0 {
			return false
		}
	}
	return true
}

// There is a lane for each core, and a player's goroutine hands its lane on to the next. So only as many run as there
// are cores, scratch memory does not grow with the players, and a socket loop never queues behind thousands of goroutines.
type lanes struct {
	clock   *schedule.Clock
	network transport.Network
	all     []*lane

	// Of the current run.
	fanOut *fanOut
	until  time.Time
	done   sync.WaitGroup
}

// A lane is the right to run, and the scratch space that goes with it.
type lane struct {
	lanes   *lanes
	number  int
	queue   []*roster.Player // the rest of its share
	turn    session.Turn
	closing []*roster.Player
}

// run gives turns until all have had one, or until a time if that is not zero, and says whether all have. No turn
// waits for the network.
func (ls *lanes) run(f *fanOut, until time.Time) (done bool) {
	for len(ls.all) < len(f.stretches) {
		ls.all = append(ls.all, &lane{lanes: ls, number: len(ls.all)})
	}
	if len(f.players) > laneShare*runtime.GOMAXPROCS(0) {
		ls.network.SetContended(true)
		defer ls.network.SetContended(false)
	}
	ls.fanOut, ls.until = f, until
	ls.done.Add(len(f.stretches))
	for i, l := range ls.all[:len(f.stretches)] {
		l.queue, f.stretches[i].rest = f.stretches[i].rest, nil
		l.handOn()
	}
	ls.done.Wait()
	return f.isDone()
}

// handOn wakes the lane's next player. The caller must not touch the lane afterwards.
func (l *lane) handOn() {
	if ls := l.lanes; len(l.queue) == 0 || time.Since(l.turn.Now) > maxClockAge {
		l.turn.Now = ls.clock.Now()
		if !ls.until.IsZero() && !l.turn.Now.Before(ls.until) {
			ls.fanOut.stretches[l.number].rest, l.queue = l.queue, nil
		} else if len(l.queue) == 0 {
			l.queue = ls.fanOut.take(l.number)
		}
		if len(l.queue) == 0 {
			ls.done.Done()
			return
		}
	}
	next := l.queue[0]
	l.queue = l.queue[1:]
	next.Wake(l)
}

// Serve implements roster.Lane.
func (l *lane) Serve(p *roster.Player) {
	l.prefetch()
	p.FlushWanted = false
	if p.Session.Serve(&l.turn, l.lanes.fanOut.round && p.InRound) {
		l.closing = append(l.closing, p)
	}
	if len(l.queue) == 0 {
		runtime.Gosched()
	}
	l.handOn()
}

// prefetch has the memory of the lane's next players arrive while the current one works.
func (l *lane) prefetch() {
	l.turn.Next = nil
	if len(l.queue) > 0 {
		l.turn.Next = &l.queue[0].Session
	}
	if len(l.queue) > 1 {
		memory.Prefetch(l.queue[1])
	}
}
