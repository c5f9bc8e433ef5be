package client

import (
	"fmt"
	"time"

	"github.com/throng-relay/throng/internal/transport"
	"github.com/throng-relay/throng/internal/wire"
)

const (
	silence         = time.Second // and a round trip, before a resume
	attemptTimeout  = 3 * time.Second
	redirectTimeout = 5 * time.Second
	firstTimeout    = 10 * time.Second // until Welcome gives the relay's
)

// step acts on what has become of the connections, and on the time.
func (s *session) step(now time.Time) {
	if len(s.dialed) > 0 {
		s.receiveDialed(now)
	}
	s.checkLive(now)
	if !s.awayAt.IsZero() {
		s.stepAway(now)
		return
	}
	s.checkRejoin(now)
	if r := s.redirect; r != nil && (r.closed() || !now.Before(r.giveUpAt) || r.to.host.Err() != nil) {
		r.flush(now)
		s.redirect = nil
	}
	s.checkSilence(now)
	if s.ended {
		return
	}
	if s.rejoin == nil && (s.live == nil || !now.Before(s.resumeAt())) {
		s.startRejoin(now)
	}
	for _, c := range [...]*connection{s.redirect, s.rejoin} {
		if c != nil {
			c.advance(now)
		}
	}
	s.disconnectIfLeaving()
}

func (s *session) checkLive(now time.Time) {
	if s.live == nil || !s.live.closed() {
		return
	}
	if reason, refused := s.live.refusal(); refused {
		s.end(ending{reason: reason})
	} else if end, _ := s.live.peer.End(); end == transport.Disconnected {
		s.end(ending{reason: ReasonLeft})
	} else {
		s.live.flush(now)
		s.live = nil
	}
}

func (s *session) checkRejoin(now time.Time) {
	r := s.rejoin
	if r == nil {
		return
	}
	overtaken := r.attempt != 0 && r.attempt != s.attempts // so a refusal is only of this Hello
	needless := r.attempt == 0 && s.live != nil && now.Before(s.resumeAt())
	reason, refused := r.refusal()
	switch from := r.udp.address.Addr(); {
	case refused && r.to.isStranger(from, reason):
		r.flush(now)
		r.to.strangers, s.rejoin = append(r.to.strangers, from), nil
	case refused && !overtaken && !needless:
		s.end(ending{reason: reason})
	case needless:
		s.rejoin = nil
	case !now.Before(r.giveUpAt):
		s.rejoin = nil
		if !s.attached && r.race != nil {
			if reason, refused := r.race.refusal(); refused {
				s.end(ending{reason, "the relay refused to encrypt under this key"})
			}
		}
	}
}

func (s *session) checkSilence(now time.Time) {
	if !s.attached {
		if err := s.home.host.Err(); err != nil {
			s.end(ending{ReasonUnreachable, err.Error()})
		}
	}
	// The relay acknowledges a DISCONNECT once, and that may be lost.
	if s.leaving && s.attached && !s.undelivered() && now.Sub(s.heardAt) >= min(attemptTimeout, s.timeout) {
		s.end(ending{reason: ReasonLeft})
	}
	if s.ended || now.Before(s.giveUpAt()) {
		return
	}
	if s.awayAllowed > 0 && !s.leaving {
		s.end(ending{ReasonAway, fmt.Sprintf("nothing from the relay for longer than the %v that a player may be away", s.awayAllowed)})
		return
	}
	why := ending{ReasonUnreachable, fmt.Sprintf("no answer from the relay for %v", s.timeout)}
	if s.attached {
		why.reason = ReasonTimeout
	}
	if s.network.fault != nil {
		why.text += ": " + s.network.fault.Error()
	}
	s.end(why)
}

// resumeAt is when the live connection will have been silent for too long.
func (s *session) resumeAt() time.Time {
	if s.live.peer.Stage() != transport.Connected {
		return s.heardAt.Add(s.timeout)
	}
	return s.heardAt.Add(silence + s.live.peer.RTT())
}

func (s *session) startRejoin(now time.Time) {
	s.rejoin = &connection{session: s, to: s.home, purpose: wire.PurposeResume, giveUpAt: now.Add(attemptTimeout)}
	if !s.attached {
		s.rejoin.purpose, s.rejoin.ticket = s.hello.Purpose, s.hello.Ticket
	}
}

// disconnectIfLeaving waits for the answer to any Hello, because the relay would not hear a
// DISCONNECT on a connection that it has forgotten.
func (s *session) disconnectIfLeaving() {
	if !s.leaving || s.ended {
		return
	}
	if s.attempts == 0 {
		s.end(ending{reason: ReasonLeft})
		return
	}
	moving := s.rejoin != nil || s.redirect != nil && s.redirect.attempt != 0
	if !moving && s.live != nil && s.live.peer.Stage() == transport.Connected {
		s.redirect = nil
		s.seal()
		s.live.peer.Disconnect(false)
	}
}

// deadline returns when step or flush is next needed, if that is before latest.
func (s *session) deadline(latest, now time.Time) time.Time {
	if s.ended {
		return latest
	}
	if !s.awayAt.IsZero() {
		return s.deadlineAway(latest)
	}
	at := earlier(latest, s.giveUpAt())
	if s.live != nil && s.live.closed() || s.live == nil && s.rejoin == nil {
		return now
	}
	if s.rejoin == nil {
		at = earlier(at, s.resumeAt())
	}
	for _, c := range s.connections() {
		switch {
		case c == nil:
		case c.race != nil:
			at = earlier(c.race.deadline(at), c.giveUpAt)
		case c.peer == nil:
			at = now
		case c == s.live:
			at = earlier(at, c.peer.Deadline())
		default:
			at = earlier(earlier(at, c.peer.Deadline()), c.giveUpAt)
		}
	}
	return at
}
