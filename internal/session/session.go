// Package session is one player at the relay, whatever connections it goes through.
//
//	in:   transport.Conn → inbound → dialect → celllink.Uplink     on the network's goroutines
//	out:  world.Update → dialect → frames → transport.Conn         in the player's turn
//
// The connection's lock guards the way in and the dialect. All else belongs to the player's goroutine during its turn,
// and otherwise to the loop.
package session

import (
	"time"

	"github.com/throng-relay/throng/internal/celllink"
	"github.com/throng-relay/throng/internal/config"
	"github.com/throng-relay/throng/internal/frames"
	"github.com/throng-relay/throng/internal/memory"
	"github.com/throng-relay/throng/internal/schedule"
	"github.com/throng-relay/throng/internal/telemetry"
	"github.com/throng-relay/throng/internal/transport"
	"github.com/throng-relay/throng/internal/wire"
	"github.com/throng-relay/throng/internal/world"
)

// Shared is what all sessions of a relay read.
type Shared struct {
	// Fixed at the start.
	Players config.Players
	Monitor *telemetry.Monitor
	Clock   *schedule.Clock
	Source  *frames.Source

	// Alarm is due when some session needs a turn.
	Alarm schedule.Alarm
	_     [64]byte // keeps the alarm's writes from the cache line that every turn reads

	// The loop changes these between fan-outs.
	Backlog     int    // players.backlog
	ReportViews bool   // the cell has asked for Enter and Exit
	Reclaimed   uint64 // slots of objects that died before this round may be in use again

	// While RecordViews is set, turns note their changes of view, and the loop lists the views that start anew.
	RecordViews bool
	ViewResets  []byte
}

// An Ending is why, and how, a session ends.
type Ending struct {
	Reason  wire.Reason
	Text    string
	Code    uint32 // a plain player's disconnect code
	HasCode bool
	Abrupt  bool // what is queued for the player is dropped
}

// A dialect is what a player speaks inside its packets. Its methods run under the connection's lock.
type dialect interface {
	// negotiate takes the capabilities of the session's first Hello.
	negotiate(capabilities uint32)
	// attach follows the session's move to a connection.
	attach()
	// introduce follows the Join that the cell is sent.
	introduce()
	// accept follows the cell's Accept, and says whether the player is ready for the world at once.
	accept(data []byte) (ready bool)
	// reset has the player forget its world.
	reset(cause wire.ResetCause)
	sendRecord(record *wire.Record)
	// code returns what the connection is ended with.
	code(why *Ending) uint32

	receive(channel uint8, mode transport.Mode, packet []byte, now time.Time)

	// write sends what the turn owes, which is nothing of the world if update is nil, and flushes the connection.
	write(t *Turn, update *world.Update, review bool)
	// settle takes in how the connection stands after a turn.
	settle(status transport.Status)
	// stream returns how many reliable packets have been sent, and how many of those confirmed.
	stream() (sent, confirmed uint32)

	// markReceive and markSend mark the memory that receive and write will touch.
	markReceive(t *memory.Trail)
	markSend(t *memory.Trail)
}

// A Session is one player. Init must come first, and it must not be copied.
type Session struct {
	// What every turn reads comes first.
	deadline  schedule.Deadline
	shared    *Shared
	conn      transport.Conn
	dialect   dialect
	viewer    *world.Viewer // nil while no cell knows of it
	link      world.Link    // as of its last turn
	maxPacket int
	reviewAt  time.Time
	answerBy  time.Time     // unless it is zero, the dialect needs a turn by then; under the connection's lock
	excused   time.Duration // of the relay's lost time
	allowance int           // of its backlog: what it has been sent of the world
	confirmed uint64        // it has all that the rounds before this one told it
	closing   bool
	silent    bool // nothing has come from it for a while
	overtakes bool // its states may overtake its records, where a plain player's keep their place in their channel
	trails    trails

	in      inbound
	health  health
	ending  Ending
	absence absence
}

// Init readies a session, which may take a plain player's packets even before Attach. It calls wantsWorld, on any
// goroutine, when the player asks the cell at the other end of that uplink for its world.
func (s *Session) Init(shared *Shared, wantsWorld func(*celllink.Uplink)) {
	s.shared = shared
	s.in.init(shared)
	if shared.Players.Protocol == config.ProtocolPlain {
		s.dialect = &plain{session: s}
	} else {
		s.dialect, s.overtakes = &native{session: s, wantsWorld: wantsWorld}, true
	}
}

// Negotiate takes the capabilities of the player's first Hello. It comes before Attach.
func (s *Session) Negotiate(capabilities uint32) { s.dialect.negotiate(capabilities) }

// locked runs work, which is rare, under the connection's lock.
func (s *Session) locked(work func()) {
	s.conn.Lock()
	defer s.conn.Unlock()
	work()
	s.Reschedule(s.conn.Deadline())
}

// Attach puts the session on a connection, with all that the one before has not confirmed. The caller releases that.
func (s *Session) Attach(conn transport.Conn) {
	if s.conn != nil {
		s.locked(func() { s.conn.SetHandler(ignore{}) })
	}
	if s.Away() {
		s.health.progressAt = 0 // its stream was not stuck
	}
	s.conn, s.link.Pace, s.health.resent, s.excused = conn, 1, 0, s.shared.Clock.Lost()
	s.locked(func() {
		s.absence = absence{allowed: s.absence.allowed}
		conn.SetHandler(s)
		conn.Trust()
		s.in.attach(conn)
		s.dialect.attach()
		status := conn.Status()
		s.maxPacket = status.MaxPacket
		s.dialect.settle(status)
	})
}

