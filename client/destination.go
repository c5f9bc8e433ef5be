package client

import (
	"fmt"
	"net"
	"net/netip"
	"strconv"

	"github.com/throng-relay/throng/internal/eyeballs"
	"github.com/throng-relay/throng/internal/seal"
)

// destination is a port of a relay's, and how to talk to it.
type destination struct {
	host      *eyeballs.Host
	port      uint16
	key       *seal.PublicKey // nil in clear
	strangers []netip.Addr    // addresses of the name that have turned out to be other relays
}

// parseRelay reads the arguments of Dial.
func parseRelay(address, keyText string) (host string, port uint16, key *seal.PublicKey, err error) {
	host, portText, err := net.SplitHostPort(address)
	number, portErr := strconv.ParseUint(portText, 10, 16)
	if err != nil || portErr != nil || number == 0 {
		return "", 0, nil, fmt.Errorf("%w: the relay's address is %q; write it as HOST:PORT, or [IPV6]:PORT", ErrInvalid, address)
	}
	if isUnspecified(host) {
		host = "127.0.0.1"
	}
	if keyText != "" {
		key = new(seal.PublicKey)
		if *key, err = seal.ParsePublicKey(keyText); err != nil {
			return "", 0, nil, fmt.Errorf("%w: RelayKey: %w", ErrInvalid, err)
		}
	}
	return host, uint16(number), key, nil
}

func isUnspecified(host string) bool {
	ip, _ := netip.ParseAddr(host) // a name is not
	return host == "" || ip.IsUnspecified()
}

// ownPort returns where a Redirect leads. The port is open on the address that the relay was reached at.
func (d *destination) ownPort(n *network, host string, port uint16) *destination {
	if isUnspecified(host) {
		host = d.host.Worked().String()
	}
	return &destination{host: n.newHost(host, d.host.Worked()), port: port, key: d.key}
}

// beyond returns where a portal leads.
func (d *destination) beyond(n *network, host string, port uint16, key *seal.PublicKey) *destination {
	if isUnspecified(host) {
		return &destination{host: d.host, port: port, key: key}
	}
	return &destination{host: n.newHost(host, d.host.Worked()), port: port, key: key}
}

// isStranger says whether a refusal comes from another relay of the same name than the one that has the session.
func (d *destination) isStranger(from netip.Addr, reason Reason) bool {
	worked := d.host.Worked()
	return (reason == ReasonSessionUnknown || reason == ReasonTicketInvalid) && worked.IsValid() && from != worked && d.host.Has(worked)
}
