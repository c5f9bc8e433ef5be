package session

import (
	"time"

	"github.com/throng-relay/throng/internal/frames"
	"github.com/throng-relay/throng/internal/telemetry"
	"github.com/throng-relay/throng/internal/transport"
	"github.com/throng-relay/throng/internal/wire"
	"github.com/throng-relay/throng/internal/world"
)

// congestion is the unsent reliable data past which whatever can wait, or may be lost, is not added.
const congestion = 64 << 10

// A Turn is the scratch space that one lane lends to session after session. The zero Turn is ready for use.
type Turn struct {
	// Now is from the shared Clock.
	Now time.Time
	// Next is the session whose turn comes after this one, or nil.
	Next *Session
	// Pending is set by a session that needs another round even if the cell falls silent.
	Pending bool
	// ViewChanges grows while Shared.RecordViews is set.
	ViewChanges []byte

	update  world.Update
	writer  frames.Writer
	scratch transport.Scratch
	events  []byte

	inputs, resends int
}

// reset drops scratch space that a panic may have left half used. A Turn is large, and a literal with fields would be
// built on the stack, which every player's goroutine would then need.
func (t *Turn) reset() {
	now, pending, viewChanges := t.Now, t.Pending, t.ViewChanges
	*t = Turn{}
	t.Now, t.Pending, t.ViewChanges = now, pending, viewChanges
}

// Publish counts what the turns have done. Until then lanes do not contend for the shared counters.
func (t *Turn) Publish(m *telemetry.Monitor) {
	c := &t.writer.Counts
	m.States.Add(float64(c.States))
	m.StateBytes.Add(float64(c.StateBytes))
	for counter, count := range c.ByType() {
		m.Types.Add(counter, count.States, count.Bytes)
	}
	for why, states := range c.Whole {
		if states > 0 {
			m.WholeStates(frames.Reason(why).String()).Add(float64(states))
		}
	}
	m.Calls.Add(float64(c.Calls))
	m.Enters.Add(float64(c.Enters))
	m.Inputs.Add(float64(t.inputs))
	m.Resends.Add(float64(t.resends))
	m.Dropped(telemetry.DropCongested, c.Congested)
	m.Dropped(telemetry.DropCellMessage, c.NoChannel)
	m.Carried(&t.scratch.Traffic)
	*c, t.inputs, t.resends = frames.Counts{}, 0, 0
}

// Serve works out what the player must be told, and writes it with one system call. With inRound that includes its
// share of the world's round. It says whether it has found that the session must end, or go away.
func (s *Session) Serve(t *Turn, inRound bool) (closes bool) {
	wasClosing, served := s.closing, false
	defer func() {
		if !served {
			s.shared.Monitor.Recovered(recover(), s.conn.Peer().Remote)
			t.reset()
			s.closing, s.ending = true, Ending{Reason: wire.ReasonInternalError, Abrupt: true}
		}
		closes = s.closing && !wasClosing || s.absence.going
	}()
	s.trails.send.Prefetch()
	var update *world.Update
	if inRound {
		update = s.updateView(t)
	}
	s.compose(t, update)
	if t.Next != nil {
		t.Next.trails.view.Prefetch()
	}
	bytes := s.conn.Write(&t.scratch)
	if s.viewer != nil {
		s.viewer.Spend(bytes)
		t.Pending = t.Pending || s.viewer.Pending()
	}
	served = true
	return
}

func (s *Session) updateView(t *Turn) *world.Update {
	link := s.link
	if s.silent {
		link.Pace = minPace
	}
	// It may not know of the end of an object whose slot is in use again, and a state could overtake that news.
	link.Blocked = link.Blocked || s.confirmed < s.shared.Reclaimed
	if s.overtakes {
		link.ConfirmedRound = s.confirmed
	}
	t.update.Update(s.shared.Source.World, s.viewer, link)
	if s.shared.RecordViews {
		t.ViewChanges = t.update.AppendViewChanges(t.ViewChanges)
	}
	if s.shared.ReportViews {
		s.reportView(t)
	}
	return &t.update
}

