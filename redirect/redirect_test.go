package redirect

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestParseRange(t *testing.T) {
	for text, want := range map[string]Range{"1-65535": {1, 65535}, " 7 - 9 ": {7, 9}, "4005": {4005, 4005}} {
		if got, err := ParseRange(text); got != want || err != nil {
			t.Errorf("%q: %v, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "-", "0-5", "5-0", "1-65536", "9-7", "1-2-3", "-5", "5-", "a-b", "1:2"} {
		if _, err := ParseRange(text); err == nil || !strings.Contains(err.Error(), `"`+text+`"`) {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func bindAny(uint16) (bool, error) { return false, nil }

func TestPoolHandsOutEachPortOnceLeastRecentlyUsedFirst(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pool, free := NewPool(Range{65532, 65535}), []uint16{65532, 65533, 65534, 65535}
		t.Repeat(map[string]func(*rapid.T){
			"take": func(t *rapid.T) {
				port, err := pool.Take(bindAny)
				if len(free) == 0 && errors.Is(err, ErrExhausted) {
					return
				}
				if err != nil || port != free[0] {
					t.Fatalf("took %d, %v, with %v free", port, err, free)
				}
				free = free[1:]
			},
			"release": func(t *rapid.T) {
				port := rapid.Uint16Min(65531).Draw(t, "port")
				pool.Release(port)
				if port != 65531 && !slices.Contains(free, port) {
					free = append(free, port)
				}
			},
			"": func(t *rapid.T) {
				if pool.InUse() != 4-len(free) {
					t.Fatalf("%d in use with %v free", pool.InUse(), free)
				}
			},
		})
	})
}

func TestPoolGetsPastPortsHeldByOthersInBoundedSteps(t *testing.T) {
	pool, tries := NewPool(Range{1, 200}), 0
	bind := func(port uint16) (bool, error) { tries++; return port <= 100, nil }
	if _, err := pool.Take(bind); !errors.Is(err, ErrExhausted) || tries != 64 {
		t.Errorf("%v after %d tries", err, tries)
	}
	if port, err := pool.Take(bind); port != 101 || err != nil {
		t.Errorf("took %d, %v", port, err)
	}
}

func TestPoolKeepsAPortThatFailedToBind(t *testing.T) {
	pool, failure := NewPool(Range{0, 1}), errors.New("too many open files")
	if _, err := pool.Take(func(uint16) (bool, error) { return false, failure }); !errors.Is(err, failure) {
		t.Error(err)
	}
	if port, err := pool.Take(bindAny); port != 1 || err != nil {
		t.Errorf("took %d, %v", port, err)
	}
}

func TestEachRefusalOfATicketHasItsReason(t *testing.T) {
	tickets, start := NewTickets[int](10*time.Second), time.Unix(100, 0)
	expect := func(ticket Ticket, after time.Duration, want int, wantErr error) {
		t.Helper()
		if got, err := tickets.Redeem(ticket, start.Add(after)); got != want || !errors.Is(err, wantErr) {
			t.Errorf("after %v: %d, %v; want %d, %v", after, got, err, want, wantErr)
		}
	}
	later := tickets.Issue(1, start.Add(time.Second))
	good, stale, revoked := tickets.Issue(2, start), tickets.Issue(3, start), tickets.Issue(4, start)
	tickets.Revoke(revoked)
	forged := good
	forged[15] ^= 1

	expect(forged, 0, 0, ErrUnknownTicket)
	expect(Ticket{}, 0, 0, ErrUnknownTicket)
	expect(revoked, 0, 0, ErrUnknownTicket)
	expect(good, 10*time.Second-1, 2, nil)
	expect(good, 10*time.Second, 0, ErrUsedTicket)
	expect(stale, 10*time.Second, 0, ErrExpiredTicket)
	expect(later, 10*time.Second, 1, nil)
	expect(good, time.Hour, 0, ErrUnknownTicket)
	if kept := len(tickets.live) + len(tickets.liveOrder) + len(tickets.spent) + len(tickets.spentOrder); kept != 0 {
		t.Errorf("%d entries are kept", kept)
	}
}

func TestSpentTicketsAreBounded(t *testing.T) {
	tickets, now := NewTickets[int](time.Second), time.Unix(100, 0)
	for i := range maxSpent + 10 {
		if got, err := tickets.Redeem(tickets.Issue(i, now), now); got != i || err != nil {
			t.Fatal(got, err)
		}
	}
	if len(tickets.spent) != maxSpent {
		t.Errorf("%d are remembered", len(tickets.spent))
	}
}
