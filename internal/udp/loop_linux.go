package udp

import (
	"errors"
	"net/netip"
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	gneterrors "github.com/panjf2000/gnet/v2/pkg/errors"
	"github.com/panjf2000/gnet/v2/pkg/netpoll"
	"github.com/panjf2000/gnet/v2/pkg/queue"

	"github.com/throng-relay/throng/internal/memory"
)

// drainRounds bounds the recvmmsg calls for one socket, so that a flood cannot starve the others.
const drainRounds = 8

// A loop reads sockets in batches:
//
//	a socket is ready → read the clock → read all that was waiting → AfterReads → maybe pause
//
// gnet has no hook for the end of a batch, so the first read posts a task. Epoll reports in order of
// readiness, so the task runs after every socket that was ready by then.
type loop struct {
	network *tuned
	poller  *netpoll.Poller
	sockets atomic.Pointer[[]atomic.Pointer[socket]] // by descriptor; written under network.mu

	// The loop's goroutine only.
	reader   *reader
	pacer    pacer
	finish   queue.Func // endBatch, bound once
	batch    uint64     // counts batches
	queued   [3]*socket // ready and not yet read, newest first
	underWay bool
	now      time.Time
	reads    int
	behind   bool // a socket was left with datagrams waiting
}

func newLoop(n *tuned) (*loop, error) {
	poller, err := netpoll.OpenPoller()
	if err != nil {
		return nil, err
	}
	if err := poller.AddRead(&netpoll.PollAttachment{FD: n.contention.fd}, false); err != nil {
		return nil, errors.Join(err, poller.Close())
	}
	l := &loop{network: n, poller: poller, reader: newReader(), pacer: pacer{longest: n.options.ReadPause}}
	l.finish = l.endBatch
	l.sockets.Store(new([]atomic.Pointer[socket]))
	return l, nil
}

func (l *loop) add(s *socket) error {
	table := *l.sockets.Load()
	if s.fd >= len(table) {
		grown := make([]atomic.Pointer[socket], 2*s.fd+1)
		for fd := range table {
			grown[fd].Store(table[fd].Load())
		}
		table = grown
		l.sockets.Store(&grown)
	}
	table[s.fd].Store(s)
	err := l.poller.AddRead(&netpoll.PollAttachment{FD: s.fd}, false)
	if err != nil {
		table[s.fd].Store(nil)
	}
	return err
}

func (l *loop) remove(s *socket) {
	_ = l.poller.Delete(s.fd) // closing the descriptor would remove it too, unless a fork shares it
	(*l.sockets.Load())[s.fd].Store(nil)
}

func (l *loop) run() {
	if err := l.poller.Polling(l.ready); !errors.Is(err, gneterrors.ErrEngineShutdown) {
		l.network.options.Log.Error().Err(err).Msg("an event loop has stopped, and its sockets are no longer read")
	}
}

func (l *loop) stop() error {
	return l.poller.Trigger(queue.HighPriority, func(any) error { return gneterrors.ErrEngineShutdown }, nil)
}

func (l *loop) ready(fd int, _ netpoll.IOEvent, _ netpoll.IOFlags) error {
	if !l.underWay {
		l.beginBatch()
	}
	if fd == l.network.contention.fd {
		return nil
	}
	s := (*l.sockets.Load())[fd].Load()
	if s == nil || slices.Contains(l.queued[:], s) {
		return nil
	}
	due := l.queued[2]
	l.queued = [...]*socket{s, l.queued[0], l.queued[1]}
	l.prefetch()
	if due != nil {
		l.read(due)
	}
	return nil
}

// prefetch follows the pointers of the queued sockets a step at a time. What it asks for arrives
// during the next system call.
func (l *loop) prefetch() {
	memory.Prefetch(l.queued[0])
	if s := l.queued[1]; s != nil {
		s.trail.Prefetch()
	}
}

// A player's port nearly always holds one datagram. If it holds more, it is reported again before
// the batch ends.
func (l *loop) read(s *socket) {
	if s.shared != nil || s.lastBatch == l.batch {
		l.drain(s)
		return
	}
	s.lastBatch = l.batch
	if from, datagram, ok := l.reader.readOne(s); ok {
		l.deliver(s, s, from, datagram)
	}
	if s.reads++; s.reads%markEvery == 1 {
		s.markReceive()
	}
}

// markEvery is how many reads a trail lasts for.
const markEvery = 16

func (s *socket) markReceive() {
	s.trail = memory.Trail{}
	if route := s.route.Load(); route != nil {
		memory.Mark(&s.trail, route)
		if handler, ok := route.handler.(Marker); ok {
			handler.MarkReceive(&s.trail)
		}
	}
}

func (l *loop) beginBatch() {
	l.batch++
	l.now, l.reads, l.behind = time.Now(), 0, false
	l.underWay = true
	if err := l.poller.Trigger(queue.HighPriority, l.finish, nil); err != nil {
		l.network.options.Log.Error().Err(err).Msg("cannot signal an event loop")
	}
}

func (l *loop) drain(s *socket) {
	for range drainRounds {
		count := l.reader.readMany(s)
		for i := range count {
			message := &l.reader.messages[i]
			if via := s.via(message); via != nil {
				l.deliver(s, via, message.from.addrPort(), l.reader.datagram(i))
			}
		}
		if count < readAtOnce {
			return
		}
	}
	l.behind = true
}

func (l *loop) deliver(s *socket, via Socket, from netip.AddrPort, datagram []byte) {
	l.reads++
	if len(datagram) > MaxDatagram {
		l.network.oversized.Add(1)
		return
	}
	handler := s.handler // also for what strangers sent before Connect
	if route := s.route.Load(); route != nil && route.remote == from {
		handler = route.handler
	}
	handler.Receive(via, from, datagram, l.now)
}

func (l *loop) endBatch(any) error {
	for i, s := range slices.Backward(l.queued[:]) {
		if l.queued[i] = nil; s != nil {
			l.drain(s)
		}
	}
	l.underWay = false
	l.network.read.Add(uint64(l.reads))
	l.network.options.AfterReads()
	// Unlike a sleep in the kernel, this frees the processor at once, and the loop then wakes ahead
	// of the goroutines that are queued.
	contended := l.network.contention.on.Load()
	if pause := l.pacer.pause(l.now, time.Now(), l.reads, l.behind, contended); pause > 0 {
		time.Sleep(pause)
	} else if contended {
		runtime.Gosched()
	}
	return nil
}
