package web

import (
	"crypto/tls"
	"fmt"
	"net/http"
	"net/netip"
	"path"
	"slices"
	"strings"

	"github.com/throng-relay/throng/internal/transport/webconn"
)

// A policy is the settings that a reload may replace.
type policy struct {
	certificate *tls.Certificate // nil without web.cert_file
	origins     []string
	proxies     []netip.Prefix
}

// screen says whether a request has the path and an allowed origin, and otherwise answers it.
func (n *Network) screen(w http.ResponseWriter, r *http.Request) bool {
	switch origin := r.Header.Get("Origin"); {
	case r.URL.Path != webconn.Path:
		n.refuse(w, r, http.StatusNotFound, "request", "this port only has "+webconn.Path)
	case !n.policy.Load().allows(origin):
		n.refuse(w, r, http.StatusForbidden, "origin", fmt.Sprintf("the origin %.100q is not in web.origins", origin))
	default:
		return true
	}
	return false
}

// allows lets in what names no origin, since that is not a browser and could name any.
func (p *policy) allows(origin string) bool {
	return origin == "" || slices.ContainsFunc(p.origins, func(pattern string) bool {
		literal := strings.NewReplacer("[", `\[`, "]", `\]`).Replace(pattern) // round an IPv6 address
		matched, _ := path.Match(literal, strings.ToLower(origin))
		return matched || pattern == "*"
	})
}

func (p *policy) isProxy(addr netip.Addr) bool {
	return slices.ContainsFunc(p.proxies, func(prefix netip.Prefix) bool { return prefix.Contains(addr) })
}

// client returns whom a request is from, and whether that one used TLS. Each proxy appends the address that it heard
// from, so the last that is not a listed proxy's is the last that can be believed.
func (p *policy) client(r *http.Request, from netip.AddrPort) (_ netip.AddrPort, secure bool, err error) {
	forwarded := r.Header.Values("X-Forwarded-For")
	if !p.isProxy(from.Addr()) {
		return from, r.TLS != nil, nil
	}
	secure = r.TLS != nil
	if schemes := r.Header.Values("X-Forwarded-Proto"); len(schemes) > 0 {
		secure = !slices.ContainsFunc(listed(schemes), func(s string) bool { return !strings.EqualFold(s, "https") && !strings.EqualFold(s, "wss") })
	}
	for _, hop := range slices.Backward(listed(forwarded)) {
		addr, err := netip.ParseAddr(hop)
		if withPort, portErr := netip.ParseAddrPort(hop); portErr == nil {
			addr, err = withPort.Addr(), nil
		}
		if err != nil {
			return from, false, fmt.Errorf("X-Forwarded-For has %.60q, which is not an address", hop)
		}
		if from = netip.AddrPortFrom(addr.Unmap().WithZone(""), from.Port()); !p.isProxy(from.Addr()) {
			break
		}
	}
	return from, secure, nil
}

// listed returns the entries of a header that is a list.
func listed(lines []string) (entries []string) {
	for _, line := range lines {
		for entry := range strings.SplitSeq(line, ",") {
			entries = append(entries, strings.TrimSpace(entry))
		}
	}
	return entries
}
