package web

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/x509"
	"net/http"
	"net/netip"
	"testing"
	"time"
)

var proxied = &policy{proxies: []netip.Prefix{netip.MustParsePrefix("10.0.0.0/8")}}

func forwarded(hops, scheme string) *http.Request {
	return &http.Request{Header: http.Header{"X-Forwarded-For": {hops}, "X-Forwarded-Proto": {scheme}}}
}

func TestOnlyListedProxiesAreBelieved(t *testing.T) {
	for _, c := range []struct {
		from, hops, scheme, want string
		secure                   bool
	}{
		{"192.0.2.1:5", "198.51.100.1", "https", "192.0.2.1:5", false},
		{"10.0.0.1:5", "198.51.100.1", "https", "198.51.100.1:5", true},
		{"10.0.0.1:5", "nonsense, 203.0.113.9, 198.51.100.1, 10.0.0.2", "https, http", "198.51.100.1:5", false},
		{"10.0.0.1:5", "[2001:db8::1]:77", "http", "[2001:db8::1]:5", false},
	} {
		got, secure, err := proxied.client(forwarded(c.hops, c.scheme), netip.MustParseAddrPort(c.from))
		if err != nil || got.String() != c.want || secure != c.secure {
			t.Errorf("%+v: %v, %v, %v", c, got, secure, err)
		}
	}
	if _, _, err := proxied.client(forwarded("unknown", "https"), netip.MustParseAddrPort("10.0.0.1:5")); err == nil {
		t.Error("a hop that is no address was taken")
	}
}

func FuzzForwarded(f *testing.F) {
	f.Add("198.51.100.1, 10.0.0.2:80", "https")
	f.Fuzz(func(t *testing.T, hops, scheme string) {
		stranger := netip.MustParseAddrPort("192.0.2.1:5")
		if got, secure, _ := proxied.client(forwarded(hops, scheme), stranger); got != stranger || secure {
			t.Errorf("a stranger passed for %v, secure %v", got, secure)
		}
		if got, _, _ := proxied.client(forwarded(hops, scheme), netip.MustParseAddrPort("10.0.0.1:5")); !got.IsValid() {
			t.Error("the client has no address")
		}
	})
}

func TestOrigins(t *testing.T) {
	p := &policy{origins: []string{"https://*.game.example", "http://[::1]:*"}}
	for origin, want := range map[string]bool{
		"": true, "https://EU.game.example": true, "http://[::1]:8080": true, "null": false,
		"http://eu.game.example": false, "https://eu.game.example.other.example": false, "https://eu.game.example:444": false,
	} {
		if p.allows(origin) != want {
			t.Errorf("%q: want %v", origin, want)
		}
	}
}

func TestHandshakesAreBounded(t *testing.T) {
	var g gate
	source, neighbour := netip.MustParseAddr("2001:db8::1"), netip.MustParseAddr("2001:db8::2")
	var leave func()
	for range maxHandshakesPerSource {
		leave = g.enter(source, false)
	}
	if g.enter(neighbour, false) != nil {
		t.Error("a source got past its limit")
	}
	leave()
	leave()
	more := 0
	for g.enter(source, true) != nil {
		more++
	}
	if want := maxHandshakes - maxHandshakesPerSource + 1; more != want {
		t.Errorf("%d more got in, want %d", more, want)
	}
}

func TestOwnCertificateIsAlwaysOneThatBrowsersTake(t *testing.T) {
	var own ownCertificate
	for day := range 30 {
		now := time.Now().AddDate(0, 0, day)
		made, err := own.get(now)
		if err != nil {
			t.Fatal(err)
		}
		c, err := x509.ParseCertificate(made.Certificate[0])
		if err != nil {
			t.Fatal(err)
		}
		if c.PublicKey.(*ecdsa.PublicKey).Curve != elliptic.P256() || c.NotAfter.Sub(c.NotBefore) >= 14*24*time.Hour || now.Before(c.NotBefore) || now.After(c.NotAfter) {
			t.Fatalf("on day %d it lasts from %v to %v", day, c.NotBefore, c.NotAfter)
		}
	}
}
