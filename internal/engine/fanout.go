package engine

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/throng-relay/throng/internal/enet"
	"github.com/throng-relay/throng/internal/wire"
	"github.com/throng-relay/throng/internal/world"
)

// A fanOut gives each of a list of players one turn. There is a lane for each core, and a player's
// goroutine hands its lane on to the next. So only as many run as there are cores, scratch memory
// does not grow with the players, and a socket loop never queues behind thousands of goroutines.
type fanOut struct {
	players []*player
	taken   atomic.Int64
	done    sync.WaitGroup
	lanes   []*lane
}

// A lane is the right to run, and the scratch space that goes with it.
type lane struct {
	fanOut *fanOut
	queue  []*player // the rest of its share
	now    time.Time

	update world.Update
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
	f.taken.Store(0)
	count := min(runtime.GOMAXPROCS(0), (len(players)+laneShare-1)/laneShare)
	for len(f.lanes) < count {
		f.lanes = append(f.lanes, &lane{fanOut: f})
	}
	f.done.Add(count)
	for _, l := range f.lanes[:count] {
		l.handOn()
	}
	f.done.Wait()
	for _, l := range f.lanes[:count] {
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
		f := l.fanOut
		end := int(f.taken.Add(laneShare))
		if end-laneShare >= len(f.players) {
			f.done.Done()
			return
		}
		l.queue, l.now = f.players[end-laneShare:min(end, len(f.players))], time.Now()
	}
	next := l.queue[0]
	l.queue = l.queue[1:]
	next.wake <- l
}

// release ends a player's turn.
func (l *lane) release() {
	if len(l.queue) == 0 {
		runtime.Gosched()
	}
	l.handOn()
}
