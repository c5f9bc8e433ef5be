package config

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net/netip"
	"regexp"
	"strings"

	"github.com/throng-relay/throng/internal/settings"
)

// Web is the port for players in browsers.
type Web struct {
	Listen       string   `doc:"Address for browsers: TCP for WebSocket, and UDP for WebTransport. Empty is off."`
	Advertise    string   `doc:"Address at which browsers reach this relay through a portal or from another relay."`
	Origins      []string `range:"0..256" live:"true" doc:"Origins of the pages that may connect, such as https://game.example. A * stands for any text."`
	CertFile     string   `doc:"Certificate chain in PEM, read again at each reload. Without it TCP is in clear, and WebTransport has a certificate of the relay's own."`
	KeyFile      string   `doc:"Key of the certificate."`
	Proxies      []string `range:"0..256" live:"true" doc:"Addresses or networks of proxies whose X-Forwarded-For and X-Forwarded-Proto are believed."`
	WebTransport bool     `toml:"webtransport" doc:"Serve WebTransport too. Off, no UDP port is opened and players go straight to WebSocket."`
}

var originText = regexp.MustCompile(`^(\*|[a-z][a-z0-9+.-]*://([a-z0-9*._-]+|\[[0-9a-f:.]+\])(:([0-9]{1,5}|\*))?)$`)

func (w *Web) Tidy() error {
	switch {
	case w.CertFile != "" && w.KeyFile == "":
		return settings.Errorf("cert_file", "needs web.key_file")
	case w.KeyFile != "" && w.CertFile == "":
		return settings.Errorf("key_file", "needs web.cert_file")
	}
	var origins []string
	for _, text := range w.Origins {
		origin := strings.TrimSuffix(strings.ToLower(text), "/")
		if !originText.MatchString(origin) {
			return settings.Errorf("origins", `%s is not an origin; write it as "https://game.example" or "http://localhost:*", with no path`, settings.Quote(text))
		}
		for scheme, port := range map[string]string{"http://": ":80", "https://": ":443"} { // browsers leave these out
			if strings.HasPrefix(origin, scheme) {
				origin = strings.TrimSuffix(origin, port)
			}
		}
		origins = append(origins, origin)
	}
	if origins != nil {
		w.Origins = origins
	}
	for _, text := range w.Proxies {
		if _, err := parseProxy(text); err != nil {
			return settings.Errorf("proxies", `%s is not an address or a network; write it as "10.0.0.7" or "10.0.0.0/8"`, settings.Quote(text))
		}
	}
	err := rewrite("listen", &w.Listen, func(text string) (string, error) {
		if strings.EqualFold(text, "off") { // which would pass for a host name
			return "", nil
		}
		return tidyListen(text, address{port: "4004"})
	})
	if err != nil || w.Listen == "" {
		return err
	}
	return rewrite("advertise", &w.Advertise, func(text string) (string, error) { return tidyAdvertise(text, w.Listen) })
}

func parseProxy(text string) (netip.Prefix, error) {
	if addr, err := netip.ParseAddr(text); err == nil {
		return addr.Unmap().Prefix(addr.Unmap().BitLen())
	}
	return netip.ParsePrefix(text)
}

// ProxyPrefixes returns web.proxies.
func (w Web) ProxyPrefixes() (prefixes []netip.Prefix) {
	for _, text := range w.Proxies {
		prefix, _ := parseProxy(text) // Tidy has read it
		prefixes = append(prefixes, prefix)
	}
	return prefixes
}

// Certificate reads web.cert_file and web.key_file. It is nil without them.
func (w Web) Certificate() (*tls.Certificate, error) {
	if w.CertFile == "" {
		return nil, nil
	}
	chain, err := settings.ReadText(w.CertFile)
	if err != nil {
		return nil, fmt.Errorf("web.cert_file: %w", err)
	}
	key, err := settings.ReadText(w.KeyFile)
	if err != nil {
		return nil, fmt.Errorf("web.key_file: %w", err)
	}
	certificate, err := tls.X509KeyPair([]byte(chain), []byte(key))
	if err != nil {
		return nil, fmt.Errorf("web.cert_file, web.key_file: %s and %s: %w", w.CertFile, w.KeyFile, err)
	}
	return &certificate, nil
}

func (c Config) checkWeb() error {
	if c.Web.Listen == "" {
		return nil
	}
	if c.Players.Protocol == ProtocolPlain {
		return errors.New(`web.listen: browsers cannot be plain players; that needs players.protocol = "native"`)
	}
	_, err := c.Web.Certificate()
	return err
}
