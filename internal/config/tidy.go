package config

import (
	"errors"
	"fmt"
	"math"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/throng-relay/throng/internal/settings"
)

// The Tidy methods put addresses into one spelling, and check what the struct tags cannot say.
// Package settings calls them, each section's first and then that of Config.

// Names become parts of NATS subjects and of streams' names.
var nameText = regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)

// rewrite replaces a setting that is not empty with its tidy spelling.
func rewrite(key string, value *string, tidy func(string) (string, error)) error {
	if *value == "" {
		return nil
	}
	text, err := tidy(*value)
	if err != nil {
		return &settings.Error{Key: key, Err: err}
	}
	*value = text
	return nil
}

func (w *Welcome) Tidy() error {
	if w.Listen == "" {
		return settings.Errorf("listen", `must not be empty; write it as ":4001"`)
	}
	if err := rewrite("listen", &w.Listen, func(text string) (string, error) { return tidyListen(text, address{port: "4001"}) }); err != nil {
		return err
	}
	return rewrite("advertise", &w.Advertise, func(text string) (string, error) { return tidyAdvertise(text, w.Listen) })
}

func (p *Portal) Tidy() error {
	return rewrite("listen", &p.Listen, func(text string) (string, error) { return tidyListen(text, address{}) })
}

const maxConsoleURL = 512

func (a *Admin) Tidy() error {
	if u, err := url.Parse(a.Advertise); a.Advertise != "" &&
		(err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.User != nil || strings.Contains(a.Advertise, "#") || len(a.Advertise) > maxConsoleURL) {
		return settings.Errorf("advertise", `needs a URL such as "https://ops.example.com/north/", of up to %d bytes and with no user or #`, maxConsoleURL)
	}
	return rewrite("listen", &a.Listen, func(text string) (string, error) {
		if strings.EqualFold(text, "off") { // which would pass for a host name
			return "", nil
		}
		return tidyListen(text, address{loopback, "4003"})
	})
}

func (r *Redirect) Tidy() error {
	ports, err := parsePorts(r.Ports)
	if err != nil {
		return &settings.Error{Key: "ports", Err: err}
	}
	r.Ports = ports.String()
	return rewrite("advertise", &r.Advertise, func(text string) (string, error) {
		a, err := parseAddress(text, address{})
		public, _ := parsePort(a.port)
		switch {
		case err != nil:
			return "", err
		case a.port == "0", a.host != "" && a.isWildcard():
			return "", fmt.Errorf(`players cannot connect to %s; write "host", "host:firstport" or ":firstport"`, settings.Quote(text))
		case int(public)+ports.Len()-1 > math.MaxUint16:
			return "", fmt.Errorf("the %d ports of redirect.ports do not fit between %d and 65535", ports.Len(), public)
		}
		return a.String(), nil
	})
}

func (c *Cell) Tidy() error {
	var all []string
	for _, text := range c.Listen {
		links, err := tidyLinks(text)
		if err != nil {
			return &settings.Error{Key: "listen", Err: err}
		}
		for _, link := range links {
			if slices.Contains(all, link) {
				return settings.Errorf("listen", "%s is listed twice", settings.Quote(link))
			}
			all = append(all, link)
		}
	}
	c.Listen = all
	return nil
}

func (p *Players) Tidy() error {
	for _, input := range p.Urgent {
		if input == "" {
			return settings.Errorf("urgent", "an entry is empty")
		}
		if channel, err := strconv.ParseUint(input, 10, 8); p.Protocol == ProtocolPlain && (err != nil || channel == math.MaxUint8) {
			return settings.Errorf("urgent", "%s is not a channel, as plain players need; allowed: 0 to 254", settings.Quote(input))
		}
	}
	return nil
}

func (s *Sync) Tidy() error {
	for i := 1; i < len(s.Rings); i++ {
		if s.Rings[i].Beyond <= s.Rings[i-1].Beyond {
			return settings.Errorf(fmt.Sprintf("rings[%d].beyond", i+1),
				"%g is not above the %g before it; list the nearest ring first", s.Rings[i].Beyond, s.Rings[i-1].Beyond)
		}
	}
	return nil
}

func (c *Cluster) Tidy() error {
	const allowed = "allowed: 1 to 64 letters, digits, - and _"
	switch {
	case !nameText.MatchString(c.Zone):
		return settings.Errorf("zone", "%s is not a name; %s", settings.Quote(c.Zone), allowed)
	case c.Name != "" && !nameText.MatchString(c.Name):
		return settings.Errorf("name", "%s is not a name; %s", settings.Quote(c.Name), allowed)
	case c.Role == RoleEdge && c.URL == "":
		return settings.Errorf("role", "an edge needs cluster.url")
	case c.TLSCertFile != "" && c.TLSKeyFile == "":
		return settings.Errorf("tls_cert_file", "needs cluster.tls_key_file")
	case c.TLSKeyFile != "" && c.TLSCertFile == "":
		return settings.Errorf("tls_key_file", "needs cluster.tls_cert_file")
	}
	return rewrite("url", &c.URL, tidyServers)
}

// tidyServers reads a list of NATS servers. Its error shows none of the text, which may hold a password.
func tidyServers(text string) (string, error) {
	errServer := errors.New(`is not a list of NATS servers; write "nats://host:4222,nats://other:4222", and percent-encode any password`)
	var servers []string
	for server := range strings.SplitSeq(text, ",") {
		if server = strings.TrimSpace(server); digits.MatchString(server) {
			server = loopback + ":" + server
		}
		if !strings.Contains(server, "://") {
			server = "nats://" + server
		}
		u, err := url.Parse(server)
		if err != nil || u.Hostname() == "" || !slices.Contains([]string{"nats", "tls", "ws", "wss"}, u.Scheme) ||
			u.User == nil && strings.Contains(server, "@") {
			return "", errServer
		}
		if _, err := parseAddress(u.Host, address{}); err != nil {
			return "", errServer
		}
		servers = append(servers, u.String())
	}
	return strings.Join(servers, ","), nil
}

func (c *Config) Tidy() error {
	switch {
	case len(c.Cell.Listen) == 0 && c.Cluster.Role == RoleOrigin:
		return settings.Errorf("cell.listen", "must not be empty, or no cell could attach")
	case len(c.Token.KeyFiles) > 0 && c.Players.Protocol == ProtocolPlain:
		return settings.Errorf("token.key_files", "%w", errPlainTokens)
	}
	return nil
}

var errPlainTokens = errors.New(`plain players cannot carry a token; tokens need players.protocol = "native"`)
