package config

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"regexp"
	"strconv"
	"strings"

	"github.com/throng-relay/throng/internal/settings"
	"github.com/throng-relay/throng/redirect"
)

const loopback = "127.0.0.1"

var (
	digits = regexp.MustCompile(`^\d+$`)
	// The last label has a letter in it, or a mistyped IPv4 address would pass for a name.
	hostName = regexp.MustCompile(`^([\w-]+\.)*[\w-]*[a-z][\w-]*\.?$`)
	// An IPv6 address whose last group looks like a port.
	portLikeEnd = regexp.MustCompile(`^(.*):(\d{4,5})$`)
)

// An address is a host and a port, either of which may be empty.
type address struct{ host, port string }

func (a address) String() string {
	return strings.TrimSuffix(net.JoinHostPort(a.host, a.port), ":")
}

func (a address) isWildcard() bool {
	ip, err := netip.ParseAddr(a.host)
	return a.host == "" || err == nil && ip.IsUnspecified()
}

// parseAddress reads host:port, a bare port or a bare host. The part that is missing comes from fallback.
func parseAddress(text string, fallback address) (address, error) {
	a, err := splitAddress(strings.TrimSpace(text), fallback)
	if err != nil {
		return address{}, err
	}
	if a.host, err = tidyHost(strings.TrimSpace(a.host)); err != nil {
		return address{}, err
	}
	if a.port != "" {
		port, err := parsePort(a.port)
		if err != nil {
			return address{}, err
		}
		a.port = strconv.Itoa(int(port))
	}
	return a, nil
}

func splitAddress(text string, fallback address) (address, error) {
	switch {
	case strings.ContainsAny(text, "/@"):
		return address{}, fmt.Errorf(`%s is not an address; write "host:port", with no scheme or path`, settings.Quote(text))
	case digits.MatchString(text):
		return address{fallback.host, text}, nil
	case strings.HasPrefix(text, "[") && strings.HasSuffix(text, "]"):
		return address{text[1 : len(text)-1], fallback.port}, nil
	case !strings.HasPrefix(text, "[") && strings.Count(text, ":") != 1:
		if parts := portLikeEnd.FindStringSubmatch(text); parts != nil && net.ParseIP(parts[1]) != nil {
			return address{}, fmt.Errorf(`%q is ambiguous; put the IPv6 address in brackets, as in "[%s]:%s"`, text, parts[1], parts[2])
		}
		return address{text, fallback.port}, nil
	}
	host, port, err := net.SplitHostPort(text)
	if err != nil || port == "" {
		return address{}, fmt.Errorf(`%s is not an address; write "host:port"`, settings.Quote(text))
	}
	return address{host, port}, nil
}

func tidyHost(host string) (string, error) {
	if ip, err := netip.ParseAddr(host); err == nil && (ip.Zone() == "" || nameText.MatchString(strings.ReplaceAll(ip.Zone(), ".", "_"))) {
		return ip.String(), nil
	}
	switch lower := strings.ToLower(host); {
	case lower == "", lower == "*":
		return "", nil
	case len(lower) <= 253 && hostName.MatchString(lower):
		return lower, nil
	}
	return "", fmt.Errorf("%s is neither an IP address nor a host name", settings.Quote(host))
}

func parsePort(text string) (uint16, error) {
	port, err := strconv.ParseUint(strings.TrimSpace(text), 10, 16)
	if err != nil {
		return 0, fmt.Errorf("%s is not a port; allowed: 0 to 65535", settings.Quote(text))
	}
	return uint16(port), nil
}

// tidyListen reads an address to listen on. Port 0 takes any free port.
func tidyListen(text string, fallback address) (string, error) {
	a, err := parseAddress(text, fallback)
	if err == nil && a.port == "" {
		err = fmt.Errorf(`%s has no port; write "host:port"`, settings.Quote(text))
	}
	return a.String(), err
}

// tidyAdvertise reads an address that others connect to. A bare host takes the port of listen.
func tidyAdvertise(text, listen string) (string, error) {
	_, port, _ := net.SplitHostPort(listen)
	a, err := parseAddress(text, address{port: port})
	if err == nil && (a.isWildcard() || a.port == "" || a.port == "0") {
		err = fmt.Errorf(`others cannot connect to %s; write "host:port"`, settings.Quote(text))
	}
	return a.String(), err
}

// tidyLinks reads one entry of cell.listen. An address with no scheme stands for both UDP and TCP.
func tidyLinks(text string) ([]string, error) {
	scheme, rest, found := strings.Cut(text, "://")
	schemes := []string{strings.ToLower(strings.TrimSpace(scheme))}
	switch {
	case text == "":
		return nil, errors.New("an entry is empty")
	case !found:
		schemes, rest = []string{"udp", "tcp"}, text
	case schemes[0] == "unix" && rest != "":
		return []string{"unix://" + rest}, nil
	case schemes[0] != "udp" && schemes[0] != "tcp", rest == "":
		return nil, fmt.Errorf(`%s is not a cell link; write "udp://host:port", "tcp://host:port" or "unix:///path"`, settings.Quote(text))
	}
	hostPort, err := tidyListen(strings.TrimSuffix(rest, "/"), address{loopback, "4002"})
	for i := range schemes {
		schemes[i] += "://" + hostPort
	}
	return schemes, err
}

// IsLoopback reports whether only this machine can reach a listen address or a cell link.
// Of host names only localhost counts, since any other may come to mean something else.
func IsLoopback(listen string) bool {
	scheme, rest, found := strings.Cut(listen, "://")
	if !found {
		rest = listen
	} else if scheme == "unix" {
		return true
	}
	host, _, _ := net.SplitHostPort(rest)
	ip, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && ip.IsLoopback()
}

// parsePorts also takes the dashes of word processors, and the colon of firewall tools.
func parsePorts(text string) (redirect.Range, error) {
	return redirect.ParseRange(strings.NewReplacer("–", "-", "—", "-", "..", "-", ":", "-").Replace(text))
}

// Range returns the ports of a valid redirect.ports.
func (r Redirect) Range() redirect.Range {
	ports, _ := parsePorts(r.Ports)
	return ports
}

// Advertised returns what a valid redirect.advertise names. An empty host leaves players with the one that they used,
// and port 0 means that the range is not shifted.
func (r Redirect) Advertised() (host string, firstPort uint16) {
	a, _ := parseAddress(r.Advertise, address{})
	firstPort, _ = parsePort(a.port)
	return a.host, firstPort
}
