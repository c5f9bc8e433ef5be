package eyeballs

import (
	"errors"
	"net/netip"
	"syscall"
)

// A network with only IPv6 reaches IPv4 addresses inside a prefix of its own. DNS64 does that for names, and shows the
// prefix in its answer for a name whose IPv4 addresses are known (RFC 7050).
const wellKnownName = "ipv4only.arpa."

type translation struct {
	asked, pending bool
	prefix         netip.Prefix
}

func isNoRoute(err error) bool {
	const windowsNoRoute = syscall.Errno(10051)
	return errors.Is(err, syscall.ENETUNREACH) || errors.Is(err, syscall.EHOSTUNREACH) || errors.Is(err, syscall.EADDRNOTAVAIL) ||
		errors.Is(err, windowsNoRoute)
}

// translate returns an IPv4 address as NAT64 has it, once the prefix is known.
func (h *Host) translate(ip netip.Addr) (translated netip.Addr, pending bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	t := &h.nat64
	if !t.asked {
		t.asked, t.pending = true, true
		go h.discoverPrefix()
	}
	if t.prefix.IsValid() {
		translated = embed(t.prefix, ip)
	}
	return translated, t.pending
}

func (h *Host) discoverPrefix() {
	ips, _ := h.query("ip6", wellKnownName) // most networks have none
	h.mu.Lock()
	defer h.mu.Unlock()
	h.nat64.pending, h.nat64.prefix = false, findPrefix(ips)
}

func findPrefix(ips []netip.Addr) netip.Prefix {
	for _, ip := range ips {
		for _, bits := range [...]int{96, 64, 56, 48, 40, 32} {
			prefix, _ := ip.Prefix(bits) // an IPv4 address matches nothing below
			for _, last := range [...]byte{170, 171} {
				if prefix.IsValid() && embed(prefix, netip.AddrFrom4([4]byte{192, 0, 0, last})) == ip {
					return prefix
				}
			}
		}
	}
	return netip.Prefix{}
}

// embed follows RFC 6052, which keeps byte 8 zero.
func embed(prefix netip.Prefix, ip netip.Addr) netip.Addr {
	result, at := prefix.Addr().As16(), prefix.Bits()/8
	for _, b := range ip.As4() {
		if at == 8 {
			at++
		}
		result[at] = b
		at++
	}
	return netip.AddrFrom16(result)
}
