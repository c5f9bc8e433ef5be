package session

import (
	"sync"
	"time"

	"github.com/throng-relay/throng/internal/transport"
	"github.com/throng-relay/throng/internal/wire"
)

// A player that is away has a session, but no connection and no view. What it has not confirmed stays in its log, and the
// world holds the calls that follow.

// outageSilence is past the gaps of a path that works, since players ping twice a second.
const outageSilence = 2 * time.Second

// absence is whether a player may be away, and whether it is.
type absence struct {
	allowed time.Duration // as the player has been told
	asked   bool          // under the connection's lock
	going   bool          // its last turn found that it has gone
	until   time.Time     // zero unless it is away
}

// AllowAway tells the player for how long it may be away, if that is news, and says whether it was. It does not change an
// absence that has begun.
func (s *Session) AllowAway(allowed time.Duration) bool {
	if allowed == s.absence.allowed || s.Away() {
		return false
	}
	if n, ok := s.dialect.(*native); !ok || n.shares&wire.PlayerAway == 0 {
		return false
	}
	s.absence.allowed = allowed
	s.SendRecord(&wire.Record{Kind: wire.RecordAway, AwayMS: uint32(allowed.Milliseconds())})
	return true
}

// hasGone says whether a player that may be away has said so, or has fallen silent. One whose backlog grows fast goes early,
// while its log still leaves room for the calls to come.
func (s *Session) hasGone(status *transport.Status, now time.Time) bool {
	switch {
	case s.in.failed:
		return false
	case status.End != transport.Open:
		return status.End == transport.TimedOut
	}
	return s.absence.asked || status.Backlog-s.allowance > s.shared.Backlog/2 && now.Sub(s.conn.Path().HeardAt) > outageSilence
}

// Going says whether GoAway is due.
func (s *Session) Going() bool { return s.absence.going }

// Away says whether the player is away.
func (s *Session) Away() bool { return !s.absence.until.IsZero() }

// GoAway, between rounds, takes the session off its connection, which the caller releases. Attach brings it back.
func (s *Session) GoAway(now time.Time) {
	if v := s.viewer; v != nil && v.Ready() {
		if v.CatchingUp() {
			s.sendRemainingCalls()
		}
		s.reportExits()
		s.shared.Source.World.Suspend(v)
	}
	until := now.Add(s.absence.allowed)
	s.locked(func() {
		s.conn.SetHandler(ignore{})
		s.in.allowOutage(s.absence.allowed, now)
	})
	s.conn = &noConn{peer: s.conn.Peer(), maxPacket: s.maxPacket, until: until}
	s.in.conn, s.absence.going, s.absence.until, s.health.stuck = s.conn, false, until, false
	s.health.resent = 0 // as its new path has
	s.Reschedule(until)
}

// Overstayed says whether a player that is away must end, and why.
func (s *Session) Overstayed(now time.Time) (why Ending, over bool) {
	backlog := s.dialect.(*native).log.size() - s.allowance
	if s.viewer != nil {
		backlog += s.viewer.Held()
	}
	if backlog > s.shared.Backlog {
		return Ending{Reason: wire.ReasonTooSlow, Text: "more than players.backlog waited for a player that was away", Abrupt: true}, true
	}
	return Ending{Reason: wire.ReasonAway, Abrupt: true}, !now.Before(s.absence.until)
}

// logHeldCalls keeps the calls of a cell that is lost for a player that is away.
func (s *Session) logHeldCalls() {
	t := &Turn{Now: s.shared.Clock.Now()}
	t.update.HeldCalls(s.viewer)
	s.sendUpdate(t)
}

// noConn stands in for the connection of a player that is away. It has ended, so it confirms nothing of the log.
type noConn struct {
	sync.Mutex
	peer      transport.Peer // the last
	maxPacket int
	until     time.Time
}

func (c *noConn) Peer() transport.Peer { return c.peer }
func (c *noConn) Deadline() time.Time  { return c.until }

func (c *noConn) Status() transport.Status {
	return transport.Status{End: transport.Disconnected, MaxPacket: c.maxPacket}
}

func (*noConn) Path() transport.Path                   { return transport.Path{} }
func (*noConn) SetHandler(transport.Handler)           {}
func (*noConn) Trust()                                 {}
func (*noConn) Pause(bool)                             {}
func (*noConn) Excuse(time.Duration)                   {}
func (*noConn) Disconnect(uint32, bool)                {}
func (*noConn) Send(uint8, transport.Mode, []byte)     {}
func (*noConn) Flush(*transport.Scratch, time.Time)    {}
func (*noConn) Reserve(*transport.Scratch, int) []byte { return nil }
func (*noConn) Commit(*transport.Scratch, int)         {}
func (*noConn) Seal(*transport.Scratch)                {}
func (*noConn) Write(*transport.Scratch) int           { return 0 }
func (*noConn) Release()                               {}
