package client

import (
	"errors"
	"fmt"
	"time"

	"github.com/throng-relay/throng/internal/wire"
)

// AwayAllowed returns for how long the player may be away and keep its session, or 0.
func (c *Client) AwayAllowed() time.Duration { return c.session.awayAllowed }

// Away tells the relay at once that the game is going to the background. Nothing more travels until Back, and the game need
// not poll. A game that is frozen without a warning is away too, once players.timeout has passed, and comes back by polling.
// It fails with ErrInvalid if no time away is allowed, and with errors.ErrUnsupported on a relay that cannot allow any.
func (c *Client) Away() error {
	s := c.session
	switch {
	case s.leaving || s.ended:
		return ErrClosed
	case !s.attached:
		return ErrNotJoined
	case s.capabilities&wire.PlayerAway == 0:
		return fmt.Errorf("%w: this relay lets no player be away", errors.ErrUnsupported)
	case s.awayAllowed == 0:
		return fmt.Errorf("%w: neither the cell's AllowAway nor the relay's players.away lets this player be away", ErrInvalid)
	case s.awayAt.IsZero():
		s.awayAt = time.Now()
		s.request(wire.PacketStream, &wire.Request{Kind: wire.RequestAway, On: true})
		c.flush(s.awayAt)
	}
	return nil
}

// Back ends Away. Poll then yields what was on its way, EventReset, the world as it is now and the reliable calls made meanwhile.
// Or, past the time allowed, EventClosed with ReasonAway.
func (c *Client) Back() {
	s, now := c.session, time.Now()
	if s.awayAt.IsZero() || s.ended {
		return
	}
	if now.Before(s.giveUpAt()) {
		s.heardAt = now
	}
	s.awayAt, s.live = time.Time{}, nil
	s.request(wire.PacketStream, &wire.Request{Kind: wire.RequestAway}) // in case the first is yet to arrive
}

// giveUpAt is when the relay will have been silent for too long.
func (s *session) giveUpAt() time.Time {
	if s.leaving {
		return s.heardAt.Add(s.timeout)
	}
	return s.heardAt.Add(s.timeout + s.awayAllowed)
}

// stepAway keeps the connection only until the relay has heard that the player is away.
func (s *session) stepAway(now time.Time) {
	s.rejoin, s.redirect = nil, nil
	if s.live != nil && (s.live.peer.Unconfirmed() == 0 || now.Sub(s.awayAt) >= attemptTimeout) {
		s.live = nil
	}
	s.checkSilence(now)
}

func (s *session) deadlineAway(latest time.Time) time.Time {
	if s.live == nil {
		return earlier(latest, s.giveUpAt())
	}
	return earlier(earlier(latest, s.awayAt.Add(attemptTimeout)), s.live.peer.Deadline())
}