// ignore is the handler of a connection that a session has left.
type ignore struct{}

func (ignore) Packet(uint8, transport.Mode, []byte, time.Time) {}
func (ignore) Reschedule(time.Time)                            {}

// Conn returns the connection that the session is on.
func (s *Session) Conn() transport.Conn { return s.conn }

// Viewer returns the player's side of the world, or nil while no cell knows of it.
func (s *Session) Viewer() *world.Viewer { return s.viewer }

// Introduce sends a cell the player's Join, to which it adds what it knows of the connection.
func (s *Session) Introduce(to *celllink.Uplink, viewer *world.Viewer, join wire.Event) {
	peer := s.conn.Peer()
	s.viewer = viewer
	s.locked(func() {
		join.Kind, join.From, join.Code, join.Channels = wire.EventJoin, peer.Remote, peer.Code, uint32(peer.Channels)
		join.RTTMS = uint32(s.conn.Path().RTT.Milliseconds())
		s.in.id, s.in.uplink, s.in.queue = join.Player, to, &celllink.Queue{}
		s.in.notify(join)
		s.dialect.introduce()
	})
}

// Notify sends the cell that knows of the player an event about it.
func (s *Session) Notify(event wire.Event) { s.in.notify(event) }

// Accept carries out the cell's Accept, and says whether the player is ready for the world at once.
func (s *Session) Accept(data []byte) (ready bool) {
	s.viewer.Accept()
	s.locked(func() { ready = s.dialect.accept(data) })
	return ready
}

// StartWorld has the current round begin to send the player the whole world, for the first time or again.
func (s *Session) StartWorld() {
	w := s.shared.Source.World
	if s.viewer.Ready() || s.viewer.Suspended() {
		s.locked(func() { s.dialect.reset(wire.ResetResync) })
		s.reportExits()
	}
	w.Admit(s.viewer)
	if s.shared.RecordViews {
		s.shared.ViewResets = wire.AppendViewChange(s.shared.ViewResets, wire.ViewAnew, uint32(s.viewer.ID))
	}
	s.confirmed, s.health.markRound = w.Round(), 0
}

// reportExits keeps the cell's Enter and Exit events in pairs when a view is dropped.
func (s *Session) reportExits() {
	if s.shared.ReportViews {
		for _, id := range s.shared.Source.World.View(s.viewer) {
			s.Notify(wire.Event{Kind: wire.EventExit, Object: id})
		}
	}
}

// ConfirmedRound returns the first round of which the player may lack something.
func (s *Session) ConfirmedRound() uint64 { return s.confirmed }

// LoseCell readies the session for the next cell. Played says that the lost one had accepted the player.
func (s *Session) LoseCell(played bool) {
	if s.viewer != nil && s.viewer.Suspended() {
		s.logHeldCalls()
	}
	s.viewer = nil
	s.locked(func() {
		s.in.close()
		if played {
			s.dialect.reset(wire.ResetCellLost)
		}
	})
}

// SendRecord queues a record for the next turn. A plain player gets none.
func (s *Session) SendRecord(record *wire.Record) {
	s.locked(func() { s.dialect.sendRecord(record) })
}

// ScheduleClose notes why the session must end, and says whether that is news.
func (s *Session) ScheduleClose(why Ending) bool {
	if s.closing {
		return false
	}
	s.closing, s.ending = true, why
	return true
}

// Closing says whether the session must end, and why.
func (s *Session) Closing() (Ending, bool) { return s.ending, s.closing }

// Close starts to end the connection, which the next handler must go on flushing.
func (s *Session) Close(why Ending, next transport.Handler) {
	if !why.Abrupt && s.viewer != nil && s.viewer.CatchingUp() {
		s.sendRemainingCalls()
	}
	s.viewer, s.closing, s.ending = nil, true, why
	s.locked(func() {
		if !why.Abrupt {
			s.dialect.sendRecord(&wire.Record{Kind: wire.RecordClose, Reason: why.Reason, Text: []byte(why.Text)})
		}
		s.conn.SetHandler(next)
		s.conn.Pause(false)
		s.conn.Disconnect(s.dialect.code(&why), why.Abrupt)
		s.shared.Monitor.Inputs.Add(float64(s.in.takeCount()))
	})
}

// Path describes the way to the player, and returns the bytes that it has yet to confirm.
func (s *Session) Path() (path transport.Path, backlog int) {
	s.locked(func() { path, backlog = s.conn.Path(), s.conn.Status().Backlog })
	return path, backlog
}

// Packet implements transport.Handler.
func (s *Session) Packet(channel uint8, mode transport.Mode, packet []byte, now time.Time) {
	if !s.in.failed {
		s.dialect.receive(channel, mode, packet, now)
	}
}

// Reschedule implements transport.Handler.
func (s *Session) Reschedule(deadline time.Time) {
	if !s.answerBy.IsZero() && s.answerBy.Before(deadline) {
		deadline = s.answerBy
	}
	if s.in.failed {
		deadline = time.Time{}
	}
	s.deadline.Set(&s.shared.Alarm, s.shared.Clock.Since(deadline))
}

// Due says whether the session has needed a turn since a time. If not, it sets the alarm for when it will.
func (s *Session) Due(at time.Duration) bool { return s.deadline.Passed(&s.shared.Alarm, at) }
