package eyeballs

import (
	"cmp"
	"context"
	"net"
	"net/netip"
	"slices"
	"time"
)

const (
	// attemptDelay is each address's head start on the next.
	attemptDelay = 250 * time.Millisecond
	// pollInterval is how often a race looks for an answer that it awaits.
	pollInterval = 5 * time.Millisecond
)

// A Race says when to start on which of a host's addresses. The caller connects, and keeps the first that answers.
type Race struct {
	host       *Host
	started    []netip.Addr
	unroutable []netip.Addr // IPv4 ones
	nextAt     time.Time
	spent      bool // no address is left, or will come
}

// NewRace looks the host up again, and leaves some addresses out.
func NewRace(h *Host, without []netip.Addr) *Race {
	h.refresh()
	return &Race{host: h, started: slices.Clone(without)}
}

// Next returns an address to start on, if one is due.
func (r *Race) Next(now time.Time) (netip.Addr, bool) {
	if r.spent || now.Before(r.nextAt) {
		return netip.Addr{}, false
	}
	list, pending := r.host.addresses(now)
	for _, ip := range r.unroutable {
		translated, translating := r.host.translate(ip)
		pending = pending || translating
		if translated.IsValid() {
			list = append(list, translated)
		}
	}
	for _, ip := range list {
		if !slices.Contains(r.started, ip) {
			r.started, r.nextAt = append(r.started, ip), now.Add(attemptDelay)
			return ip, true
		}
	}
	r.spent, r.nextAt = !pending, now.Add(pollInterval)
	return netip.Addr{}, false
}

// Failed lets the next address start at once.
func (r *Race) Failed(ip netip.Addr, cause error, now time.Time) {
	if ip.Is4() && !ip.IsLoopback() && isNoRoute(cause) {
		r.unroutable = append(r.unroutable, ip)
	}
	r.nextAt, r.spent = now, false
}

// Deadline returns when Next is next needed, or zero for never.
func (r *Race) Deadline() time.Time {
	if r.spent {
		return time.Time{}
	}
	return r.nextAt
}

// Dial runs a race, and returns the first connection. Those that lose are cancelled or closed before it returns.
func Dial(ctx context.Context, h *Host, dial func(context.Context, netip.Addr) (net.Conn, error)) (net.Conn, error) {
	type result struct {
		ip   netip.Addr
		conn net.Conn
		err  error
	}
	race, results, running := NewRace(h, nil), make(chan result), 0
	ctx, cancel := context.WithCancel(ctx)
	defer func() {
		for cancel(); running > 0; running-- {
			if r := <-results; r.err == nil {
				_ = r.conn.Close()
			}
		}
	}()
	var failure error
	for {
		if ip, due := race.Next(time.Now()); due {
			running++
			go func() {
				conn, err := dial(ctx, ip)
				results <- result{ip, conn, err}
			}()
		}
		var next <-chan time.Time
		if !race.spent {
			next = time.After(time.Until(race.nextAt))
		} else if running == 0 {
			return nil, cmp.Or(failure, h.Err())
		}
		select {
		case <-next:
		case <-ctx.Done():
			return nil, ctx.Err()
		case r := <-results:
			running--
			if r.err == nil {
				h.SetWorked(r.ip)
				return r.conn, nil
			}
			if failure == nil || isNoRoute(failure) { // a family that this machine lacks explains little
				failure = r.err
			}
			race.Failed(r.ip, r.err, time.Now())
		}
	}
}
