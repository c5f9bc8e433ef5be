package redirect

import (
	"crypto/rand"
	"errors"
	"time"
)

// A spent ticket is remembered only to give a better error: a forgotten one is refused too.
const (
	rememberFor = time.Minute
	maxSpent    = 1 << 16
)

// The reasons for which Redeem refuses a ticket.
var (
	ErrUnknownTicket = errors.New("unknown ticket")
	ErrExpiredTicket = errors.New("expired ticket")
	ErrUsedTicket    = errors.New("ticket already used")
)

// A Ticket is 128 random bits.
type Ticket [16]byte

// Tickets issues tickets that each stand for a value, work once and expire.
type Tickets[T any] struct {
	ttl time.Duration

	live      map[Ticket]T
	liveOrder []deadline // by expiry; may name tickets that are no longer live

	spent      map[Ticket]error
	spentOrder []deadline
}

type deadline struct {
	ticket Ticket
	at     time.Time
}

// NewTickets returns an empty set whose tickets are good for ttl.
// The times given to its methods must come from one clock.
func NewTickets[T any](ttl time.Duration) *Tickets[T] {
	return &Tickets[T]{ttl: ttl, live: map[Ticket]T{}, spent: map[Ticket]error{}}
}

// Issue returns a new ticket for value.
func (t *Tickets[T]) Issue(value T, now time.Time) Ticket {
	t.expire(now)
	var ticket Ticket
	_, _ = rand.Read(ticket[:]) // documented never to fail
	t.live[ticket] = value

	// Callers' readings of the clock may arrive slightly out of order.
	entry := deadline{ticket, now.Add(t.ttl)}
	t.liveOrder = append(t.liveOrder, entry)
	for i := len(t.liveOrder) - 1; i > 0 && t.liveOrder[i-1].at.After(entry.at); i-- {
		t.liveOrder[i], t.liveOrder[i-1] = t.liveOrder[i-1], entry
	}
	return ticket
}

// Redeem spends a ticket and returns its value. The latest 65,536 used or expired tickets are told
// apart from unknown ones for a minute.
func (t *Tickets[T]) Redeem(ticket Ticket, now time.Time) (T, error) {
	t.expire(now)
	value, ok := t.live[ticket]
	if ok {
		t.spend(ticket, ErrUsedTicket, now)
		return value, nil
	}
	if reason, ok := t.spent[ticket]; ok {
		return value, reason
	}
	return value, ErrUnknownTicket
}

// Revoke makes an unspent ticket unknown.
func (t *Tickets[T]) Revoke(ticket Ticket) { delete(t.live, ticket) }

func (t *Tickets[T]) expire(now time.Time) {
	for len(t.spentOrder) > 0 && !now.Before(t.spentOrder[0].at) {
		t.forgetOldest()
	}
	for len(t.liveOrder) > 0 && !now.Before(t.liveOrder[0].at) {
		ticket := t.liveOrder[0].ticket
		t.liveOrder = t.liveOrder[1:]
		if _, ok := t.live[ticket]; ok {
			t.spend(ticket, ErrExpiredTicket, now)
		}
	}
}

func (t *Tickets[T]) spend(ticket Ticket, reason error, now time.Time) {
	delete(t.live, ticket)
	if len(t.spentOrder) == maxSpent {
		t.forgetOldest()
	}
	t.spent[ticket] = reason
	t.spentOrder = append(t.spentOrder, deadline{ticket, now.Add(rememberFor)})
}

func (t *Tickets[T]) forgetOldest() {
	delete(t.spent, t.spentOrder[0].ticket)
	t.spentOrder = t.spentOrder[1:]
}