// sendRemainingCalls gives a player that ends while it is catching up the calls that waited behind its world.
func (s *Session) sendRemainingCalls() {
	t := &Turn{Now: s.shared.Clock.Now()}
	t.update.RemainingCalls(s.viewer)
	s.sendUpdate(t)
}

// sendUpdate is a turn on the loop.
func (s *Session) sendUpdate(t *Turn) {
	s.compose(t, &t.update)
	s.conn.Write(&t.scratch)
	t.Publish(s.shared.Monitor)
}

// compose puts all of the turn's datagrams in its scratch.
func (s *Session) compose(t *Turn, update *world.Update) {
	c := s.conn
	c.Lock()
	defer c.Unlock()
	if lost := s.shared.Clock.Lost(); lost != s.excused {
		c.Excuse(lost - s.excused)
		s.excused = lost
	}
	review := !t.Now.Before(s.reviewAt)
	if review {
		s.review(t)
		s.markTrails()
	} else if s.silent {
		s.silent = t.Now.Sub(c.Path().HeardAt) > silentAfter
	}
	s.in.resume()
	s.dialect.write(t, update, review)
	c.Seal(&t.scratch)
	s.Reschedule(c.Deadline())
	t.inputs += s.in.takeCount()

	status := c.Status()
	s.maxPacket, s.link.Congested = status.MaxPacket, status.Unsent > congestion
	s.link.Blocked = status.Blocked
	s.dialect.settle(status)
	if s.Away() { // Overstayed is its judge
		return
	}
	s.allowFor(t.writer.WorldBytes, status.Backlog)
	if s.absence.allowed > 0 {
		s.absence.going = s.hasGone(&status, t.Now)
	}
	if s.absence.going {
		return
	}
	if why, over := s.verdict(&status); over && (!s.closing || why.Abrupt) {
		s.closing, s.ending = true, why
	}
}

// allowFor keeps a player from being judged slow for being sent the world. The allowance is only for what this player
// has been sent of it and has yet to confirm, and grows to twice the size that the world has now.
func (s *Session) allowFor(worldBytes, backlog int) {
	most := max(s.allowance, 2*s.shared.Source.World.Bytes())
	s.allowance = min(s.allowance+worldBytes, most, backlog)
}

// verdict says whether the session must end.
func (s *Session) verdict(status *transport.Status) (why Ending, over bool) {
	backlog := status.Backlog - s.allowance
	if s.viewer != nil {
		backlog += s.viewer.Held()
	}
	switch {
	case s.in.failed:
		return Ending{Reason: s.in.fault}, true
	case status.End == transport.Left:
		return Ending{Reason: wire.ReasonLeft, Code: status.Code, Abrupt: true}, true
	case status.End == transport.TimedOut:
		return Ending{Reason: wire.ReasonTimeout, Abrupt: true}, true
	case status.End == transport.TooLarge:
		return Ending{Reason: wire.ReasonTooLarge, Abrupt: true}, true
	case status.End == transport.Malformed:
		return Ending{Reason: wire.ReasonProtocolError, Abrupt: true}, true
	case status.End == transport.Panicked:
		return Ending{Reason: wire.ReasonInternalError, Abrupt: true}, true
	case backlog > s.shared.Backlog || s.health.stuck:
		return Ending{Reason: wire.ReasonTooSlow, Abrupt: true}, true
	}
	return Ending{}, false
}

// reportView tells the cell of the objects that entered and left the view.
func (s *Session) reportView(t *Turn) {
	t.events = t.events[:0]
	for _, item := range t.update.Items {
		switch {
		case item.Kind == world.Enter:
			t.events = wire.AppendEvent(t.events, &wire.Event{Kind: wire.EventEnter, Player: s.in.id, Object: item.Object.ID})
		case item.Object != nil && item.InView:
			t.events = wire.AppendEvent(t.events, &wire.Event{Kind: wire.EventExit, Player: s.in.id, Object: item.Object.ID})
		}
	}
	if len(t.events) > 0 {
		s.in.uplink.Put(s.in.queue, t.events)
	}
}
