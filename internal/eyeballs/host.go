// Package eyeballs turns a host into addresses and races them, as "Names and addresses" in docs/protocol.md and RFC 8305
// describe. Only Dial blocks.
package eyeballs

import (
	"cmp"
	"context"
	"net"
	"net/netip"
	"slices"
	"sync"
	"time"
)

const (
	lookupTimeout = 5 * time.Second
	// resolutionDelay is how long an IPv4 answer waits for the IPv6 one.
	resolutionDelay = 50 * time.Millisecond
	// fallbackDelay is how long a renewed Host waits for any answer before it goes by the old one.
	fallbackDelay = time.Second
	maxPerFamily  = 8
)

// A Resolver looks names up, as a net.Resolver does.
type Resolver interface {
	LookupNetIP(ctx context.Context, network, host string) ([]netip.Addr, error)
}

// The families, as indexes.
const ipv6, ipv4 = 0, 1

// A Host is a name or an address, and what is known of it. It belongs to one goroutine.
type Host struct {
	ctx      context.Context
	resolver Resolver
	name     string     // empty for an address
	prefer   netip.Addr // goes first if the name has it, and otherwise its family does
	worked   netip.Addr // goes first in any case

	mu       sync.Mutex // shared with the look-ups
	found    [2][]netip.Addr
	answered [2]bool // in the latest look-up
	pending  int
	usableAt time.Time
	err      error
	nat64    translation
}

// NewHost returns a host that is first looked up by NewRace. Look-ups end with ctx, and a nil resolver is the system's.
func NewHost(ctx context.Context, resolver Resolver, host string, prefer netip.Addr) *Host {
	if resolver == nil {
		resolver = net.DefaultResolver
	}
	h := &Host{ctx: ctx, resolver: resolver, name: host, prefer: prefer}
	if ip, err := netip.ParseAddr(host); err == nil {
		h.name, h.found[familyOf(ip.Unmap())] = "", []netip.Addr{ip.Unmap()}
	}
	return h
}

func familyOf(ip netip.Addr) int {
	if ip.Is4() {
		return ipv4
	}
	return ipv6
}

// Renew returns the host for a fresh start, which has no reason to stay with an address that the name has lost.
func (h *Host) Renew(ctx context.Context, now time.Time) *Host {
	h.mu.Lock()
	defer h.mu.Unlock()
	next := &Host{ctx: ctx, resolver: h.resolver, name: h.name, prefer: cmp.Or(h.worked, h.prefer), found: h.found}
	if h.name != "" {
		next.usableAt = now.Add(fallbackDelay)
	}
	return next
}

// Worked returns the address that last worked, if one has.
func (h *Host) Worked() netip.Addr { return h.worked }

// SetWorked puts an address first from now on.
func (h *Host) SetWorked(ip netip.Addr) { h.worked = ip }

// Has says whether an address is in the latest answer.
func (h *Host) Has(ip netip.Addr) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Contains(h.found[familyOf(ip)], ip)
}

// Err returns why there is no address, once that is certain.
func (h *Host) Err() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.pending > 0 || h.isKnown() {
		return nil
	}
	return h.err
}

func (h *Host) isKnown() bool { return len(h.found[ipv6])+len(h.found[ipv4]) > 0 }

func (h *Host) refresh() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.nat64.asked = h.nat64.pending // the network may be another by now
	if h.name == "" || h.pending > 0 {
		return
	}
	h.pending, h.answered, h.err = 2, [2]bool{}, nil
	go h.lookUp(ipv6, "ip6")
	go h.lookUp(ipv4, "ip4")
}

func (h *Host) query(network, name string) ([]netip.Addr, error) {
	ctx, cancel := context.WithTimeout(h.ctx, lookupTimeout)
	defer cancel()
	ips, err := h.resolver.LookupNetIP(ctx, network, name)
	if err != nil {
		return nil, err
	}
	if len(ips) == 0 {
		return nil, &net.DNSError{Err: "no such host", Name: name, IsNotFound: true}
	}
	ips = slices.Clone(ips[:min(len(ips), maxPerFamily)])
	for i, ip := range ips {
		ips[i] = ip.Unmap()
	}
	return ips, nil
}

func (h *Host) lookUp(family int, network string) {
	ips, err := h.query(network, h.name)
	now := time.Now()
	h.mu.Lock()
	defer h.mu.Unlock()
	h.pending--
	if err != nil && (h.err == nil || family == ipv4) {
		h.err = err
	}
	if err == nil {
		if !h.answered[1-family] && (!h.isKnown() || now.Before(h.usableAt)) { // the first news that a race waits for
			h.found, h.usableAt = [2][]netip.Addr{}, now.Add(resolutionDelay)
		}
		h.found[family], h.answered[family] = ips, true
	}
	for gone := range h.found {
		if h.pending == 0 && !h.answered[gone] && h.answered[1-gone] {
			h.found[gone] = nil
		}
	}
	if h.pending == 0 || h.answered[ipv6] {
		h.usableAt = time.Time{}
	}
}

// addresses lists what may be tried now, best first, and says whether a look-up may yet add to that.
func (h *Host) addresses(now time.Time) (list []netip.Addr, pending bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if now.Before(h.usableAt) {
		return nil, true
	}
	first, lead := cmp.Or(h.worked, h.prefer), ipv6
	if h.worked.IsValid() || slices.Contains(h.found[familyOf(first)], first) {
		list, lead = append(list, first), 1-familyOf(first)
	} else if first.IsValid() {
		lead = familyOf(first)
	}
	for i := range 2 * maxPerFamily {
		if family := h.found[(lead+i)%2]; i/2 < len(family) && family[i/2] != first {
			list = append(list, family[i/2])
		}
	}
	return list, h.pending > 0 || h.nat64.pending
}
