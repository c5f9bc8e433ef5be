package client

import (
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/throng-relay/throng/internal/wire"
)

// The wait before an attempt is drawn from the upper three quarters of a span that doubles from firstBackoff, so that a
// relay's players do not all come back at once.
const firstBackoff, maxBackoff = time.Second, 8 * time.Second

// redial joins again, at the address that was dialled, when a session is lost.
type redial struct {
	to   *destination
	data []byte

	waiting  bool // between attempts
	attempts int  // since the last EventJoined
	at       time.Time
	giveUpAt time.Time
	token    string // for the next attempt
	hasToken bool
}

// Redial answers EventRedial with a fresh token, since each works once. It may be called in a later frame. The client
// joins again when it has the token and its back-off has passed.
func (c *Client) Redial(token string) error {
	switch {
	case !c.redial.waiting:
		return fmt.Errorf("%w: Redial answers an EventRedial, and none is waiting", ErrInvalid)
	case len(token) > wire.MaxToken:
		return fmt.Errorf("%w: the token is %d bytes; the most is %d", ErrTooLarge, len(token), wire.MaxToken)
	}
	c.redial.token, c.redial.hasToken = token, true
	return nil
}

// isLoss says whether a session ended for a cause that passes. A relay that has just started may also be full.
func isLoss(reason Reason, redialling bool) bool {
	switch reason {
	case ReasonSessionUnknown, ReasonDraining, ReasonTimeout, ReasonUnreachable, ReasonNoCell, ReasonStreamGap, ReasonRelayLost, ReasonInternalError, ReasonAway:
		return true
	case ReasonFull, ReasonJoinTimeout, ReasonTokenExpired:
		return redialling
	default:
		return false
	}
}

// planRedial says whether the session that has ended will be followed by another.
func (c *Client) planRedial(why ending, now time.Time) bool {
	r := &c.redial
	if r.attempts == 0 {
		r.giveUpAt = now.Add(c.options.Redial)
	}
	if c.id == 0 || c.session.leaving || !isLoss(why.reason, r.attempts > 0) || !now.Before(r.giveUpAt) {
		return false
	}
	if r.attempts == 0 {
		c.notices = append(c.notices, Event{Kind: EventReset})
	}
	c.notices = append(c.notices, Event{Kind: EventRedial, Reason: why.reason, Text: why.text})
	span := min(firstBackoff<<min(r.attempts, 8), maxBackoff)
	r.at = now.Add(span/4 + rand.N(span*3/4))
	r.waiting, r.token, r.hasToken = true, "", c.options.Token == ""
	r.attempts++
	c.world, c.arriving, c.departure = world{}, false, ending{}
	return true
}

// deadline returns when redialIfDue is next needed, or zero.
func (r *redial) deadline() time.Time {
	switch {
	case !r.waiting:
		return time.Time{}
	case r.hasToken:
		return earlier(r.at, r.giveUpAt)
	}
	return r.giveUpAt
}

func (c *Client) redialIfDue(now time.Time) {
	r := &c.redial
	if !r.waiting || now.Before(r.deadline()) {
		return
	}
	r.waiting = false
	if !r.hasToken || now.Before(r.at) { // the time is up, and the lost session is finished once more
		return
	}
	r.to = &destination{host: r.to.host.Renew(c.network.lookups, now), port: r.to.port, key: r.to.key}
	hello := wire.Hello{Purpose: wire.PurposeJoin, Token: []byte(r.token), Data: r.data}
	c.session = newSession(&c.network, r.to, hello, now)
}
