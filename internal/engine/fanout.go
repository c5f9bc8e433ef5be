package engine

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/throng-relay/throng/internal/enet"
	"github.com/throng-relay/throng/internal/frames"
	"github.com/throng-relay/throng/internal/memory"
	"github.com/throng-relay/throng/internal/udp"
	"github.com/throng-relay/throng/internal/wire"
	"github.com/throng-relay/throng/internal/world"
)

// A fanOut gives each of a list of players one turn. There is a lane for each core, and a player's
// goroutine hands its lane on to the next. So only as many run as there are cores, scratch memory
// does not grow with the players, and a socket loop never queues behind thousands of goroutines.
type fanOut struct {
	players []*player
	done    sync.WaitGroup
	lanes   []*lane
	active  []*lane
}

// A lane is the right to run, and the scratch space that goes with it.
type lane struct {
	fanOut *fanOut

	// Its own stretch of the players, so that neighbours share one core's cache. When that is used
	// up, it takes from the other lanes'.
	taken atomic.Int64
	end   int

	queue []*player // the rest of its share
	now   time.Time

	update world.Update
	packer frames.Packer
	batch  enet.Batch
	packet []byte
	events []byte
	record wire.Record
	tally  tally

	doomed  []*player
	pending bool
}

// laneShare is how many neighbours a lane takes at a time. It yields the core between shares,
// which keeps an input from waiting for more than a fraction of a millisecond.
const laneShare = 24

func (f *fanOut) begin() []*player {
	clear(f.players)
	return f.players[:0]
}

// serve returns when each of the players has had its turn. No turn waits for the network.
func (e *Engine) serve(players []*player) {
	f := &e.fanOut
	f.players = players
	count := min(runtime.GOMAXPROCS(0), (len(players)+laneShare-1)/laneShare)
	for len(f.lanes) < count {
		f.lanes = append(f.lanes, &lane{fanOut: f})
	}
	f.active = f.lanes[:count]
	for i, l := range f.active {
		l.taken.Store(int64(i * len(players) / count))
		l.end = (i + 1) * len(players) / count
	}
	if network, ok := e.network.(udp.Contender); ok && len(players) > laneShare*runtime.GOMAXPROCS(0) {
		network.SetContended(true)
		defer network.SetContended(false)
	}
	f.done.Add(count)
	for _, l := range f.active {
		l.handOn()
	}
	f.done.Wait()
	for _, l := range f.active {
		e.count.publish(&l.tally)
		e.roster.doomed = append(e.roster.doomed, l.doomed...)
		e.schedule.roundWanted = e.schedule.roundWanted || l.pending
		clear(l.doomed)
		l.doomed, l.pending = l.doomed[:0], false
	}
}

// handOn wakes the lane's next player. The caller must not touch the lane afterwards.
func (l *lane) handOn() {
	if len(l.queue) == 0 {
		if l.queue, l.now = l.takeShare(), time.Now(); len(l.queue) == 0 {
			l.fanOut.done.Done()
			return
		}
	}
	next := l.queue[0]
	l.queue = l.queue[1:]
	next.wake <- l
}

func (l *lane) takeShare() []*player {
	share := l.share()
	for _, other := range l.fanOut.active {
		if len(share) == 0 {
			share = other.share()
		}
	}
	return share
}

func (l *lane) share() []*player {
	end := int(l.taken.Add(laneShare))
	return l.fanOut.players[min(end-laneShare, l.end):min(end, l.end)]
}

// prefetchPlayers and prefetchDetails follow the pointers of the lane's next players a step at a
// time, so that their memory arrives while the current one works.
func (l *lane) prefetchPlayers() {
	if len(l.queue) > 1 {
		memory.Prefetch(l.queue[1])
	}
	if len(l.queue) > 0 {
		next := l.queue[0]
		memory.Prefetch(next.conn)
		memory.Prefetch(next.viewer)
	}
}

func (l *lane) prefetchDetails() {
	if len(l.queue) == 0 {
		return
	}
	next := l.queue[0]
	memory.Prefetch(next.conn.peer)
	if next.inRound {
		next.viewer.Prefetch()
	}
}

// release ends a player's turn.
func (l *lane) release() {
	if len(l.queue) == 0 {
		runtime.Gosched()
	}
	l.handOn()
}
